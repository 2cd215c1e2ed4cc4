//! What a registry asks for in `WWW-Authenticate`.

/// Where to get a bearer token. A registry that names no such place is sent the password itself.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Challenge {
    pub realm: String,
    pub service: Option<String>,
}

impl Challenge {
    pub fn parse(header: &str) -> Option<Self> {
        let (_, rest) = header.trim().split_once(' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))?;
        let find =
            |wanted: &str| parameters(rest).find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, it)| it);
        Some(Self { realm: find("realm")?, service: find("service") })
    }
}

/// `name=token, name="quoted, with \" escapes"`.
fn parameters(mut rest: &str) -> impl Iterator<Item = (&str, String)> {
    std::iter::from_fn(move || {
        let (name, after) = rest.split_once('=')?;
        let mut characters = after.chars();
        let (mut value, mut quoted) = (String::new(), false);
        while let Some(character) = characters.next() {
            match character {
                '"' => quoted = !quoted,
                '\\' if quoted => value.extend(characters.next()),
                ',' if !quoted => break,
                ' ' if !quoted => {}
                other => value.push(other),
            }
        }
        rest = characters.as_str();
        Some((name.trim(), value))
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn commas_and_escapes_inside_quotes_do_not_end_a_parameter() {
        let header = r#"bearer scope="repository:a:pull,push", Service=plain ,realm="https://a.test/t?x=\"1\"""#;
        let expected = Challenge { realm: r#"https://a.test/t?x="1""#.into(), service: Some("plain".into()) };
        assert_eq!(Challenge::parse(header), Some(expected));
        assert_eq!(Challenge::parse(r#"Basic realm="x""#), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_quoted_parameter_is_read_back(realm in r#"[a=,"\\é ]{0,8}"#, service in r#"[a=,"\\é ]{0,8}"#) {
            let header = format!("Bearer service={service:?}, realm={realm:?}");
            prop_assert_eq!(Challenge::parse(&header), Some(Challenge { realm, service: Some(service) }));
        }
    }
}
