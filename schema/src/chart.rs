//! The Chart and Manifest components.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{ApplyInputs, FreeForm, InstallInputs, WaitInputs};

/// A rendered chart as child resources, one for each object, with no release record.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ChartInputs {
    #[serde(flatten)]
    pub install: InstallInputs,
    /// Change this text to draw new values for the passwords and certificates that the chart generates.
    pub rotation: Option<String>,
}

/// Plain YAML as child resources, one for each object.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ManifestInputs {
    /// Paths, globs and URLs of YAML or JSON files.
    #[serde(default)]
    pub files: Vec<String>,
    /// YAML text, with any number of documents.
    pub yaml: Option<String>,
    /// Objects, written out in the program.
    #[serde(default)]
    pub objects: Vec<FreeForm>,
    /// The namespace of objects that name none. The default is the provider's.
    pub namespace: Option<String>,
    #[serde(flatten)]
    pub wait: WaitInputs,
    #[serde(flatten)]
    pub apply: ApplyInputs,
}
