//! The main job, outside the checkout and with an empty Pulumi home, from each way of installing.
//!
//! The git URL is the checkout's, so those tests see its last commit.

use std::fs;
use std::path::Path;
use std::process::Command;

use keelson_e2e::*;
use keelson_sandbox::toolchain::{self, cargo, path_with};

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[tokio::test]
#[ignore = "slow: installs packages from npm and PyPI"]
async fn the_packages_of_a_release_install_cert_manager_in_both_languages() {
    let Some(chart) = shared_chart("cert-manager") else { return };
    let t = Test::isolated().await;
    let dist = t.directory().join("dist");
    run(cargo().args(["xtask", "dist", "--plugin"]).arg(plugin_path()).arg("--output").arg(&dist));
    let prefix = format!("pulumi-resource-keelson-v{VERSION}-");
    let mut names = fs::read_dir(&dist).unwrap().map(|entry| entry.unwrap().file_name().display().to_string());
    let archive = dist.join(names.find(|name| name.starts_with(&prefix)).expect("there is a plugin archive"));

    for (language, sdk) in [
        (Language::Python, format!("pulumi_keelson-{VERSION}-py3-none-any.whl")),
        (Language::TypeScript, format!("pulumi-keelson-{VERSION}.tgz")),
    ] {
        let stack = new_project(&t, language, &dist.join(sdk).display().to_string()).await;
        stack.cli(format!("plugin install resource keelson {VERSION} --file {}", archive.display())).await;
        main_job(&t, &stack, &chart).await;
    }
}

#[tokio::test]
#[ignore = "slow: installs packages from npm and PyPI"]
async fn the_sdks_from_a_git_url_install_cert_manager_in_both_languages() {
    let Some(chart) = shared_chart("cert-manager") else { return };
    let t = Test::isolated().await;
    for (language, sdk) in [(Language::Python, python_url()), (Language::TypeScript, format!("git+{}", checkout_url()))]
    {
        let mut stack = new_project(&t, language, &sdk).await;
        put_on_path(&mut stack, plugin_path().parent().unwrap());
        main_job(&t, &stack, &chart).await;
    }
}

#[tokio::test]
#[ignore = "slow: a release build from nothing"]
async fn the_plugin_from_cargo_install_git_installs_cert_manager() {
    let Some(chart) = shared_chart("cert-manager") else { return };
    let root = Home::new();
    let install = ["install", "--locked", "--git", &checkout_url(), "pulumi-resource-keelson", "--root", "."];
    run(cargo().args(install).current_dir(root.directory()));

    let t = Test::isolated().await;
    let mut stack = new_project(&t, Language::Python, &python_url()).await;
    put_on_path(&mut stack, &root.directory().join("bin"));
    main_job(&t, &stack, &chart).await;
}

fn checkout_url() -> String {
    format!("file://{}", workspace().display())
}

fn python_url() -> String {
    format!("git+{}#subdirectory=sdks/python", checkout_url())
}

#[track_caller]
fn run(command: &mut Command) {
    toolchain::run(command).unwrap_or_else(|error| panic!("{error:#}"));
}

/// A project with no plugin, and with the SDK that its package manager makes of `sdk`.
async fn new_project(t: &Test, language: Language, sdk: &str) -> Stack {
    let mut stack = t.stack(language).await;
    let directory = stack.directory().to_owned();
    fs::remove_dir_all(directory.join(".home/plugins")).unwrap();
    for variable in ["PYTHONPATH", "PULUMI_NODEJS_TRANSPILE_ONLY"] {
        stack.project.environment.remove(variable);
    }
    if language == Language::Python {
        run(Tool::Python.command().unwrap().args(["-m", "venv"]).arg(directory.join("own")));
        run(Command::new(directory.join("own/bin/pip")).args(["install", "--quiet", "pulumi==3.272.0", sdk]));
        stack.write("Pulumi.yaml", "name: project\nruntime: {name: python, options: {virtualenv: own}}\n");
    } else {
        fs::remove_dir_all(directory.join("node_modules")).unwrap();
        let install = ["install", "--no-audit", "--no-fund", "@pulumi/pulumi@3.245.0", "typescript@5.9.3", sdk];
        run(Tool::Npm.command().unwrap().args(install).current_dir(&directory));
    }
    stack
}

fn put_on_path(stack: &mut Stack, directory: &Path) {
    let environment = &mut stack.project.environment;
    let path = path_with([directory.to_owned()].into_iter().chain(std::env::split_paths(&environment["PATH"])));
    environment.insert("PATH", path.unwrap());
    environment.remove("PULUMI_IGNORE_AMBIENT_PLUGINS");
}

async fn main_job(t: &Test, stack: &Stack, chart: &Path) {
    // The chart's CRDs would outlive the release, and belong to it when the next language has its turn.
    stack.release("cert-manager", json!({"chart": chart, "values": {"crds": {"enabled": true, "keep": false}}}));
    stack.up().await.does(Op::Create, "cert-manager");
    assert_eq!(t.helm4().json("list").await[0]["status"], "deployed");
    assert_eq!(t.names("CustomResourceDefinition").await.len(), 6);
    stack.preview().await.changes_nothing();
    stack.destroy().await.succeeds();
    assert_eq!(t.names("Deployment").await, [""; 0]);
}
