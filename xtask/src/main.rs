//! Development commands.

mod demo;
mod generate;
mod lint;
mod steps;
mod test;

use std::process::ExitCode;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Command {
    /// Installs an example with `pulumi up` in a throwaway cluster on this machine.
    Demo(demo::Options),
    /// Runs every linter and test.
    Test(test::Options),
    /// Runs the linters and type checkers.
    Lint,
    /// Writes the schema, the SDKs and the reference from the types in schema/.
    Generate,
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Demo(options) => demo::run(&options),
        Command::Test(options) => test::run(&options),
        Command::Lint => lint::run(),
        Command::Generate => generate::run(),
    };
    outcome.inspect_err(|error| eprintln!("error: {error:#}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
