//! Seeded, mostly damaged YAML is read, and awkward strings are written, by Helm's libraries and by ours.
//! `YAML_SEED=N` tries other cases.

use fastrand::Rng;
use keelson_e2e::{Json, json};

use crate::fixture::Fixture;

const DOCUMENTS: [&str; 12] = [
    "a: 1\nb:\n  - x\n  - y: 2\n    z: [p, q]\nc:\n- - 1\n  - 2\n-\n  k: v\n",
    "a: |\n  one\n   two\n\n  three\nb: >-\n  one\n  two\n\n   three\n  four\n\nc: |+2\n    x\n\nd: >\n\n  x",
    "a: \"one\\n\\x41\\u00e9 \\\n  two\n\n  three\"\nb: 'it''s\n  here '\nc: plain\n  goes on\n\n  and on # comment\n",
    "a: &x {k: 1, l: [2, 3]}\nb: *x\nc:\n  <<: *x\n  k: 2\nd: &y\n  m: 1\ne:\n  <<: [*x, *y, {k: 5}]\n&z f: *z\n",
    "{a: b, \"c\":d, e: [f, g: h, {i}, ? j : k], 'l': , ? m, n:\n  o p,}\n",
    "? a\n: b\n? |\n  c\n: - d\n  - e\n? f\ng: h\n",
    "a: !!str 1\nb: !!int '2'\nc: !!float 3\nd: !custom x\ne: !!binary aGk=\nf: ! 4\ng: !!null\nh: !!map\n  i: !<tag:yaml.org,2002:bool> yes\n",
    "%YAML 1.1\n%TAG !t! tag:yaml.org,2002:\n--- # start\na: !t!str 1\n...\nb: 2\n",
    "- 0x1F\n- 0o17\n- 017\n- 09\n- 1_000\n- -0b11\n- +.5\n- 1e3\n- 1.\n- 2001-01-02\n- 1:30\n- ~\n- Off\n- 18446744073709551615\n",
    // No damage may give two keys such as `1` and `1.0`, of which Helm keeps one at random.
    "4: a\n1.50: b\nyes: c\n0x10: d\n2001-01-02: e\n1e7: f\n\"\": g\n",
    "- a:\n  - b\n  c:\n  |\n   d\n- \"e\": f\n  g:\th\n- [i,\nj]\n",
    "  a: b\r\n  c:\r\n    - d\r\n  e: >\r\n    f\r\n    g\r\n",
];

const DAMAGE: [&str; 40] = [
    " ", "  ", "\n", "\n ", "\n  ", "\t", ":", ": ", "-", "- ", "? ", "#", " #", ",", "[", "]", "{", "}", "'", "\"",
    "\\", "|", ">", "&x ", "*x", "!", "!!str ", "---", "\n---\n", "\n...", "%", "@", "0", "_", "e", ".", "é", "\r",
    "\u{85}", "\u{2028}",
];

const WORDS: [&str; 48] = [
    "word",
    "a-rather-long-word-that-fills-the-line",
    " ",
    " ",
    " ",
    " ",
    "  ",
    "\n",
    "\n",
    "\t",
    "\r",
    ":",
    ": ",
    " #",
    "-",
    "?",
    "'",
    "\"",
    "\\",
    "{",
    "*",
    "---",
    "...",
    "<<",
    "=",
    "~",
    "null",
    "y",
    "No",
    "0",
    "1",
    "9",
    "10",
    "0x",
    "0o",
    "e",
    ".",
    "_",
    "1:20",
    "2001-02-03",
    "T4:05:06Z",
    "é",
    "\u{a0}",
    "😀",
    "\u{2028}",
    "\u{85}",
    "\u{feff}",
    "\u{1b}",
];

fn generator() -> Rng {
    Rng::with_seed(std::env::var("YAML_SEED").map_or(1, |seed| seed.parse().unwrap()))
}

