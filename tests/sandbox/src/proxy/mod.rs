//! A loopback proxy in front of an API server, which records requests and injects faults.

mod exchange;
mod fault;
mod relay;

use std::sync::{Arc, MutexGuard};

use anyhow::Result;

pub use self::exchange::{Exchange, Peak};
pub use self::fault::Fault;
use self::relay::{Relay, Rule};
use crate::server::Server;
use crate::{Access, Authority, PATIENCE};

/// Serves until it is dropped, after which its port refuses connections. Its certificate is from the cluster's
/// authority, so it is another address of the same cluster.
pub struct Proxy {
    access: Access,
    relay: Arc<Relay>,
    server: Server,
}

impl Proxy {
    pub(crate) fn start(upstream: &Access, authority: &Authority) -> Result<Self> {
        let relay = Arc::new(Relay::new(upstream)?);
        let server = Server::start(&authority.loopback_server()?, relay.clone())?;
        let access = Access { server: format!("https://127.0.0.1:{}", server.port), ..upstream.clone() };
        Ok(Self { access, relay, server })
    }

    /// The administrator's way through the proxy.
    pub fn access(&self) -> &Access {
        &self.access
    }

    /// The way through the proxy for another user who has a token.
    pub fn access_for(&self, user: &Access) -> Access {
        Access { credential: user.credential.clone(), ..self.access.clone() }
    }

    /// The contents of the administrator's kubeconfig for the proxy.
    pub fn kubeconfig(&self) -> String {
        self.access.kubeconfig()
    }

    /// Asks `rule` about each request from now on, in place of any earlier rule.
    pub fn inject(&self, rule: impl FnMut(&Exchange) -> Option<Fault> + Send + 'static) {
        *self.rule() = Some(Box::new(rule));
    }

    /// Injects `fault` into every request.
    pub fn inject_always(&self, fault: Fault) {
        self.inject(move |_| Some(fault.clone()));
    }

    /// Injects `fault` into the first request that matches.
    pub fn inject_once(&self, fault: Fault, matches: impl Fn(&Exchange) -> bool + Send + 'static) {
        let mut fault = Some(fault);
        self.inject(move |exchange| fault.take_if(|_| matches(exchange)));
    }

    /// Injects nothing from now on.
    pub fn heal(&self) {
        *self.rule() = None;
    }

    /// Resets every open connection, those of watches and stalled requests too.
    pub fn drop_connections(&self) {
        self.server.reset_connections();
    }

    /// Forgets what was recorded.
    pub fn clear(&self) {
        let _no_arrivals = self.rule();
        self.relay.log.send_modify(Vec::clear);
    }

    /// Every request so far.
    pub fn requests(&self) -> Vec<Exchange> {
        self.matching(|_| true)
    }

    /// The requests that [asked for a change](Exchange::is_write).
    pub fn writes(&self) -> Vec<Exchange> {
        self.matching(Exchange::is_write)
    }

    pub fn matching(&self, matches: impl Fn(&Exchange) -> bool) -> Vec<Exchange> {
        self.relay.log.borrow().iter().filter(|exchange| matches(exchange)).cloned().collect()
    }

    /// The most of the matching requests that were in flight at once.
    pub fn peak(&self, matches: impl Fn(&Exchange) -> bool) -> Peak {
        Peak::of(&self.matching(matches))
    }

    /// The first request that matches, now or later.
    ///
    /// # Panics
    /// If none comes for minutes.
    pub async fn wait_for(&self, matches: impl Fn(&Exchange) -> bool) -> Exchange {
        let mut log = self.relay.log.subscribe();
        let mut found = None;
        let search = log.wait_for(|log| {
            found = log.iter().find(|exchange| matches(exchange)).cloned();
            found.is_some()
        });
        drop(tokio::time::timeout(PATIENCE, search).await);
        found.unwrap_or_else(|| panic!("the awaited request did not come; these did: {:#?}", self.requests()))
    }

    fn rule(&self) -> MutexGuard<'_, Option<Rule>> {
        self.relay.rule.lock().expect("a rule does not panic")
    }
}
