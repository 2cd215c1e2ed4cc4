//! A connection worked out in full: address, trust, proxy and login.

use std::path::PathBuf;
use std::sync::Arc;

use base64::prelude::*;
use http::{HeaderMap, HeaderName, HeaderValue, Uri};
use keelson_limits::read::{self, MAX_SETTINGS_BYTES};
use keelson_network::{Proxy, Trust, certificates, client_identity, proxy_for};
use kube::config::{self, AuthInfo, ExecAuthCluster, ExecConfig};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::sign::CertifiedKey;
use secrecy::{ExposeSecret, SecretString};

use super::user_entry::UserEntry;
use super::{Connection, ConnectionError, Credentials, Oidc, kubeconfig};

type Result<T> = std::result::Result<T, ConnectionError>;

pub(crate) struct Settings {
    /// The address without a trailing slash. It may have a path.
    pub server: String,
    pub context: Option<String>,
    pub namespace: String,
    /// The trusted certificate authorities, in DER.
    pub authorities: Vec<Vec<u8>>,
    pub tls: rustls::ClientConfig,
    pub tls_server_name: Option<ServerName<'static>>,
    pub proxy: Option<Proxy>,
    pub accepts_gzip: bool,
    /// Sent with every request.
    pub headers: HeaderMap,
    pub certificate: Option<Arc<CertifiedKey>>,
    pub login: Login,
}

/// Where the `Authorization` header comes from.
pub(crate) enum Login {
    Fixed(Option<SecretString>),
    /// The token serves until the file has been read.
    TokenFile(PathBuf, Option<SecretString>),
    Exec(Box<ExecConfig>),
    Oidc(Oidc),
}

impl Settings {
    pub fn of(connection: &Connection) -> Result<Self> {
        let mut entries = kubeconfig::load(connection)?;
        override_cluster(&mut entries.cluster, connection)?;
        override_user(&mut entries.user, connection)?;
        let (cluster, user) = (entries.cluster, entries.user);

        let url = address(cluster.server.as_deref().unwrap_or_default())?;
        let details = ExecAuthCluster::try_from(&cluster).map_err(|error| bad("certificate authority", error))?;
        let authorities = authorities("certificate authority", details.certificate_authority_data.as_deref())?;
        let server_name = filled(&cluster.tls_server_name).map(|name| ServerName::try_from(name.to_owned()));
        let headers = impersonation(&user)?;
        // As in kubectl, credentials never travel in the clear.
        let user = if url.scheme_str() == Some("https") { user } else { AuthInfo::default() };
        let certificate = certificate(&user)?;
        let is_insecure = cluster.insecure_skip_tls_verify == Some(true);
        Ok(Self {
            server: url.to_string().trim_end_matches('/').to_owned(),
            context: entries.context,
            namespace: filled(&connection.namespace).or(filled(&entries.namespace)).unwrap_or("default").to_owned(),
            tls: if is_insecure { Trust::Anyone } else { trust(authorities.clone()) }.client_config(),
            tls_server_name: server_name.transpose().map_err(|error| bad("TLS server name", error))?,
            authorities: authorities.iter().map(|der| der.to_vec()).collect(),
            proxy: proxy(&url, filled(&cluster.proxy_url))?,
            accepts_gzip: cluster.disable_compression != Some(true),
            headers,
            login: login(user, certificate.is_some(), entries.user_entry, details)?,
            certificate,
        })
    }
}

fn bad(setting: &'static str, problem: impl ToString) -> ConnectionError {
    ConnectionError::Setting { setting, problem: problem.to_string() }
}

