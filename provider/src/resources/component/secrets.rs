//! A component's secrets, for the messages of its children.
//!
//! A refresh and a destroy construct nothing. *Begin*, which is read before the objects, and *end*, which is deleted
//! before them, therefore store the secrets, and share them with the steps that follow.

use std::collections::HashSet;

use keelson_pulumi_plugin::{Map, Path, Value};

use super::body::{self, Member};
use super::details;
use crate::call::Call;
use crate::redact::{Redactor, is_credential_key, is_ordinary};

const IN_DETAILS: &str = "secrets";

/// After a failed update the engine keeps the old inputs, so the outputs have the new secrets.
const IN_OUTPUTS: &str = "__secrets";

/// Adds what the call has remembered to the details of *begin* or *end*.
pub fn add_to(details: &mut Map, call: &Call) {
    let secrets = call.redactor().remembered();
    details.extend((!secrets.is_empty()).then(|| (IN_DETAILS.to_owned(), Value::secret(secrets))));
}

/// The secrets in the inputs of *begin* or *end*.
pub fn stored(inputs: &Map) -> Option<&Value> {
    inputs.get(details::STORED)?.get(IN_DETAILS)
}

/// The [`stored`] secrets as the outputs of a step that failed.
pub fn as_outputs(secrets: Option<Value>) -> Map {
    secrets.map(|secrets| (IN_OUTPUTS.to_owned(), secrets)).into_iter().collect()
}

/// Makes the secrets that these inputs or outputs of a child store known to all children.
pub fn share(call: &Call, properties: &[&Map]) {
    let all = properties.iter().flat_map(|map| stored(map).into_iter().chain(map.get(IN_OUTPUTS)));
    all.for_each(|secrets| call.context.component_secrets.hide_secrets_in(secrets));
}

/// Makes the secrets of a component that is being constructed known to all children.
pub fn share_remembered(call: &Call) {
    call.redactor().remembered().iter().for_each(|secret| call.context.component_secrets.hide(secret));
}

/// Has the redactor remember each text in the secret fields of a Manifest's objects.
///
/// In an object that is secret as a whole, that leaves out the words and names that any manifest has.
pub fn remember_fields(members: &[Member], redactor: &Redactor) {
    let references: Vec<_> = members.iter().map(|member| member.object.reference()).collect();
    let names = references.iter().flat_map(|it| [&it.api_version, &it.kind, &it.name].into_iter().chain(&it.namespace));
    let names: HashSet<_> = names.map(String::as_str).collect();
    for member in members {
        for path in &member.marks.secret {
            let mut pending: Vec<_> =
                member.object.value().pointer(&body::pointer(path)).map(|it| ("", it)).into_iter().collect();
            while let Some((key, value)) = pending.pop() {
                pending.extend(value.as_object().into_iter().flatten().map(|(key, item)| (key.as_str(), item)));
                pending.extend(value.as_array().into_iter().flatten().map(|item| (key, item)));
                let text = value.as_str().map(str::to_owned).or_else(|| value.as_number().map(ToString::to_string));
                let is_common = |text: &str| names.contains(text) || is_ordinary(text) && !is_credential_key(key);
                text.filter(|text| *path != Path::root() || !is_common(text)).inspect(|text| redactor.remember(text));
            }
        }
    }
}
