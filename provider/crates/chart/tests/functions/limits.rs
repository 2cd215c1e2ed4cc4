//! Functions that can make much from little refuse before they do.

use keelson_gotemplate::ErrorKind;

use crate::{World, execute};

const PRELUDE: &str = r#"{{ $long := repeat 1000000 "a" }}{{ $lines := repeat 1000 "\n" }}"#;

fn assert_limited(template: &str) {
    let error = execute(template, &[]).map(|output| output.len()).expect_err(template);
    assert_eq!(error.kind(), ErrorKind::Limit, "{template}: {error}");
}

#[test]
fn results_that_would_be_too_large_are_refused() {
    for call in [
        r#"repeat 9223372036854775807 "ab""#,
        "indent 9223372036854775807 $lines",
        r#"replace "\n" $long $lines"#,
        r#"regexReplaceAll "" $lines $long"#,
        r#"regexReplaceAll "(?s).+" (repeat 100 $lines) (repeat 1000 "$0")"#,
        "join $long (until 1000)",
        "wrapWith 1 $long $lines",
        r#"printf "%999999v" (until 1000)"#,
        "until 9223372036854775807",
        "untilStep -9223372036854775808 9223372036854775807 1",
        "seq 99999999999",
        "randAlphaNum 99999999999",
        "randBytes 99999999999",
    ] {
        assert_limited(&format!("{PRELUDE}{{{{ $_ := {call} }}}}"));
    }
}

#[test]
fn a_value_that_doubles_at_each_level_is_not_written_out() {
    let doubled = r#"{{ $v := repeat 1000000 "a" }}{{ range 60 }}{{ $v = list $v $v }}{{ end }}"#;
    for function in ["toString", "toJson", "quote"] {
        assert_limited(&format!("{doubled}{{{{ $_ := {function} $v }}}}"));
    }
}

#[test]
fn values_that_contain_themselves_are_refused() {
    let cycles = r#"{{ $a := dict }}{{ $b := dict }}{{ $_ := set $a "k" $a }}{{ $_ := set $b "k" $b }}"#;
    for call in ["toString $a", "deepCopy $a", "deepEqual $a $b", "merge $a $b", "toToml $a", "uniq (list $a $b)"] {
        assert_limited(&format!("{cycles}{{{{ $_ := {call} }}}}"));
    }
}

#[test]
fn deep_nesting_is_refused_by_readers_and_writers() {
    assert_limited(r#"{{ fromJson (repeat 100000 "[") }}"#);
    assert_limited("{{ $v := 1 }}{{ range 2000 }}{{ $v = list $v }}{{ end }}{{ toYaml $v }}");
    assert!(execute(r#"{{ regexFind (print (repeat 50000 "(") (repeat 50000 ")")) "" }}"#, &[]).is_err());
    assert_eq!(execute(r#"{{ hasKey (fromToml (print "a = " (repeat 100000 "["))) "Error" }}"#, &[]).unwrap(), "true");
}

#[test]
fn making_a_key_can_be_cancelled() {
    let world = World { is_cancelled: true, ..World::new(1) };
    for template in [r#"{{ genPrivateKey "rsa" }}"#, r#"{{ range 20 }}{{ $_ := genCA "a" 1 }}{{ end }}"#] {
        assert_eq!(world.execute(template, &[]).unwrap_err().kind(), ErrorKind::Cancelled);
    }
}
