//! Changes one setting in a kubeconfig's text, keeping its comments and its layout.

use serde_json::Value as Json;

use super::REFRESH_TOKEN;

/// The text with `key` set in the user's auth provider, or `None` if there is no such provider.
///
/// An edit in place counts only if the result reads as it should. Failing that, the text is written anew.
pub(super) fn set(text: &str, user: &str, key: &str, value: &str) -> Option<String> {
    let mut wanted = documents(text)?;
    let mut users = wanted.iter_mut().filter_map(|document| document.get_mut("users")?.as_array_mut()).flatten();
    let config = users.find(|entry| entry["name"] == user)?.pointer_mut("/user/auth-provider/config")?;
    let old = config.as_object_mut()?.insert(key.to_owned(), value.into());

    let mut edits = match old.as_ref().and_then(Json::as_str).filter(|old| !old.is_empty()) {
        Some(old) => replacements(text, old, value),
        None => insertions(text, key, value),
    };
    edits.retain(|edited| documents(edited).as_ref() == Some(&wanted));
    Some(edits.pop().unwrap_or_else(|| match wanted.as_slice() {
        [only] if text.trim_start().starts_with('{') => format!("{only:#}\n"),
        all => all.iter().map(keelson_yaml::from_json).collect::<Vec<_>>().join("---\n"),
    }))
}

fn documents(text: &str) -> Option<Vec<Json>> {
    let as_yaml = || keelson_yaml::documents(text).map(|document| document.to_json().ok()).collect();
    serde_json::from_str(text).ok().map(|json| vec![json]).or_else(as_yaml)
}

fn replacements(text: &str, old: &str, new: &str) -> Vec<String> {
    text.match_indices(old).map(|(at, _)| [&text[..at], new, &text[at + old.len()..]].concat()).collect()
}

/// The setting before each refresh token: on a line of its own, or as JSON and YAML's braces have it.
fn insertions(text: &str, key: &str, value: &str) -> Vec<String> {
    let value = Json::from(value);
    let line_break = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let before_each = text.match_indices(REFRESH_TOKEN).flat_map(|(at, _)| {
        let (before, after) = text.split_at(text[..at].trim_end_matches(['"', '\'']).len());
        let indentation = &before[before.trim_end_matches(' ').len()..];
        [
            format!("{before}\"{key}\": {value}, {after}"),
            format!("{before}{key}: {value}{line_break}{indentation}{after}"),
        ]
    });
    before_each.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_users_own_setting_changes() {
        let user =
            |name: &str, config: &str| format!("- name: {name}\n  user:\n    auth-provider:\n      config:{config}\n");
        let file = |config: &str| {
            format!("# old\nusers:\n{}{}", user("other", " {id-token: old, refresh-token: r}"), user("me", config))
        };
        for (before, after) in [
            (" {id-token: old, refresh-token: r} # old", " {id-token: new, refresh-token: r} # old"),
            (" {\"refresh-token\": r}", " {\"id-token\": \"new\", \"refresh-token\": r}"),
            ("\n        refresh-token: r", "\n        id-token: \"new\"\n        refresh-token: r"),
        ] {
            assert_eq!(set(&file(before), "me", "id-token", "new"), Some(file(after)));
        }
        let anew = set(&file(" {id-token: old}"), "me", "id-token", "a, b: c").unwrap();
        assert_eq!(documents(&anew), documents(&file(" {id-token: 'a, b: c'}")));
        assert_eq!(set(&file(" {}"), "nobody", "id-token", "new"), None);
    }
}
