//! The one HTTP client of a cluster: bounded, authenticated, and patient within limits.

mod auth;
mod exec;
mod lines;
mod link;
mod oidc;
mod prompts;
mod proxy;
mod request;
mod response;
mod retry;
mod transport;

use http_body_util::BodyExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;

use http::header::{
    ACCEPT, ACCEPT_ENCODING, AUTHORIZATION, CONTENT_TYPE, IF_NONE_MATCH, PROXY_AUTHORIZATION, USER_AGENT,
};
use http::{HeaderMap, HeaderValue};
use http_body_util::{Full, Limited};
use hyper::body::Incoming;
use keelson_network::{Proxy, causes, tls_failure};
use serde::de::DeserializeOwned;
use tokio::sync::{OnceCell, Semaphore};
use tokio::time::timeout;

use self::auth::{Authenticator, Credential};
use self::proxy::ProxyError;
use self::retry::{RetryBudget, Setback, retry_after};
use self::transport::{Lane, Pool, Transport};
use crate::connection::Settings;
use crate::{ConnectionError, Error, Limits, Operation, Refusal, Result, heavy};

pub(crate) use self::lines::Lines;
pub(crate) use self::request::{APPLY_PATCH, JSON, JSON_PATCH, MERGE_PATCH, METADATA, METADATA_LIST, Request, escape};
pub(crate) use self::response::{Response, parse_status};

/// The most that one reply, or one event of a watch, may hold.
const MAX_REPLY_BYTES: usize = 512 << 20;
/// How long a server that has never answered gets for its first reply.
const FIRST_REPLY_TIMEOUT: Duration = Duration::from_secs(20);

/// A larger body takes more than one round trip over HTTP/2.
const UPLOAD_BYTES: usize = 256 << 10;
/// How long the server gets to show that it speaks HTTP/1.1.
const UPLOAD_TRIAL: Duration = Duration::from_secs(5);

pub(crate) struct Client {
    server: String,
    /// What a failure to connect adds, if there is a proxy that it may be due to.
    route: String,
    headers: HeaderMap,
    accepts_gzip: bool,
    auth: Authenticator,
    transport: Transport,
    slots: Semaphore,
    request_timeout: Duration,
    /// How many requests have had a final answer.
    answered: AtomicU64,
    /// Whether the server has ever begun an answer, of whatever kind.
    was_heard: AtomicBool,
    /// Whether the server, or its gateway, refuses to send metadata alone.
    lacks_metadata: AtomicBool,
    /// Whether [`Lane::Upload`] works.
    has_upload_lane: OnceCell<bool>,
}

/// An attempt that failed, and whether another is worth making.
struct Failure {
    error: Error,
    setback: Option<Setback>,
    retry_after: Option<Duration>,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, setback: None, retry_after: None }
    }
}

enum Reply {
    Whole(Response),
    Streaming(Lines),
}

impl Client {
    pub fn new(settings: Settings, limits: &Limits) -> Self {
        let mut headers = settings.headers;
        headers.insert(USER_AGENT, HeaderValue::from_static(concat!("keelson/", env!("CARGO_PKG_VERSION"))));
        let forwarder = settings.proxy.as_ref().filter(|it| proxy::forwards(it, &settings.server));
        headers.extend(forwarder.and_then(proxy::authorization).map(|login| (PROXY_AUTHORIZATION, login)));
        Self {
            server: settings.server,
            route: settings.proxy.iter().map(Proxy::as_route).collect(),
            headers,
            accepts_gzip: settings.accepts_gzip,
            auth: Authenticator::new(settings.login, settings.certificate, limits.request_timeout),
            transport: Transport::new(settings.tls, settings.tls_server_name, settings.proxy),
            slots: Semaphore::new(limits.requests.clamp(1, Semaphore::MAX_PERMITS)),
            request_timeout: limits.request_timeout,
            answered: AtomicU64::new(0),
            was_heard: AtomicBool::new(false),
            lacks_metadata: AtomicBool::new(false),
            has_upload_lane: OnceCell::new(),
        }
    }

