#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    keelson_fuzz::holds(
        "{{ $_ := list (b64dec .all) (b32dec .all) (int .all) (float64 .all) }}\
         {{ b64enc .all | b32enc | b32dec | b64dec | eq .all }}",
        input,
    );
    for label in ["", "EC ", "RSA "] {
        let pem = format!(
            r#"print "-----BEGIN {label}PRIVATE KEY-----\n" (b64enc .all) "\n-----END {label}PRIVATE KEY-----""#
        );
        let template = format!(r#"{{{{ $pem := {pem} }}}}{{{{ genCAWithKey "name" 1 $pem }}}}"#);
        let _ = keelson_fuzz::execute(template, input);
    }
    let certificate = r#"print "-----BEGIN C-----\n" (b64enc .all) "\n-----END C-----""#;
    let _ = keelson_fuzz::execute(format!(r#"{{{{ buildCustomCert ({certificate} | b64enc) "" }}}}"#), input);
});
