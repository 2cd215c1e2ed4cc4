//! Requests and responses about components and the resources they register.

use std::collections::BTreeMap;

use crate::{Map, Urn};

#[derive(Clone, Debug, Default)]
pub struct ConstructRequest {
    pub project: String,
    pub stack: String,
    /// The whole stack's configuration, secrets in plain text.
    pub config: BTreeMap<String, String>,
    pub preview: bool,
    /// For [`Monitor::connect`](crate::Monitor::connect).
    pub monitor_address: String,
    pub type_token: String,
    pub name: String,
    pub inputs: Map,
    pub options: ResourceOptions,
}

impl ConstructRequest {
    /// The URN that the component will have.
    pub fn urn(&self) -> Urn {
        Urn::new(&self.stack, &self.project, self.options.parent.as_ref(), &self.type_token, &self.name)
    }
}

#[derive(Clone, Debug, Default)]
pub struct ConstructResponse {
    pub urn: Urn,
    pub outputs: Map,
    /// For each output, the resources that a user of it depends on.
    pub output_dependencies: BTreeMap<String, Vec<Urn>>,
}

/// The options that a program gave a component, or that a component gives a child.
#[derive(Clone, Debug, Default)]
pub struct ResourceOptions {
    pub parent: Option<Urn>,
    pub dependencies: Vec<Urn>,
    /// By top-level input. When this is empty, the engine takes every input to depend on all `dependencies`.
    pub input_dependencies: BTreeMap<String, Vec<Urn>>,
    /// References to providers (`URN::ID`), by package.
    pub providers: BTreeMap<String, String>,
    pub protect: Option<bool>,
    pub retain_on_delete: Option<bool>,
    pub deleted_with: Option<Urn>,
    pub ignore_changes: Vec<String>,
    pub replace_on_changes: Vec<String>,
    pub custom_timeouts: CustomTimeouts,
    /// Engines before 3.217 send none to Construct.
    pub aliases: Vec<Alias>,
}

/// Go durations, such as `1h30m`. An empty one is not set.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CustomTimeouts {
    pub create: String,
    pub update: String,
    pub delete: String,
}

/// An earlier identity of a resource.
#[derive(Clone, Debug, PartialEq)]
pub enum Alias {
    Urn(Urn),
    /// Each part that is empty is the resource's present one.
    Spec {
        name: String,
        type_token: String,
        stack: String,
        project: String,
        parent: AliasParent,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum AliasParent {
    Same,
    None,
    Urn(Urn),
}

/// A resource for the engine to bring to the state that its inputs describe.
#[derive(Clone, Debug, Default)]
pub struct Registration {
    pub type_token: String,
    pub name: String,
    /// False for a component.
    pub custom: bool,
    pub inputs: Map,
    pub options: ResourceOptions,
    /// A reference to the provider (`URN::ID`). Without one, the next two choose a default provider.
    pub provider: Option<String>,
    pub version: String,
    pub plugin_download_url: String,
}

/// A resource whose step has ended.
#[derive(Clone, Debug, Default)]
pub struct Registered {
    pub urn: Urn,
    /// Empty for a component, and for a resource that a preview or `--target` has not created.
    pub id: String,
    pub outputs: Map,
    /// Under `--continue-on-error`: the step failed or was skipped, which the engine has reported.
    pub failed: bool,
}
