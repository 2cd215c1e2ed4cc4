//! Certificates hold chance, so they are compared field by field, and keys are passed between the two renderers.

use x509_parser::certificate::X509Certificate;
use x509_parser::pem::Pem;

use crate::{literal, oracle};

fn text(outcome: Result<Vec<u8>, String>) -> String {
    String::from_utf8(outcome.unwrap()).unwrap()
}

fn blocks(text: &str) -> Vec<Pem> {
    Pem::iter_from_buffer(text.as_bytes()).map(Result::unwrap).collect()
}

/// All but the serial number, the signature and the moment of issue. Helm reads the clock twice for the lifetime.
fn describe(certificate: &X509Certificate) -> String {
    let lifetime = certificate.validity.not_after.timestamp() - certificate.validity.not_before.timestamp();
    let extensions: Vec<_> = certificate
        .extensions()
        .iter()
        .map(|extension| (&extension.oid, extension.critical, extension.value))
        .collect();
    let names = (certificate.subject.as_raw(), certificate.issuer.as_raw());
    format!(
        "{:?}",
        (
            certificate.version,
            names,
            lifetime / 60,
            &certificate.signature_algorithm,
            certificate.public_key().raw,
            extensions
        )
    )
}

/// Both issue the same three certificates with `key`, and must write the key itself the same way.
fn compare_certificates_of(key: &str) {
    let case = format!(
        r#"{{{{ $key := {} }}}}{{{{ $ca := genCAWithKey "my-ca" 36500 $key }}}}{{{{ $ca.Cert }}}}
{{{{ (genSignedCertWithKey "*.é" (list "10.0.0.1" "::1") (list "a.example" "b") 30 $ca $key).Cert }}}}
{{{{ (genSelfSignedCertWithKey "" nil (list "a") 1 $key).Cert }}}}{{{{ $ca.Key }}}}"#,
        literal(key)
    );
    let (ours, theirs) = (blocks(&text(oracle::keelson(&case))), blocks(&text(oracle::helm(&case))));
    let authority = ours[0].parse_x509().unwrap();
    for (ours, theirs) in ours.iter().zip(&theirs).take(3) {
        let certificate = ours.parse_x509().unwrap();
        assert_eq!(describe(&certificate), describe(&theirs.parse_x509().unwrap()));
        certificate.verify_signature(Some(authority.public_key())).unwrap();
    }
    assert_eq!((&ours[3].label, &ours[3].contents), (&theirs[3].label, &theirs[3].contents));
}

#[test]
fn certificates_are_like_helms_with_keys_from_either() {
    for generate in [r#"{{ (genCA "a" 1).Key }}"#, r#"{{ genPrivateKey "ecdsa" }}"#, r#"{{ genPrivateKey "ed25519" }}"#]
    {
        compare_certificates_of(&text(oracle::keelson(generate)));
        compare_certificates_of(&text(oracle::helm(generate)));
    }
}

#[test]
fn certificates_are_like_helms_on_the_larger_curves() {
    use aws_lc_rs::signature::{ECDSA_P384_SHA384_ASN1, ECDSA_P521_SHA512_ASN1, KeyPair, UnparsedPublicKey};
    use aws_lc_rs::signature::{ECDSA_P384_SHA384_ASN1_SIGNING, ECDSA_P521_SHA512_ASN1_SIGNING, EcdsaKeyPair};
    use base64::Engine;

    for (signing, verifying) in [
        (&ECDSA_P384_SHA384_ASN1_SIGNING, &ECDSA_P384_SHA384_ASN1),
        (&ECDSA_P521_SHA512_ASN1_SIGNING, &ECDSA_P521_SHA512_ASN1),
    ] {
        let pair = EcdsaKeyPair::generate(signing).unwrap();
        let encoded = base64::engine::general_purpose::STANDARD.encode(pair.to_pkcs8v1().unwrap());
        let key = literal(&format!("-----BEGIN PRIVATE KEY-----\n{encoded}\n-----END PRIVATE KEY-----\n"));
        let case = format!(r#"{{{{ (genCAWithKey "a" 1 {key}).Cert }}}}"#);
        let (ours, theirs) = (blocks(&text(oracle::keelson(&case))), blocks(&text(oracle::helm(&case))));
        let certificate = ours[0].parse_x509().unwrap();
        assert_eq!(describe(&certificate), describe(&theirs[0].parse_x509().unwrap()));
        let public_key = UnparsedPublicKey::new(verifying, pair.public_key());
        public_key.verify(certificate.tbs_certificate.as_ref(), &certificate.signature_value.data).unwrap();
    }
}

#[test]
fn each_decrypts_what_the_other_encrypts() {
    let encrypt = r#"{{ encryptAES "password" "sixteen bytes..." }}"#;
    let decrypt = |encrypted: String| format!(r#"{{{{ decryptAES "password" "{encrypted}" }}}}"#);
    assert_eq!(text(oracle::helm(&decrypt(text(oracle::keelson(encrypt))))), "sixteen bytes...");
    assert_eq!(text(oracle::keelson(&decrypt(text(oracle::helm(encrypt))))), "sixteen bytes...");
}
