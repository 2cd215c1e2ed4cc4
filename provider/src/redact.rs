//! Removes known secrets from messages: the engine does not reliably do so.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{Arc, PoisonError, RwLock};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use keelson_pulumi_plugin::{AssetSource, Map, Value};

/// What stands in a message in place of a secret.
pub const MASK: &str = "[secret]";

/// A shorter secret is hidden only where it stands as a word, or it would riddle every message.
const SHORTEST_INSIDE_WORDS: usize = 6;

/// Hiding a shorter word would give it away by its context.
const SHORTEST: usize = 3;

const LONGEST_STORED: usize = 8 * 1024;

/// The secrets of one call. Clones share them.
#[derive(Clone, Default)]
pub struct Redactor(Arc<RwLock<BTreeSet<String>>>);

impl Redactor {
    /// Hides every secret among these properties.
    pub fn of(properties: &[&Map]) -> Self {
        let redactor = Self::default();
        properties.iter().flat_map(|map| map.values()).for_each(|value| redactor.hide_secrets_in(value));
        redactor
    }

    /// Hides every secret in a value from now on.
    pub fn hide_secrets_in(&self, value: &Value) {
        self.collect(value, false);
    }

    /// Hides a text from now on: as it is, line by line, quoted, and in base64.
    pub fn hide(&self, secret: &str) {
        let quoted = serde_json::Value::from(secret).to_string();
        let lines = secret.lines().map(str::trim).filter(|line| line.len() >= SHORTEST_INSIDE_WORDS);
        let forms = [secret.trim(), &quoted[1..quoted.len() - 1]].into_iter().chain(lines).map(str::to_owned);
        let encoded = (secret.len() >= SHORTEST).then(|| STANDARD_NO_PAD.encode(secret));
        let mut known = self.0.write().unwrap_or_else(PoisonError::into_inner);
        known.extend(forms.chain(encoded).filter(|form| form.len() >= SHORTEST));
    }

    /// Hides from now on all that `other` hides.
    pub fn absorb(&self, other: &Self) {
        let mut theirs = other.0.read().unwrap_or_else(PoisonError::into_inner).clone();
        self.0.write().unwrap_or_else(PoisonError::into_inner).append(&mut theirs);
    }

    /// The secrets to store for a later call. A long one is still found line by line.
    pub fn short_secrets(&self) -> Vec<String> {
        let known = self.0.read().unwrap_or_else(PoisonError::into_inner);
        known.iter().filter(|secret| secret.len() <= LONGEST_STORED).cloned().collect()
    }

    pub fn redact(&self, message: &str) -> String {
        let known = self.0.read().unwrap_or_else(PoisonError::into_inner);
        let mut hidden: Vec<_> = known.iter().flat_map(|secret| occurrences(message, secret)).collect();
        hidden.sort_by_key(|range| range.start);
        let mut redacted = String::with_capacity(message.len());
        let mut copied = 0;
        for range in hidden {
            if range.start > copied || copied == 0 {
                redacted.push_str(&message[copied..range.start]);
                redacted.push_str(MASK);
            }
            copied = copied.max(range.end);
        }
        redacted + &message[copied..]
    }

    fn collect(&self, value: &Value, is_secret: bool) {
        match value {
            Value::Secret(inner) => self.collect(inner, true),
            Value::Array(items) => items.iter().for_each(|item| self.collect(item, is_secret)),
            Value::Object(map) => map.values().for_each(|item| self.collect(item, is_secret)),
            Value::String(text) if is_secret => self.hide(text),
            Value::Number(number) if is_secret => self.hide(&number.to_string()),
            Value::Asset(asset) if is_secret => {
                if let AssetSource::Text(text) = &asset.source {
                    self.hide(text);
                }
            }
            _ => {}
        }
    }
}

fn occurrences<'a>(message: &'a str, secret: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    let stands_alone = move |range: &Range<usize>| {
        !message[..range.start].ends_with(char::is_alphanumeric)
            && !message[range.end..].starts_with(char::is_alphanumeric)
    };
    let ranges = message.match_indices(secret).map(|(start, found)| start..start + found.len());
    ranges.filter(move |range| secret.len() >= SHORTEST_INSIDE_WORDS || stands_alone(range))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn redactor(secret: Value) -> Redactor {
        Redactor::of(&[&Map::from([
            ("plain".into(), "visible".into()),
            ("list".into(), vec![Value::secret(secret)].into()),
        ])])
    }

    #[test]
    fn hides_a_secret_in_each_of_its_spellings() {
        let redactor = redactor("hunter2\"pass".into());
        let message = r#"visible: hunter2"pass, "hunter2\"pass", aHVudGVyMiJwYXNz"#;
        assert_eq!(redactor.redact(message), r#"visible: [secret], "[secret]", [secret]"#);
    }

    #[test]
    fn hides_one_line_of_a_longer_secret() {
        assert_eq!(redactor("first line\n  second line\n".into()).redact("7 | second line"), "7 | [secret]");
    }

    #[test]
    fn overlapping_secrets_leave_no_remnant() {
        let redactor = redactor(Value::object([("a", "abcdefgh"), ("b", "efghijkl")]));
        assert_eq!(redactor.redact("abcdefghijkl!"), "[secret]!");
    }

    #[test]
    fn a_short_secret_is_hidden_only_as_a_word() {
        assert_eq!(redactor("port".into()).redact("reported port"), "reported [secret]");
    }
}
