//! A server's whole answer.

use std::time::Duration;

use bytes::Bytes;
use reqwest::StatusCode;
use reqwest::header::{HeaderMap, RETRY_AFTER};
use serde::Deserialize;
use url::Url;

use super::{Call, HttpError, address};
use crate::{Credentials, Error};

pub(crate) struct Response {
    /// Where the redirects ended.
    pub url: Url,
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Response {
    pub fn is_unchanged(&self) -> bool {
        self.status == StatusCode::NOT_MODIFIED
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn failure(&self) -> Option<HttpError> {
        (!self.status.is_success() && !self.is_unchanged()).then(|| HttpError::Status {
            url: address::shown(&self.url),
            status: self.status,
            detail: registry_error_codes(&self.body),
            retry_after: self.header(RETRY_AFTER.as_str()).and_then(|text| text.parse().ok()).map(Duration::from_secs),
        })
    }

    /// Fails unless the status is good. `login` says with what credentials a refused call was made.
    pub fn successful(self, login: &str) -> Result<Self, Error> {
        match self.failure() {
            None => Ok(self),
            Some(refusal) if refusal.is_refusal() => Err(Error::Denied { refusal, login: login.to_owned() }),
            Some(failure) => Err(failure.into()),
        }
    }

    /// Like `successful`, for a call whose credentials are simply those of its `access`.
    pub(super) fn successful_for(self, call: &Call<'_>) -> Result<Self, Error> {
        let login = match &call.access.credentials {
            None => "no credentials were sent: give them, or passCredentials if the repository's are for this host too",
            Some(Credentials::Identity(_)) => "an identity token is only for registries: give a token or a password",
            Some(_) if !address::same_host(call.url, &self.url) => {
                "credentials do not follow a redirect to another host"
            }
            Some(_) => "the credentials were refused: they may be wrong or expired",
        };
        self.successful(login)
    }
}

/// Free text from a server could repeat a credential, so only the codes of the OCI error format are shown.
fn registry_error_codes(body: &[u8]) -> String {
    #[derive(Deserialize)]
    struct Failures {
        errors: Vec<Failure>,
    }
    #[derive(Deserialize)]
    struct Failure {
        code: String,
    }
    let failures = serde_json::from_slice::<Failures>(body).map(|failures| failures.errors).unwrap_or_default();
    let is_code = |code: &str| code.len() < 40 && code.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    failures.iter().take(3).filter(|it| is_code(&it.code)).map(|it| format!(", {}", it.code)).collect()
}
