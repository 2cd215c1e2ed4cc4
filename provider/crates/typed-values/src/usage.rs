//! Finds the values that templates mention, and those that they take whole.
//!
//! Charts often read keys that `values.yaml` leaves out, and only a template shows that a map is free-form. This is
//! a scan and not an evaluation: it follows `with` and variables, and gives up on anything less direct.

use std::collections::{HashMap, HashSet};

use crate::MAX_DEPTH;
use crate::evidence::Evidence;

/// Functions and keywords that accept whatever a map holds.
const TAKERS: &[&str] = &[
    "deepCopy",
    "get",
    "keys",
    "merge",
    "mergeOverwrite",
    "mustDeepCopy",
    "mustMerge",
    "mustMergeOverwrite",
    "mustToJson",
    "mustToYaml",
    "omit",
    "range",
    "toJson",
    "toPrettyJson",
    "toRawJson",
    "toToml",
    "toYaml",
    "toYamlPretty",
    "values",
];

type Path<'a> = Vec<&'a str>;

/// Adds to `root` what `templates` show.
pub fn scan(templates: &[&str], root: &mut Evidence) {
    let actions: Vec<Vec<Vec<&str>>> = templates.iter().map(|text| actions(text)).collect();
    let takers = taking_templates(actions.iter().flatten());
    for template in &actions {
        let mut scope = Scope::default();
        template.iter().for_each(|words| scope.read(words, &takers, root));
    }
}

/// The words of each `{{ }}`. A string is one word, with its quotes; punctuation is dropped, but for `:=` and `=`.
fn actions(mut text: &str) -> Vec<Vec<&str>> {
    let mut actions = Vec::new();
    while let Some((_, rest)) = text.split_once("{{") {
        text = rest.trim_start_matches('-').trim_start();
        if text.starts_with("/*") {
            text = text.split_once("*/").map_or("", |(_, rest)| rest);
            continue;
        }
        let mut words = Vec::new();
        while let Some(word) = next_word(&mut text) {
            words.push(word);
        }
        actions.push(words);
    }
    actions
}

fn next_word<'a>(text: &mut &'a str) -> Option<&'a str> {
    let is_separator = |c: char| c.is_whitespace() || "(|,-".contains(c);
    // A field of a parenthesis, as in `(.Values.a).b`, keeps the `)` that it follows.
    *text = text.trim_start_matches(is_separator);
    let first = text.chars().next().filter(|_| !text.starts_with("}}"))?;
    let rest = &text[first.len_utf8()..];
    let length = match first {
        '"' => closing_quote(rest).map(|end| end + 1),
        '`' => rest.find('`').map(|end| end + 1),
        _ => rest.find(|c| is_separator(c) || ")}\":".contains(c)),
    };
    let (word, rest) = text.split_at(length.map_or(text.len(), |length| length + first.len_utf8()));
    *text = rest;
    Some(word)
}

fn closing_quote(text: &str) -> Option<usize> {
    let mut is_escaped = false;
    text.find(|character| {
        let closes = character == '"' && !is_escaped;
        is_escaped = character == '\\' && !is_escaped;
        closes
    })
}

fn unquote(word: &str) -> Option<&str> {
    word.strip_prefix('"')?.strip_suffix('"')
}

/// The named templates that take their argument whole, such as the usual helpers that render a value with `tpl`.
fn taking_templates<'a>(actions: impl Iterator<Item = &'a Vec<&'a str>>) -> HashSet<&'a str> {
    let mut current = None;
    let mut takers = HashSet::new();
    for words in actions {
        if let ["define", name, ..] = words[..] {
            current = Some(name);
        }
        let takes = words.iter().any(|word| *word == "fromYaml" || (TAKERS.contains(word) && *word != "range"));
        if takes && !words.iter().any(|word| word.contains(".Values")) {
            takers.extend(current);
        }
    }
    takers
}

