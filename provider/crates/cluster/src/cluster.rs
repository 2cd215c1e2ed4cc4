//! The handle on one cluster.

use std::sync::Arc;

use futures::StreamExt;
use futures::stream::FuturesUnordered;

use crate::client::Client;
use crate::connection::Settings;
use crate::crds::Gate;
use crate::discovery::{Discovery, Foresight};
use crate::{Connection, ConnectionError, Error, Result};

/// How many objects of one set are worked on at a time.
const CONCURRENCY: usize = 16;

/// One API server, with its client and its discovery. Clones share both.
#[derive(Clone)]
pub struct Cluster {
    pub(crate) client: Arc<Client>,
    pub(crate) discovery: Arc<Discovery>,
    pub(crate) foresight: Foresight,
    pub(crate) crd_gate: Arc<Gate>,
    /// The certificate authorities that the connection trusts, in DER.
    pub(crate) authorities: Arc<[Vec<u8>]>,
    context: Option<Arc<str>>,
    namespace: Arc<str>,
}

impl Cluster {
    /// Reads the configuration. Nothing is sent, and no credential plugin runs, until the first call.
    pub fn connect(connection: &Connection) -> Result<Self, ConnectionError> {
        let settings = Settings::of(connection)?;
        Ok(Self {
            discovery: Arc::default(),
            foresight: Foresight::default(),
            crd_gate: Arc::new(Gate::new(&connection.limits)),
            authorities: settings.authorities.as_slice().into(),
            context: settings.context.as_deref().map(Arc::from),
            namespace: settings.namespace.as_str().into(),
            client: Arc::new(Client::new(settings, &connection.limits)),
        })
    }

    /// The same cluster, for work that foresees CRDs apart from all other work.
    pub fn with_foresight(self, foresight: Foresight) -> Self {
        Self { foresight, ..self }
    }

    /// The API server's address, for messages.
    pub fn server(&self) -> &str {
        self.client.server()
    }

    /// The kubeconfig context in use, if the connection came from one.
    pub fn context(&self) -> Option<&str> {
        self.context.as_deref()
    }

    /// The namespace of the connection: the one given, the context's, or `default`.
    pub fn default_namespace(&self) -> &str {
        &self.namespace
    }
}

/// Runs a few steps at a time. After a failure that ends the operation no more are begun, but those under way finish,
/// so that nothing they did is lost. Returns what succeeded, in the order given, and the failures as one.
pub(crate) async fn concurrently<T>(steps: Vec<impl Future<Output = Result<T>>>) -> (Vec<T>, Result<()>) {
    let (mut waiting, mut running) = (steps.into_iter().enumerate(), FuturesUnordered::new());
    let (mut done, mut errors) = (Vec::new(), Vec::<Error>::new());
    let mut has_ended = false;
    loop {
        while !has_ended
            && running.len() < CONCURRENCY
            && let Some((index, step)) = waiting.next()
        {
            running.push(async move { (index, step.await) });
        }
        match running.next().await {
            Some((index, Ok(outcome))) => done.push((index, outcome)),
            Some((_, Err(error))) => {
                has_ended |= error.ends_operation() || error.http_code() == Some(401);
                errors.push(error);
            }
            None => break,
        }
    }
    done.sort_by_key(|(index, _)| *index);
    (done.into_iter().map(|(_, outcome)| outcome).collect(), Error::gather(errors))
}
