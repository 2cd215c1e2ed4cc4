//! Running commands in front of the user.

use std::process::Command;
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
