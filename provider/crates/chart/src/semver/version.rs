//! A version and its order.

use std::cmp::Ordering;
use std::fmt;

use super::Error;
use super::syntax::{Parts, has_leading_zero, is_identifiers};

pub(super) const MAX_LENGTH: usize = 256;

/// A semantic version. Order and equality ignore build metadata and spelling: `v1.2` equals `1.2.0+a`.
#[derive(Debug, Clone)]
pub struct Version {
    numbers: [u64; 3],
    prerelease: String,
    metadata: String,
    original: String,
}

impl Version {
    /// Reads a version leniently: a `v` prefix, missing segments and leading zeros are fine.
    pub fn parse(text: &str) -> Result<Self, Error> {
        Self::from_parts(scan_whole(text)?, text)
    }

    /// Reads a version that follows SemVer 2 to the letter.
    pub fn parse_strict(text: &str) -> Result<Self, Error> {
        let parts = scan_whole(text)?;
        if text.starts_with('v') || parts.segments.contains(&"") {
            return Err(Error::NotAVersion);
        }
        if parts.segments.into_iter().any(has_leading_zero) {
            return Err(Error::LeadingZero);
        }
        Self::from_parts(parts, text)
    }

    pub(super) fn from_parts(parts: Parts<'_>, original: &str) -> Result<Self, Error> {
        let mut numbers = [0; 3];
        for (number, segment) in numbers.iter_mut().zip(parts.segments).filter(|(_, segment)| !segment.is_empty()) {
            *number = segment.parse().map_err(|_| Error::SegmentTooLarge(segment.to_owned()))?;
        }
        if parts.prerelease.split('.').any(has_leading_zero) {
            return Err(Error::LeadingZero);
        }
        Ok(Self {
            numbers,
            prerelease: parts.prerelease.to_owned(),
            metadata: parts.metadata.to_owned(),
            original: original.to_owned(),
        })
    }

    pub fn major(&self) -> u64 {
        self.numbers[0]
    }

    pub fn minor(&self) -> u64 {
        self.numbers[1]
    }

    pub fn patch(&self) -> u64 {
        self.numbers[2]
    }

    /// What follows the `-`, or nothing.
    pub fn prerelease(&self) -> &str {
        &self.prerelease
    }

    /// What follows the `+`, or nothing.
    pub fn metadata(&self) -> &str {
        &self.metadata
    }

    /// The text that was parsed. `Display` gives the normal form instead.
    pub fn original(&self) -> &str {
        &self.original
    }

    pub fn is_prerelease(&self) -> bool {
        !self.prerelease.is_empty()
    }

    pub(super) fn numbers(&self) -> &[u64; 3] {
        &self.numbers
    }

    /// The next major release, unless the number would overflow.
    pub fn next_major(&self) -> Option<Self> {
        Some(self.derive([self.major().checked_add(1)?, 0, 0], "", ""))
    }

    /// The next minor release, unless the number would overflow.
    pub fn next_minor(&self) -> Option<Self> {
        Some(self.derive([self.major(), self.minor().checked_add(1)?, 0], "", ""))
    }

    /// The next patch release, which for a prerelease is the release that it leads to.
    pub fn next_patch(&self) -> Option<Self> {
        let patch = self.patch().checked_add(u64::from(!self.is_prerelease()))?;
        Some(self.derive([self.major(), self.minor(), patch], "", ""))
    }

    /// This version with another prerelease, or with none.
    pub fn with_prerelease(&self, prerelease: &str) -> Result<Self, Error> {
        if !prerelease.is_empty() && !is_identifiers(prerelease) {
            return Err(Error::Prerelease);
        }
        if prerelease.split('.').any(has_leading_zero) {
            return Err(Error::LeadingZero);
        }
        Ok(self.derive(self.numbers, prerelease, &self.metadata))
    }

    /// This version with other build metadata, or with none.
    pub fn with_metadata(&self, metadata: &str) -> Result<Self, Error> {
        if !metadata.is_empty() && !is_identifiers(metadata) {
            return Err(Error::Metadata);
        }
        Ok(self.derive(self.numbers, &self.prerelease, metadata))
    }

    /// Another version that keeps this one's `v` prefix.
    fn derive(&self, numbers: [u64; 3], prerelease: &str, metadata: &str) -> Self {
        let (prerelease, metadata) = (prerelease.to_owned(), metadata.to_owned());
        let bare = Self { numbers, prerelease, metadata, original: String::new() };
        let prefix = if self.original.starts_with('v') { "v" } else { "" };
        Self { original: format!("{prefix}{bare}"), ..bare }
    }
}

fn scan_whole(text: &str) -> Result<Parts<'_>, Error> {
    if text.len() > MAX_LENGTH {
        return Err(Error::VersionTooLong);
    }
    match Parts::scan(text, |c| c.is_ascii_digit()) {
        Some((parts, "")) => Ok(parts),
        _ => Err(Error::NotAVersion),
    }
}

/// One piece of a prerelease. Numbers sort before words.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Identifier<'a> {
    Number(u64),
    Word(&'a str),
}

fn identifiers(prerelease: &str) -> impl Iterator<Item = Identifier<'_>> {
    prerelease.split('.').map(|piece| piece.parse().map_or(Identifier::Word(piece), Identifier::Number))
}

impl Ord for Version {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.numbers, !self.is_prerelease())
            .cmp(&(other.numbers, !other.is_prerelease()))
            .then_with(|| identifiers(&self.prerelease).cmp(identifiers(&other.prerelease)))
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Version {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Version {}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch] = self.numbers;
        write!(f, "{major}.{minor}.{patch}")?;
        for (mark, suffix) in [('-', &self.prerelease), ('+', &self.metadata)] {
            if !suffix.is_empty() {
                write!(f, "{mark}{suffix}")?;
            }
        }
        Ok(())
    }
}
