//! Credentials, fetched when first needed and renewed as they expire.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use http::HeaderValue;
use http::header::AUTHORIZATION;
use kube::client::ConfigExt;
use rustls::sign::CertifiedKey;
use secrecy::ExposeSecret;
use tokio::sync::Mutex;
use tokio::time::Instant;
use tower::util::BoxService;
use tower::{BoxError, Layer, Service, ServiceExt};

use super::exec;
use crate::ConnectionError;
use crate::connection::Login;

/// How long a token that was read from a file, or given by the OIDC client, is used before asking again.
const REREAD_AFTER: Duration = Duration::from_secs(10);

/// What one request presents.
#[derive(Default)]
pub(super) struct Credential {
    pub authorization: Option<HeaderValue>,
    pub certificate: Option<Arc<CertifiedKey>>,
    pub renew_at: Option<Instant>,
}

/// kube's OIDC client, which shows its token only by adding it to a request.
type OidcSigner = BoxService<http::Request<String>, http::Response<Option<HeaderValue>>, BoxError>;

#[derive(Default)]
struct State {
    current: Option<Arc<Credential>>,
    /// The last failure, which requests that queued behind it share instead of each running the plugin again.
    failure: Option<(Instant, ConnectionError)>,
    oidc: Option<OidcSigner>,
}

pub(super) struct Authenticator {
    login: Login,
    certificate: Option<Arc<CertifiedKey>>,
    timeout: Duration,
    state: Mutex<State>,
}

impl Authenticator {
    pub fn new(login: Login, certificate: Option<Arc<CertifiedKey>>, timeout: Duration) -> Self {
        Self { login, certificate, timeout, state: Mutex::default() }
    }

    pub async fn credential(&self) -> Result<Arc<Credential>, ConnectionError> {
        let asked = Instant::now();
        let mut state = self.state.lock().await;
        if let Some(current) = state.current.as_ref().filter(|held| held.renew_at.is_none_or(|at| asked <= at)) {
            return Ok(current.clone());
        }
        if let Some((_, error)) = state.failure.as_ref().filter(|(at, _)| asked < *at) {
            return Err(error.clone());
        }
        let fetched = self.fetch(&mut state.oidc).await;
        let mut fresh = fetched.inspect_err(|error| state.failure = Some((Instant::now(), error.clone())))?;
        fresh.certificate = fresh.certificate.or_else(|| self.certificate.clone());
        Ok(state.current.insert(Arc::new(fresh)).clone())
    }

    /// Drops a credential that the server has rejected. Returns whether another can be had.
    pub async fn reject(&self, rejected: &Arc<Credential>) -> bool {
        if matches!(self.login, Login::Fixed(_)) {
            return false;
        }
        self.state.lock().await.current.take_if(|current| Arc::ptr_eq(current, rejected));
        true
    }

    async fn fetch(&self, oidc: &mut Option<OidcSigner>) -> Result<Credential, ConnectionError> {
        let briefly = |authorization| Credential {
            authorization,
            certificate: None,
            renew_at: Some(Instant::now() + REREAD_AFTER),
        };
        match &self.login {
            Login::Fixed(None) => Ok(Credential::default()),
            Login::Fixed(Some(header)) => {
                let header = sensitive(header.expose_secret()).map_err(|problem| failed("the connection", problem))?;
                Ok(Credential { authorization: Some(header), ..Credential::default() })
            }
            Login::TokenFile(path) => match read_token(path).await {
                Ok(header) => Ok(briefly(Some(header))),
                Err(problem) => Err(failed(&format!("the token file {}", path.display()), problem)),
            },
            Login::Exec(plugin) => exec::run(plugin, self.timeout).await,
            Login::Oidc(config) => match tokio::time::timeout(self.timeout, oidc_token(config, oidc)).await {
                Ok(header) => header.map(briefly).map_err(|error| failed("the OIDC provider", error.to_string())),
                Err(_) => Err(failed("the OIDC provider", "it did not answer".to_owned())),
            },
        }
    }
}

pub(super) fn failed(origin: &str, problem: String) -> ConnectionError {
    ConnectionError::Credentials { origin: origin.to_owned(), problem }
}

pub(super) fn sensitive(header: &str) -> Result<HeaderValue, String> {
    let mut value = HeaderValue::try_from(header).map_err(|_| "the token has a line break or a control character")?;
    value.set_sensitive(true);
    Ok(value)
}

async fn read_token(path: &Path) -> Result<HeaderValue, String> {
    let bytes = tokio::fs::read(path).await.map_err(|error| error.to_string())?;
    match keelson_yaml::decode_text(&bytes).map_err(|error| error.problem().to_owned())?.trim() {
        "" => Err("it is empty".to_owned()),
        token => sensitive(&format!("Bearer {token}")),
    }
}

async fn oidc_token(config: &kube::Config, signer: &mut Option<OidcSigner>) -> Result<Option<HeaderValue>, BoxError> {
    let signer = match signer {
        Some(signer) => signer,
        None => {
            let Some(layer) = config.auth_layer()? else { return Ok(None) };
            let echo = tower::service_fn(|mut request: http::Request<String>| {
                std::future::ready(Ok::<_, BoxError>(http::Response::new(request.headers_mut().remove(AUTHORIZATION))))
            });
            signer.insert(layer.layer(echo).boxed())
        }
    };
    std::future::poll_fn(|context| signer.poll_ready(context)).await?;
    signer.call(http::Request::default()).await.map(http::Response::into_body)
}
