//! Replies, and telling Kubernetes's refusals from anybody else's.

use bytes::Bytes;
use flate2::bufread::MultiGzDecoder;
use http::{HeaderMap, Method};
use serde_json::Value;

use super::{MAX_REPLY_BYTES, Request};
use crate::{ApiStatus, Cause, Error, Operation, Refusal, heavy};

const EXCERPT_BYTES: usize = 250;

pub(crate) struct Response {
    pub code: u16,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Response {
    /// The server's time.
    pub fn date(&self) -> Option<jiff::Timestamp> {
        jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(self.headers.get(http::header::DATE)?).ok()
    }

    /// Shows the server's warnings on a write, such as those on deprecated APIs.
    pub fn relay_warnings(&self, op: &Operation, object: &impl std::fmt::Display) {
        for header in self.headers.get_all(http::header::WARNING) {
            for warning in warnings(&String::from_utf8_lossy(header.as_bytes())) {
                op.warn(&format!("{object}: {warning}"));
            }
        }
    }
}

/// A body without its compression. An API server compresses those above 128 KiB.
pub(super) fn decoded(headers: &HeaderMap, body: Bytes) -> std::io::Result<Bytes> {
    if body.is_empty() || headers.get(http::header::CONTENT_ENCODING).is_none_or(|encoding| encoding != "gzip") {
        return Ok(body);
    }
    heavy::run(body.len(), || {
        keelson_limits::read::stream(MultiGzDecoder::new(&body[..]), MAX_REPLY_BYTES).map(Bytes::from)
    })
}

/// The texts in a header, which a gateway may have joined from several: `299 - "text" "date", 299 - "text"`. Codes other
/// than 299 are those of caches.
fn warnings(header: &str) -> Vec<String> {
    let (mut found, mut before, mut characters) = (Vec::new(), String::new(), header.chars());
    while let Some(character) = characters.next() {
        if character != '"' {
            before.push(character);
            continue;
        }
        let quoted = std::iter::from_fn(|| match characters.next()? {
            '"' => None,
            '\\' => characters.next(),
            other => Some(other),
        });
        let text: String = quoted.collect();
        if std::mem::take(&mut before).trim_start_matches([',', ' ']).starts_with("299 ") && !text.is_empty() {
            found.push(text);
        }
    }
    found
}

/// The refusal in `body`, if it is a Kubernetes `Status`. All its fields are optional.
pub(crate) fn parse_status(body: &[u8]) -> Option<ApiStatus> {
    let status = serde_json::from_slice::<Value>(body).ok().filter(|status| status["kind"] == "Status")?;
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let details = &status["details"];
    let cause =
        |it: &Value| Cause { reason: text(&it["reason"]), message: text(&it["message"]), field: text(&it["field"]) };
    Some(ApiStatus {
        code: status["code"].as_u64().and_then(|code| code.try_into().ok()).unwrap_or_default(),
        reason: text(&status["reason"]),
        message: text(&status["message"]),
        subject: Some((text(&details["kind"]), text(&details["name"]))).filter(|(_, name)| !name.is_empty()),
        causes: details["causes"].as_array().into_iter().flatten().map(cause).collect(),
    })
}

/// The error for a reply that is not the one hoped for.
pub(super) fn refusal(server: &str, request: &Request, code: u16, body: &[u8]) -> Error {
    // The `AlreadyExists` of a dry run lets an object be deleted, so it must be said outright.
    let is_create = request.method == Method::POST && !request.target.contains("dryRun=");
    let with_code = |status| ApiStatus { code, ..status }.with_known_reason(is_create);
    match parse_status(body).filter(|_| code >= 400) {
        Some(status) => Error::Api { action: request.action.clone(), status: Box::new(with_code(status)) },
        None => {
            // Only Kubernetes can say that something does not exist.
            let by_code = Some(with_code(ApiStatus::default()).refusal());
            let refusal = by_code.filter(|refusal| !matches!(refusal, Refusal::NotFound | Refusal::Other));
            foreign(server, &request.action, code, body, refusal)
        }
    }
}

pub(super) fn foreign(server: &str, action: &str, code: u16, body: &[u8], refusal: Option<Refusal>) -> Error {
    let start = String::from_utf8_lossy(&body[..body.len().min(1000)]);
    let excerpt = match start.trim_start().chars().next() {
        None => "an empty reply".to_owned(),
        // It may be part of a Secret.
        Some('{') if code < 300 => "JSON of another shape".to_owned(),
        Some(_) => first_words(&start),
    };
    Error::Foreign { server: server.to_owned(), action: action.to_owned(), code, excerpt, refusal }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_may_hold_several_warnings() {
        let header = r#"299 - "a \"b\", c\\" "Sat, 25 Aug 2012 23:34:45 GMT", 110 cache "stale",299 gateway:443 "d""#;
        assert_eq!(warnings(header), [r#"a "b", c\"#, "d"]);
    }
}
