//! What lies between the provider and the API server.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use keelson_e2e::*;
use keelson_sandbox::web::{Reply, WebServer};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio_rustls::TlsAcceptor;

use crate::{assert_connects, direct, unconnected};

/// Starts an HTTP, HTTPS or SOCKS5 proxy that joins every client to the test's cluster, whatever it asks for. Returns
/// its URL, and a count of its clients.
async fn tunnel(scheme: &'static str, t: &Test) -> (String, Arc<AtomicUsize>) {
    let mut tls = (*t.sandbox().authority().server(&["127.0.0.1"]).unwrap().server_config().unwrap()).clone();
    tls.alpn_protocols.clear();
    let (tls, server) = (TlsAcceptor::from(Arc::new(tls)), &t.sandbox().admin().server);
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (url, clients) = (format!("{scheme}://{}", listener.local_addr().unwrap()), Arc::new(AtomicUsize::new(0)));
    let (server, count) = (server.trim_start_matches("https://").to_owned(), clients.clone());
    tokio::spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            count.fetch_add(1, Ordering::SeqCst);
            let (tls, server) = (tls.clone(), server.clone());
            tokio::spawn(async move {
                match scheme {
                    "https" => join(scheme, tls.accept(client).await?, server).await,
                    _ => join(scheme, client, server).await,
                }
            });
        }
    });
    (url, clients)
}

async fn join(scheme: &str, client: impl AsyncRead + AsyncWrite + Unpin, server: String) -> std::io::Result<()> {
    let mut client = BufReader::new(client);
    if scheme.starts_with("http") {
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
async fn an_http_https_or_socks_proxy_carries_the_requests() {
    let t = Test::new().await;
    let admin = t.sandbox().admin();
    for scheme in ["http", "https", "socks5"] {
        let (url, clients) = tunnel(scheme, &t).await;
        let connection = direct(admin, json!({"token": admin.token(), "proxyUrl": url}));
        assert_connects(&t, unconnected(&t).configure("connection", connection)).await;
        assert!(clients.load(Ordering::SeqCst) > 0, "{scheme}");
    }
}

#[tokio::test]
async fn a_proxy_is_named_when_it_fails_and_its_own_failure_forgets_nothing() {
    let t = Test::new().await;
    let admin = t.sandbox().admin();
    let through = |proxy: &str| {
        let mut kubeconfig = admin.kubeconfig_json();
        kubeconfig["clusters"][0]["cluster"]["proxy-url"] = proxy.replace("//", "//me:hunter2@").into();
        t.write("proxied", kubeconfig.to_string())
    };
    let stack = unconnected(&t);
    stack.configure("kubeconfig", through(&tunnel("http", &t).await.0)).up().await.succeeds();

    let gateway = WebServer::start(None, |_| Reply::status(502)).unwrap();
    through(&gateway.url());
    let run = stack.refresh().await;
    assert!(!run.fails_with(["cannot reach", "through the proxy", &gateway.url()]).text().contains("hunter2"));

    stack.env("KEELSON_DELETE_UNREACHABLE", true);
    let answering = |reply: Reply| WebServer::start(None, move |_| reply.clone()).unwrap();
    let proxies = [403, 407, 503].map(|code| answering(Reply::status(code)));
    // A port of ours on which nothing listens.
    let down = TcpSocket::new_v4().unwrap();
    down.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let address = down.local_addr().unwrap();
    let cases = [
        (proxies[0].url(), "403"),
        (proxies[1].url(), "password"),
        (proxies[2].url(), "503"),
        (format!("http://{address}"), "proxy itself"),
        (format!("socks5://{address}"), "proxy itself"),
        (socks_answering(2).await, "not allowed"),
    ];
    for (proxy, cause) in cases {
        through(&proxy);
        stack.refresh().await.fails_with(["proxy", cause]);
        assert!(stack.has("app"));
    }

    // These say that the cluster is silent.
    for proxy in [gateway.url(), socks_answering(4).await] {
        through(&proxy);
        stack.fork().refresh().await.does(Op::Delete, "app");
    }
}

/// Starts a SOCKS5 proxy that takes any login and answers every request with this status. Returns its URL.
async fn socks_answering(status: u8) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("socks5://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((mut client, _)) = listener.accept().await {
            for answer in [&[5, 2][..], &[1, 0], &[5, status, 0, 1, 0, 0, 0, 0, 0, 0]] {
                let _ = client.read(&mut [0; 64]).await;
                let _ = client.write_all(answer).await;
            }
        }
    });
    url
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
