//! What lies between the provider and the API server.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use keelson_e2e::*;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

use crate::{assert_connects, direct, unconnected};

/// Starts an HTTP or SOCKS5 proxy that joins every client to `server`, whatever it asks for. Returns its URL, and a
/// count of its clients.
async fn tunnel(scheme: &'static str, server: &str) -> (String, Arc<AtomicUsize>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (url, clients) = (format!("{scheme}://{}", listener.local_addr().unwrap()), Arc::new(AtomicUsize::new(0)));
    let (server, count) = (server.trim_start_matches("https://").to_owned(), clients.clone());
    tokio::spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            count.fetch_add(1, Ordering::SeqCst);
            tokio::spawn(join(scheme, BufReader::new(client), server.clone()));
        }
    });
    (url, clients)
}

async fn join(scheme: &str, mut client: BufReader<TcpStream>, server: String) -> std::io::Result<()> {
    if scheme == "http" {
        while client.read_line(&mut String::new()).await? > "\r\n".len() {}
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
    } else {
        // One method of authentication, then a request for an IPv4 address.
        client.read_exact(&mut [0; 3]).await?;
        client.write_all(&[5, 0]).await?;
        client.read_exact(&mut [0; 10]).await?;
        client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).await?;
    }
    tokio::io::copy_bidirectional(&mut client, &mut TcpStream::connect(server).await?).await.map(drop)
}

#[tokio::test]
async fn an_http_or_socks_proxy_carries_the_requests() {
    let t = Test::new().await;
    let admin = t.sandbox().admin();
    for scheme in ["http", "socks5"] {
        let (url, clients) = tunnel(scheme, &admin.server).await;
        let connection = direct(admin, json!({"token": admin.token(), "proxyUrl": url}));
        assert_connects(&t, unconnected(&t).configure("connection", connection)).await;
        assert!(clients.load(Ordering::SeqCst) > 0, "{scheme}");
    }
}

#[tokio::test]
async fn the_servers_certificate_is_checked_against_the_authority_and_the_name() {
    let t = Test::new().await;
    let admin = t.sandbox().admin();
    let with = |field: &str, value: Json| {
        let mut connection = direct(admin, json!({"token": admin.token()}));
        connection[field] = value;
        let stack = unconnected(&t);
        stack.configure("connection", connection);
        stack
    };
    let stranger = keelson_sandbox::Authority::new().unwrap();
    with("caCertificate", json!(stranger.certificate())).up().await.fails_with(["secure connection", "certificate"]);
    with("tlsServerName", json!("other.test")).up().await.fails_with(["secure connection", "other.test"]);
    assert_connects(&t, &with("tlsServerName", json!("localhost"))).await;

    let unchecked = json!({"host": admin.server, "token": admin.token(), "insecureSkipTlsVerify": true});
    assert_connects(&t, unconnected(&t).configure("connection", unchecked)).await;
}

#[tokio::test]
async fn requests_in_flight_are_bounded_and_retry_after_is_obeyed() {
    let t = Test::new().await;
    let proxy = t.proxy();
    let stack = unconnected(&t);
    t.chart("app")
        .template("many.yaml", (0..12).map(|number| config_map(&format!("map-{number}"), "x")).collect::<String>());
    let is_throttled = |request: &Exchange| request.is_write() && request.touches("map-3");
    proxy.inject_once(Fault::Throttle(2), is_throttled);
    stack.connect(proxy.access()).configure("maxRequestsInFlight", 3).up().await.succeeds();

    assert!(proxy.peak(|request| !request.is_watch()).requests <= 3);
    let attempts = proxy.matching(is_throttled);
    assert!(attempts[1].started - attempts[0].started >= Duration::from_secs(2));
}

#[tokio::test]
async fn a_server_without_aggregated_discovery_is_asked_group_by_group() {
    let t = Test::new().await;
    let proxy = t.proxy();
    let group =
        |name: &str| json!({"name": name, "versions": [{"groupVersion": format!("{name}/v1"), "version": "v1"}]});
    let groups = json!({"kind": "APIGroupList", "groups": [group("apps"), group("broken.example.com")]});
    proxy.inject(move |request| match request.path.as_str() {
        "/api" => Some(Fault::Reply(200, json!({"kind": "APIVersions", "versions": ["v1"]}))),
        "/apis" => Some(Fault::Reply(200, groups.clone())),
        _ => None,
    });
    let stack = unconnected(&t);
    t.chart("app").template("web.yaml", deployment("web", "app"));
    assert_connects(&t, stack.connect(proxy.access())).await;
    assert!(!proxy.matching(|request| request.path == "/apis/apps/v1").is_empty());
}
