//! Getting through a proxy, and telling its own failures from the cluster's.

use http::Uri;
use hyper_rustls::HttpsConnectorBuilder;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::SocksV5;
use hyper_util::client::proxy::matcher::Intercept;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tower::{BoxError, ServiceExt};

use super::transport::Stream;

const LONGEST_HEAD: usize = 16 << 10;

#[derive(Debug, thiserror::Error)]
pub(super) enum ProxyError {
    #[error("it wants a user and a password in its URL, or has refused those given")]
    Login,
    #[error("it refuses to connect to the cluster ({0})")]
    Refused(String),
    /// The proxy is down or out of order, which says nothing of the cluster.
    #[error("the proxy itself has failed")]
    Failed(#[source] BoxError),
    #[error("the proxy gets no answer from it ({0})")]
    ClusterSilent(String),
}

fn failed(error: impl Into<BoxError>) -> ProxyError {
    ProxyError::Failed(error.into())
}

/// Opens a connection to `server` through the proxy.
pub(super) async fn connect(
    proxy: &Intercept,
    server: Uri,
    tcp: HttpConnector,
    tls: rustls::ClientConfig,
) -> Result<Stream, ProxyError> {
    if proxy.uri().scheme_str().is_some_and(|scheme| scheme.starts_with("socks")) {
        let mut socks = SocksV5::new(proxy.uri().clone(), tcp);
        if let Some((user, password)) = proxy.raw_auth() {
            socks = socks.with_auth(user.to_owned(), password.to_owned());
        }
        return socks.oneshot(server).await.map(Stream::Http).map_err(|error| socks_error(error.to_string()));
    }
    let to_proxy = HttpsConnectorBuilder::new().with_tls_config(tls).https_or_http().enable_http1().wrap_connector(tcp);
    let mut stream = TokioIo::new(to_proxy.oneshot(proxy.uri().clone()).await.map_err(failed)?);
    match ask_for_tunnel(&mut stream, proxy, &server).await.map_err(failed)? {
        200..=299 => Ok(stream.into_inner()),
        407 => Err(ProxyError::Login),
        code @ (502 | 504) => Err(ProxyError::ClusterSilent(format!("HTTP {code}"))),
        code @ (408 | 429 | 500..) => Err(failed(format!("HTTP {code}"))),
        code => Err(ProxyError::Refused(format!("HTTP {code}"))),
    }
}

/// Sends `CONNECT`, and returns the status of the answer, which hyper's own tunnel does not tell.
async fn ask_for_tunnel(stream: &mut TokioIo<Stream>, proxy: &Intercept, server: &Uri) -> Result<u16, BoxError> {
    let port = server.port_u16().unwrap_or(if server.scheme_str() == Some("http") { 80 } else { 443 });
    let target = format!("{}:{port}", server.host().unwrap_or_default());
    let login = proxy.basic_auth().map(|header| header.to_str()).transpose()?;
    let login = login.map(|login| format!("Proxy-Authorization: {login}\r\n")).unwrap_or_default();
    stream.write_all(format!("CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n{login}\r\n").as_bytes()).await?;
    stream.flush().await?;

    // Byte by byte, since what follows the head is the server's.
    let mut head = Vec::new();
    while !head.ends_with(b"\n\r\n") && !head.ends_with(b"\n\n") {
        if head.len() == LONGEST_HEAD {
            return Err("its answer is too long".into());
        }
        head.push(stream.read_u8().await?);
    }
    let head = String::from_utf8_lossy(&head);
    let code = head.strip_prefix("HTTP/").and_then(|line| line.split_whitespace().nth(1)?.parse().ok());
    code.ok_or_else(|| "its answer is not HTTP".into())
}

/// hyper's SOCKS errors are private types, known only by their text.
fn socks_error(text: String) -> ProxyError {
    match text.trim_start_matches("SOCKS error: ") {
        "host unreachable" | "connection refused" | "ttl expired" => ProxyError::ClusterSilent(text),
        "connection not allowed" => ProxyError::Refused(text),
        cause if cause.contains("authentication") || cause.contains("credentials") => ProxyError::Login,
        _ => failed(text),
    }
}
