//! URLs as Go's `net/url` reads and writes them, which unlike a browser normalises nothing.

use std::net::Ipv6Addr;

use keelson_gotemplate::{Error, Functions, Map, Result, Str, Value};

pub(super) fn register(functions: &mut Functions) {
    functions.add("urlParse", |text: Str| {
        parse(&text).map(Url::into_map).map_err(|problem| Error::new(format_args!("unable to parse url: {problem}")))
    });
    functions.add("urlJoin", |parts: Map| Url::from_map(&parts).map(|url| url.join()));
    // Helm looks no name up unless it is told to.
    functions.add("getHostByName", |_name: Str| Str::EMPTY);
}

/// Nothing if `text` is not a URL at all.
pub(crate) fn has_scheme(text: &str) -> Option<bool> {
    parse(text.as_bytes()).ok().map(|url| !url.scheme.is_empty())
}

pub(crate) fn percent_decoded(text: &str) -> Option<String> {
    String::from_utf8(unescape(text.as_bytes()).ok()?).ok()
}

#[derive(Debug, thiserror::Error)]
enum Problem {
    #[error("invalid control character in URL")]
    Control,
    #[error("missing protocol scheme")]
    Scheme,
    #[error("first path segment in URL cannot contain colon")]
    Colon,
    #[error("invalid userinfo")]
    UserInfo,
    #[error("invalid host name")]
    Host,
    #[error("invalid port after host")]
    Port,
    #[error("invalid URL escape")]
    Escape,
}

/// The punctuation that each part may have unescaped, beside `-._~`.
const IN_HOST: &[u8] = b"!$&'()*+,;=:[]<>\"";
const IN_USER: &[u8] = b"$&+,;=";
const IN_PATH: &[u8] = b"$&+,/:;=@";
const IN_FRAGMENT: &[u8] = b"$&+,/:;=?@!()*";

/// The user, the query and the opaque part are escaped; the others are not.
#[derive(Default)]
struct Url {
    scheme: Vec<u8>,
    opaque: Vec<u8>,
    user: Vec<u8>,
    host: Vec<u8>,
    path: Vec<u8>,
    query: Vec<u8>,
    fragment: Vec<u8>,
}

impl Url {
    fn into_map(self) -> Map {
        let name = split_port(&self.host).0;
        let name = name.strip_prefix(b"[").and_then(|name| name.strip_suffix(b"]")).unwrap_or(name).to_vec();
        Map::from_iter([
            ("scheme", self.scheme),
            ("opaque", self.opaque),
            ("userinfo", self.user),
            ("host", self.host),
            ("hostname", name),
            ("path", self.path),
            ("query", self.query),
            ("fragment", self.fragment),
        ])
    }

    fn from_map(parts: &Map) -> Result<Self> {
        let part = |key: &str| match parts.get(key) {
            None => Ok(Vec::new()),
            Some(Value::String(text)) => Ok(text.to_vec()),
            Some(other) => Err(Error::new(format_args!("{key} must be a string; got {}", other.type_name()))),
        };
        let invalid = |problem| Error::new(format_args!("unable to parse userinfo in dict: {problem}"));
        Ok(Self {
            scheme: part("scheme")?,
            opaque: part("opaque")?,
            user: parse(&[&b"scheme://"[..], &part("userinfo")?, b"@host"].concat()).map_err(invalid)?.user,
            host: part("host")?,
            path: part("path")?,
            query: part("query")?,
            fragment: part("fragment")?,
        })
    }

    fn join(&self) -> Vec<u8> {
        let marked = |before: &str, part: &[u8], after: &str| {
            if part.is_empty() { Vec::new() } else { [before.as_bytes(), part, after.as_bytes()].concat() }
        };
        let mut text = marked("", &self.scheme, ":");
        if self.opaque.is_empty() {
            let authority = [marked("", &self.user, "@"), escape(&self.host, IN_HOST)].concat();
            if !authority.is_empty() || !self.scheme.is_empty() && !self.path.is_empty() {
                text.extend([&b"//"[..], &authority].concat());
            }
            let path = if self.path == b"*" { self.path.clone() } else { escape(&self.path, IN_PATH) };
            let separator = match path.first() {
                Some(first) if *first != b'/' && !self.host.is_empty() => "/",
                _ if text.is_empty() && cut(&path, b'/').0.contains(&b':') => "./",
                _ => "",
            };
            text.extend(marked(separator, &path, ""));
        }
        [text, self.opaque.clone(), marked("?", &self.query, ""), marked("#", &escape(&self.fragment, IN_FRAGMENT), "")]
            .concat()
    }
}

/// What is before and after the first `separator`.
fn cut(text: &[u8], separator: u8) -> (&[u8], &[u8]) {
    memchr::memchr(separator, text).map_or((text, &[]), |at| (&text[..at], &text[at + 1..]))
}