    pub fn server(&self) -> &str {
        &self.server
    }

    /// Opens a connection for large requests in the background, once.
    pub fn prepare_upload(self: &Arc<Self>, op: &Operation) {
        let (client, op) = (self.clone(), op.clone());
        if !client.has_upload_lane.initialized() {
            tokio::spawn(async move { *client.has_upload_lane.get_or_init(|| client.try_upload_lane(&op)).await });
        }
    }

    async fn try_upload_lane(&self, op: &Operation) -> bool {
        let request = Request::get("/version".to_owned(), "open a connection for uploads".to_owned());
        let Ok(credential) = self.auth.credential(op).await else { return false };
        let trial = self.attempt(&request, &credential, Lane::Upload, false);
        matches!(op.within(UPLOAD_TRIAL).run("", trial).await, Ok(Ok(_)))
    }

    /// Sends a request, and reads a successful reply whole.
    pub async fn send(&self, op: &Operation, request: &Request) -> Result<Response> {
        match self.negotiate(op, request, false).await? {
            Reply::Whole(response) => Ok(response),
            Reply::Streaming(_) => Err(self.unexpected(request, b"")),
        }
    }

    /// Sends a request, and parses the reply.
    pub async fn fetch<T: DeserializeOwned>(&self, op: &Operation, request: &Request) -> Result<T> {
        self.parse(request, &self.send(op, request).await?.body)
    }

    /// Opens a reply that goes on for long. It does not count among the requests in flight once it has begun.
    pub async fn stream(&self, op: &Operation, request: &Request) -> Result<Lines> {
        match self.negotiate(op, request, true).await? {
            Reply::Streaming(lines) => Ok(lines),
            Reply::Whole(response) => Err(self.unexpected(request, &response.body)),
        }
    }

    pub fn parse<T: DeserializeOwned>(&self, request: &Request, body: &[u8]) -> Result<T> {
        heavy::parse(body).ok_or_else(|| self.unexpected(request, body))
    }

    /// The error for a successful reply with the wrong content.
    pub fn unexpected(&self, request: &Request, body: &[u8]) -> Error {
        response::foreign(&self.server, &request.action, 200, body, None)
    }

    /// Asks for whole objects where metadata alone is not to be had.
    async fn negotiate(&self, op: &Operation, request: &Request, streaming: bool) -> Result<Reply> {
        if !request.is_for_metadata() || !self.lacks_metadata.load(Ordering::Relaxed) {
            // To a write, 400 says that the object is at fault.
            let may_be_about_form = |code| code == 406 || (request.method.is_safe() && matches!(code, 400 | 415));
            match self.exchange(op, request, streaming).await {
                Err(error) if request.is_for_metadata() && error.http_code().is_some_and(may_be_about_form) => {}
                outcome => return outcome,
            }
        }
        let reply = self.exchange(op, &request.clone().accept(JSON), streaming).await?;
        self.lacks_metadata.store(true, Ordering::Relaxed);
        Ok(reply)
    }

    async fn exchange(&self, op: &Operation, request: &Request, streaming: bool) -> Result<Reply> {
        let mut last = None;
        let attempts = Box::pin(self.persist(op, request, streaming, &mut last));
        match (op.run(Trying(&request.action), attempts).await, last) {
            (Err(Error::TimedOut { after, doing }), Some(last)) => {
                Err(Error::TimedOut { after, doing: format!("{doing}. The last attempt failed: {last}") })
            }
            (outcome, _) => outcome?,
        }
    }

