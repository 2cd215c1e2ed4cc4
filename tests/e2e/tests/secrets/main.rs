//! No secret leaves the plugin in plain text, by whichever way it came in.

mod engine;
mod messages;
mod planted;
mod state;

use std::collections::HashSet;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine as _};
use keelson_e2e::*;

/// This much of a longer secret counts as a leak.
const TELLING: usize = 12;

/// Letters and digits that no other text has.
fn mark(random: &mut fastrand::Rng, length: usize) -> String {
    (0..length).map(|index| if index == 0 { random.alphabetic() } else { random.alphanumeric() }).collect()
}

fn password(length: usize) -> String {
    mark(&mut fastrand::Rng::with_seed(length as u64), length)
}

/// Asserts that `text` has no telling part of the secret, plain or in base64.
#[track_caller]
fn assert_hidden(secret: &str, text: &str) {
    let encoded = (0..3).map(|skipped| BASE64_STANDARD_NO_PAD.encode(&secret[skipped..]));
    for spelling in encoded.chain([secret.to_owned()]) {
        let width = TELLING.min(spelling.len());
        let parts: HashSet<_> = spelling.as_bytes().windows(width).collect();
        if let Some(at) = text.as_bytes().windows(width).position(|window| parts.contains(window)) {
            let around = &text[text.floor_char_boundary(at.saturating_sub(600))..text.floor_char_boundary(at + 100)];
            panic!("{} shows at the end of:\n{around}", &text[at..at + width]);
        }
    }
}

/// A Deployment or a Job whose pods have these annotations, which are lines of YAML.
fn with_pod_annotations(workload: String, annotations: &[String]) -> String {
    let lines: String = annotations.iter().map(|line| format!("        {line}\n")).collect();
    let metadata = format!("  template:\n    metadata:\n      annotations:\n{lines}");
    let start = if workload.contains("  template:\n    metadata:\n") {
        "  template:\n    metadata:\n"
    } else {
        "  template:\n"
    };
    workload.replacen(start, &metadata, 1)
}

/// A Deployment or a Job whose pods log what a template's `expression` gives.
fn logging(workload: String, expression: &str) -> String {
    with_pod_annotations(workload, &[format!("{LOGS}: {{{{ print `fatal: ` ({expression}) | quote }}}}")])
}
