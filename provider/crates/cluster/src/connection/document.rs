//! Reads a kubeconfig's text as leniently as kubectl, so that an odd entry does not spoil the others.
//!
//! No message quotes the text, which holds credentials.

use kube::config::Kubeconfig;
use serde_json::Value as Json;

const INVALID: &str = "it is not a valid kubeconfig";

pub(super) fn parse(bytes: &[u8]) -> Result<Kubeconfig, String> {
    let text = keelson_yaml::decode_text(bytes).map_err(|error| error.problem().to_owned())?;
    // JSON has escapes that YAML 1.1 lacks.
    if let Ok(json) = serde_json::from_str(&text) {
        return convert(json);
    }
    keelson_yaml::documents(&text).try_fold(Kubeconfig::default(), |merged, document| {
        let json = document.to_json().map_err(|error| syntax_error(&error, &text))?;
        merged.merge(convert(json)?).map_err(|error| error.to_string())
    })
}

fn syntax_error(error: &keelson_yaml::Error, text: &str) -> String {
    // A problem with a tag or an alias quotes it.
    let problem = error.problem().split(['`', '"']).next().unwrap_or_default();
    let problem = if problem.contains("anchor") { "an alias has no anchor" } else { problem.trim_end() };
    let hint =
        if text.contains('\u{a0}') { "; it holds a no-break space, which YAML does not take for a space" } else { "" };
    format!("{INVALID}: line {}, column {}: {problem}{hint}", error.line(), error.column())
}

fn convert(mut json: Json) -> Result<Kubeconfig, String> {
    if !json.is_object() {
        return Err(format!("{INVALID}, which is a map in YAML or JSON. If it is in base64, decode it first"));
    }
    drop_unset(&mut json);
    for list in ["clusters", "contexts", "users"] {
        for entry in json.get_mut(list).and_then(Json::as_array_mut).into_iter().flatten() {
            require(entry, "name");
            entry.get_mut("context").into_iter().for_each(|context| require(context, "cluster"));
        }
    }
    serde_path_to_error::deserialize(json).map_err(|error| {
        format!("{INVALID}: {} has the wrong form; text such as 123 or yes needs quotes", error.path())
    })
}

/// To Go, null and an empty text are the same as an absent field.
fn drop_unset(json: &mut Json) {
    match json {
        Json::Array(items) => items.iter_mut().for_each(drop_unset),
        Json::Object(fields) => {
            fields.retain(|_, value| !value.is_null() && *value != "");
            // An extension is passed to a plugin as it is.
            fields.iter_mut().filter(|(name, _)| *name != "extensions").for_each(|(_, value)| drop_unset(value));
        }
        _ => {}
    }
}

/// Gives an entry a field that kube cannot do without.
fn require(entry: &mut Json, field: &str) {
    if let Json::Object(fields) = entry {
        fields.entry(field).or_insert_with(|| "".into());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_kubectl_tolerates_is_read() {
        let text = "
            kind: Config
            kind: Config
            current-context: ''
            contexts: [{name: half, context: {namespace: a}}, {context: {}}]
            users:
            - {name: old, user: {auth-provider: {name: gcp, config: null}}}
            - {name: new, user: {exec: {command: a, interactiveMode: '', provideClusterInfo: null}}}
        ";
        let file = parse(text.as_bytes()).unwrap();
        assert_eq!((file.current_context, file.contexts.len(), file.auth_infos.len()), (None, 2, 2));
    }

    #[test]
    fn an_error_names_its_cause_and_quotes_nothing() {
        for (text, cause) in [
            ("users:\n- name: me\n  user: {token: hunter2\nclusters: 3\n", "line 4"),
            ("users:\n\t- hunter2", "a tab"),
            ("users:\u{a0}hunter2\nkind: Config", "no-break space"),
            ("users: [{name: me, user: {exec: {args: hunter2}}}]", "users[0].user.exec.args"),
            ("users: [{name: me, user: {password: *hunter2}}]", "line 1"),
            ("users: [{name: me, user: {password: !!int hunter2}}]", "line 1"),
            ("hunter2", "base64"),
        ] {
            let problem = parse(text.as_bytes()).unwrap_err();
            assert!(problem.contains(cause) && !problem.contains("hunter2"), "{problem}");
        }
    }
}
