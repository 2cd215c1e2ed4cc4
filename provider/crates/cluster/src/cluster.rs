//! The handle on one cluster.

use crate::{Connection, ConnectionError};

/// One API server, with its client and its discovery. Clones share both.
#[derive(Clone)]
pub struct Cluster {}

impl Cluster {
    /// Reads the configuration. Nothing is sent, and no credential plugin runs, until the first call.
    pub fn connect(_connection: &Connection) -> Result<Self, ConnectionError> {
        todo!()
    }

    /// The API server's address, for messages.
    pub fn server(&self) -> &str {
        todo!()
    }

    /// The kubeconfig context in use, if the connection came from one.
    pub fn context(&self) -> Option<&str> {
        todo!()
    }

    /// The namespace of the connection: the one given, the context's, or `default`.
    pub fn default_namespace(&self) -> &str {
        todo!()
    }
}
