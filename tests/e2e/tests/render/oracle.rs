//! Runs the two `template` commands. Helm's answers are kept on disk, under a hash of all that they depend on.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use aws_lc_rs::digest::{Context, SHA256};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use keelson_e2e::{Tool, plugin_path};
use keelson_sandbox::toolchain::{cache_directory, run};

/// The standard output of a success, or the standard error of a failure.
pub type Answer = Result<String, String>;

static HELM: LazyLock<(PathBuf, String)> = LazyLock::new(|| {
    let path = Tool::Helm4.path().unwrap();
    let version = run(Command::new(&path).arg("version")).unwrap();
    (path, version)
});

/// One call of `template`. Its arguments name files only by paths below `directory`.
pub struct Question<'a> {
    pub directory: &'a Path,
    pub arguments: Vec<&'a str>,
}

impl Question<'_> {
    pub fn ask_keelson(&self) -> Answer {
        self.ask(with_memory_limit(plugin_path()))
    }

    /// What Helm has answered before, or answers now. A chart that is random has several `sample`s.
    pub fn recall_helm(&self, sample: usize) -> Answer {
        match fs::read_to_string(self.cache_path(sample)).unwrap_or_default().split_once('\n') {
            Some(("rendered", output)) => Ok(output.to_owned()),
            Some(("refused", message)) => Err(message.to_owned()),
            _ => self.ask_helm(sample),
        }
    }

    pub fn ask_helm(&self, sample: usize) -> Answer {
        let (answer, path) = (self.ask(Command::new(&HELM.0)), self.cache_path(sample));
        let directory = path.parent().unwrap();
        fs::create_dir_all(directory).unwrap();
        let file = tempfile::NamedTempFile::new_in(directory).unwrap();
        let text = answer
            .as_ref()
            .map_or_else(|message| format!("refused\n{message}"), |output| format!("rendered\n{output}"));
        fs::write(&file, text).unwrap();
        file.persist(&path).unwrap();
        answer
    }

    fn ask(&self, mut command: Command) -> Answer {
        let home = tempfile::tempdir().unwrap();
        command.arg("template").args(&self.arguments).current_dir(self.directory).stdin(Stdio::null());
        let output = command.env_clear().env("HOME", home.path()).env("KUBECONFIG", "/dev/null").output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        match output.status.code() {
            Some(0) => Ok(text(&output.stdout)),
            Some(1 | 2) => Err(text(&output.stderr)),
            _ => panic!("{command:?} crashed: {}\n{}", output.status, text(&output.stderr)),
        }
    }

    fn cache_path(&self, sample: usize) -> PathBuf {
        let mut hash = Context::new(&SHA256);
        hash.update(format!("{:?}", (&HELM.1, &self.arguments, sample)).as_bytes());
        hash_files(self.directory, &mut hash);
        cache_directory().unwrap().join("helm-answers").join(URL_SAFE_NO_PAD.encode(hash.finish()))
    }
}

/// A command for `program` with 4 GiB of address space, where the system can limit that.
fn with_memory_limit(program: &Path) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", r#"ulimit -v 4194304 2>/dev/null; exec "$0" "$@""#]).arg(program);
    command
}

fn hash_files(directory: &Path, hash: &mut Context) {
    let mut paths: Vec<_> = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    for path in paths {
        let contents = fs::read(&path).unwrap_or_default();
        hash.update(format!("{:?}", (path.file_name(), contents.len())).as_bytes());
        hash.update(&contents);
        if path.is_dir() {
            hash_files(&path, hash);
            hash.update(b"/");
        }
    }
}

/// The first line at which two texts differ, with the template that it came from.
pub fn first_difference(helm: &str, ours: &str) -> Option<String> {
    let ended = std::iter::once("(the end)");
    let mut source = "";
    for (expected, actual) in helm.split('\n').chain(ended.clone()).zip(ours.split('\n').chain(ended)) {
        if expected != actual {
            return Some(format!("{source}\n   helm: {expected:?}\n   ours: {actual:?}"));
        }
        if expected.starts_with("# Source: ") {
            source = expected;
        }
    }
    None
}
