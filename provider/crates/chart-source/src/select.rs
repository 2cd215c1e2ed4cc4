//! Choosing a version, and suggesting what the user may have meant.

use std::cmp::Reverse;

use keelson_chart::semver::{Range, Version};

use crate::Error;

const STABLE: &str = "*";
const WITH_PRERELEASES: &str = ">0.0.0-0";
const SUGGESTIONS: usize = 5;

/// The version or range that was asked for.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Wanted {
    Newest { devel: bool },
    Given(String),
}

impl Wanted {
    pub fn new(version: Option<&str>, devel: bool) -> Self {
        match version.map(str::trim) {
            None | Some("") => Self::Newest { devel },
            Some(text) => Self::Given(text.to_owned()),
        }
    }

    pub fn text(&self) -> &str {
        match self {
            Self::Newest { devel: false } => STABLE,
            Self::Newest { devel: true } => WITH_PRERELEASES,
            Self::Given(text) => text,
        }
    }

    /// The version, if this names a single one. `1.2` does not: it is a range.
    pub fn exact(&self) -> Option<&str> {
        let text = self.text();
        Version::parse_strict(text.strip_prefix('v').unwrap_or(text)).is_ok().then_some(text)
    }

    pub fn range(&self) -> Result<Range, Error> {
        Range::parse(self.text()).map_err(|reason| Error::NotARange { text: self.text().to_owned(), reason })
    }

    pub fn admits(&self, version: &str) -> Result<bool, Error> {
        let range = self.range()?;
        Ok(Version::parse(version).is_ok_and(|version| range.matches(&version)))
    }

    /// The candidate whose version is spelled as was asked, else the highest in the range.
    pub fn choose<'a, T>(&self, candidates: &'a [T], version: impl Fn(&T) -> &str) -> Result<Option<&'a T>, Error> {
        let range = self.range()?;
        let spelled = candidates.iter().find(|candidate| version(candidate) == self.text());
        Ok(spelled.or_else(|| {
            let parsed = candidates.iter().filter_map(|item| Some((Version::parse(version(item)).ok()?, item)));
            // Reversed, because of equal versions the last is kept and the first listed should win.
            let highest = parsed.filter(|(version, _)| range.matches(version)).rev().max_by(|a, b| a.0.cmp(&b.0));
            highest.map(|(_, candidate)| candidate)
        }))
    }

    /// The error for when none of the `available` versions of `chart` will do.
    pub fn not_among<'a>(&self, chart: String, available: impl Iterator<Item = &'a str>) -> Error {
        let mut available: Vec<_> = available.map(|text| (Version::parse(text).ok(), text)).collect();
        available.sort_by(|a, b| b.cmp(a));
        let above = self.landmark().map_or(0, |mark| available.partition_point(|(it, _)| it.as_ref() > Some(&mark)));
        let first = above.saturating_sub(SUGGESTIONS / 2).min(available.len().saturating_sub(SUGGESTIONS));
        let nearest = available.iter().skip(first).take(SUGGESTIONS).map(|(_, text)| (*text).to_owned()).collect();
        let only_prereleases = available.iter().any(|(it, _)| it.as_ref().is_some_and(Version::is_prerelease));
        match self {
            Self::Newest { devel: false } if only_prereleases => Error::OnlyPrereleases { chart, nearest },
            _ => Error::NoSuchVersion { chart, wanted: self.text().to_owned(), nearest },
        }
    }

    /// The first version that the range mentions.
    fn landmark(&self) -> Option<Version> {
        let Self::Given(text) = self else { return None };
        let mut numbers = text.split(|c: char| !c.is_ascii_digit() && c != '.');
        numbers.find_map(|number| Version::parse(number.trim_end_matches('.')).ok())
    }
}

/// The names most like `wanted`, the likeliest first.
pub(crate) fn nearest_names<'a>(wanted: &str, names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let wanted: String = wanted.to_lowercase().chars().take(100).collect();
    let mut names: Vec<_> = names.collect();
    names.sort_by_cached_key(|name| {
        let lower = name.to_lowercase();
        let edits = strsim::osa_distance(&wanted, &lower);
        (Reverse(edits <= 2), Reverse(lower.contains(&wanted)), edits, lower)
    });
    names.into_iter().take(SUGGESTIONS).map(str::to_owned).collect()
}
