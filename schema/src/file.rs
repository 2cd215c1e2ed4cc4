//! Inputs that name or hold a file.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A Pulumi asset. Outside Check, Create and Update the engine sends the hash alone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("pulumiType" = "Asset"))]
pub struct Asset {
    pub hash: Option<String>,
    pub text: Option<String>,
    pub path: Option<String>,
    pub uri: Option<String>,
}

/// A file: its path, relative to the program's directory, or an asset.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum File {
    Path(String),
    Asset(Asset),
}
