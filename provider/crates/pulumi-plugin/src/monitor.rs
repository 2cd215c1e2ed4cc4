//! The client through which a component registers itself and its children.

use tonic::transport::Channel;

use crate::wire::pb::resource_monitor_client::ResourceMonitorClient;
use crate::wire::{self, MAX_MESSAGE_BYTES, Wire, pb};
use crate::{Map, Registered, Registration, Result, Urn};

/// The engine's resource monitor. Clones share one connection.
#[derive(Clone, Debug)]
pub struct Monitor(ResourceMonitorClient<Channel>);

impl Monitor {
    /// The connection is made by the first call.
    pub fn connect(address: &str) -> Result<Monitor> {
        Ok(Monitor(ResourceMonitorClient::new(wire::channel(address)?).max_decoding_message_size(MAX_MESSAGE_BYTES)))
    }

    /// Returns when the resource's step has ended, so register independent resources concurrently.
    pub async fn register(&self, registration: Registration) -> Result<Registered> {
        wire::reply(self.0.clone().register_resource(registration.encode()).await)
    }

    /// Completes a component. Call it once, after its last child.
    pub async fn register_outputs(&self, urn: &Urn, outputs: &Map) -> Result<()> {
        let outputs = Some(wire::structs::encode(outputs));
        let request = pb::RegisterResourceOutputsRequest { urn: urn.to_string(), outputs };
        wire::reply(self.0.clone().register_resource_outputs(request).await)
    }
}