    async fn persist(
        &self,
        op: &Operation,
        request: &Request,
        streaming: bool,
        last: &mut Option<Error>,
    ) -> Result<Reply> {
        let mut retries = RetryBudget::default();
        let mut may_renew = true;
        let mut answered = self.answered.load(Ordering::Relaxed);
        let is_large = request.body.as_ref().is_some_and(|(_, body)| body.len() > UPLOAD_BYTES);
        let mut lane = if request.is_alone && is_large && self.has_upload_lane.get() == Some(&true) {
            Lane::Upload
        } else {
            Lane::Usual
        };
        loop {
            let slot = self.slots.acquire().await;
            let credential = self.auth.credential(op).await?;
            let outcome =
                self.attempt(request, &credential, std::mem::replace(&mut lane, Lane::Usual), streaming).await;
            drop(slot);
            let (failure, setback) = match outcome {
                Err(failure) if is_unauthorized(&failure.error) && may_renew && self.auth.reject(&credential).await => {
                    may_renew = false;
                    continue;
                }
                Err(failure @ Failure { setback: Some(setback), .. }) => (failure, setback),
                done => {
                    self.answered.fetch_add(1, Ordering::Relaxed);
                    return done.map_err(|failure| failure.error);
                }
            };
            let before = std::mem::replace(&mut answered, self.answered.load(Ordering::Relaxed));
            let Some(delay) = retries.after(setback, answered != before, failure.retry_after) else {
                return Err(failure.error);
            };
            tracing::debug!(?setback, ?delay, "retrying {} {}", request.method, request.target);
            *last = Some(failure.error);
            tokio::time::sleep(delay).await;
        }
    }

    async fn attempt(
        &self,
        request: &Request,
        credential: &Credential,
        lane: Lane,
        streaming: bool,
    ) -> Result<Reply, Failure> {
        let pool = self.transport.pool(lane, credential.certificate.as_ref());
        let limit =
            if self.has_answered() { self.request_timeout } else { self.request_timeout.min(FIRST_REPLY_TIMEOUT) };
        let round_trip = async {
            let reply = pool.request(self.encode(request, credential, streaming)?).await;
            self.read(request, reply.map_err(|error| self.not_sent(request, &error))?, &pool, streaming).await
        };
        timeout(limit, round_trip).await.unwrap_or_else(|_| {
            self.transport.retire(&pool);
            let cause = format!("no answer in {}s", limit.as_secs());
            Err(self.unreachable(request, cause, request.repeatable.then_some(Setback::Stalled)))
        })
    }

    fn has_answered(&self) -> bool {
        self.answered.load(Ordering::Relaxed) > 0
    }

    fn encode(
        &self,
        request: &Request,
        credential: &Credential,
        streaming: bool,
    ) -> Result<http::Request<Full<bytes::Bytes>>> {
        let mut headers = self.headers.clone();
        headers.insert(ACCEPT, HeaderValue::from_static(request.accept));
        headers
            .extend((self.accepts_gzip && !streaming).then_some((ACCEPT_ENCODING, HeaderValue::from_static("gzip"))));
        headers.extend(credential.authorization.clone().map(|value| (AUTHORIZATION, value)));
        headers.extend(request.unless_tagged.clone().map(|tag| (IF_NONE_MATCH, tag)));
        headers.extend(request.body.as_ref().map(|(kind, _)| (CONTENT_TYPE, HeaderValue::from_static(kind))));
        let body = request.body.as_ref().map(|(_, body)| body.clone()).unwrap_or_default();
        let built = http::Request::builder().method(&request.method).uri([&*self.server, &request.target].concat());
        let mut encoded = built.body(Full::new(body)).map_err(|error| Error::Manifest {
            origin: format!("cannot {}", request.action),
            problem: error.to_string(),
        })?;
        *encoded.headers_mut() = headers;
        Ok(encoded)
    }

