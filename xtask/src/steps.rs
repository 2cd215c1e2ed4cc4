//! Running commands in front of the user.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

/// Prints a heading.
pub fn announce(text: &str) {
    println!("\n==> {text}");
}

/// Runs a command on our own terminal.
pub fn show(command: &mut Command) -> Result<()> {
    let program = command.get_program().to_owned();
    let status = command.status().with_context(|| format!("cannot run {}", program.display()))?;
    ensure!(status.success(), "{} failed ({status})", program.display());
    Ok(())
}

/// Runs `cargo test`. The error repeats what the failed tests said, which is otherwise far up in a long log.
pub fn show_tests(command: &mut Command) -> Result<()> {
    let mut child = command.stdout(Stdio::piped()).spawn().context("cannot run cargo")?;
    let output = BufReader::new(child.stdout.take().context("the output is piped")?);
    let lines = output.split(b'\n').map_while(Result::ok).map(|line| String::from_utf8_lossy(&line).into_owned());
    let (send, receive) = mpsc::channel();
    thread::spawn(move || send.send(failures(lines.inspect(|line| println!("{line}")))));
    let status = child.wait()?;
    // A process that outlives its test may hold the pipe open.
    let said = receive.recv_timeout(Duration::from_secs(30)).unwrap_or_default();
    ensure!(status.success(), "{said}cargo failed ({status})");
    Ok(())
}

/// The reports with which test programs end if a test has failed.
fn failures(lines: impl Iterator<Item = String>) -> String {
    let mut is_in_report = false;
    let reports = lines.filter(|line| {
        is_in_report = line == "failures:" || is_in_report && !line.starts_with("test result: ");
        is_in_report
    });
    reports.map(|line| line + "\n").collect()
}

/// Checks that all run, so that one failure does not hide the next.
#[derive(Default)]
pub struct Checks(Vec<(&'static str, bool, Duration)>);

impl Checks {
    pub fn run(&mut self, name: &'static str, check: impl FnOnce() -> Result<()>) {
        announce(name);
        let start = Instant::now();
        let passed = check().inspect_err(|error| eprintln!("{error:#}")).is_ok();
        self.0.push((name, passed, start.elapsed()));
    }

    /// Prints how each went, and fails if any did.
    pub fn finish(self) -> Result<()> {
        announce("Summary");
        for (name, passed, time) in &self.0 {
            println!("{:6} {:>5} s  {name}", if *passed { "ok" } else { "FAILED" }, time.as_secs());
        }
        let failed: Vec<_> = self.0.iter().filter(|(_, passed, _)| !passed).map(|(name, ..)| *name).collect();
        ensure!(failed.is_empty(), "failed: {}", failed.join(", "));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_error_has_the_reports_of_failed_tests_alone() {
        let log = "test a ... FAILED\nfailures:\n1 != 2\ntest result: FAILED.\ntest b ... ok\ntest result: ok.\n";
        let error = show_tests(Command::new("sh").args(["-c", r#"printf %s "$0"; exit 101"#, log])).unwrap_err();
        assert_eq!(error.to_string(), "failures:\n1 != 2\ncargo failed (exit status: 101)");
    }
}
