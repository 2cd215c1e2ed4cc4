//! The life of a plugin process.

use std::io::{self, Write};
use std::net::Ipv4Addr;
use std::time::Duration;

use tokio::net::{TcpListener, TcpStream};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tonic::transport::Server;
use tonic::transport::server::TcpIncoming;

use crate::service::Service;
use crate::{Engine, Host, Provider};

/// How long cancelled calls get to finish. The engine kills a plugin five seconds after its signal.
const GRACE: Duration = Duration::from_secs(4);
const ENGINE_PROBE_INTERVAL: Duration = Duration::from_secs(3);

/// The engine's `host:port` among a plugin's arguments, where it comes last, after flags that we ignore.
pub fn engine_address(arguments: &[String]) -> Option<&str> {
    let (last, before) = arguments.split_last()?;
    let is_flag_or_value = last.starts_with('-') || before.last().is_some_and(|flag| flag == "--tracing");
    let has_port = last.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    (has_port && !is_flag_or_value).then_some(last)
}

/// Listens on loopback, prints the port for the engine, and serves until a signal comes or the engine is gone.
///
/// Without an address, as under `PULUMI_DEBUG_PROVIDERS`, the engine gives one when it connects.
pub async fn serve<P: Provider>(engine_address: Option<&str>, make_provider: impl FnOnce(Host) -> P) -> io::Result<()> {
    let (incoming, port) = listen().await?;
    let signal = termination()?;
    writeln!(io::stdout(), "{port}")?;
    io::stdout().flush()?;
    serve_on(incoming, engine_address, make_provider, signal).await
}

pub(crate) async fn listen() -> io::Result<(TcpIncoming, u16)> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let port = listener.local_addr()?.port();
    Ok((TcpIncoming::from(listener).with_nodelay(Some(true)), port))
}

pub(crate) async fn serve_on<P: Provider>(
    incoming: TcpIncoming,
    engine_address: Option<&str>,
    make_provider: impl FnOnce(Host) -> P,
    stop: impl Future<Output = ()>,
) -> io::Result<()> {
    let host = Host { engine: Engine::default(), cancel: CancellationToken::new() };
    if let Some(address) = engine_address {
        host.engine.attach(address).map_err(io::Error::other)?;
    }
    let calls = TaskTracker::new();
    let service = Service::server(make_provider(host.clone()), host.clone(), calls.clone());
    // The engine makes all its calls on one connection, and a Construct waits for calls that come after it.
    let server = Server::builder().max_concurrent_streams(u32::MAX).serve_with_incoming(service, incoming);
    tokio::select! {
        result = server => result.map_err(io::Error::other)?,
        () = stop => {}
        () = engine_gone(engine_address) => {}
    }
    host.cancel.cancel();
    calls.close();
    let _ = tokio::time::timeout(GRACE, calls.wait()).await;
    Ok(())
}

/// A killed engine leaves its plugins running, in process groups of their own. Its closed port shows on every platform.
async fn engine_gone(address: Option<&str>) {
    let Some(address) = address else { return std::future::pending().await };
    loop {
        tokio::time::sleep(ENGINE_PROBE_INTERVAL).await;
        if TcpStream::connect(address).await.is_err_and(|error| error.kind() == io::ErrorKind::ConnectionRefused) {
            return;
        }
    }
}

#[cfg(unix)]
fn termination() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
fn termination() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_break()?;
    Ok(async move {
        interrupt.recv().await;
    })
}
