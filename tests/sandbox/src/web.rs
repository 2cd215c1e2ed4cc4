//! A small web server on loopback that records what it is asked, and can answer as badly as real ones do.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use rustls::{ServerConfig, ServerConnection, StreamOwned};

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// The path and query; for a proxy, the whole URL or the host.
    pub target: String,
    /// By lower-case name.
    pub headers: BTreeMap<String, String>,
    pub body: String,
}

impl Request {
    pub fn path(&self) -> &str {
        self.target.split('?').next().unwrap_or_default()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }
}

#[derive(Clone, Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: Vec<u8>,
    pub delivery: Delivery,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery {
    Whole,
    /// The connection closes halfway through the body.
    Truncated,
    /// Nothing more comes after half of the body.
    Stalled,
    /// Nothing comes at all.
    Silent,
    /// The body comes in ten pieces, each after this pause.
    Trickled(Duration),
    /// The connection becomes a tunnel to this loopback port, as a proxy's does after `CONNECT`.
    Tunnel(u16),
}

impl Reply {
    pub fn ok(body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..Self::status(200) }
    }

    pub fn status(status: u16) -> Self {
        Self { status, headers: Vec::new(), body: Vec::new(), delivery: Delivery::Whole }
    }

    pub fn redirect(location: impl Into<String>) -> Self {
        Self::status(307).header("location", location)
    }

    pub fn header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    pub fn delivered(self, delivery: Delivery) -> Self {
        Self { delivery, ..self }
    }
}

/// Speaks HTTP/1.1, one request to a connection, until it is dropped.
pub struct WebServer {
    address: SocketAddr,
    shared: Arc<Shared>,
    acceptor: Option<JoinHandle<()>>,
}

struct Shared {
    tls: Option<Arc<ServerConfig>>,
    answer: Box<dyn Fn(&Request) -> Reply + Send + Sync>,
    requests: Mutex<Vec<Request>>,
    stopping: AtomicBool,
}

impl WebServer {
    pub fn start(
        tls: Option<ServerConfig>,
        answer: impl Fn(&Request) -> Reply + Send + Sync + 'static,
    ) -> io::Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let tls = tls.map(|mut config| {
            config.alpn_protocols.clear();
            Arc::new(config)
        });
        let shared =
            Arc::new(Shared { tls, answer: Box::new(answer), requests: Mutex::default(), stopping: false.into() });
        let (address, serving) = (listener.local_addr()?, Arc::clone(&shared));
        let acceptor = thread::spawn(move || {
            for socket in listener.incoming().flatten().take_while(|_| !serving.stopping.load(Ordering::SeqCst)) {
                let serving = Arc::clone(&serving);
                thread::spawn(move || serving.accept(socket));
            }
        });
        Ok(Self { address, shared, acceptor: Some(acceptor) })
    }

    pub fn port(&self) -> u16 {
        self.address.port()
    }

    /// Without a final slash.
    pub fn url(&self) -> String {
        format!("{}://{}", if self.shared.tls.is_some() { "https" } else { "http" }, self.address)
    }

    /// The requests since this was last called.
    pub fn take_requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.shared.requests.lock().expect("no holder panics"))
    }
}

impl Drop for WebServer {
    fn drop(&mut self) {
        self.shared.stopping.store(true, Ordering::SeqCst);
        if let (Ok(_wake_up), Some(acceptor)) = (TcpStream::connect(self.address), self.acceptor.take()) {
            let _ = acceptor.join();
        }
    }
}

impl Shared {
    fn accept(&self, socket: TcpStream) -> io::Result<()> {
        socket.set_nodelay(true)?;
        let Some(config) = &self.tls else { return self.serve(&mut &socket, &socket) };
        let mut stream =
            StreamOwned::new(ServerConnection::new(Arc::clone(config)).map_err(io::Error::other)?, &socket);
        if self.serve(&mut stream, &socket).is_err() {
            // Closing with unread input would reset the connection, and the client might miss the TLS alert.
            return drain(&mut &socket);
        }
        stream.conn.send_close_notify();
        stream.flush()
    }

    fn serve(&self, stream: &mut (impl Read + Write), socket: &TcpStream) -> io::Result<()> {
        let Some(request) = read_request(&mut BufReader::new(&mut *stream))? else {
            return stream.write_all(head(&Reply::status(400)).as_bytes());
        };
        self.requests.lock().expect("no holder panics").push(request.clone());
        let reply = (self.answer)(&request);
        let half = &reply.body[..reply.body.len() / 2];
        if reply.delivery != Delivery::Silent {
            stream.write_all(head(&reply).as_bytes())?;
        }
        match reply.delivery {
            Delivery::Whole => stream.write_all(&reply.body),
            Delivery::Truncated => stream.write_all(half),
            Delivery::Stalled => stream.write_all(half).and_then(|()| drain(stream)),
            Delivery::Silent => drain(stream),
            Delivery::Trickled(pause) => reply.body.chunks(reply.body.len() / 10 + 1).try_for_each(|piece| {
                thread::sleep(pause);
                stream.write_all(piece)
            }),
            Delivery::Tunnel(port) => tunnel(socket, port),
        }
    }
}

/// Nothing if what comes is not HTTP.
fn read_request(reader: &mut impl BufRead) -> io::Result<Option<Request>> {
    if !reader.fill_buf()?.first().is_some_and(u8::is_ascii_uppercase) {
        return Ok(None);
    }
    let lines: Vec<_> = reader.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let mut words = lines.first().into_iter().flat_map(|line| line.split(' ')).map(str::to_owned);
    let (Some(method), Some(target)) = (words.next(), words.next()) else { return Ok(None) };
    let fields = lines[1..].iter().filter_map(|line| line.split_once(':'));
    let headers: BTreeMap<_, _> = fields.map(|(name, value)| (name.to_lowercase(), value.trim().to_owned())).collect();
    let length = headers.get("content-length").and_then(|length| length.parse().ok()).unwrap_or(0);
    Ok(Some(Request { method, target, headers, body: io::read_to_string(reader.take(length))? }))
}

fn head(reply: &Reply) -> String {
    let headers: String = reply.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    format!("HTTP/1.1 {} \r\n{headers}content-length: {}\r\nconnection: close\r\n\r\n", reply.status, reply.body.len())
}

/// Waits for the client to hang up.
fn drain(stream: &mut impl Read) -> io::Result<()> {
    io::copy(stream, &mut io::sink()).map(drop)
}

fn tunnel(client: &TcpStream, port: u16) -> io::Result<()> {
    let server = TcpStream::connect(("127.0.0.1", port))?;
    let pump = |mut from: &TcpStream, mut to: &TcpStream| {
        io::copy(&mut from, &mut to).and_then(|_| to.shutdown(std::net::Shutdown::Write))
    };
    thread::scope(|scope| {
        scope.spawn(|| pump(client, &server));
        pump(&server, client)
    })
}
