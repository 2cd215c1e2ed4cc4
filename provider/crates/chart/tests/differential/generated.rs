//! Generated input for the functions that parse a small language of their own.

use fastrand::Rng;

use crate::{compare_generated, damage, literal, pick, soup};

#[test]
fn printf_formats_as_gos() {
    const ARGUMENTS: &[&str] = &[
        "0",
        "7",
        "-42",
        "9731",
        "(int64 255)",
        ".whole",
        ".big",
        "0.0",
        "-1.5",
        "2.5",
        "0.000012345",
        "1e100",
        "99.9999",
        "5e-324",
        r#"(float64 "inf")"#,
        r#"(float64 "nan")"#,
        "1.5-2i",
        "true",
        "nil",
        r#""""#,
        r#""héllo 日本""#,
        r#""a`\n\xff""#,
        ".list",
        ".map",
        "(concat)",
        r#"(splitList "," "a,b")"#,
        r#"(index "a" 0)"#,
        r#"(semver "1.20.3").Minor"#,
    ];
    let directive = |rng: &mut Rng| {
        let flags = soup(rng, &["+", "-", "#", " ", "0"], 2);
        let index = pick(rng, &["", "", "", "", "", "", "[1]", "[2]", "[9]", "[", "[x]"]);
        let width = pick(rng, &["", "", "", "1", "8", "12", "*"]);
        let precision = pick(rng, &["", "", "", ".", ".0", ".2", ".10", ".*"]);
        let verb = rng.choice("vvvddssqqxXobOcUeEfFgGtT%zé!".chars().collect::<Vec<_>>()).unwrap();
        format!("|%{flags}{width}{precision}{index}{verb}")
    };
    compare_generated(2000, |rng| {
        let count = rng.usize(1..=2);
        let format: String =
            (0..count).map(|_| directive(rng)).collect::<String>() + pick(rng, &["", "", "", "", "%", "%."]);
        let arguments: Vec<&str> = (0..count + rng.usize(..5) / 4).map(|_| pick(rng, ARGUMENTS)).collect();
        format!("{{{{ printf {} {} }}}}", literal(&format), arguments.join(" "))
    });
}

#[test]
fn regular_expressions_match_as_gos() {
    const PIECES: &[&str] = &[
        "a",
        "b",
        "ab",
        "é",
        "1",
        " ",
        ".",
        "*",
        "+",
        "?",
        "*?",
        "|",
        "(a)",
        "(b|)",
        "(?P<x>.)",
        "(?:a|b)",
        "(",
        ")",
        "(?i)",
        "(?s)",
        "(?m)",
        "(?U)",
        "(?i-s:A.)",
        "^",
        "$",
        "{2}",
        "{1,}",
        "{,2}",
        "{",
        "}",
        "{{",
        "[a-c]",
        "[^a]",
        "[]a]",
        r"[\w-.]",
        "[[a]",
        "[a&&b]",
        "[a~~]",
        "[+--]",
        "[[:alpha:]]",
        "[[:^digit:]]",
        r"[^\D]",
        "[",
        "]",
        "-",
        r"\d",
        r"\w",
        r"\W",
        r"\s",
        r"\b",
        r"\A",
        r"\z",
        r"\.",
        r"\$",
        r"\_",
        r"\<",
        r"\/",
        r"\101",
        r"\1",
        r"\x61",
        r"\x{e9}",
        r"\Qa.\E",
        r"\pL",
        r"\p{Lu}",
        r"\P{Han}",
        r"\n",
        "#",
        r"\",
    ];
    const TEXT: &[&str] =
        &["a", "b", "ab", "A", "é", "日", "1", "٣", " ", "\n", ".", "-", "{", "}", "[", "]", "&", "$", "_"];
    const REPLACEMENT: &[&str] = &["$1", "${1}", "$0", "$x", "${x}", "$$", "$", "$1x", "${", "$01", "-", "<"];
    compare_generated(700, |rng| {
        let [pattern, text, new] =
            [soup(rng, PIECES, 4), soup(rng, TEXT, 12), soup(rng, REPLACEMENT, 3)].map(|text| literal(&text));
        let most = pick(rng, &["-1", "-1", "0", "1", "2", "3"]);
        format!(
            "{{{{ $p := {pattern} }}}}{{{{ $t := {text} }}}}\
             {{{{ list (regexFindAll $p $t {most}) (regexSplit $p $t {most}) (regexReplaceAll $p $t {new}) | toJson }}}}"
        )
    });
}

