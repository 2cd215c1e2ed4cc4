//! An HTTPS server on a free loopback port, for the proxy and the kubelet.

use std::convert::Infallible;
use std::sync::Arc;

use anyhow::Result;
use bytes::Bytes;
use http::{Request, Response};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use crate::{Identity, background};

pub(crate) type Body = UnsyncBoxBody<Bytes, anyhow::Error>;

/// Answers requests. `None` resets the connection.
pub(crate) trait Handler: Send + Sync + 'static {
    fn answer(self: Arc<Self>, request: Request<Incoming>) -> impl Future<Output = Option<Response<Body>>> + Send;
}

/// Serves until it is dropped.
#[derive(Debug)]
pub(crate) struct Server {
    pub port: u16,
    resets: watch::Sender<()>,
    _task: AbortOnDropHandle<()>,
}

impl Server {
    pub fn start(identity: &Identity, handler: Arc<impl Handler>) -> Result<Self> {
        let listener = std::net::TcpListener::bind("127.0.0.1:0")?;
        listener.set_nonblocking(true)?;
        let port = listener.local_addr()?.port();
        let acceptor = TlsAcceptor::from(identity.server_config()?);
        let resets = watch::Sender::new(());
        let reset_source = resets.clone();
        let task = background::spawn(async move {
            let listener = TcpListener::from_std(listener).expect("a runtime takes a listener");
            let mut connections = JoinSet::new();
            loop {
                if let Ok((stream, _)) = listener.accept().await {
                    connections.spawn(serve(stream, acceptor.clone(), handler.clone(), reset_source.subscribe()));
                }
                while connections.try_join_next().is_some() {}
            }
        });
        Ok(Self { port, resets, _task: task })
    }

    /// Resets every connection that is open now.
    pub fn reset_connections(&self) {
        self.resets.send_replace(());
    }
}

async fn serve(stream: TcpStream, tls: TlsAcceptor, handler: Arc<impl Handler>, mut resets: watch::Receiver<()>) {
    let Ok((stream, socket)) = duplicate(stream) else { return };
    let Ok(stream) = tls.accept(stream).await else { return };
    let reset = CancellationToken::new();
    let reset_by_handler = reset.clone();
    let service = hyper::service::service_fn(move |request| {
        let (handler, reset) = (handler.clone(), reset_by_handler.clone());
        async move {
            let Some(response) = handler.answer(request).await else {
                reset.cancel();
                return std::future::pending().await;
            };
            Ok::<_, Infallible>(response)
        }
    });
    let builder = auto::Builder::new(TokioExecutor::new());
    tokio::select! {
        _ = builder.serve_connection(TokioIo::new(stream), service) => return,
        () = reset.cancelled() => {}
        _ = resets.changed() => {}
    }
    let _ = TcpStream::from_std(socket).and_then(|socket| socket.set_zero_linger());
}

/// The stream, and a second handle with which to turn its close into a reset.
fn duplicate(stream: TcpStream) -> std::io::Result<(TcpStream, std::net::TcpStream)> {
    stream.set_nodelay(true)?;
    let socket = stream.into_std()?;
    Ok((TcpStream::from_std(socket.try_clone()?)?, socket))
}

/// A complete response.
pub(crate) fn respond(code: u16, content_type: &str, body: impl Into<Bytes>) -> Response<Body> {
    let body = Full::new(body.into()).map_err(|never| match never {}).boxed_unsync();
    Response::builder().status(code).header("content-type", content_type).body(body).expect("a valid status and header")
}

/// The value of a parameter in a query, not decoded.
pub(crate) fn query_parameter<'a>(query: &'a str, name: &str) -> Option<&'a str> {
    query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
}
