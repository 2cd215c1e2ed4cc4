//! The values that a chart is rendered with.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{File, FreeForm};

/// The inputs that give values, in rising precedence, and how they are checked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ValueInputs {
    /// Values files, merged in order over the chart's defaults.
    #[serde(default)]
    pub value_yaml_files: Vec<File>,
    /// Values, merged over `valueYamlFiles`. `null` removes a default, and an asset stands for its text.
    #[serde(default)]
    pub values: FreeForm,
    /// Assignments in Helm's `--set` syntax, such as `image.tag=1.2`, applied last.
    #[serde(default)]
    pub set: Vec<String>,
    /// Fetch the URLs that a `values.schema.json` refers to, and check the values against them too. A chart can then
    /// send requests into your network.
    #[serde(default)]
    pub fetch_schema_refs: bool,
}
