//! One process of the real plugin.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{LazyLock, Mutex};

use keelson_pulumi_plugin::testing::ProviderClient;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Child;

/// The plugin's program, brought up to date once in each test process.
pub fn plugin_path() -> &'static Path {
    static PATH: LazyLock<anyhow::Result<PathBuf>> = LazyLock::new(keelson_sandbox::project::plugin);
    PATH.as_ref().unwrap_or_else(|error| panic!("{error:#}"))
}

/// A running plugin, which is killed when this is dropped.
#[derive(Debug)]
pub struct Plugin {
    /// Call it through [`keelson_pulumi_plugin::Provider`].
    pub client: ProviderClient,
    pub pid: u32,
    process: Mutex<Child>,
}

impl Plugin {
    /// Runs a command for [`plugin_path`], whose last argument is the engine's address, and reads its port.
    pub async fn start(command: Command) -> Self {
        let mut command = tokio::process::Command::from(command);
        let mut process = command.stdout(Stdio::piped()).kill_on_drop(true).spawn().expect("the plugin starts");
        let mut line = String::new();
        let stdout = process.stdout.as_mut().expect("the output is piped");
        BufReader::new(stdout).read_line(&mut line).await.expect("the plugin prints a line");
        let port = line.trim_end().parse().unwrap_or_else(|_| panic!("the plugin's first line is no port: {line:?}"));
        let client = ProviderClient::connect(port).expect("the port is valid");
        Self { client, pid: process.id().expect("the plugin runs"), process: Mutex::new(process) }
    }

    /// As `ulimit -v` does, on Linux.
    #[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
    pub fn limit_memory(&self, bytes: u64) {
        #[cfg(target_os = "linux")]
        {
            use rustix::process::{Pid, Resource, Rlimit, prlimit};
            let limit = Rlimit { current: Some(bytes), maximum: Some(bytes) };
            prlimit(Pid::from_raw(self.pid as i32), Resource::As, limit).expect("the limit is set");
        }
    }

    /// `kill -9`.
    pub fn kill(&self) {
        let _ = self.process.lock().unwrap().start_kill();
    }
}
