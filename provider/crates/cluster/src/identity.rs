//! Telling one cluster from another, whatever its address and our credentials.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Cluster, Operation, Result};

/// Every marker of a cluster that the user can read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Identity {
    /// The UID of each namespace that could be read, by name.
    pub namespaces: BTreeMap<String, String>,
    /// The SHA-256 of each certificate authority that the connection trusts.
    pub authorities: Vec<String>,
}

/// What two identities say about their clusters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sameness {
    Same,
    Different,
    /// They have no marker in common.
    Unknown,
}

impl Identity {
    /// Compares by the strongest marker that both have.
    pub fn compare(&self, _other: &Identity) -> Sameness {
        todo!()
    }
}

impl Cluster {
    /// Reads the cluster's markers. It fails unless the cluster answers and accepts the credentials.
    pub async fn identity(&self, _op: &Operation) -> Result<Identity> {
        todo!()
    }
}
