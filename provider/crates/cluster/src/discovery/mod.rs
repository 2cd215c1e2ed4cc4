//! What the cluster serves.

use std::sync::Arc;

use crate::{Cluster, Desired, Object, Operation, Result};

/// The API server's version.
#[derive(Clone, Debug, Default, serde::Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ServerVersion {
    /// Such as `v1.34.3`.
    pub git_version: String,
    pub major: String,
    pub minor: String,
}

/// What a chart's `.Capabilities` shows.
#[derive(Clone, Debug)]
pub struct Capabilities {
    pub version: ServerVersion,
    /// Each `group/version` and `group/version/Kind`, sorted.
    pub api_versions: Vec<String>,
}

/// What [`Cluster::resolve`] does with a kind that nothing serves or defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unserved {
    /// Fail, naming a removed API and its successor.
    Refuse,
    /// Refuse an API that Kubernetes has removed; take any other kind as namespaced, since its CRD may yet come.
    Expect,
    /// Take it as namespaced: for the manifest of an earlier revision.
    Tolerate,
}

impl Cluster {
    /// The version and the APIs, foreseen ones included. Discovery is shared, and read again after a CRD is written.
    pub async fn capabilities(&self, _op: &Operation) -> Result<Arc<Capabilities>> {
        todo!()
    }

    /// Has discovery read again at its next use, as after a hook or a wait in which an operator may have added APIs.
    pub fn forget_discovery(&self) {
        todo!()
    }

    /// Remembers a CRD or a Namespace that a preview would create, so that later previews count on it.
    /// Other objects are ignored.
    pub fn foresee(&self, _object: &Object) {
        todo!()
    }

    /// Gives `namespace` to namespaced objects that lack one, and takes it from cluster-scoped ones.
    /// CRDs among `objects`, and foreseen ones, count as served.
    pub async fn resolve(
        &self,
        _op: &Operation,
        _objects: &mut [Desired],
        _namespace: &str,
        _unserved: Unserved,
    ) -> Result<()> {
        todo!()
    }
}