fn parse(text: &[u8]) -> Result<Url, Problem> {
    let (text, fragment) = cut(text, b'#');
    if text.iter().any(u8::is_ascii_control) {
        return Err(Problem::Control);
    }
    let (scheme, rest) = split_scheme(text)?;
    let (mut rest, query) = cut(rest, b'?');
    let mut url = Url {
        scheme: scheme.to_ascii_lowercase(),
        query: query.to_vec(),
        fragment: unescape(fragment)?,
        ..Url::default()
    };
    if !rest.starts_with(b"/") && !scheme.is_empty() {
        return Ok(Url { opaque: rest.to_vec(), ..url });
    }
    if cut(rest, b'/').0.contains(&b':') {
        return Err(Problem::Colon);
    }
    if let Some(after) = rest.strip_prefix(b"//").filter(|after| !scheme.is_empty() || !after.starts_with(b"/")) {
        let authority = cut(after, b'/').0;
        let host_start = memchr::memrchr(b'@', authority).map_or(0, |at| at + 1);
        url.host = parse_host(&authority[host_start..], matches!(&url.scheme[..], b"http" | b"https"))?;
        url.user = parse_user(&authority[..host_start.saturating_sub(1)])?;
        rest = &after[authority.len()..];
    }
    Ok(Url { path: unescape(rest)?, ..url })
}

fn split_scheme(text: &[u8]) -> Result<(&[u8], &[u8]), Problem> {
    let length = text.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte)).count();
    match text.get(length) {
        Some(b':') if length == 0 => Err(Problem::Scheme),
        Some(b':') if text[0].is_ascii_alphabetic() => Ok((&text[..length], &text[length + 1..])),
        _ => Ok((&[], text)),
    }
}

/// Splits before a final colon that only digits follow.
fn split_port(host: &[u8]) -> (&[u8], &[u8]) {
    let colon = memchr::memrchr(b':', host).filter(|&colon| host[colon + 1..].iter().all(u8::is_ascii_digit));
    host.split_at(colon.unwrap_or(host.len()))
}

fn parse_host(host: &[u8], one_colon_only: bool) -> Result<Vec<u8>, Problem> {
    let (name, port) = split_port(host);
    let mut escapable = name;
    if name.contains(&b'[') {
        let inside = name.strip_prefix(b"[").and_then(|name| name.strip_suffix(b"]")).ok_or(Problem::Host)?;
        let (address, zone) = inside.split_at(memchr::memmem::find(inside, b"%25").unwrap_or(inside.len()));
        if String::from_utf8_lossy(address).parse::<Ipv6Addr>().is_err() || zone == b"%25" || zone.contains(&b'[') {
            return Err(Problem::Host);
        }
        escapable = address;
    } else if name.contains(&b':') && (port.is_empty() || one_colon_only) {
        return Err(Problem::Port);
    }
    let escapes_ascii = |escape: &[u8]| matches!(escape, [b'%', b'0'..=b'7', _]) && escape != b"%25";
    let is_allowed = |byte: &u8| !byte.is_ascii() || *byte == b'%' || is_plain(*byte, IN_HOST);
    if escapable.windows(3).any(escapes_ascii) || !host.iter().all(is_allowed) {
        return Err(Problem::Host);
    }
    unescape(host)
}

fn parse_user(text: &[u8]) -> Result<Vec<u8>, Problem> {
    if !text.iter().all(|&byte| is_plain(byte, b":!$&'()*+,;=%@")) {
        return Err(Problem::UserInfo);
    }
    let parts = text.splitn(2, |&byte| byte == b':').map(|part| unescape(part).map(|part| escape(&part, IN_USER)));
    Ok(parts.collect::<Result<Vec<_>, _>>()?.join(&b':'))
}

fn is_plain(byte: u8, punctuation: &[u8]) -> bool {
    byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) || punctuation.contains(&byte)
}

fn escape(text: &[u8], punctuation: &[u8]) -> Vec<u8> {
    let mut escaped = Vec::with_capacity(text.len());
    for &byte in text {
        if is_plain(byte, punctuation) {
            escaped.push(byte);
        } else {
            escaped.extend(format!("%{byte:02X}").bytes());
        }
    }
    escaped
}

fn unescape(text: &[u8]) -> Result<Vec<u8>, Problem> {
    let mut pieces = text.split(|&byte| byte == b'%');
    let mut plain = pieces.next().unwrap_or_default().to_vec();
    for piece in pieces {
        let digit =
            |index: usize| piece.get(index).and_then(|&byte| char::from(byte).to_digit(16)).ok_or(Problem::Escape);
        plain.push((digit(0)? * 16 + digit(1)?) as u8);
        plain.extend_from_slice(&piece[2..]);
    }
    Ok(plain)
}