#[test]
fn dates_are_written_and_read_as_gos() {
    const LAYOUT: &[&str] = &[
        "2006",
        "06",
        "01",
        "1",
        "Jan",
        "January",
        "02",
        "2",
        "_2",
        "002",
        "__2",
        "Mon",
        "Monday",
        "15",
        "03",
        "3",
        "04",
        "4",
        "05",
        "5",
        "PM",
        "pm",
        "MST",
        "-0700",
        "-07:00",
        "-07",
        "Z07:00",
        "Z070000",
        ".000",
        ".999",
        ",000000",
        " ",
        " ",
        "-",
        ":",
        "T",
        "x",
        "2006-01-02",
        "15:04:05",
    ];
    const ZONES: &[&str] = &["UTC", "Local", "America/New_York", "Asia/Kolkata", "Australia/Sydney", "Nowhere", ""];
    compare_generated(700, |rng| {
        let (layout, zone) = (literal(&soup(rng, LAYOUT, 6)), pick(rng, ZONES));
        let (seconds, fraction) = (rng.i64(0..5_000_000_000), pick(rng, &["0", "120ms", "7ns"]));
        let time = format!(
            "(dateInZone \"2006-01-02T15:04:05Z07:00\" {seconds} \"UTC\" | toDate \"2006-01-02T15:04:05Z07:00\" | dateModify \"{fraction}\")"
        );
        let change = pick(
            rng,
            &["", "", "", "| trimSuffix \"0\"", "| replace \"1\" \"3\"", "| lower", "| replace \" \" \"  \""],
        );
        format!(
            "{{{{ $t := dateInZone {layout} {time} \"{zone}\" {change} }}}}{{{{ $t }}}}|{{{{ toDate {layout} $t }}}}"
        )
    });
}

#[test]
fn durations_are_read_as_gos() {
    const PIECES: &[&str] =
        &["1", "0", "25", ".", "1.5", "9999999", "h", "h", "m", "s", "ms", "µs", "us", "ns", "d", "-", "+", "3h", "7m"];
    compare_generated(300, |rng| {
        let text = literal(&soup(rng, PIECES, 4));
        format!(
            "{{{{ $t := toDate \"2006\" \"2020\" }}}}{{{{ (dateModify {text} $t).Sub $t }}}} {{{{ durationRound {text} }}}}"
        )
    });
}

#[test]
fn json_is_read_as_gos() {
    const DOCUMENTS: &[&str] = &[
        r#"{"a": [1, -0.5e+3, true, null], "b": {"c": "d"}, "a": 1E2}"#,
        r#"["\u00e9\ud83d\ude00\ud800x\n\/", "é", false, {}, []]"#,
        r#"{"big": 12345678901234567890, "small": 1e-7, "<": "\u2028"}"#,
        " null ",
    ];
    const PIECES: &[&str] = &["\"", "\\", ",", ":", "{", "}", "[", "]", "0", ".", "e", "-", "'", "\n", "x", "é"];
    compare_generated(400, |rng| {
        let document = pick(rng, DOCUMENTS);
        let text = literal(&damage(rng, document, PIECES));
        format!("{{{{ list (fromJson {text}) (fromJsonArray {text}) | toPrettyJson }}}}")
    });
}

#[test]
fn urls_are_read_and_joined_as_gos() {
    const START: &[&str] = &["", "http://", "HTTPS://", "postgres://", "//", "mailto:", "a:/", "/"];
    const PIECES: &[&str] = &[
        "host", "a.b", ":80", ":", "@", "u:p@", "/", "/p", "?", "q=1&r", "#", "%20", "%2F", "%c3%a9", "%", " ", "é",
        "[::1]", "[", "*", "!", ",", "",
    ];
    compare_generated(500, |rng| {
        let text = literal(&(pick(rng, START).to_owned() + &soup(rng, PIECES, 5)));
        format!("{{{{ $u := urlParse {text} }}}}{{{{ $u }}}} {{{{ urlJoin $u }}}}")
    });
}

#[test]
fn words_are_cased_cut_and_decoded_as_sprigs() {
    const WORDS: &[&str] =
        &["a", "bc", "D", "EF", "Gh", "1", "23", "_", "-", " ", " ", ".", "$", "é", "É", "ß", "ǆ", "日", "\n"];
    const ENCODED: &[&str] = &["QUJD", "QQ", "QUI", "MFRGG", "ME", "A", "=", "==", "====", "\n", "-"];
    compare_generated(600, |rng| {
        let (text, encoded) = (literal(&soup(rng, WORDS, 10)), literal(&soup(rng, ENCODED, 4)));
        let (a, b) = (rng.i32(-1..12), rng.i32(-1..12));
        format!(
            "{{{{ $t := {text} }}}}{{{{ list (camelcase $t) (snakecase $t) (kebabcase $t) (title $t) (untitle $t) (swapcase $t) \
             (abbrevboth {a} {b} $t) (wrap {a} $t) (wrapWith {b} \"/\" $t) (b64dec {encoded}) (b32dec {encoded}) | join \"|\" }}}}"
        )
    });
}

#[test]
fn numbers_are_converted_and_computed_as_sprigs() {
    const PIECES: &[&str] = &["0", "1", "7", "25", "999999999", ".", ".", "e", "-", "_", "x", "0x", "p"];
    compare_generated(400, |rng| {
        let (text, places) = (literal(&soup(rng, PIECES, 4)), rng.i32(-3..6));
        let [a, b] = [(); 2].map(|()| format!("{}e{}", rng.i32(-9999..9999) * 2 + 1, rng.i32(-8..8)));
        format!(
            "{{{{ list (int {text}) (float64 {text}) (atoi {text}) (toDecimal {text}) \
             (addf {a} {b}) (subf {a} {b}) (mulf {a} {b}) (divf {a} {b}) (round {a} {places}) }}}}"
        )
    });
}
