//! The namespace of a component's objects that name none.

use anyhow::{Result, ensure};
use keelson_pulumi_plugin::CheckRequest;

use super::settings::Settings;
use crate::call::Call;
use crate::inputs::Decoded;

pub struct Namespace {
    pub name: String,
    /// The program or the provider's configuration names it. Otherwise it is that of the kubeconfig's context.
    pub is_given: bool,
}

impl Namespace {
    pub fn of<T>(call: &Call, inputs: &Decoded<T>, given: Option<&str>) -> Result<Self> {
        ensure!(
            !inputs.is_secret("namespace"),
            "`namespace` cannot be secret: it is in plain text in the URNs of the children"
        );
        let given = given.filter(|name| !name.is_empty());
        Ok(Self {
            name: given.map_or_else(|| call.context.link.default_namespace(), |name| Ok(name.to_owned()))?,
            is_given: given.is_some() || inputs.is_unknown("namespace") || call.context.config.namespace.is_some(),
        })
    }
}

/// Fails if the objects would leave `old` for `new` only because this machine's kubeconfig has another namespace.
pub fn check_move_is_meant(request: &CheckRequest, old: &str, new: &str) -> Result<()> {
    let is_given = Settings::of(&request.old_inputs)?.namespace_given || Settings::of(&request.inputs)?.namespace_given;
    ensure!(
        old == new || is_given,
        "the objects are in the namespace {old:?}, and the kubeconfig's context now has {new:?}. Set `namespace`: to \
         {old:?} to keep them, or to {new:?} to delete them and create them there"
    );
    Ok(())
}
