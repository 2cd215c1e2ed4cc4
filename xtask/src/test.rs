//! Every linter and test.

use std::thread;

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use keelson_sandbox::project::{PLUGIN_VARIABLE, plugin};
use keelson_sandbox::toolchain::{Engine, Language, Tool, cargo};
use keelson_sandbox::{SANDBOX_VARIABLE, Sandbox, block_on, real_node};

use crate::steps::{Checks, show_tests};
use crate::{lint, quick, slow};

/// End-to-end tests mostly wait, so a small machine runs more of them than it has cores.
const MIN_THREADS: usize = 4;

#[derive(clap::Args)]
pub struct Options {
    /// Also run the slow tests: sweeps, the whole fault campaign, an optimised build.
    #[arg(long)]
    full: bool,
    /// Run only these parts of the slow tests.
    #[arg(long, value_delimiter = ',', conflicts_with = "quick", value_parser = part_names())]
    part: Vec<String>,
    /// Run only rustfmt and the tests that need no server.
    #[arg(long, conflicts_with = "full")]
    quick: bool,
}

fn part_names() -> PossibleValuesParser {
    PossibleValuesParser::new(slow::parts().into_iter().map(|part| &*part.name.leak()))
}

pub fn run(options: &Options) -> Result<()> {
    let mut checks = Checks::default();
    if options.quick {
        checks.run("rustfmt", lint::rustfmt);
        checks.run("tests without a server", quick::run);
        return checks.finish();
    }
    // Beside the linters, and before any test's deadline starts to run.
    let tools = thread::spawn(install_tools);
    if options.part.is_empty() {
        lint::all(&mut checks);
    }
    checks.run("tools", || tools.join().expect("installing does not panic"));
    if options.part.is_empty() {
        checks.run("tests", || tests(&[], "1/1"));
    }
    if options.full && options.part.is_empty() {
        checks.run("fuzz targets", lint::fuzz_targets);
    }
    for part in slow::parts() {
        if options.part.contains(&part.name) || options.full && options.part.is_empty() {
            checks.run(part.name.leak(), || tests(&part.arguments, &part.share));
        }
    }
    checks.finish()
}

fn install_tools() -> Result<()> {
    for tool in [Tool::Etcd, Tool::KubeApiserver, Tool::Kubectl, Tool::Helm3, Tool::Helm4] {
        tool.path()?;
    }
    if real_node::obstacle().is_none() {
        real_node::runtime()?;
    }
    for engine in [Engine::Oldest, Engine::Current] {
        for language in [Language::Python, Language::TypeScript] {
            engine.path(language).and_then(|_| engine.libraries(language))?;
        }
    }
    Ok(())
}

fn tests(arguments: &[&str], share: &str) -> Result<()> {
    let mut command = cargo();
    command.args(["test", "--workspace", "--no-fail-fast"]).args(arguments).env(PLUGIN_VARIABLE, plugin()?);
    command.env(slow::SHARE_VARIABLE, share);
    if std::env::var_os("RUST_TEST_THREADS").is_none() {
        command.env("RUST_TEST_THREADS", thread::available_parallelism()?.get().max(MIN_THREADS).to_string());
    }
    let sandbox = block_on(Sandbox::start())?;
    show_tests(command.env(SANDBOX_VARIABLE, sandbox.directory()))
}
