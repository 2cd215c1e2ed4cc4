//! Development commands.

mod generate;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Command {
    /// Writes the schema, the SDKs and the reference from the types in schema/.
    Generate,
}

fn main() -> anyhow::Result<()> {
    match Command::parse() {
        Command::Generate => generate::run(),
    }
}
