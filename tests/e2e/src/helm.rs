//! The real `helm`, as oracle and as peer.

use std::process::Command;

use serde_json::Value as Json;

use crate::{Home, Test, Tool};

/// The two versions of Helm that releases are shared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HelmVersion {
    V3,
    V4,
}

impl HelmVersion {
    pub const ALL: [Self; 2] = [Self::V3, Self::V4];
}

/// Runs `helm` in a test's home, and so against its cluster and namespace. Arguments are split at white space.
#[derive(Clone, Debug)]
pub struct Helm {
    home: Home,
    version: HelmVersion,
}

impl Test {
    pub fn helm(&self, version: HelmVersion) -> Helm {
        Helm::new(self.home(), version)
    }

    pub fn helm3(&self) -> Helm {
        self.helm(HelmVersion::V3)
    }

    pub fn helm4(&self) -> Helm {
        self.helm(HelmVersion::V4)
    }
}

impl Helm {
    pub fn new(home: &Home, version: HelmVersion) -> Self {
        Self { home: home.clone(), version }
    }

    /// The standard output of a command that must succeed.
    pub async fn run(&self, arguments: impl AsRef<str>) -> String {
        let arguments = arguments.as_ref();
        self.try_run(arguments)
            .await
            .unwrap_or_else(|error| panic!("helm {arguments} ({:?}) failed:\n{error}", self.version))
    }

    /// The output of a command that must succeed, with `--output json`.
    pub async fn json(&self, arguments: impl AsRef<str>) -> Json {
        serde_json::from_str(&self.run(format!("{} --output json", arguments.as_ref())).await)
            .expect("helm prints JSON")
    }

    /// The standard output of a success, or the standard error of a failure.
    pub async fn try_run(&self, arguments: impl AsRef<str>) -> Result<String, String> {
        let mut command = tokio::process::Command::from(self.command());
        let output =
            command.args(arguments.as_ref().split_whitespace()).kill_on_drop(true).output().await.expect("helm runs");
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
    }

    /// `helm` with no arguments yet.
    pub fn command(&self) -> Command {
        let tool = if self.version == HelmVersion::V3 { Tool::Helm3 } else { Tool::Helm4 };
        self.home.command(tool.path().expect("helm is installed"))
    }
}

/// The documents of a YAML stream, but for the empty ones.
pub fn documents(stream: &str) -> Vec<Json> {
    let stream = format!("\n{stream}");
    let parse = |text| keelson_yaml::to_json(text).unwrap_or_else(|error| panic!("{error} in:\n{text}"));
    stream.split("\n---").map(parse).filter(|document| !document.is_null()).collect()
}
