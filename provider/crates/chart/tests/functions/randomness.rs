//! Stacks keep only a seed. If a value pinned here changes, so do the passwords and certificates of every stack.

use crate::{World, execute};

fn output(template: &str) -> String {
    execute(template, &[]).unwrap().to_string()
}

/// These were computed from the description in `chance.rs`, by another program.
#[test]
fn the_derivation_is_pinned() {
    assert_eq!(output("{{ randAlphaNum 16 }} {{ randAlphaNum 16 }}"), "zpPKctEhQGSjYSDp GVlXswpW6nSLpMfZ");
    assert_eq!(output("{{ randBytes 40 }}"), "+ruXIq8vzuJBCCe1eT8iTyYued0bJIg8OSljpxXv1WPwngKEE98B7Q==");
}

#[test]
fn what_each_function_makes_of_its_stream_is_pinned() {
    let pinned = [
        (r#"randAlpha 9"#, "f9fcd1c19083"),
        (r#"randNumeric 9"#, "6b48e7d5c735"),
        (r#"randAscii 9"#, "68bf52638917"),
        (r#"randInt -5 100000"#, "c00cf031587d"),
        (r#"shuffle "abcdefgh""#, "cb2dec48ada4"),
        (r#"uuidv4"#, "9b3ec0429354"),
        (r#"bcrypt "a""#, "fb2ed47cac0a"),
        (r#"htpasswd "u" "a""#, "82b06801ec70"),
        (r#"encryptAES "key" "text""#, "f1350a473b20"),
        (r#"genPrivateKey "rsa""#, "e9ab2d9b4ea7"),
        (r#"genPrivateKey "dsa""#, "6f337710f65b"),
        (r#"genPrivateKey "ecdsa" | genCAWithKey "a" 1"#, "8711b366a6de"),
        (r#"genPrivateKey "ed25519" | genSelfSignedCertWithKey "a" nil nil 1"#, "3aaee09c9954"),
        (r#"genSelfSignedCert "a" nil nil 1"#, "e46e89b0bb60"),
        (r#"genCA "ca" 9 | genSignedCert "a" (list "10.0.0.1") (list "a.example") 1"#, "29558424c259"),
    ];
    let digests = pinned.map(|(call, _)| (call, output(&format!("{{{{ {call} | print | sha256sum | trunc 12 }}}}"))));
    assert_eq!(digests, pinned.map(|(call, digest)| (call, digest.to_owned())));
}

#[test]
fn another_seed_gives_other_values() {
    let password = |seed| World::new(seed).execute("{{ randAlphaNum 20 }}", &[]).unwrap();
    assert_eq!(password(1), password(1));
    assert_ne!(password(1), password(2));
}

#[test]
fn a_value_survives_calls_added_for_other_functions_and_in_other_templates() {
    let before = output("{{ randAlphaNum 20 }}");
    let edited = output(
        r#"{{ define "x" }}{{ randAlphaNum 20 }}{{ end }}{{ template "x" }} {{ uuidv4 }} {{ randAlphaNum 20 }}"#,
    );
    let parts: Vec<&str> = edited.split(' ').collect();
    assert_eq!(parts[2], before);
    assert_ne!(parts[0], before);
}

#[test]
fn a_changed_text_is_encrypted_with_another_vector() {
    let vector = |text| output(&format!(r#"{{{{ encryptAES "key" "{text}" | trunc 20 }}}}"#));
    assert_ne!(vector("one"), vector("two"));
}

#[test]
fn a_hash_verifies_against_its_password() {
    assert!(bcrypt::verify("secret", &output(r#"{{ bcrypt "secret" }}"#)).unwrap());
}

#[test]
fn the_host_learns_when_a_certificate_expires() {
    let world = World::new(1);
    world.execute(r#"{{ genPrivateKey "ed25519" | genCAWithKey "my-ca" 10 }}"#, &[]).unwrap();
    assert_eq!(world.certificates.take(), [("my-ca".to_owned(), "2030-01-12T03:04:05Z".parse().unwrap())]);
}

#[test]
fn only_certificates_that_are_used_or_sign_one_that_is_are_made() {
    let world = World::new(1);
    let template = r#"{{ $_ := genCA "unused" 1 }}{{ (genCA "ca" 1 | genSignedCert "leaf" nil nil 1).Cert }}"#;
    world.execute(template, &[]).unwrap();
    assert_eq!(world.certificates.take().into_iter().map(|(name, _)| name).collect::<Vec<_>>(), ["ca", "leaf"]);
}

#[test]
fn the_clock_is_the_hosts() {
    assert_eq!(
        output(r#"{{ now }}|{{ date "2006" nil }}|{{ ago 1893553440 }}"#),
        "2030-01-02 03:04:05 +0000 UTC|2030|5s"
    );
}
