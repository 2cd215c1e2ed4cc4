//! A directory in which programs that use the SDKs are checked and run.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use keelson_e2e::{Engine, Home, Json, Language, Tool, json, workspace};
use keelson_sandbox::project::{copy_sources, link_node_modules};
use keelson_sandbox::toolchain::{node_packages, python_environment};

/// What a type checker finds wrong.
#[derive(Debug)]
pub struct Finding {
    /// The file's name, without its directory and extension.
    pub module: String,
    pub message: String,
}

pub struct Workbench {
    pub home: Home,
}

impl Workbench {
    /// It has Keelson's SDKs: `pulumi_keelson`, and `pulumi-keelson` in `node_modules`.
    pub fn new() -> Self {
        let bench = Self { home: Home::new() };
        link_node_modules(bench.home.directory()).unwrap();
        copy_sources(&workspace().join("sdks/python/pulumi_keelson"), &bench.path("pulumi_keelson")).unwrap();
        bench
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.directory().join(name)
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    /// `tsc --strict` with more options, on these files.
    pub fn tsc(&self, options: Json, files: &[impl AsRef<str>]) -> Vec<Finding> {
        let files: Vec<&str> = files.iter().map(AsRef::as_ref).collect();
        let mut config = json!({"files": files, "compilerOptions": options});
        for (option, value) in [("strict", json!(true)), ("module", json!("node16")), ("target", json!("es2022"))] {
            config["compilerOptions"][option] = value;
        }
        self.write("tsconfig.json", config.to_string());
        findings(self.node().args(["--max-old-space-size=4096", "node_modules/typescript/bin/tsc"]), "): error ")
    }

    pub fn mypy(&self, files: &[impl AsRef<str>]) -> Vec<Finding> {
        let mypy = python_environment(&["mypy==2.5.0"]).unwrap().join("bin/mypy");
        let mut command = self.home.command(mypy);
        command.args(["--strict", "--cache-dir=/dev/null", "--python-executable"]).arg(python(Engine::Current));
        findings(command.args(files.iter().map(AsRef::as_ref)), ": error: ")
    }

    pub fn pyright(&self, files: &[impl AsRef<str>]) -> Vec<Finding> {
        let mut command = self.node();
        command
            .arg("--max-old-space-size=4096")
            .arg(node_packages(&["pyright@1.1.414"]).unwrap().join("pyright/index.js"));
        command.arg("--pythonpath").arg(python(Engine::Current));
        findings(command.args(files.iter().map(AsRef::as_ref)), " - error: ")
    }

    pub fn node(&self) -> Command {
        self.home.command(Tool::Node.path().unwrap())
    }
}

/// The interpreter that has the `pulumi` library of this engine.
pub fn python(engine: Engine) -> PathBuf {
    engine.libraries(Language::Python).unwrap().join("bin/python")
}

/// The errors that a checker prints, each starting on a line that has its file and then `marker`.
fn findings(checker: &mut Command, marker: &str) -> Vec<Finding> {
    let output = checker.output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    let mut findings: Vec<Finding> = Vec::new();
    for line in text.lines() {
        if let Some((place, _)) = line.split_once(marker) {
            let file = Path::new(place.trim().split([':', '(']).next().unwrap());
            findings
                .push(Finding { module: file.file_stem().unwrap().display().to_string(), message: line.to_owned() });
        } else if let Some(last) = findings.last_mut().filter(|_| line.starts_with([' ', '\u{a0}'])) {
            last.message += line;
        }
    }
    let errors = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.success(), findings.is_empty(), "{checker:?} broke down:\n{text}{errors}");
    findings
}

#[track_caller]
pub fn assert_clean(findings: &[Finding]) {
    assert!(findings.is_empty(), "{findings:#?}");
}
