//! Properties of the parsers behind the functions, on seeded input.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::execute;

fn holds(template: &str, inputs: &[&[u8]]) -> bool {
    execute(template, inputs).unwrap() == "true"
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_quoted_pattern_matches_just_its_text(text in "[ -~é\n]{0,12}") {
        let template = r#"{{ $t := first . }}{{ regexFind (regexQuoteMeta $t) (print $t "x") | eq $t }}"#;
        prop_assert!(holds(template, &[text.as_bytes()]));
    }

    #[test]
    fn a_pattern_is_refused_by_the_translation_or_compiles(pattern in r"[ab(){}\[\]|*+?^$\\:,12dwiQE&~.-]{0,10}") {
        if let Err(error) = execute(r#"{{ regexFind (first .) "ab" }}"#, &[pattern.as_bytes()]) {
            prop_assert!(!error.message().contains("regex parse error"), "{}", error);
        }
    }

    #[test]
    fn any_text_survives_json(text: String, number in prop::num::f64::NORMAL) {
        let template = "{{ $v := dict (first .) (list (first .) (last . | float64)) }}{{ toJson $v | fromJson | deepEqual $v }}";
        let number = format!("{number:e}");
        prop_assert!(holds(template, &[text.as_bytes(), number.as_bytes()]));
    }

    #[test]
    fn json_is_valid_when_serde_says_so(text in r#"[\[\]{}",:01.e\\n -]{0,8}"#) {
        let is_valid = serde_json::from_str::<serde_json::Value>(&text).is_ok();
        prop_assert_eq!(execute("{{ mustFromJson (first .) }}", &[text.as_bytes()]).is_ok(), is_valid);
    }

    #[test]
    fn any_bytes_survive_base_64_and_base_32(bytes: Vec<u8>) {
        let template = "{{ first . | b64enc | b32enc | b32dec | b64dec | eq (first .) }}";
        prop_assert!(holds(template, &[&bytes]));
    }

    #[test]
    fn a_damaged_key_is_refused(label in "(EC |RSA )?", der in prop::collection::vec(prop::sample::select(&[0, 1, 2, 4, 6, 0x30, 0x81, 0xff][..]), 0..12)) {
        let template = r#"{{ $l := print (first .) "PRIVATE KEY-----\n" }}
            {{- genCAWithKey "name" 1 (print "-----BEGIN " $l (last . | b64enc) "\n-----END " $l) }}"#;
        prop_assert!(execute(template, &[label.as_bytes(), &[&[0x30, der.len() as u8], &der[..]].concat()]).is_err());
    }

    #[test]
    fn a_date_is_read_back_as_it_was_written(seconds in 0..250_000_000_000i64, zone in "UTC|Asia/Kathmandu|America/St_Johns") {
        let template = r#"{{ $l := "Mon, 2 January 2006 3:04:05pm Z07:00" }}
            {{- dateInZone $l (first . | int) (last .) | mustToDate $l | unixEpoch | eq (first .) }}"#;
        prop_assert!(holds(template, &[seconds.to_string().as_bytes(), zone.as_bytes()]));
    }

    #[test]
    fn a_duration_is_read_back_as_it_was_written(nanoseconds: i64) {
        let template = r#"{{ $d := (now | mustDateModify (print (first .) "ns")).Sub now }}
            {{- and (eq $d (first . | int64)) (eq $d ((now | mustDateModify $d.String).Sub now)) }}"#;
        prop_assert!(holds(template, &[nanoseconds.to_string().as_bytes()]));
    }

    #[test]
    fn any_path_and_fragment_survive_a_url(path: Vec<u8>, fragment: Vec<u8>) {
        let template = r#"{{ $u := dict "scheme" "s" "host" "h" "path" (first . | print "/") "fragment" (last .) }}
            {{- pick (urlJoin $u | urlParse) "scheme" "host" "path" "fragment" | deepEqual $u }}"#;
        prop_assert!(holds(template, &[&path, &fragment]));
    }
}
