//! From the start of a process to its first line: a plugin's port, or Helm's version.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use keelson_sandbox::toolchain::Tool;

use super::results::{Metric, Results};
use super::{Bench, Subject, isolate};

pub(super) const WORK: &str = "Start-up";
/// A start is so short that it takes more of them to get a steady figure.
const STARTS_PER_RUN: usize = 10;

pub(super) fn measure(bench: &Bench, results: &mut Results) -> Result<()> {
    let (home, engine) = (tempfile::tempdir()?, TcpListener::bind("127.0.0.1:0")?);
    let address = engine.local_addr()?.to_string();
    for _ in 0..bench.runs * STARTS_PER_RUN {
        for subject in bench.among(&[Subject::Keelson, Subject::Helm, Subject::Peer]) {
            let (program, argument) = match (subject, &bench.peer) {
                (Subject::Helm, _) => (Tool::Helm4.path()?, "version"),
                (Subject::Peer, Some(peer)) => (peer.clone(), address.as_str()),
                _ => (bench.plugin.clone(), address.as_str()),
            };
            let (line, wall) = first_line(isolate(Command::new(program).arg(argument), home.path()))?;
            ensure!(
                line.trim().parse::<u16>().is_ok() || line.contains("Version"),
                "{} said {line:?}",
                subject.label()
            );
            results.record(WORK, subject, Metric::Wall, wall.as_secs_f64());
        }
    }
    Ok(())
}

fn first_line(command: &mut Command) -> Result<(String, Duration)> {
    let (mut line, started) = (String::new(), Instant::now());
    let mut child = command.stdout(Stdio::piped()).spawn()?;
    let read = BufReader::new(child.stdout.take().context("the output is piped")?).read_line(&mut line);
    let wall = started.elapsed();
    child.kill().and_then(|()| child.wait()).and(read)?;
    Ok((line, wall))
}