    async fn read(
        &self,
        request: &Request,
        reply: http::Response<Incoming>,
        pool: &Pool,
        streaming: bool,
    ) -> Result<Reply, Failure> {
        self.was_heard.store(true, Ordering::Relaxed);
        let (head, body) = reply.into_parts();
        let code = head.status.as_u16();
        tracing::debug!(code, "{} {}", request.method, request.target);
        if streaming && head.status.is_success() {
            return Ok(Reply::Streaming(Lines::new(body, pool.clone())));
        }
        let body = Limited::new(body, MAX_REPLY_BYTES).collect().await;
        let body = body.and_then(|body| Ok(response::decoded(&head.headers, body.to_bytes())?)).map_err(|error| {
            self.unreachable(request, root_cause(&*error), request.repeatable.then_some(Setback::Interrupted))
        })?;
        if head.status.is_success() || (code == 304 && request.unless_tagged.is_some()) {
            return Ok(Reply::Whole(Response { code, headers: head.headers, body }));
        }
        if code == 401 && self.server.starts_with("http://") {
            let problem = "the server wants credentials, and none are sent to an http:// address. Use https://";
            let error = ConnectionError::Setting { setting: "server address", problem: problem.to_owned() };
            return Err(Error::from(error).into());
        }
        let error = response::refusal(&self.server, request, code, &body);
        let setback = match code {
            429 => Some(Setback::Throttled),
            // These would only come again at once.
            500 if matches!(
                error.refusal(),
                Some(Refusal::WebhookDown | Refusal::Untyped | Refusal::Denied | Refusal::Invalid)
            ) =>
            {
                None
            }
            500 | 502 | 503 | 504 if request.repeatable => Some(Setback::Interrupted),
            _ => None,
        };
        Err(Failure { error, setback, retry_after: retry_after(&head.headers) })
    }

    fn not_sent(&self, request: &Request, error: &hyper_util::client::legacy::Error) -> Failure {
        if let Some((_, problem)) = tls_failure(error) {
            return Error::from(ConnectionError::Tls { server: format!("{}{}", self.server, self.route), problem })
                .into();
        }
        let mut causes = causes(error);
        let by_proxy = causes.clone().find_map(|cause| cause.downcast_ref::<ProxyError>());
        if let Some(refusal @ (ProxyError::Login | ProxyError::Refused(_))) = by_proxy {
            return Error::from(ConnectionError::Setting { setting: "proxy", problem: refusal.to_string() }).into();
        }
        if causes.clone().any(|cause| cause.downcast_ref().is_some_and(hyper::Error::is_parse)) {
            self.was_heard.store(true, Ordering::Relaxed);
        }
        let timed_out = causes.any(|cause| {
            cause.downcast_ref::<std::io::Error>().is_some_and(|io| io.kind() == std::io::ErrorKind::TimedOut)
        });
        let setback = match error.is_connect() {
            true if timed_out => Some(Setback::Stalled),
            true if !self.has_answered() && !is_reset(error) => Some(Setback::Absent),
            connecting => (connecting || request.repeatable).then_some(Setback::Interrupted),
        };
        let cause = match by_proxy {
            Some(failure @ ProxyError::Failed(_)) => format!("{failure}: {}", root_cause(error)),
            _ => root_cause(error),
        };
        self.unreachable(request, cause, setback)
    }

    fn unreachable(&self, request: &Request, cause: String, setback: Option<Setback>) -> Failure {
        let server = format!("{}{}", self.server, self.route);
        let is_silent = !self.was_heard.load(Ordering::Relaxed) && !self.transport.is_held_at_proxy();
        let error = Error::Unreachable { server, action: request.action.clone(), cause, is_silent };
        Failure { error, setback, retry_after: None }
    }
}

struct Trying<'a>(&'a str);

impl std::fmt::Display for Trying<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "trying to {}", self.0)
    }
}

type AnyError = dyn std::error::Error + 'static;

fn is_unauthorized(error: &Error) -> bool {
    error.http_code() == Some(401)
}

fn deepest(error: &AnyError) -> &AnyError {
    causes(error).last().unwrap_or(error)
}

fn root_cause(error: &AnyError) -> String {
    deepest(error).to_string()
}

/// Whether something took the connection and then dropped it.
fn is_reset(error: &AnyError) -> bool {
    use std::io::ErrorKind::{BrokenPipe, ConnectionReset, UnexpectedEof};
    let io = deepest(error).downcast_ref::<std::io::Error>();
    io.is_some_and(|io| matches!(io.kind(), ConnectionReset | UnexpectedEof | BrokenPipe))
}
