//! From a resource's inputs to rendered documents: the one path of previews, updates and the `template` function.
//!
//! [`Recipe::prepare`] fetches the chart and merges the values, which is enough to tell whether anything changed.
//! [`Recipe::render`] renders. It renders again with decoys in place of each of secrets, unknowns and chance, if
//! there are any, and a field that differs came from them, through whatever functions.

mod assigned;
mod decoy;
mod derived;
mod host;
mod ingredients;
mod looked_up;
mod masking;
mod output;
pub mod patches;
mod post_render;
mod recipe;
mod run;
mod trace;
mod words;

use keelson_chart::{Capabilities, KubeVersion, RenderOptions};
use keelson_cluster::{Cluster, Operation};

pub use self::assigned::assigned_secrets;
pub use self::host::{Certificate, Chance};
pub use self::output::{Output, Traced, secret_data};
pub use self::recipe::Recipe;

/// Everything that a render depends on besides the user's inputs.
#[derive(Clone)]
pub struct Setting {
    pub options: RenderOptions,
    /// Where `lookup` looks. Without one it finds nothing.
    pub cluster: Option<Cluster>,
    pub chance: Chance,
    /// `lookup` passes over the objects that have this annotation, with this value.
    pub unseen: Option<(&'static str, String)>,
}

/// What templates are told of this cluster, the CRDs that it foresees included.
pub async fn capabilities(cluster: &Cluster, op: &Operation) -> anyhow::Result<Capabilities> {
    let served = cluster.capabilities(op).await?;
    let version = &served.version;
    Ok(Capabilities {
        kube_version: KubeVersion::from_server(&version.git_version, &version.major, &version.minor),
        api_versions: served.api_versions.as_slice().into(),
    })
}
