//! The shape that versions and the bounds of ranges share: `v1.2.3-pre.1+build`.

/// The pieces of something shaped like a version. Absent pieces are empty.
#[derive(Debug, Clone, Copy)]
pub(super) struct Parts<'a> {
    pub segments: [&'a str; 3],
    pub prerelease: &'a str,
    pub metadata: &'a str,
}

impl<'a> Parts<'a> {
    /// Reads the longest version at the start of `text`, and returns it with what follows.
    pub fn scan(text: &'a str, in_segment: fn(char) -> bool) -> Option<(Self, &'a str)> {
        let (major, rest) = run(text.strip_prefix('v').unwrap_or(text), in_segment)?;
        let (minor, rest) = after('.', rest, |text| run(text, in_segment));
        let (patch, rest) = after('.', rest, |text| run(text, in_segment));
        let (prerelease, rest) = after('-', rest, identifiers);
        let (metadata, rest) = after('+', rest, identifiers);
        Some((Self { segments: [major, minor, patch], prerelease, metadata }, rest))
    }
}

/// Whether `text` is one or more identifiers joined by dots.
pub(super) fn is_identifiers(text: &str) -> bool {
    identifiers(text).is_some_and(|(_, rest)| rest.is_empty())
}

pub(super) fn has_leading_zero(piece: &str) -> bool {
    piece.len() > 1 && piece.starts_with('0') && piece.bytes().all(|byte| byte.is_ascii_digit())
}

type Scanned<'a> = (&'a str, &'a str);

fn run(text: &str, accepts: fn(char) -> bool) -> Option<Scanned<'_>> {
    let end = text.find(|c| !accepts(c)).unwrap_or(text.len());
    (end > 0).then(|| text.split_at(end))
}

fn after<'a>(mark: char, text: &'a str, scan: impl Fn(&'a str) -> Option<Scanned<'a>>) -> Scanned<'a> {
    text.strip_prefix(mark).and_then(scan).unwrap_or(("", text))
}

fn identifiers(text: &str) -> Option<Scanned<'_>> {
    let identifier = |text| run(text, |c| c.is_ascii_alphanumeric() || c == '-');
    let (_, mut rest) = identifier(text)?;
    while let Some((_, further)) = rest.strip_prefix('.').and_then(identifier) {
        rest = further;
    }
    Some(text.split_at(text.len() - rest.len()))
}
