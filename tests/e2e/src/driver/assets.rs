//! What the engine does to assets: it hashes them, and sends most calls only the hash.

use std::path::Path;

use aws_lc_rs::digest::{SHA256, digest};
use keelson_pulumi_plugin::{Asset, AssetSource, Map, Value};
use serde_json::Value as Json;

/// The inputs that a program wrote in the engine's notation, with each asset hashed.
pub(super) fn with_hashes(inputs: Json, directory: &Path) -> Map {
    let Value::Object(mut inputs) = Value::from_wire_json(inputs) else { panic!("inputs are an object") };
    let hash = |asset: &mut Asset| {
        let content = match &asset.source {
            AssetSource::Path(path) => std::fs::read(directory.join(path)).expect("the asset can be read"),
            AssetSource::Text(text) | AssetSource::Uri(text) => text.clone().into_bytes(),
        };
        asset.hash = Some(hex::encode(digest(&SHA256, &content)));
    };
    inputs.values_mut().for_each(|value| each_asset(value, &hash));
    inputs
}

pub(super) fn only_hashes(properties: &Map) -> Map {
    let mut properties = properties.clone();
    let strip = |asset: &mut Asset| asset.source = AssetSource::Text(String::new());
    properties.values_mut().for_each(|value| each_asset(value, &strip));
    properties
}

fn each_asset(value: &mut Value, change: &impl Fn(&mut Asset)) {
    match value.revealed_mut() {
        Value::Asset(asset) => change(asset),
        Value::Array(items) => items.iter_mut().for_each(|item| each_asset(item, change)),
        Value::Object(members) => members.values_mut().for_each(|member| each_asset(member, change)),
        _ => {}
    }
}
