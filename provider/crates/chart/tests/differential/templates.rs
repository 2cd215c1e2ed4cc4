//! Generated templates, whole and damaged.

use fastrand::Rng;

use crate::{compare_generated, damage, pick};

const OPERANDS: &[&str] = &[
    ".",
    "$",
    "$a",
    "$b",
    "$a.k",
    "$.text",
    "$.empty",
    "$.whole",
    "$.zero",
    "$.ok",
    "$.none",
    "$.missing",
    "$.list",
    "$.map",
    "$.bare",
    "$.map.a.b",
    "($.none).x",
    "$.map.nothing",
    "0",
    "2",
    "1.5",
    "0x1F",
    "'c'",
    "\"s\"",
    "`r`",
    "\"\"",
    "true",
    "false",
];
/// These take any arguments, so that most templates run to their end.
const FUNCTIONS: &[&str] = &["and", "or", "print", "list", "default", "coalesce", "quote", "cat"];
const RISKY: &[&str] = &[
    ".k",
    "$.none.x",
    "(eq $a $b)",
    "(lt $a 1)",
    "(len .)",
    "(index $.list $a)",
    "(upper $b)",
    "(hasKey . \"k\")",
    "nil",
];

fn operand(rng: &mut Rng, depth: u32) -> String {
    match rng.u32(..20) {
        0 => pick(rng, RISKY).to_owned(),
        1..4 if depth > 0 => format!("({})", pipeline(rng, depth - 1)),
        _ => pick(rng, OPERANDS).to_owned(),
    }
}

fn call(rng: &mut Rng, depth: u32) -> String {
    let arguments: Vec<String> = (0..rng.u32(1..3)).map(|_| operand(rng, depth)).collect();
    format!("{} {}", pick(rng, FUNCTIONS), arguments.join(" "))
}

fn pipeline(rng: &mut Rng, depth: u32) -> String {
    match rng.u32(..6) {
        0 => call(rng, depth),
        1 => format!("{} | {}", operand(rng, depth), call(rng, depth)),
        2 => format!("{}|{}", operand(rng, depth), pick(rng, &["not", "typeOf", "toJson", "empty"])),
        _ => operand(rng, depth),
    }
}

fn action(rng: &mut Rng, inside: &str) -> String {
    format!("{}{inside}{}", pick(rng, &["{{", "{{ ", "{{- ", "{{\n"]), pick(rng, &["}}", " }}", " -}}"]))
}

fn block(rng: &mut Rng, depth: u32, in_loop: bool) -> String {
    (0..rng.u32(1..4)).map(|_| node(rng, depth, in_loop)).collect()
}

fn node(rng: &mut Rng, depth: u32, in_loop: bool) -> String {
    let inside = match rng.u32(..12) {
        0..3 => return pick(rng, &["x", " y ", "\n  ", "}", "{{/* note */}}", " {{- /* }} */ -}} "]).to_owned(),
        3..6 if depth > 0 => return control(rng, depth - 1, in_loop),
        6 => format!("{} {}", pick(rng, &["$a :=", "$a =", "$b :=", "$b ="]), pipeline(rng, 2)),
        7 if in_loop => pick(rng, &["break", "continue"]).to_owned(),
        8 => format!("template \"NAME\" {}", pipeline(rng, 1)),
        _ => pipeline(rng, 2),
    };
    action(rng, &inside)
}

fn control(rng: &mut Rng, depth: u32, in_loop: bool) -> String {
    let keyword = pick(rng, &["if", "with", "range"]);
    let is_loop = keyword == "range";
    let variables = pick(rng, &["", "", "$a := ", "$b = ", "$a, $b := ", "$a, $b = "][..if is_loop { 6 } else { 4 }]);
    let subject = if is_loop {
        pick(rng, &["$.list", "$.map", "$.bare", "$.none", "until 2", "3"]).to_owned()
    } else {
        pipeline(rng, 1)
    };
    let mut text = action(rng, &format!("{keyword} {variables}{subject}")) + &block(rng, depth, in_loop || is_loop);
    if !is_loop && rng.u32(..3) == 0 {
        let condition = pipeline(rng, 1);
        text += &(action(rng, &format!("else {keyword} {condition}")) + &block(rng, depth, in_loop));
    }
    if rng.bool() {
        text += &(action(rng, "else") + &block(rng, depth, in_loop));
    }
    text + &action(rng, "end")
}

/// All cases share one set of names, so each names its definition differently.
fn template(rng: &mut Rng, body: &str) -> String {
    let start = r#"{{ define "NAME" }}<{{ . }}>{{ end }}{{ $a := .map }}{{ $b := "b" }}"#;
    format!("{start}{body}").replace("NAME", &format!("t{}", rng.u64(..)))
}

#[test]
fn generated_templates_run_as_in_helm() {
    compare_generated(1000, |rng| {
        let body = block(rng, 3, false);
        template(rng, &body)
    });
}

#[test]
fn damaged_templates_are_accepted_and_refused_as_in_helm() {
    const PIECES: &[&str] = &[
        " ", "-", ".", "$", "(", ")", "|", "\"", "'", "`", ",", ":=", "=", "1", "e", "_", "é", "\\", "{{", "}}", "/*",
        "\n", "+",
    ];
    compare_generated(1000, |rng| {
        let body = node(rng, 1, false);
        let body = damage(rng, &body, PIECES);
        template(rng, &body)
    });
}
