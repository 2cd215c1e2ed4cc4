//! The component's options, as they are passed down to each child.

use anyhow::Result;
use keelson_cluster::ObjectRef;
use keelson_pulumi_plugin::Map;
use keelson_schema::{ApplyInputs, Target, WaitInputs};
use serde::{Deserialize, Serialize};

use super::children::step::MANAGER;
use crate::options;
use crate::resources::stored;

/// The input that holds them. Only what differs from the default is stored, so most children lack it.
pub const KEY: &str = "keelsonOptions";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    #[serde(flatten)]
    pub apply: ApplyInputs,
    #[serde(flatten)]
    pub wait: WaitInputs,
    pub allow_restart_on_move: bool,
    /// The present [revision](super::epoch) of a Chart that uses `lookup`.
    pub epoch: Option<String>,
    /// In a preview that cannot tell what the child will be: take its inputs from state.
    pub unchanged: bool,
}

impl Settings {
    pub fn new(apply: &ApplyInputs, wait: &WaitInputs, allow_restart_on_move: bool) -> Result<Self> {
        // A rule that cannot be read must fail before the first child is written, not at the last.
        options::wait(wait)?;
        options::apply(apply, MANAGER)?;
        let apply = ApplyInputs { patches: Vec::new(), ..apply.clone() };
        Ok(Self { apply, wait: wait.clone(), allow_restart_on_move, ..Self::default() })
    }

    pub fn of(inputs: &Map) -> Result<Self> {
        stored::part(inputs, KEY)
    }

    /// The part that matters to one object's own step.
    pub fn for_object(&self, object: &ObjectRef) -> Self {
        let namespace = object.namespace.as_deref().unwrap_or_default();
        let selects = |target: &Target| target.selects(object.group(), &object.kind, namespace, &object.name);
        let mut settings = self.clone();
        settings.apply.ignore_drift.retain(|exemption| selects(&exemption.target));
        settings.apply.recreate_on_immutable_change.retain(selects);
        settings.wait.wait_for.clear();
        settings
    }

    pub fn only_timeout(&self) -> Self {
        Self { wait: WaitInputs { timeout: self.wait.timeout, ..WaitInputs::default() }, ..Self::default() }
    }

    pub fn add_to(&self, inputs: &mut Map) {
        let defaults = stored::to_map(&Self::default());
        let mut given = stored::to_map(self);
        given.retain(|key, value| defaults.get(key) != Some(value));
        if !given.is_empty() {
            inputs.insert(KEY.to_owned(), given.into());
        }
    }
}
