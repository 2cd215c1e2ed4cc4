//! Finds the comment that belongs to each key of a `values.yaml`. It reads lines, since parsers drop comments.

use crate::evidence::Evidence;

/// Directives of documentation generators, which say nothing to a reader.
const DIRECTIVES: &[&str] =
    &["@section", "@skip", "@extra", "@schema", "@ignore", "@raw", "+docs:", "yaml-language-server"];

/// Gives the values that `root` already has their comments.
pub fn attach(text: &str, root: &mut Evidence) {
    let (mut indents, mut path): (Vec<usize>, Vec<String>) = (Vec::new(), Vec::new());
    let mut pending: Vec<&str> = Vec::new();
    let mut block_scalar: Option<usize> = None;
    let mut last_indent = 0;
    for line in text.lines() {
        let content = line.trim_start_matches(' ');
        let indent = line.len() - content.len();
        block_scalar = block_scalar.filter(|parent| indent > *parent || content.is_empty());
        if block_scalar.is_some() {
            continue;
        }
        // A comment that is indented further than what follows it belongs to the map that ends there.
        if indent < std::mem::replace(&mut last_indent, indent) {
            pending.clear();
        }
        if content.starts_with('#') {
            read_comment(content, &mut pending, root);
            continue;
        }
        if let Some((key, value)) = entry(content) {
            let depth = indents.partition_point(|outer| *outer < indent);
            indents.splice(depth.., [indent]);
            path.splice(depth.., [key.to_owned()]);
            if let Some((_, trailing)) = value.split_once(" #").filter(|(before, _)| has_closed_quotes(before)) {
                read_comment(trailing, &mut pending, root);
            }
            if let Some(node) = root.find(&path) {
                append(node, pending.join("\n").trim());
            }
            block_scalar = value.trim_start().starts_with(['|', '>']).then_some(indent);
        }
        pending.clear();
    }
}

fn read_comment<'a>(comment: &'a str, pending: &mut Vec<&'a str>, root: &mut Evidence) {
    let text = comment.trim_start_matches('#').trim_end();
    let text = text.strip_prefix(' ').unwrap_or(text);
    if let Some((path, description)) = text.strip_prefix("@param ").and_then(|rest| rest.split_once(' ')) {
        // This form names its key, which may be far below.
        if let Some(node) = root.find(&path.split('.').map(str::to_owned).collect::<Vec<_>>()) {
            append(node, description.trim());
        }
    } else if let Some(description) = text.strip_prefix("-- ") {
        // This form marks where a description starts: what came before is an example for the previous key.
        *pending = vec![description];
    } else if !DIRECTIVES.iter().any(|directive| text.starts_with(directive)) {
        pending.push(text);
    }
}

fn append(node: &mut Evidence, text: &str) {
    if !node.comment.is_empty() && !text.is_empty() {
        node.comment.push('\n');
    }
    node.comment.push_str(text);
}

/// The key of a line such as `key: value`, and the rest.
fn entry(content: &str) -> Option<(&str, &str)> {
    if let Some(quote) = content.chars().next().filter(|first| matches!(first, '"' | '\'')) {
        let (key, rest) = content[1..].split_once(quote)?;
        return Some((key, rest.trim_start().strip_prefix(':')?));
    }
    let end = content.find(": ").or_else(|| content.trim_end().strip_suffix(':').map(str::len))?;
    Some((content[..end].trim_end(), &content[end + 1..]))
}

fn has_closed_quotes(text: &str) -> bool {
    ['"', '\''].iter().all(|quote| text.matches(*quote).count().is_multiple_of(2))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_comment_at_the_end_of_a_map_is_not_about_the_next_key() {
        let mut root = Evidence::default();
        root.at(&["next"]);
        attach("image:\n  tag: a\n  # digest: b\n# About it\nnext: 1", &mut root);
        assert_eq!(root.children["next"].comment, "About it");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn nothing_above_a_blank_line_joins_a_keys_comment(above in r#"(# |-- |@param |: |["'|é a\n]){0,16}"#) {
            let mut root = Evidence::default();
            root.at(&["key"]);
            attach(&format!("{above}\n\n# About it\nkey: 1"), &mut root);
            prop_assert_eq!(&root.children["key"].comment, "About it");
        }
    }
}
