//! Generated values, through the functions that write and merge them.

use fastrand::Rng;

use crate::{compare_generated, literal, pick, soup};

const SCALARS: &[&str] = &[
    "a",
    "two words",
    "yes",
    "No",
    "on",
    "y",
    "~",
    "null",
    "true",
    "0",
    "-7",
    "0755",
    "0o17",
    "0x1F",
    "0b11",
    "1_000",
    "1.50",
    "1e3",
    ".5",
    "+1",
    "1:30",
    "2024-02-29",
    "2001-12-14T21:59:43Z",
    "é日",
    "a#b",
    "a:b",
    "-a",
    "=",
];

fn text(rng: &mut Rng) -> String {
    const PIECES: &[&str] = &[
        " ",
        " ",
        "\n",
        "\t",
        ": ",
        " #",
        "- ",
        "'",
        "\"",
        "\\",
        "*",
        "{",
        "%",
        "---",
        "é",
        "😀",
        "\u{a0}",
        "\u{1b}",
        "\r",
        "a10",
        "a9",
        "B",
        "_",
        "several words that make a line long enough to fold ",
    ];
    literal(&if rng.bool() { pick(rng, SCALARS).to_owned() } else { soup(rng, PIECES, 5) })
}

/// An expression for a dictionary whose keys and plain values come from `key` and `scalar`.
fn dictionary(rng: &mut Rng, depth: u32, key: fn(&mut Rng) -> String, scalar: fn(&mut Rng) -> String) -> String {
    let value = |rng: &mut Rng| match rng.u32(..6) {
        0..2 if depth > 0 => dictionary(rng, depth - 1, key, scalar),
        2 if depth > 0 => format!("(list {} {})", scalar(rng), dictionary(rng, depth - 1, key, scalar)),
        3 if depth > 0 => format!("(list {})", dictionary(rng, depth - 1, key, scalar)),
        _ => scalar(rng),
    };
    format!("(dict{})", (0..rng.u32(..4)).map(|_| format!(" {} {}", key(rng), value(rng))).collect::<String>())
}

fn plain(rng: &mut Rng) -> String {
    pick(
        rng,
        &["nil", "0", "1", "2.5", ".big", "1e21", "true", "false", "\"\"", "\"s\"", "(list)", "(list 1)", "(dict)"],
    )
    .to_owned()
}

#[test]
fn generated_values_are_written_as_in_helm() {
    compare_generated(500, |rng| {
        let value = dictionary(rng, 2, text, |rng| if rng.bool() { text(rng) } else { plain(rng) });
        format!(
            "{{{{ $v := {value} }}}}{{{{ toYaml $v }}}}|{{{{ toYamlPretty $v }}}}|{{{{ toToml $v }}}}|{{{{ toJson $v }}}}"
        )
    });
}

#[test]
fn generated_dictionaries_merge_as_in_helm() {
    compare_generated(500, |rng| {
        let [a, b, c] = [(); 3].map(|()| dictionary(rng, 2, |rng| literal(pick(rng, &["x", "y"])), plain));
        let function = pick(rng, &["merge", "mergeOverwrite"]);
        format!("{{{{ $a := {a} }}}}{{{{ $b := {b} }}}}{{{{ list ({function} $a $b {c}) $a $b | toJson }}}}")
    });
}
