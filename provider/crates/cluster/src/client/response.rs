//! Replies, and telling Kubernetes's refusals from anybody else's.

use bytes::Bytes;
use http::HeaderMap;
use serde::Deserialize;

use crate::{ApiStatus, Cause, Error};

const EXCERPT_BYTES: usize = 250;

pub(crate) struct Response {
    pub code: u16,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Response {
    /// The texts of the `Warning` headers, such as those on deprecated APIs.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let headers = self.headers.get_all(http::header::WARNING).into_iter();
        headers.filter_map(|header| {
            let text = std::str::from_utf8(header.as_bytes()).ok()?.split_once('"')?.1.strip_suffix('"')?;
            Some(text.replace("\\\"", "\""))
        })
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Status {
    kind: String,
    code: u16,
    reason: String,
    message: String,
    details: Option<Details>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Details {
    kind: String,
    name: String,
    causes: Vec<Cause>,
}

/// The refusal in `body`, if it is a Kubernetes `Status`.
pub(crate) fn parse_status(body: &[u8]) -> Option<ApiStatus> {
    let status = serde_json::from_slice::<Status>(body).ok().filter(|status| status.kind == "Status")?;
    let Details { kind, name, causes } = status.details.unwrap_or_default();
    let subject = (!name.is_empty()).then_some((kind, name));
    Some(ApiStatus { code: status.code, reason: status.reason, message: status.message, subject, causes })
}

/// The error for a reply that is not the one hoped for.
pub(super) fn refusal(server: &str, action: &str, code: u16, body: &[u8]) -> Error {
    match parse_status(body).filter(|_| code >= 400) {
        Some(status) => Error::Api { action: action.to_owned(), status: Box::new(ApiStatus { code, ..status }) },
        None => foreign(server, action, code, body),
    }
}

pub(super) fn foreign(server: &str, action: &str, code: u16, body: &[u8]) -> Error {
    let start = String::from_utf8_lossy(&body[..body.len().min(1000)]);
    let excerpt = match start.trim_start().chars().next() {
        None => "an empty reply".to_owned(),
        // It may be part of a Secret.
        Some('{') if code < 300 => "JSON of another shape".to_owned(),
        Some(_) => first_words(&start),
    };
    Error::Foreign { server: server.to_owned(), action: action.to_owned(), code, excerpt }
}

/// Whole words only: a gateway's page may quote the request, and half of a secret would not be found in it.
fn first_words(page: &str) -> String {
    let mut excerpt = String::new();
    for word in page.split_inclusive(|character: char| character.is_whitespace() || character == '>') {
        if excerpt.len() + word.len() > EXCERPT_BYTES {
            excerpt.push('…');
            break;
        }
        excerpt.push_str(word);
    }
    excerpt.split_whitespace().collect::<Vec<_>>().join(" ")
}
