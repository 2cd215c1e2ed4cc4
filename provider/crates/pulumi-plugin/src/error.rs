//! How a call fails.

use crate::Map;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failed call, on either side of the wire.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The engine leaves its state as it was: a failed Create is forgotten.
    #[error("{0}")]
    Failed(String),
    /// The resource exists but is not well. The engine records it, and calls Update in the next run.
    #[error("{}", .0.reasons.join("\n"))]
    Partial(Box<PartialFailure>),
}

/// What a failed Create, Update or Read leaves in state. It travels in a header: keep it small.
#[derive(Clone, Debug, Default)]
pub struct PartialFailure {
    pub id: String,
    pub outputs: Map,
    /// Stored only after a Read.
    pub inputs: Option<Map>,
    /// What the user sees.
    pub reasons: Vec<String>,
}

impl Error {
    /// A plain failure. An `anyhow` error is shown with its causes.
    pub fn new(message: impl std::fmt::Display) -> Error {
        Error::Failed(format!("{message:#}"))
    }

    /// A failure that leaves the resource in state with these outputs.
    pub fn partial(id: impl Into<String>, outputs: Map, reason: impl std::fmt::Display) -> Error {
        PartialFailure { id: id.into(), outputs, inputs: None, reasons: vec![format!("{reason:#}")] }.into()
    }
}

impl From<PartialFailure> for Error {
    fn from(failure: PartialFailure) -> Error {
        Error::Partial(Box::new(failure))
    }
}