/// Where the dot and the variables point, when that is into the values.
#[derive(Default)]
struct Scope<'a> {
    /// One entry for each open block.
    dots: Vec<Option<Path<'a>>>,
    variables: HashMap<&'a str, Path<'a>>,
}

impl<'a> Scope<'a> {
    fn read(&mut self, words: &[&'a str], taking_templates: &HashSet<&str>, root: &mut Evidence) {
        let words = match words {
            ["else", rest @ ..] => {
                self.dots.pop();
                if rest.is_empty() { &["if"] } else { rest }
            }
            _ => words,
        };
        let (paths, has_computed_key) = self.paths(words);
        let takes =
            has_computed_key || words.iter().any(|word| TAKERS.contains(word) || taking_templates.contains(word));
        for path in &paths {
            root.at(path).is_taken_whole |= takes && !path.is_empty();
        }
        let result = paths.into_iter().next().filter(|_| !words.contains(&"include") && !words.contains(&"dict"));
        match words {
            ["end", ..] => drop(self.dots.pop()),
            ["if", ..] => self.dots.push(self.dot()),
            ["with", ..] => self.dots.push(result),
            ["range" | "define" | "block", rest @ ..] => {
                let declared = rest.iter().position(|word| *word == ":=").unwrap_or(0);
                rest[..declared].iter().for_each(|variable| drop(self.variables.remove(variable)));
                self.dots.push(None);
            }
            [variable, ":=" | "=", ..] => match result {
                Some(path) => drop(self.variables.insert(variable, path)),
                None => drop(self.variables.remove(variable)),
            },
            _ => {}
        }
    }

    fn dot(&self) -> Option<Path<'a>> {
        self.dots.last().cloned().flatten()
    }

    /// The values that an action mentions, and whether it looks one up by a key that it computes.
    fn paths(&self, words: &[&'a str]) -> (Vec<Path<'a>>, bool) {
        let assigned = words.iter().position(|word| matches!(*word, ":=" | "=")).map_or(0, |at| at + 1);
        let (mut paths, mut has_computed_key) = (Vec::new(), false);
        for (at, word) in words.iter().enumerate().skip(assigned) {
            let Some(mut path) = self.resolve(word) else { continue };
            let following = words[at + 1..].iter().take(MAX_DEPTH);
            if at > 0 && matches!(words[at - 1], "index" | "hasKey") {
                let before = path.len();
                path.extend(following.map_while(|word| unquote(word)));
                let next = words.get(at + 1 + path.len() - before).filter(|_| words[at - 1] == "index");
                has_computed_key |= next.is_some_and(|word| path.len() == before || word.starts_with(['.', '$']));
            } else {
                let fields = following.map_while(|word| word.strip_prefix(")."));
                path.extend(fields.flat_map(|fields| fields.split('.')));
            }
            paths.push(path);
        }
        (paths, has_computed_key)
    }

    fn resolve(&self, word: &'a str) -> Option<Path<'a>> {
        let mut parts = word.strip_suffix('.').unwrap_or(word).split('.');
        let head = parts.next().filter(|_| word.starts_with(['.', '$']))?;
        let fields: Path = parts.collect();
        // Whatever has a field `Values` is the top context, by whichever name it was passed.
        if let Some(at) = fields.iter().position(|field| *field == "Values") {
            return Some(fields[at + 1..].to_vec());
        }
        let mut path = if head.is_empty() { self.dot()? } else { self.variables.get(head)?.clone() };
        path.extend(fields);
        path.truncate(MAX_DEPTH + 1);
        Some(path)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn no_template_hides_a_value_that_the_next_one_reads(
            text in r#"(\{\{|\}\}|end|else|with|range|index|\$a|:=|\.Values|\.b|/\*|["`\\()é ]){0,16}"#,
        ) {
            let mut root = Evidence::default();
            scan(&[&text, "{{ with .Values.outer }}{{ toYaml .inner }}{{ end }}"], &mut root);
            prop_assert!(root.children["outer"].children["inner"].is_taken_whole);
        }
    }
}
