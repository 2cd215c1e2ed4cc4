//! Requests and responses about custom resources, configuration and functions.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::{Map, Path, Urn};

#[derive(Clone, Debug, Default)]
pub struct ConfigureRequest {
    /// What CheckConfig returned. Anything that is not a string may arrive as its JSON text.
    pub inputs: Map,
    /// A reference (`URN::ID`) to the provider that is being configured. Engines before 3.154 send none.
    pub provider: Option<String>,
}

/// Check or CheckConfig.
#[derive(Clone, Debug, Default)]
pub struct CheckRequest {
    pub urn: Urn,
    /// Empty for a new resource and for a replacement.
    pub old_inputs: Map,
    pub inputs: Map,
}

#[derive(Clone, Debug, Default)]
pub struct CheckResponse {
    /// What the engine stores and passes to every later call.
    pub inputs: Map,
    pub failures: Vec<CheckFailure>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CheckFailure {
    /// When this names an input, the engine prints that input's value with its secrets in plain text.
    pub property: Option<String>,
    pub reason: String,
}

impl CheckFailure {
    /// A failure that names no property, so that the engine prints no value.
    pub fn new(reason: impl Into<String>) -> CheckFailure {
        CheckFailure { property: None, reason: reason.into() }
    }
}

/// Diff or DiffConfig.
#[derive(Clone, Debug, Default)]
pub struct DiffRequest {
    pub urn: Urn,
    pub id: String,
    pub old_inputs: Map,
    pub old_outputs: Map,
    pub inputs: Map,
    pub ignore_changes: Vec<String>,
}

/// The default is "nothing changes".
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DiffResponse {
    pub changes: BTreeMap<Path, Change>,
    /// Asks for an Update even when `changes` is empty.
    pub needs_update: bool,
    pub delete_before_replace: bool,
}

impl DiffResponse {
    pub fn has_changes(&self) -> bool {
        self.needs_update || !self.changes.is_empty()
    }

    pub fn replaces(&self) -> bool {
        self.changes.values().any(|change| change.replace)
    }
}

/// How one property differs. The engine shows the new inputs as its "after".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Change {
    pub kind: ChangeKind,
    pub replace: bool,
    /// Whether "before" is in the old inputs, and not in the old outputs.
    pub input_diff: bool,
}

impl Change {
    /// A difference from the old inputs.
    pub fn of_input(kind: ChangeKind) -> Change {
        Change { kind, replace: false, input_diff: true }
    }

    /// A difference from the old outputs.
    pub fn of_output(kind: ChangeKind) -> Change {
        Change { kind, replace: false, input_diff: false }
    }

    /// The same difference, forcing a replacement.
    pub fn replacing(self) -> Change {
        Change { replace: true, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeKind {
    Add,
    Delete,
    Update,
}

#[derive(Clone, Debug, Default)]
pub struct CreateRequest {
    pub urn: Urn,
    pub inputs: Map,
    /// From `customTimeouts`. The engine does not enforce it.
    pub timeout: Option<Duration>,
    pub preview: bool,
}

#[derive(Clone, Debug, Default)]
pub struct CreateResponse {
    /// May be empty in a preview.
    pub id: String,
    pub outputs: Map,
}

#[derive(Clone, Debug, Default)]
pub struct ReadRequest {
    pub urn: Urn,
    pub id: String,
    /// Empty in an import.
    pub inputs: Map,
    /// Empty in an import.
    pub outputs: Map,
    pub timeout: Option<Duration>,
}

#[derive(Clone, Debug, Default)]
pub struct ReadResponse {
    pub id: String,
    /// `None` keeps the stored inputs, and fails an import.
    pub inputs: Option<Map>,
    pub outputs: Map,
}

#[derive(Clone, Debug, Default)]
pub struct UpdateRequest {
    pub urn: Urn,
    pub id: String,
    pub old_inputs: Map,
    pub old_outputs: Map,
    pub inputs: Map,
    pub ignore_changes: Vec<String>,
    pub timeout: Option<Duration>,
    pub preview: bool,
}

#[derive(Clone, Debug, Default)]
pub struct UpdateResponse {
    pub outputs: Map,
}

#[derive(Clone, Debug, Default)]
pub struct DeleteRequest {
    pub urn: Urn,
    pub id: String,
    pub inputs: Map,
    pub outputs: Map,
    pub timeout: Option<Duration>,
}

#[derive(Clone, Debug, Default)]
pub struct InvokeRequest {
    pub token: String,
    pub arguments: Map,
    /// Engines before 3.206 never set this.
    pub preview: bool,
}

#[derive(Clone, Debug, Default)]
pub struct InvokeResponse {
    pub result: Map,
    pub failures: Vec<CheckFailure>,
}
