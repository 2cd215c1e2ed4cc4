//! The client through which a component registers itself and its children.

use tonic::transport::Channel;

use crate::wire::pb::resource_monitor_client::ResourceMonitorClient;
use crate::wire::{self, MAX_MESSAGE_BYTES, Wire, pb};
use crate::{Map, Outcome, Registered, Registration, Result, Urn, Value};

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
        let custom = registration.custom;
        let mut registered: Registered = wire::reply(self.0.clone().register_resource(registration.encode()).await)?;
        let is_left_out = match registered.outcome {
            // The engine takes a step for one that it leaves out, and none for one that it skips.
            Outcome::Skipped => self.look_up(&registered.urn).await.is_ok(),
            // Older engines give no other sign.
            Outcome::Done => custom && registered.id.is_empty() && registered.outputs.is_empty(),
            Outcome::LeftOut | Outcome::Failed => false,
        };
        if is_left_out {
            registered.outcome = Outcome::LeftOut;
        }
        Ok(registered)
    }

    /// A resource whose step has ended in this run. Any other is an error. An ID that a preview does not know is
    /// spelled as in a reference to a provider.
    pub async fn look_up(&self, urn: &Urn) -> Result<Registered> {
        let args = wire::structs::encode(&Map::from([("urn".to_owned(), urn.as_str().into())]));
        let request = pb::ResourceInvokeRequest { tok: "pulumi:pulumi:getResource".to_owned(), args };
        let response = self.0.clone().invoke(request).await.map_err(wire::from_status)?;
        let found = wire::structs::decode(&response.into_inner().r#return)?;
        let id = found.get("id").and_then(Value::as_str).filter(|id| !id.is_empty());
        Ok(Registered {
            urn: urn.clone(),
            id: id.unwrap_or(wire::special::UNKNOWN).to_owned(),
            outputs: found.get("state").and_then(Value::as_object).cloned().unwrap_or_default(),
            outcome: Outcome::Done,
        })
    }

    /// Completes a component. Call it once, after its last child.
    pub async fn register_outputs(&self, urn: &Urn, outputs: &Map) -> Result<()> {
        let outputs = Some(wire::structs::encode(outputs));
        let request = pb::RegisterResourceOutputsRequest { urn: urn.to_string(), outputs };
        wire::reply(self.0.clone().register_resource_outputs(request).await)
    }
}
