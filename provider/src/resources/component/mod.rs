//! Chart and Manifest: components whose children are Kubernetes objects.
//!
//! Construct renders or reads the objects and registers, in this order:
//!
//! | Child | Job |
//! |---|---|
//! | `State` | a Chart's name, revision, seed and clock |
//! | `KeptValues` | generated values that the objects had before they were this Chart's |
//! | `Crd`, `CrdSet` | one small child for each CRD, and all their bodies, compressed |
//! | `Begin` | the hooks that precede the objects, and those that follow their deletion |
//! | `Object` | one object, applied but not awaited |
//! | `InheritedHook` | a hook's object that pulumi-kubernetes made |
//! | `End` | the wait, the live outputs, and the other hooks |
//!
//! No step waits for a later one, so no order of steps can deadlock.

mod assembly;
mod body;
mod bundle;
mod chart;
pub mod children;
mod crds;
mod depends_on;
mod details;
mod epoch;
mod family;
mod live;
mod manifest;
mod members;
mod names;
mod namespace;
mod ownership;
mod peer;
mod resource_options;
mod roll_call;
mod rosters;
mod secrets;
mod settings;
mod stages;
mod stopwatch;
mod unchanged;

use std::ops::ControlFlow;

use anyhow::Result;
use keelson_cluster::Reporter;
use keelson_pulumi_plugin::{ConstructRequest, ConstructResponse, Map, Value};
use keelson_schema::token;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

pub use chart::construct as construct_chart;
pub use manifest::construct as construct_manifest;
pub use roll_call::RollCalls;
pub use rosters::Rosters;
pub use secrets::ComponentSecrets;
pub use stopwatch::Stopwatches;

use self::family::Family;
use self::peer::{Lineage, Predecessor};
use self::resource_options::Given;
use super::unconnected;
use crate::call::Call;
use crate::inputs::{self, Decoded};
use crate::redact::Redactor;

/// A component that is registered, and has no children yet.
struct Opened<T> {
    /// Reports on the component's row.
    call: Call,
    family: Family,
    inputs: Decoded<T>,
    /// What `inputs` were decoded from.
    properties: Map,
}

impl<T: JsonSchema + DeserializeOwned + 'static> Opened<T> {
    /// Breaks with the response if there is nothing to render or read.
    async fn new(
        call: &Call,
        mut request: ConstructRequest,
        predecessors: &'static [Predecessor],
    ) -> Result<ControlFlow<ConstructResponse, Self>> {
        let context = &call.context;
        family::check_providers(&context.own_provider, &request.options)?;
        resource_options::take_from_inputs(&mut request);
        let options = Given::new(request.options.clone(), inputs::names::<T>());
        options.make_secret(&mut request.inputs);
        inputs::mark_secrets::<T>(&mut request.inputs);
        call.redactor().include(&Redactor::of(&[&request.inputs]));
        let mut inputs = inputs::decode(&request.inputs)?;
        let lineage = Lineage {
            predecessors,
            component: request.urn(),
            parent: request.options.parent.clone(),
            prefix: request.inputs.get("resourcePrefix").and_then(Value::as_str).map(str::to_owned),
            default_namespace: if context.is_known() { context.link.default_namespace()? } else { String::new() },
        };
        let mut family = Family::register(&request, options, lineage, &context.own_provider).await?;
        if family.is_left_out {
            return family.finish(Map::new(), None).await.map(ControlFlow::Break);
        }
        let call = call.on_row(&family.urn);
        family.options.warnings().iter().for_each(|warning| call.warning(warning));
        if !context.is_known() {
            unconnected::explain(&call, family.preview)?;
            unchanged::register_all(&call, &family).await?;
            let own = if request.type_token == token::CHART { &["notes", "status"][..] } else { &[] };
            let outputs = live::KEYS.iter().chain(own).map(|&key| (key.to_owned(), Value::Unknown));
            return family.finish(outputs.collect(), None).await.map(ControlFlow::Break);
        }

        let mut properties = request.inputs;
        if family.holds_inputs() {
            family.apply_ignore_changes(&mut properties).await?;
            family.options.make_secret(&mut properties);
            call.redactor().include(&Redactor::of(&[&properties]));
            inputs = inputs::decode(&properties)?;
        }
        Ok(ControlFlow::Continue(Self { call, family, inputs, properties }))
    }
}
