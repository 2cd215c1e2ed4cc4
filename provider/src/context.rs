//! What one configured provider shares among its calls.

use std::sync::Arc;

use anyhow::Result;
use keelson_chart_source::Sources;
use keelson_pulumi_plugin::{Host, Map};
use keelson_schema::ProviderConfig;

use crate::claims::Claims;
use crate::connection::{Link, Probe};
use crate::redact::Redactor;
use crate::resources::component::{RollCalls, Stopwatches};
use crate::resources::release::PeerReleases;
use crate::{inputs, source};

pub struct Context {
    pub host: Host,
    pub config: ProviderConfig,
    pub link: Link,
    pub sources: Sources,
    pub claims: Claims,
    pub peer_releases: PeerReleases,
    /// The secrets that components were given, for the messages of their children.
    pub component_secrets: Redactor,
    pub stopwatches: Stopwatches,
    pub roll_calls: RollCalls,
}

impl Context {
    /// Reads no file and opens no connection: a provider that only renders needs no cluster.
    pub fn new(host: Host, properties: &Map, probe: Option<&Arc<Probe>>) -> Result<Self> {
        let decoded = inputs::decode_config(properties)?;
        let link = Link::new(&host, &decoded, properties, probe)?;
        let config = decoded.value;
        Ok(Self {
            host,
            link,
            sources: Sources::new(source::settings(&config)),
            claims: Claims::default(),
            peer_releases: PeerReleases::default(),
            component_secrets: Redactor::default(),
            stopwatches: Stopwatches::default(),
            roll_calls: RollCalls::default(),
            config,
        })
    }
}
