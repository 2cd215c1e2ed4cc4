//! From a chart and values to manifests.

mod host;

pub use host::{Host, Lookup, Offline};

use crate::{Capabilities, Chart, File, ManifestError, Manifests, StoredChart, Values};

/// `.Release` and `.Capabilities`, and how to render.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RenderOptions {
    pub name: String,
    pub namespace: String,
    pub revision: u32,
    /// `.Release.IsUpgrade`, and the opposite of `.Release.IsInstall`.
    pub is_upgrade: bool,
    pub capabilities: Capabilities,
    pub skip_schema_validation: bool,
    /// Whether the notes of subcharts follow those of the chart.
    pub subchart_notes: bool,
}

impl RenderOptions {
    /// The options of a first install without a cluster.
    pub fn new(name: impl Into<String>, namespace: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            namespace: namespace.into(),
            revision: 1,
            is_upgrade: false,
            capabilities: Capabilities::default(),
            skip_schema_validation: false,
            subchart_notes: false,
        }
    }
}

/// The result of a render.
#[derive(Debug, Clone)]
pub struct Rendered {
    /// Documents and hooks, each in install order.
    pub manifests: Manifests,
    pub notes: String,
    /// The `crds/` files of the enabled charts, unparsed, named like `app/charts/db/crds/all.yaml`.
    pub crds: Vec<File>,
    pub chart: StoredChart,
    /// What Helm would log: a deprecated chart, a value of the wrong shape. They name paths, never values.
    pub warnings: Vec<String>,
}

/// Why a chart cannot be rendered. The text may quote values.
#[derive(Debug, thiserror::Error)]
pub enum RenderError {
    #[error("the render was cancelled")]
    Cancelled,
    #[error(transparent)]
    Manifest(#[from] ManifestError),
}

/// Renders a chart as Helm does. It blocks, and depends on nothing but its arguments.
pub fn render(
    _chart: &Chart,
    _values: &Values,
    _options: &RenderOptions,
    _host: &dyn Host,
) -> Result<Rendered, RenderError> {
    todo!()
}

/// [`Rendered::crds`] without rendering, for installing them before the cluster's capabilities are read.
pub fn crds(_chart: &Chart, _values: &Values) -> Result<Vec<File>, RenderError> {
    todo!()
}