fn filled(text: &Option<String>) -> Option<&str> {
    text.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

fn exposed(secret: &Option<SecretString>) -> Option<&str> {
    secret.as_ref().map(|secret| secret.expose_secret().trim()).filter(|text| !text.is_empty())
}

/// PEM in base64, as a kubeconfig holds it, from either form.
fn encoded_pem(setting: &'static str, text: &str) -> Result<String> {
    if text.contains("-----BEGIN") {
        return Ok(BASE64_STANDARD.encode(text));
    }
    let compact: String = text.split_whitespace().collect();
    BASE64_STANDARD.decode(&compact).map_err(|_| bad(setting, "it is neither PEM nor PEM in base64"))?;
    Ok(compact)
}

fn override_cluster(cluster: &mut config::Cluster, connection: &Connection) -> Result<()> {
    let given = &connection.server;
    cluster.server = given.host.clone().or(cluster.server.take());
    cluster.proxy_url = given.proxy_url.clone().or(cluster.proxy_url.take());
    cluster.tls_server_name = given.tls_server_name.clone().or(cluster.tls_server_name.take());
    cluster.insecure_skip_tls_verify = given.insecure.or(cluster.insecure_skip_tls_verify);
    let authority = filled(&given.ca_certificate).or(filled(&cluster.certificate_authority_data));
    cluster.certificate_authority_data =
        authority.map(|text| encoded_pem("certificate authority", text)).transpose()?;
    Ok(())
}

fn override_user(user: &mut AuthInfo, connection: &Connection) -> Result<()> {
    let Credentials { token, token_file, client_certificate, client_key, exec } = connection.credentials.clone();
    if token.is_some() || token_file.is_some() || client_certificate.is_some() || client_key.is_some() || exec.is_some()
    {
        let variable = |(name, value)| [("name".to_owned(), name), ("value".to_owned(), value)].into();
        *user = AuthInfo {
            token: token.map(SecretString::from),
            token_file: token_file.map(|path| path.display().to_string()),
            client_certificate_data: client_certificate,
            client_key_data: client_key.map(SecretString::from),
            exec: exec.map(|exec| ExecConfig {
                api_version: exec.api_version,
                command: Some(exec.command),
                args: Some(exec.args),
                env: Some(exec.env.into_iter().map(variable).collect()),
                ..Default::default()
            }),
            ..Default::default()
        };
    }
    if let Some(other) = connection.impersonation.clone() {
        if other.user.is_empty() {
            return Err(bad("impersonation", "it names no user"));
        }
        user.impersonate = Some(other.user);
        user.impersonate_uid = other.uid;
        user.impersonate_groups = Some(other.groups);
        user.impersonate_user_extra = None;
    }
    Ok(())
}

fn address(text: &str) -> Result<Uri> {
    let text = text.trim();
    if text.is_empty() {
        return Err(bad("server address", "it is empty"));
    }
    let full = if text.contains("://") { text.to_owned() } else { format!("https://{text}") };
    let url: Uri = full.parse().map_err(|error| bad("server address", error))?;
    let is_plain = url.query().is_none() && url.authority().is_some_and(|host| !host.as_str().contains('@'));
    if !is_plain || !matches!(url.scheme_str(), Some("http" | "https")) {
        return Err(bad("server address", "it must have the form https://host[:port][/path]"));
    }
    Ok(url)
}

pub(super) fn authorities(setting: &'static str, pem: Option<&[u8]>) -> Result<Vec<CertificateDer<'static>>> {
    match pem.map(certificates) {
        Some(found) if found.is_empty() => Err(bad(setting, "it holds no PEM certificate")),
        found => Ok(found.unwrap_or_default()),
    }
}

/// A kubeconfig's authorities take the place of the system's.
pub(super) fn trust(authorities: Vec<CertificateDer<'static>>) -> Trust {
    if authorities.is_empty() { Trust::SystemAnd(authorities) } else { Trust::Only(authorities) }
}

/// The proxy that was given, else the environment's.
fn proxy(url: &Uri, given: Option<&str>) -> Result<Option<Proxy>> {
    if let Some(given) = given {
        let problem = "it must be a URL that starts with http://, https:// or socks5://";
        return Proxy::parse(given).map(Some).ok_or_else(|| bad("proxy URL", problem));
    }
    let url = url.to_string().parse::<url::Url>().map_err(|error| bad("server address", error))?;
    proxy_for(&url).map_err(|error| bad("proxy", error))
}

fn impersonation(user: &AuthInfo) -> Result<HeaderMap> {
    let mut pairs: Vec<(String, &str)> = Vec::new();
    pairs.extend(filled(&user.impersonate).map(|name| ("impersonate-user".to_owned(), name)));
    pairs.extend(filled(&user.impersonate_uid).map(|uid| ("impersonate-uid".to_owned(), uid)));
    pairs
        .extend(user.impersonate_groups.iter().flatten().map(|group| ("impersonate-group".to_owned(), group.as_str())));
    for (key, values) in user.impersonate_user_extra.iter().flatten() {
        let name = format!("impersonate-extra-{}", utf8_percent_encode(key, NON_ALPHANUMERIC));
        pairs.extend(values.iter().map(|value| (name.clone(), value.as_str())));
    }
    let mut headers = HeaderMap::new();
    for (name, value) in pairs {
        let name = HeaderName::try_from(name).map_err(|error| bad("impersonation", error))?;
        let value = HeaderValue::try_from(value).map_err(|_| bad("impersonation", "a name has a control character"))?;
        headers.append(name, value);
    }
    Ok(headers)
}

pub(super) fn pem(setting: &'static str, data: Option<&str>, path: Option<&str>) -> Result<Option<Vec<u8>>> {
    match (data, path) {
        (Some(data), _) => {
            BASE64_STANDARD.decode(encoded_pem(setting, data)?).map(Some).map_err(|error| bad(setting, error))
        }
        (None, Some(path)) => {
            read::file(path, MAX_SETTINGS_BYTES).map(Some).map_err(|error| bad(setting, format!("{path}: {error}")))
        }
        (None, None) => Ok(None),
    }
}

fn certificate(user: &AuthInfo) -> Result<Option<Arc<CertifiedKey>>> {
    let chain = pem("client certificate", filled(&user.client_certificate_data), filled(&user.client_certificate))?;
    let key = pem("client key", exposed(&user.client_key_data), filled(&user.client_key))?;
    match (chain, key) {
        (Some(chain), Some(key)) => {
            client_identity(&chain, &key).map(Some).map_err(|error| bad("client certificate", error))
        }
        (Some(_), None) => Err(bad("client certificate", "it has no key")),
        (None, Some(_)) => Err(bad("client key", "it has no certificate")),
        (None, None) => Ok(None),
    }
}

fn login(user: AuthInfo, has_certificate: bool, entry: Option<UserEntry>, cluster: ExecAuthCluster) -> Result<Login> {
    if let Some(path) = filled(&user.token_file) {
        return Ok(Login::TokenFile(path.into(), exposed(&user.token).map(SecretString::from)));
    }
    if let Some(token) = exposed(&user.token) {
        return Ok(Login::Fixed(Some(format!("Bearer {token}").into())));
    }
    if let Some(name) = filled(&user.username) {
        let password = exposed(&user.password).unwrap_or_default();
        return Ok(Login::Fixed(Some(
            format!("Basic {}", BASE64_STANDARD.encode(format!("{name}:{password}"))).into(),
        )));
    }
    match (user.exec.filter(|_| !has_certificate), user.auth_provider) {
        (Some(mut exec), _) => {
            exec.cluster = exec.provide_cluster_info.then_some(cluster);
            Ok(Login::Exec(Box::new(exec)))
        }
        (None, Some(provider)) if provider.name == "oidc" => Ok(Login::Oidc(Oidc { config: provider.config, entry })),
        (None, Some(provider)) => {
            Err(bad("auth-provider", format!("Kubernetes has removed {:?}; use its exec plugin", provider.name)))
        }
        (None, None) => Ok(Login::Fixed(None)),
    }
}
