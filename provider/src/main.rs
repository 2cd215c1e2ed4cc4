//! A Pulumi provider for Helm charts.

mod call;
mod claims;
mod cli;
mod connection;
mod context;
mod functions;
mod inputs;
mod logging;
mod options;
mod provider;
mod redact;
mod rendering;
mod resources;
mod source;
mod sync;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // This fails only if a provider is installed already.
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
    match cli::run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("Error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
