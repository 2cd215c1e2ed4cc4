//! Running as Pulumi's plugin.

use anyhow::{Context, Result};

use crate::provider::Keelson;

/// The work on async threads is light, and each thread costs memory.
const MAX_WORKERS: usize = 2;

/// Room for recursing over the deepest value that the parsers accept. Untouched pages cost nothing.
const STACK_BYTES: usize = 16 << 20;

pub fn run(engine_address: Option<&str>) -> Result<()> {
    crate::logging::start();
    let workers = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_WORKERS);
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(workers)
        .thread_stack_size(STACK_BYTES)
        .enable_all()
        .build()?;
    let served = runtime.block_on(keelson_pulumi_plugin::serve(engine_address, Keelson::new));
    // A blocked helper thread must not keep the process alive.
    runtime.shutdown_background();
    served.context("cannot serve on the loopback interface")
}
