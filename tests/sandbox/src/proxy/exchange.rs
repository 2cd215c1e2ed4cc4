//! What the proxy records.

use std::time::Instant;

use bytes::Bytes;
use http::{HeaderMap, Method};
use serde_json::Value;

use super::Fault;
use crate::server::query_parameter;

/// A request, and what became of it.
#[derive(Clone)]
pub struct Exchange {
    /// Counts from 0, in the order of arrival since the proxy was last cleared.
    pub index: usize,
    pub method: Method,
    pub path: String,
    pub query: String,
    pub headers: HeaderMap,
    pub body: Bytes,
    pub fault: Option<Fault>,
    /// What the API server answered, if it was asked and has answered.
    pub status: Option<u16>,
    pub response_bytes: usize,
    pub started: Instant,
    /// When the answer began, or the client gave up.
    pub finished: Option<Instant>,
}

impl Exchange {
    /// Whether the request asks for a change: a dry run or a question about access does not.
    pub fn is_write(&self) -> bool {
        let is_review = ["/apis/authorization.k8s.io/", "/apis/authentication.k8s.io/"];
        !self.method.is_safe() && !self.is_dry_run() && !is_review.iter().any(|prefix| self.path.starts_with(prefix))
    }

    pub fn is_dry_run(&self) -> bool {
        self.parameter("dryRun").is_some() || (self.method == Method::DELETE && !self.json()["dryRun"].is_null())
    }

    pub fn is_watch(&self) -> bool {
        matches!(self.parameter("watch"), Some("true" | "1"))
    }

    /// Whether the path has this segment, such as `secrets` or an object's name.
    pub fn touches(&self, segment: &str) -> bool {
        self.path.split('/').any(|part| part == segment)
    }

    /// A parameter of the query, not decoded.
    pub fn parameter(&self, name: &str) -> Option<&str> {
        query_parameter(&self.query, name)
    }

    /// The request's body, or null if that is not JSON.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }
}

impl std::fmt::Debug for Exchange {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "#{} {} {}?{}", self.index, self.method, self.path, self.query)?;
        self.status.iter().try_for_each(|status| write!(f, " -> {status}"))?;
        self.fault.iter().try_for_each(|fault| write!(f, " ({fault:?})"))
    }
}

/// The most that was in flight at any one time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Peak {
    pub requests: usize,
    /// Of the requests' bodies.
    pub bytes: usize,
}

impl Peak {
    pub(super) fn of(exchanges: &[Exchange]) -> Self {
        exchanges.iter().fold(Self::default(), |peak, arrival| {
            let now = arrival.started;
            let open =
                exchanges.iter().filter(|other| other.started <= now && other.finished.is_none_or(|end| end > now));
            let (requests, bytes) = open.fold((0, 0), |(count, bytes), other| (count + 1, bytes + other.body.len()));
            Self { requests: peak.requests.max(requests), bytes: peak.bytes.max(bytes) }
        })
    }
}
