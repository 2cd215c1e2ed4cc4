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
mod ownership;
mod peer;
mod roll_call;
mod settings;
mod stages;
mod stopwatch;

use anyhow::{Result, ensure};
use keelson_pulumi_plugin::{ConstructRequest, Map, Value};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

pub use chart::construct as construct_chart;
pub use manifest::construct as construct_manifest;
pub use roll_call::RollCalls;
pub use stopwatch::Stopwatches;

use self::family::Family;
use self::peer::{Lineage, Predecessor};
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
    async fn new(call: &Call, mut request: ConstructRequest, predecessors: &'static [Predecessor]) -> Result<Self> {
        family::check_providers(&request.options)?;
        inputs::mark_secrets::<T>(&mut request.inputs);
        let mut inputs = inputs::decode(&request.inputs)?;
        let lineage = Lineage {
            predecessors,
            component: request.urn(),
            parent: request.options.parent.clone(),
            prefix: request.inputs.get("resourcePrefix").and_then(Value::as_str).map(str::to_owned),
            default_namespace: call.context.link.default_namespace()?,
        };
        let mut family = Family::register(&request, lineage).await?;
        let mut properties = request.inputs;
        if family.apply_ignore_changes(&mut properties, inputs::has_input::<T>).await? {
            call.redactor().absorb(&Redactor::of(&[&properties]));
            inputs = inputs::decode(&properties)?;
        }
        Ok(Self { call: call.on_row(&family.urn), family, inputs, properties })
    }
}

/// The namespace of objects that name none.
fn namespace(call: &Call, given: Option<&str>, is_secret: bool) -> Result<String> {
    ensure!(!is_secret, "`namespace` cannot be secret: it is in plain text in the URNs of the children");
    given
        .filter(|name| !name.is_empty())
        .map_or_else(|| call.context.link.default_namespace(), |name| Ok(name.to_owned()))
}
