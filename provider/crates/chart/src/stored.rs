//! What a release record keeps of a chart.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use crate::{File, Lock, Metadata};

/// The root chart after its dependencies were processed. It serializes as the `chart` field of Helm's record.
#[derive(Debug, Clone, Serialize)]
pub struct StoredChart {
    /// Lists only the enabled dependencies, each under its alias.
    pub metadata: Metadata,
    pub lock: Option<Lock>,
    pub templates: Vec<File>,
    /// The defaults as JSON, those of the enabled subcharts included.
    pub values: Box<RawValue>,
    #[serde(serialize_with = "optional_base64")]
    pub schema: Option<Bytes>,
    pub files: Vec<File>,
}

impl Serialize for File {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut file = serializer.serialize_struct("File", 2)?;
        file.serialize_field("name", &self.name)?;
        file.serialize_field("data", &STANDARD.encode(&self.data))?;
        file.end()
    }
}

fn optional_base64<S: Serializer>(data: &Option<Bytes>, serializer: S) -> Result<S::Ok, S::Error> {
    data.as_ref().map(|data| STANDARD.encode(data)).serialize(serializer)
}
