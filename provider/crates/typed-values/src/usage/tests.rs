use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// The leaves that `template` mentions, with `*` after what it takes whole.
fn uses(template: &str) -> String {
    fn list(path: &str, node: &Evidence, found: &mut Vec<String>) {
        if node.is_taken_whole || node.children.is_empty() {
            found.push(format!("{path}{}", if node.is_taken_whole { "*" } else { "" }));
        }
        node.children.iter().for_each(|(key, child)| list(&format!("{path}.{key}"), child, found));
    }
    let (mut root, mut found) = (Evidence::default(), Vec::new());
    scan(&[template.as_bytes()], &mut root);
    list("", &root, &mut found);
    found.join(" ")
}

#[test]
fn a_helper_takes_only_what_it_writes_out() {
    let helper = r#"{{ define "h" }}{{ .part.name }}{{ toYaml .part.affinity }}{{ .top.Values.z }}{{ end }}"#;
    let call = r#"{{ include "h" (dict "top" . "part" .Values.a "other" .Values.b) }}"#;
    assert_eq!(uses(&format!("{helper}{call}")), ".a.affinity* .a.name .b .z");

    let by_position = r#"{{ define "h" }}{{ $part := index . 1 }}{{ $part.x | toJson }}{{ end }}"#;
    assert_eq!(uses(&format!(r#"{by_position}{{{{ template "h" list $ .Values.a }}}}"#)), ".a.x*");
}

#[test]
fn maps_are_followed_through_the_functions_that_pass_them_on() {
    for (template, expected) in [
        ("{{ with merge (deepCopy .Values.a) .Values.b }}{{ .x }}{{ end }}", ".a.x .b.x"),
        ("{{ $_ := merge .Values.a .Values.b }}{{ toYaml .Values.a.x }}", ".a.x* .b.x*"),
        ("{{ range tuple .Values.a .Values.b }}{{ .x }}{{ end }}", ".a.x .b.x"),
        (r#"{{ range $k := list "a" "b" }}{{ (index $.Values $k).x }}{{ end }}"#, ".a.x .b.x"),
        (r#"{{ $d := dict }}{{ $_ := set $d "k" .Values.a }}{{ $d.k.x }}"#, ".a.x"),
        (r#"{{ $v := .Values.a }}{{ if . }}{{ $v = .Values.b }}{{ end }}{{ $v.x }}"#, ".a.x .b.x"),
        ("{{ if . }}{{ $v := .Values.a }}{{ end }}{{ $w := .Values.b }}{{ $w.x }}", ".a .b.x"),
        (r#"{{ dig "x" "y" 1 (.Values.a | default dict) }}"#, ".a.x.y"),
        (r#"{{ pick .Values.a "x" | toYaml }}{{ omit .Values.b "x" | toYaml }}"#, ".a.x* .b*"),
    ] {
        assert_eq!(uses(template), expected, "{template}");
    }
}

#[test]
fn what_cannot_be_followed_is_taken_whole() {
    for template in [
        "{{ range .Values.a }}{{ .x }}{{ end }}",
        "{{ index .Values.a .Release.Name }}",
        r#"{{ include "elsewhere" (dict "k" .Values.a) }}"#,
        r#"{{ include (print "h") .Values.a }}"#,
        r#"{{ $_ := set . "k" .Values.a }}"#,
        r#"{{ define "h" }}{{ include "h" . }}{{ end }}{{ include "h" .Values.a }}"#,
    ] {
        assert_eq!(uses(template), ".a*", "{template}");
    }
}

#[test]
fn values_and_calls_that_double_at_each_step_are_given_up_on() {
    let doubling = r#"{{ $d = dict "a" $d "b" $d }}"#.repeat(200);
    assert_eq!(uses(&format!("{{{{ $d := .Values.a }}}}{doubling}")), ".a*");

    let level = |n: usize| {
        let next = |key| format!(r#"{{{{ include "h{}" (dict "{key}" .) }}}}"#, n + 1);
        format!(r#"{{{{ define "h{n}" }}}}{}{}{{{{ end }}}}"#, next("a"), next("b"))
    };
    assert_eq!(uses(&((0..30).map(level).collect::<String>() + r#"{{ include "h0" .Values.a }}"#)), ".a*");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_template_hides_a_value_that_the_next_one_reads(
        text in r#"(\{\{ (with |range |\$a := )?(index|merge|set|dict|dig|include|list)?( \.Values| \.b| \$a| "k"| 0){0,3} \}\}|\{\{ end \}\}){0,6}"#,
    ) {
        let mut root = Evidence::default();
        scan(&[text.as_bytes(), b"{{ with .Values.outer }}{{ toYaml .inner }}{{ end }}"], &mut root);
        prop_assert!(root.children["outer"].children["inner"].is_taken_whole);
    }
}
