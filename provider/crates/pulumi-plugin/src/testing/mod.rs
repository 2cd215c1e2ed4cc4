//! The engine's side of the protocol, for tests: a client for a plugin, and stand-ins for the services it calls.

mod client;
mod stand_ins;

use std::io;

use tokio::task::JoinHandle;

pub use client::ProviderClient;
pub use stand_ins::{StandInEngine, StandInMonitor};

use crate::{Host, Provider, serve};

/// Our protobuf descriptors, as a `FileDescriptorSet`, for comparing with Pulumi's.
pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));

/// Serves a provider inside this process. The task ends when the engine is gone.
pub async fn serve_in_process<P: Provider>(
    engine_address: Option<String>,
    make_provider: impl FnOnce(Host) -> P + Send + 'static,
) -> io::Result<(ProviderClient, JoinHandle<io::Result<()>>)> {
    let (incoming, port) = serve::listen().await?;
    let task = tokio::spawn(async move {
        serve::serve_on(incoming, engine_address.as_deref(), make_provider, std::future::pending()).await
    });
    Ok((ProviderClient::connect(port).map_err(io::Error::other)?, task))
}
