//! Lines as YAML has them, whichever way they end.

/// What ends a line. A carriage return and a line feed together end one.
pub(crate) const BREAKS: [char; 5] = ['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'];

/// The first line without its end, and what follows that.
pub(crate) fn split_line(text: &str) -> (&str, &str) {
    let (line, rest) = text.split_at(text.find(BREAKS).unwrap_or(text.len()));
    (line, rest.strip_prefix("\r\n").or_else(|| rest.strip_prefix(BREAKS)).unwrap_or(rest))
}

/// The lines as an editor shows them.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}

/// How many of those [`lines`] end within `text`.
pub(crate) fn count_ends(text: &str) -> usize {
    let bytes = text.as_bytes();
    memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|&at| !bytes[at..].starts_with(b"\r\n")).count()
}
