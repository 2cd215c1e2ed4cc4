//! URLs: reading them, showing them, and telling whose they are.

use percent_encoding::percent_decode_str;
use url::{Host, Url};

use crate::{Access, Credentials, Error};

/// Reads an HTTP URL. A user and password in it move to `access`, unless that has credentials of its own.
pub(crate) fn parse(text: &str, access: &mut Access) -> Result<Url, Error> {
    let invalid = |reason: String| Error::BadReference { reference: shown_text(text), reason };
    let mut url = Url::parse(text).map_err(|error| invalid(error.to_string()))?;
    if !is_http(&url) {
        return Err(invalid("only http, https and oci are supported, and Helm's downloader plugins are not".into()));
    }
    let (username, password) = (decoded(url.username()), decoded(url.password().unwrap_or_default()));
    if !username.is_empty() || !password.is_empty() {
        access.credentials.get_or_insert(Credentials::Basic { username, password });
        // Neither fails on an HTTP URL.
        let _ = (url.set_username(""), url.set_password(None));
    }
    Ok(url)
}

pub(crate) fn is_http(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

/// The URL without the parts that may be secret.
pub(crate) fn shown(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

/// The same for a text that may not be a valid URL.
pub(crate) fn shown_text(text: &str) -> String {
    let (scheme, rest) = text.split_once("://").map_or(("", text), |(scheme, _)| text.split_at(scheme.len() + 3));
    let login_end = rest.match_indices('@').map(|(at, _)| at + 1).rfind(|end| !rest[*end..].starts_with("sha256:"));
    let rest = &rest[login_end.unwrap_or(0)..];
    format!("{scheme}{}", rest.split('?').next().unwrap_or_default())
}

pub(crate) fn file_name(url: &Url) -> String {
    decoded(url.path().rsplit('/').next().unwrap_or_default())
}

/// Whether credentials for `owner` may go to `target`: the same scheme, host and port, or the host's move to TLS.
pub(crate) fn same_host(owner: &Url, target: &Url) -> bool {
    let default_ports = owner.port().is_none() && target.port().is_none();
    owner.origin() == target.origin() || (owner.host() == target.host() && default_ports && target.scheme() == "https")
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_stay_with_scheme_host_and_port() {
        let same = |owner: &str, target: &str| same_host(&owner.parse().unwrap(), &target.parse().unwrap());
        assert!(same("https://a.test/x", "https://A.test:443/y"));
        assert!(same("http://a.test", "https://a.test"));
        for stranger in ["http://a.test", "https://a.test:8443", "https://cdn.a.test", "https://a.test.b.test"] {
            assert!(!same("https://a.test", stranger), "{stranger}");
        }
    }

    #[test]
    fn a_broken_url_is_shown_without_its_secrets() {
        assert_eq!(shown_text("https://me:p/a@ss?@a.test:x/charts?sig=1"), "https://a.test:x/charts");
        assert_eq!(shown_text("oci://me:pass@a.test/app@sha256:00"), "oci://a.test/app@sha256:00");
    }
}
