//! The login for a registry: the request's, the provider's, Helm's or Docker's, in that order.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use keelson_limits::read::MAX_SETTINGS_BYTES;
use keelson_limits::read_async;
use serde::Deserialize;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use super::RegistryChart;
use super::reference::{canonical_host, server_address};
use crate::{Credentials, Error, Settings};

pub(super) struct Login {
    pub credentials: Option<Credentials>,
    /// What to say if the registry refuses.
    pub on_refusal: String,
}

/// A store that fails is passed over, since a public chart needs no login. The failure shows if one was needed.
pub(super) async fn find(chart: &RegistryChart, settings: &Settings) -> Login {
    let found = |credentials: &Credentials, whose: &str| Login {
        credentials: Some(credentials.clone()),
        on_refusal: format!("{whose} were refused: they may be wrong, expired or not for {}", chart.shown()),
    };
    if let Some(credentials) = &chart.access.credentials {
        return found(credentials, "the credentials");
    }
    let host = canonical_host(&chart.host);
    if let Some((_, credentials)) = settings.registry_logins.iter().find(|(name, _)| canonical_host(name) == host) {
        return found(credentials, "the provider's credentials");
    }
    let mut advice = "give credentials, or run `helm registry login`".to_owned();
    for path in [&settings.registry_config, &settings.docker_config].into_iter().flatten() {
        match stored(path, &chart.host, settings.stall_timeout).await {
            Ok(Some(credentials)) => return found(&credentials, &format!("the credentials from {}", path.display())),
            Ok(None) => {}
            Err(failure) => advice = failure.to_string(),
        }
    }
    Login { credentials: None, on_refusal: format!("there is no login for {}: {advice}", chart.host) }
}

/// Docker's `config.json`, whose format Helm shares.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Config {
    auths: Option<BTreeMap<String, Auth>>,
    cred_helpers: Option<BTreeMap<String, String>>,
    creds_store: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Auth {
    auth: String,
    username: String,
    password: String,
    identitytoken: String,
    registrytoken: String,
}

impl Auth {
    fn credentials(&self) -> Option<Credentials> {
        let pair = BASE64_STANDARD.decode(&self.auth).ok().and_then(|bytes| String::from_utf8(bytes).ok());
        let pair = pair.as_deref().and_then(|pair| pair.split_once(':'));
        let (username, password) = pair.unwrap_or((&self.username, &self.password));
        match (self.registrytoken.as_str(), self.identitytoken.as_str()) {
            ("", "") => from_pair(username, password),
            ("", identity) => Some(Credentials::Identity(identity.to_owned())),
            (bearer, _) => Some(Credentials::Bearer(bearer.to_owned())),
        }
    }
}

fn from_pair(username: &str, secret: &str) -> Option<Credentials> {
    match (username, secret) {
        (_, "") => None,
        ("<token>", _) => Some(Credentials::Identity(secret.to_owned())),
        _ => Some(Credentials::Basic { username: username.to_owned(), password: secret.to_owned() }),
    }
}

async fn stored(path: &Path, host: &str, patience: Duration) -> Result<Option<Credentials>, Error> {
    let Some(config) = read_config(path).await? else { return Ok(None) };
    let helper = for_host(config.cred_helpers.as_ref(), host).or(config.creds_store.as_ref());
    let written = for_host(config.auths.as_ref(), host).and_then(Auth::credentials);
    let Some(helper) = helper.filter(|name| !name.is_empty()) else { return Ok(written) };
    let helper = format!("docker-credential-{helper}");
    let answer = tokio::time::timeout(patience, ask_helper(&helper, server_address(host))).await;
    match answer.unwrap_or_else(|_| Err(format!("it gave no answer in {patience:?}"))) {
        Ok(credentials) => Ok(credentials.or(written)),
        Err(_) if written.is_some() => Ok(written),
        Err(reason) => Err(Error::Helper { helper, reason }),
    }
}

async fn read_config(path: &Path) -> Result<Option<Config>, Error> {
    let bytes = match read_async::file(path, MAX_SETTINGS_BYTES).await {
        Err(reason) if reason.kind() == ErrorKind::NotFound => return Ok(None),
        outcome => outcome.map_err(|reason| Error::read(path, reason))?,
    };
    let invalid = |reason: String| Error::BadConfig { path: path.to_owned(), reason };
    let text = keelson_yaml::decode_text(&bytes).map_err(|reason| invalid(reason.to_string()))?;
    if text.trim().is_empty() {
        return Ok(None);
    }
    // The parser's own message may quote a secret.
    serde_json::from_str(&text).map_err(|at| invalid(format!("see line {}, column {}", at.line(), at.column())))
}

fn for_host<'a, T>(by_host: Option<&'a BTreeMap<String, T>>, host: &str) -> Option<&'a T> {
    let (by_host, canonical) = (by_host?, canonical_host(host));
    by_host.get(host).or_else(|| by_host.iter().find(|(name, _)| canonical_host(name) == canonical).map(|(_, it)| it))
}

async fn ask_helper(helper: &str, server: &str) -> Result<Option<Credentials>, String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Answer {
        #[serde(default)]
        username: String,
        secret: String,
    }
    let mut command = Command::new(helper);
    command.arg("get").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    let mut child = command.spawn().map_err(|reason| format!("it cannot be started: {reason}"))?;
    if let Some(mut stdin) = child.stdin.take() {
        // A helper that ends without reading says why in its output.
        let _ = stdin.write_all(server.as_bytes()).await;
    }
    let output = read_async::output(child).await.map_err(|reason| reason.to_string())?;
    if output.status.success() {
        let answer: Answer = serde_json::from_slice(&output.stdout).map_err(|_| "its answer is not a login in JSON")?;
        return Ok(from_pair(&answer.username, &answer.secret));
    }
    // The protocol has failures on stdout, and one fixed text for a host that the helper does not know.
    let said = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    if said.iter().any(|text| text.contains("credentials not found")) {
        return Ok(None);
    }
    // JSON here could be a login.
    let complaint = said.iter().map(|text| text.trim()).find(|text| !text.is_empty() && !text.contains('{'));
    Err(format!("{}: {:.300}", output.status, complaint.unwrap_or("no message")))
}
