//! The time, CPU and memory of whole processes, also of those that Pulumi's engine starts and kills.
//!
//! A small process of ours starts the program and reaps it. It must be a fresh one: the kernel counts the memory of
//! whoever forks into the peak of the child.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use wait4::Wait4;

/// What the kernel has counted.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Usage {
    pub wall: Duration,
    /// User and system time.
    pub cpu: Duration,
    pub peak_bytes: u64,
}

/// Collects the usage of the programs that are started through it.
pub struct Meter {
    reports: TempDir,
}

impl Meter {
    pub fn new() -> Result<Self> {
        Ok(Self { reports: tempfile::tempdir()? })
    }

    /// A command for `program`, to which arguments and an environment can be added as usual.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Result<Command> {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("meter").arg(self.reports.path()).arg("--").arg(program);
        Ok(command)
    }

    /// Writes a script at `path` that stands in for `program` with its first `arguments`.
    pub fn stand_in(&self, path: &Path, program: &Path, arguments: &[&str]) -> Result<()> {
        let mut command = self.command(program)?;
        command.args(arguments);
        let words = std::iter::once(command.get_program()).chain(command.get_args());
        let quoted: Vec<_> = words.map(|word| format!("'{}'", word.to_string_lossy().replace('\'', r"'\''"))).collect();
        // No `exec`: the shell stays as the leader of the process group that the engine signals.
        fs::write(path, format!("#!/bin/sh\n{} \"$@\"\nexit $?\n", quoted.join(" ")))?;
        #[cfg(unix)]
        fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
        Ok(())
    }

    /// Waits for the programs that were started since the last call. Their CPU is summed; of the rest, the largest counts.
    pub fn take(&self) -> Result<Usage> {
        let (reports, mut total) = (self.reports()?, Usage::default());
        ensure!(!reports.is_empty(), "no program ran under the meter");
        for path in reports {
            let report = File::open(&path)?;
            report.lock()?;
            let usage: Usage = serde_json::from_reader(report).context("the meter was killed")?;
            fs::remove_file(path)?;
            total.wall = total.wall.max(usage.wall);
            total.cpu += usage.cpu;
            total.peak_bytes = total.peak_bytes.max(usage.peak_bytes);
        }
        Ok(total)
    }

    /// The CPU that the programs, which must all be running, have used so far.
    pub fn cpu_so_far(&self) -> Result<Duration> {
        const TICK: Duration = Duration::from_millis(10);
        let of_process = |report: &PathBuf| {
            let stat = fs::read_to_string(Path::new("/proc").join(report.file_name()?).join("stat")).ok()?;
            let user_and_system = stat.rsplit_once(") ")?.1.split(' ').skip(11).take(2);
            user_and_system.map(|ticks| Some(TICK * ticks.parse::<u32>().ok()?)).sum::<Option<Duration>>()
        };
        self.reports()?.iter().map(of_process).sum::<Option<_>>().context("a program has ended, or this is not Linux")
    }

    fn reports(&self) -> Result<Vec<PathBuf>> {
        fs::read_dir(self.reports.path())?.map(|entry| Ok(entry?.path())).collect()
    }
}

#[derive(clap::Args)]
pub struct Options {
    reports: PathBuf,
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

/// Runs the program, and leaves a report that is named after its process and locked until it is written.
pub fn run(options: &Options) -> Result<()> {
    let mut command = Command::new(&options.command[0]);
    // Naming a group, even our own, makes this a true fork. `posix_spawn` would add our mapped code to the peak.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::gid(&mut command, rustix::process::getgid().as_raw());
    let started = Instant::now();
    let child = command.args(&options.command[1..]).spawn()?;
    // Out of the program's process group, to outlive the signal that ends it.
    #[cfg(unix)]
    rustix::process::setpgid(None, None)?;
    let mut report = File::create(options.reports.join(child.id().to_string()))?;
    report.lock()?;
    let ended = child.wait4()?;
    let usage = Usage {
        wall: started.elapsed(),
        cpu: ended.rusage.utime + ended.rusage.stime,
        peak_bytes: ended.rusage.maxrss,
    };
    report.write_all(&serde_json::to_vec(&usage)?)?;
    std::process::exit(ended.status.code().unwrap_or(1))
}
