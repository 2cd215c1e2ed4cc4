//! How one user reaches one API server.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Identity;

/// What proves who a user is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Credential {
    Token(String),
    /// Does not pass through a [`Proxy`](crate::proxy::Proxy), which ends TLS.
    Certificate(Identity),
}

/// An API server's address and certificate authority, and a user's credential.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Access {
    /// Such as `https://127.0.0.1:6443`.
    pub server: String,
    /// In PEM.
    pub certificate_authority: String,
    pub credential: Credential,
}

impl Access {
    /// The contents of a kubeconfig file. Its cluster, user and context are all named `sandbox`.
    pub fn kubeconfig(&self) -> String {
        format!("{:#}\n", self.kubeconfig_json())
    }

    /// The kubeconfig as a document, for a test to edit.
    pub fn kubeconfig_json(&self) -> Value {
        let encode = |pem: &str| BASE64_STANDARD.encode(pem);
        let user = match &self.credential {
            Credential::Token(token) => json!({"token": token}),
            Credential::Certificate(Identity { certificate, key }) => {
                json!({"client-certificate-data": encode(certificate), "client-key-data": encode(key)})
            }
        };
        let cluster = json!({"server": self.server, "certificate-authority-data": encode(&self.certificate_authority)});
        json!({
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "sandbox", "cluster": cluster}],
            "users": [{"name": "sandbox", "user": user}],
            "contexts": [{"name": "sandbox", "context": {"cluster": "sandbox", "user": "sandbox"}}],
            "current-context": "sandbox",
        })
    }

    /// The bearer token, if that is the credential.
    pub fn token(&self) -> Option<&str> {
        match &self.credential {
            Credential::Token(token) => Some(token),
            Credential::Certificate(_) => None,
        }
    }

    /// A client that trusts the server and has no credential.
    pub(crate) fn anonymous_client(&self) -> Result<reqwest::ClientBuilder> {
        let authority = reqwest::Certificate::from_pem(self.certificate_authority.as_bytes())?;
        Ok(reqwest::Client::builder()
            .no_proxy()
            .tls_certs_only([authority])
            .redirect(reqwest::redirect::Policy::none()))
    }
}