/// Prints `expression` for each case, as `.`, and compares all the lines.
fn compare(cases: Vec<Json>, expression: &str) {
    let chart = Fixture::new();
    chart.file("cases.json", Json::from(cases.clone()).to_string());
    let line = format!(r#"{{{{ {expression} | printf "%+q" }}}}"#);
    chart.template(
        "a.yaml",
        format!("{{{{ range .Files.Get \"cases.json\" | fromJsonArray }}}}\n# {line}{{{{ end }}}}"),
    );
    let question = chart.question(&[]);
    let (helm, ours) = (question.recall_helm(0).unwrap(), question.ask_keelson().unwrap());
    assert_eq!([helm.lines().count(), ours.lines().count()], [cases.len() + 2; 2]);
    let lines = helm.lines().zip(ours.lines()).skip(2).zip(&cases).filter(|((helm, ours), _)| helm != ours);
    let differences: Vec<_> =
        lines.map(|((helm, ours), case)| format!("{case}\n   helm {helm}\n   ours {ours}")).collect();
    assert!(
        differences.is_empty(),
        "{} differ:\n{}",
        differences.len(),
        differences[..differences.len().min(15)].join("\n")
    );
}

fn damaged(random: &mut Rng) -> String {
    let lines: Vec<_> = random.choice(DOCUMENTS).unwrap().split_inclusive('\n').collect();
    let kept = if random.bool() { lines.len() } else { random.usize(1..=lines.len()) };
    let mut text = lines[..kept].concat();
    for _ in 0..random.usize(1..4) {
        let start = text.floor_char_boundary(random.usize(..=text.len()));
        let end = text.floor_char_boundary(start + random.choice([0, 0, 1, 3]).unwrap());
        text.replace_range(start..end, if random.u8(..5) == 0 { "" } else { random.choice(DAMAGE).unwrap() });
    }
    text
}

#[test]
fn documents_are_accepted_refused_and_read_as_in_helm() {
    let mut random = generator();
    let cases =
        DOCUMENTS.map(str::to_owned).into_iter().chain(std::iter::repeat_with(|| damaged(&mut random)).take(8000));
    // Helm takes a root with two anchors for an empty document. We refuse it.
    let cases = cases.filter(|text| !text.starts_with("&x &"));
    // Only whether there is an error counts, not its words.
    let read = r#"list (fromYaml .) (fromYamlArray .) | toJson"#;
    let expression = format!(r#"regexReplaceAll `"error (converting|unmarshaling)(\\.|[^"\\])*"` ({read}) "refused""#);
    compare(cases.map(Json::from).collect(), &expression);
}

fn awkward_value(random: &mut Rng, depth: usize) -> Json {
    let text = |random: &mut Rng, most: usize| -> String {
        let vocabulary = if random.bool() { &WORDS[..7 + random.usize(..3)] } else { &WORDS[..] };
        (0..random.usize(..=most)).map(|_| *random.choice(vocabulary).unwrap()).collect()
    };
    match random.u8(..if depth == 0 { 4 } else { 7 }) {
        0 => random
            .choice([json!(null), json!(true), json!(1e6), json!(-0.00001), json!(1e19), json!(1e21), json!(1234567.5)])
            .unwrap(),
        1 | 2 => text(random, 3).into(),
        3 => text(random, 40).into(),
        4 => (0..random.usize(..3)).map(|_| awkward_value(random, depth - 1)).collect(),
        // With three keys, go-yaml's order may have a cycle, and then differs from run to run.
        _ => (0..random.usize(..3))
            .map(|_| (text(random, if depth == 1 { 14 } else { 3 }), awkward_value(random, depth - 1)))
            .collect(),
    }
}

#[test]
fn values_are_written_byte_for_byte_as_in_helm() {
    let mut random = generator();
    let cases: Vec<_> = std::iter::repeat_with(|| awkward_value(&mut random, 3)).take(4000).collect();
    compare(cases.clone(), "toYaml .");
    compare(cases, "toYamlPretty .");
}
