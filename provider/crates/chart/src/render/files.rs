//! `.Files`

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use keelson_gotemplate::{Composite, Element, List, Map, Method, Result, Str, Type, Value};

use crate::functions::yaml;
use crate::{File, Glob};

static FILES: Composite = Composite {
    name: "engine.files",
    element: Element::Bytes,
    methods: &[
        Method {
            name: "Get",
            parameters: &[Type::String],
            call: |files, name| Ok(Value::String(contents(files, name))),
        },
        Method {
            name: "GetBytes",
            parameters: &[Type::String],
            call: |files, name| Ok(Value::Bytes(contents(files, name))),
        },
        Method { name: "Glob", parameters: &[Type::String], call: glob },
        Method { name: "Lines", parameters: &[Type::String], call: lines },
        Method { name: "AsConfig", parameters: &[], call: |files, _| by_base_name(files, Str::clone) },
        Method {
            name: "AsSecrets",
            parameters: &[],
            call: |files, _| by_base_name(files, |data| STANDARD.encode(data).into()),
        },
    ],
};

pub(super) fn files(files: &[File]) -> Map {
    files
        .iter()
        .map(|file| (file.name.as_str(), Value::Bytes(file.data.clone().into())))
        .collect::<Map>()
        .with_type(&FILES)
}

/// The one argument of a method that takes a string.
pub(super) fn text_argument(arguments: &[Value]) -> Str {
    arguments.first().and_then(Value::as_str).cloned().unwrap_or_default()
}

fn contents(files: &Value, arguments: &[Value]) -> Str {
    match files.as_map().and_then(|files| files.get(text_argument(arguments))) {
        Some(Value::Bytes(data)) => data,
        _ => Str::EMPTY,
    }
}

/// A malformed pattern matches everything, as in Helm.
fn glob(files: &Value, arguments: &[Value]) -> Result<Value> {
    let glob = Glob::extended(&text_argument(arguments).to_str_lossy());
    let all = files.as_map().into_iter().flat_map(Map::entries);
    let matching = all.filter(|(name, _)| glob.as_ref().is_none_or(|glob| glob.matches(&name.to_str_lossy())));
    Ok(matching.collect::<Map>().with_type(&FILES).into())
}

fn lines(files: &Value, arguments: &[Value]) -> Result<Value> {
    let text = contents(files, arguments);
    keelson_gotemplate::limits::check_list(memchr::memchr_iter(b'\n', &text).count())?;
    let lines = text.split_inclusive(|&byte| byte == b'\n').map(|line| line.strip_suffix(b"\n").unwrap_or(line));
    Ok(List::of_strings(lines).into())
}

fn by_base_name(files: &Value, encode: fn(&Str) -> Str) -> Result<Value> {
    let entries = Map::new();
    for (name, data) in files.as_map().into_iter().flat_map(Map::sorted_entries) {
        if let (Some(base), Value::Bytes(data)) = (name.rsplit(|&byte| byte == b'/').next(), data) {
            entries.insert(base, encode(&data));
        }
    }
    yaml::write(&entries.into()).map(Into::into)
}
