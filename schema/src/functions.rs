//! The arguments and results of the provider's functions.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{ChartSource, FreeForm, Patch, PostRenderer, ReleaseStatus, ValueInputs};

/// Renders a chart as `helm template` does, without a cluster.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TemplateArgs {
    #[serde(flatten)]
    pub source: ChartSource,
    /// The release's name. The default is `release-name`.
    pub name: Option<String>,
    /// The release's namespace. The default is the provider's `namespace`, else `default`.
    pub namespace: Option<String>,
    #[serde(flatten)]
    pub values: ValueInputs,
    /// The Kubernetes version that templates see.
    pub kube_version: Option<String>,
    /// API versions that templates see, besides the built-in ones.
    #[serde(default)]
    pub api_versions: Vec<String>,
    /// Include the chart's `crds/` directory.
    #[serde(default)]
    pub include_crds: bool,
    /// Leave out hooks.
    #[serde(default)]
    pub skip_hooks: bool,
    /// Leave out test hooks.
    #[serde(default)]
    pub skip_tests: bool,
    /// A program that filters the rendered manifest.
    pub post_renderer: Option<PostRenderer>,
    /// Changes to the rendered objects, applied in order, after `postRenderer`.
    #[serde(default)]
    pub patches: Vec<Patch>,
}

/// A rendered chart.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TemplateResult {
    /// The text that `helm template` prints.
    pub manifest: String,
    /// The objects in `manifest`.
    pub objects: Vec<FreeForm>,
    /// The chart's rendered `NOTES.txt`.
    pub notes: String,
}

/// Resolves a chart's version, and reads its metadata and default values.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetChartArgs {
    #[serde(flatten)]
    pub source: ChartSource,
}

/// One version of a chart.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetChartResult {
    /// The chart's name.
    pub name: String,
    /// The exact version.
    pub version: String,
    /// The version of the application in the chart.
    pub app_version: String,
    /// The chart's description.
    pub description: String,
    /// The digest of the chart's content.
    pub digest: String,
    /// The whole of `Chart.yaml`.
    pub metadata: FreeForm,
    /// The default values.
    pub values: FreeForm,
}

/// Reads a release from the cluster, whoever installed it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetReleaseArgs {
    /// The release's name.
    pub name: String,
    /// The release's namespace. The default is the provider's.
    pub namespace: Option<String>,
}

/// The last revision of a release.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetReleaseResult {
    /// Its number, status and chart.
    pub status: ReleaseStatus,
    /// The values that the user gave.
    #[schemars(extend("secret" = true))]
    pub values: FreeForm,
    /// The rendered manifest, without hooks.
    #[schemars(extend("secret" = true))]
    pub manifest: String,
    /// The chart's rendered `NOTES.txt`.
    #[schemars(extend("secret" = true))]
    pub notes: String,
}
