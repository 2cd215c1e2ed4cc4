//! A Pulumi project that runs with this checkout's plugin and SDKs, no account, and nothing to install.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::toolchain::{Engine, Language, Tool, cargo, path_with, workspace};

/// The name of the plugin's program.
pub const PLUGIN: &str = "pulumi-resource-keelson";

/// The environment variable that names a plugin to test in place of a fresh debug build.
pub const PLUGIN_VARIABLE: &str = "KEELSON_PLUGIN";

/// Environment variables.
pub type Environment = BTreeMap<&'static str, OsString>;

/// The plugin that [`PLUGIN_VARIABLE`] names, or else a debug build of it that is brought up to date now.
pub fn plugin() -> Result<PathBuf> {
    if let Some(path) = std::env::var_os(PLUGIN_VARIABLE).filter(|path| !path.is_empty()) {
        return Ok(workspace().join(path));
    }
    // With the whole workspace selected, dependencies have the features that the tests were built with.
    build_plugin(&["--workspace"])
}

/// Builds the plugin with these options of `cargo build`, and returns where it is.
pub fn build_plugin(options: &[&str]) -> Result<PathBuf> {
    let build = ["build", "--bin", PLUGIN, "--message-format=json-render-diagnostics"];
    let output = cargo().args(build).args(options).output().context("cannot run cargo")?;
    ensure!(output.status.success(), "the plugin does not build:\n{}", String::from_utf8_lossy(&output.stderr));
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>().flatten();
    messages
        .filter_map(|message| message["executable"].as_str().map(PathBuf::from))
        .last()
        .context("cargo built no plugin")
}

/// A directory with a Pulumi program, and how to run `pulumi` there.
#[derive(Clone, Debug)]
pub struct Project {
    pub directory: PathBuf,
    pub pulumi: PathBuf,
    pub environment: Environment,
}

impl Project {
    /// Equips `directory`, which also gets Pulumi's home and state. The program and `Pulumi.yaml` are the caller's.
    pub fn prepare(directory: &Path, engine: Engine, language: Language, plugin: &Path) -> Result<Self> {
        let (home, state) = (directory.join(".home"), directory.join(".state"));
        let installed = home.join(format!("plugins/resource-keelson-v{}", env!("CARGO_PKG_VERSION")));
        fs::create_dir_all(&installed)?;
        fs::create_dir_all(&state)?;
        link(plugin, &installed.join(PLUGIN))?;

        let mut environment = Environment::from([
            ("PULUMI_HOME", home.into()),
            ("PULUMI_BACKEND_URL", format!("file://{}", state.display()).into()),
            ("PULUMI_CONFIG_PASSPHRASE", "sandbox".into()),
            ("PULUMI_SKIP_UPDATE_CHECK", "true".into()),
            ("PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION", "true".into()),
            ("PULUMI_IGNORE_AMBIENT_PLUGINS", "true".into()),
        ]);
        let libraries = engine.libraries(language)?;
        let interpreter = match language {
            Language::Python => {
                environment.insert("PYTHONPATH", workspace().join("sdks/python").into());
                link(&libraries, &directory.join("venv"))?;
                libraries.join("bin/python")
            }
            Language::TypeScript => {
                link_node_modules(directory)?;
                // The linters check the types, once.
                environment.insert("PULUMI_NODEJS_TRANSPILE_ONLY", "true".into());
                Tool::Node.path()?
            }
        };
        let pulumi = engine.path(language)?;
        environment.insert("PATH", path_with(pulumi.parent().into_iter().chain(interpreter.parent()))?);
        Ok(Self { directory: directory.to_owned(), pulumi, environment })
    }

    /// Copies `examples` into `directory`, and returns the project of one of them, still to be prepared.
    pub fn copy_example(name: &str, language: Language, directory: &Path) -> Result<PathBuf> {
        copy_sources(&workspace().join("examples"), directory)?;
        Ok(directory.join(name).join(language.name()))
    }

    /// Puts the directory of `program` first on the project's `PATH`.
    pub fn add_to_path(&mut self, program: &Path) -> Result<()> {
        let path = self.environment.entry("PATH").or_default();
        *path =
            std::env::join_paths(program.parent().map(Path::to_owned).into_iter().chain(std::env::split_paths(path)))?;
        Ok(())
    }

    /// `pulumi`, in the project's directory.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.pulumi);
        command.current_dir(&self.directory).envs(&self.environment);
        command
    }
}

/// Gives `directory` a `node_modules` with Pulumi, TypeScript and the SDK.
pub fn link_node_modules(directory: &Path) -> Result<()> {
    let (modules, libraries) = (directory.join("node_modules"), Engine::Current.libraries(Language::TypeScript)?);
    fs::create_dir_all(&modules)?;
    for package in ["@pulumi", "@types", "typescript"] {
        link(&libraries.join(package), &modules.join(package))?;
    }
    copy_sources(&workspace().join("sdks/nodejs"), &modules.join("pulumi-keelson"))
}

/// Copies the files below `from` into `to`, but for what was installed or compiled there.
pub fn copy_sources(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from).with_context(|| format!("cannot read {}", from.display()))? {
        let (path, name) = entry.map(|entry| (entry.path(), entry.file_name()))?;
        if !path.is_dir() {
            fs::copy(&path, to.join(name))?;
        } else if !["node_modules", "__pycache__", "venv"].iter().any(|skipped| name == *skipped) {
            copy_sources(&path, &to.join(name))?;
        }
    }
    Ok(())
}

#[cfg(unix)]
fn link(target: &Path, name: &Path) -> Result<()> {
    std::os::unix::fs::symlink(target, name).with_context(|| format!("cannot create {}", name.display()))
}

#[cfg(not(unix))]
fn link(_target: &Path, _name: &Path) -> Result<()> {
    anyhow::bail!("the sandbox needs Linux or macOS")
}
