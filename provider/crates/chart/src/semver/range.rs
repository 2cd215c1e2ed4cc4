//! Ranges: alternatives joined by `||`, each a list of comparisons that must all hold.

use super::syntax::Parts;
use super::{Error, Version};

pub(super) const MAX_LENGTH: usize = 512;
pub(super) const MAX_ALTERNATIVES: usize = 32;

/// A set of versions, such as `^1.2`, `1.x`, `1 - 2.5` or `>=1.19-0, <2 || 3.1`.
#[derive(Debug, Clone)]
pub struct Range {
    alternatives: Vec<Vec<Comparison>>,
}

impl Range {
    pub fn parse(text: &str) -> Result<Self, Error> {
        if text.len() > MAX_LENGTH {
            return Err(Error::RangeTooLong);
        }
        let text = expand_hyphens(text);
        if text.split("||").count() > MAX_ALTERNATIVES {
            return Err(Error::TooManyAlternatives);
        }
        Ok(Self { alternatives: text.split("||").map(parse_alternative).collect::<Result<_, _>>()? })
    }

    /// Whether `version` is in the range. A prerelease is only in an alternative that itself names a prerelease.
    pub fn matches(&self, version: &Version) -> bool {
        self.alternatives.iter().any(|comparisons| {
            (!version.is_prerelease() || comparisons.iter().any(|comparison| comparison.bound.is_prerelease()))
                && comparisons.iter().all(|comparison| comparison.holds(version))
        })
    }
}

#[derive(Debug, Clone, Copy)]
enum Operator {
    Equal,
    NotEqual,
    Above,
    AtLeast,
    Below,
    AtMost,
    Tilde,
    Caret,
}

/// Longer spellings come before their prefixes.
const OPERATORS: [(&str, Operator); 11] = [
    ("!=", Operator::NotEqual),
    (">=", Operator::AtLeast),
    ("=>", Operator::AtLeast),
    ("<=", Operator::AtMost),
    ("=<", Operator::AtMost),
    ("~>", Operator::Tilde),
    ("=", Operator::Equal),
    (">", Operator::Above),
    ("<", Operator::Below),
    ("~", Operator::Tilde),
    ("^", Operator::Caret),
];

#[derive(Debug, Clone)]
struct Comparison {
    operator: Operator,
    /// With zeros for the segments that were wildcards or left out.
    bound: Version,
    /// How many leading segments were given: 0 for `*`, 2 for `1.2.x`.
    given: usize,
}

impl Comparison {
    fn new(operator: Operator, mut parts: Parts<'_>) -> Result<Self, Error> {
        let given = parts.segments.iter().take_while(|segment| !matches!(**segment, "" | "x" | "X" | "*")).count();
        parts.segments[given..].fill("");
        let bound = Version::from_parts(parts, "").map_err(|_| Error::Bound)?;
        Ok(Self { operator, bound, given })
    }

    /// A bare `*` follows no one rule: after `>`, `!=` and `^` it stands for 0.0.0, and after `<=` for 0.0.x.
    fn holds(&self, version: &Version) -> bool {
        let bound = &self.bound;
        let leading = |count: usize| version.numbers()[..count].cmp(&bound.numbers()[..count]);
        let from_bound_within = |count: usize| version >= bound && leading(count).is_eq();
        match (self.operator, self.given) {
            (Operator::Equal, 3) => version == bound,
            (Operator::Equal, given) => from_bound_within(given),
            (Operator::NotEqual, 1) => leading(1).is_ne(),
            (Operator::NotEqual, 2) => leading(2).is_ne() || version.prerelease() != bound.prerelease(),
            (Operator::NotEqual, _) => version != bound,
            (Operator::Above, given @ (1 | 2)) => leading(given).is_gt(),
            (Operator::Above, _) => version > bound,
            (Operator::AtLeast, _) => version >= bound,
            (Operator::Below, _) => version < bound,
            (Operator::AtMost, 3) => version <= bound,
            (Operator::AtMost, 1) => leading(1).is_le(),
            (Operator::AtMost, _) => leading(2).is_le(),
            (Operator::Tilde, 3) if bound.numbers() == &[0; 3] => version >= bound,
            (Operator::Tilde, given) => from_bound_within(given.min(2)),
            (Operator::Caret, 0) => from_bound_within(3),
            (Operator::Caret, given) => {
                let zeros = bound.numbers().iter().take_while(|number| **number == 0).count();
                from_bound_within(given.min(zeros + 1))
            }
        }
    }
}

fn parse_alternative(text: &str) -> Result<Vec<Comparison>, Error> {
    let terms = scan_terms(text).ok_or_else(|| Error::NotARange(text.to_owned()))?;
    terms.into_iter().map(|(operator, parts)| Comparison::new(operator, parts)).collect()
}

/// Comparisons are set apart by spaces, a comma or both.
fn scan_terms(text: &str) -> Option<Vec<(Operator, Parts<'_>)>> {
    let mut terms = Vec::new();
    let mut rest = text.trim_ascii();
    loop {
        let (operator, operand) = OPERATORS
            .iter()
            .find_map(|(spelling, operator)| Some((*operator, rest.strip_prefix(spelling)?)))
            .unwrap_or((Operator::Equal, rest));
        let (parts, after) = scan_bound(operand.trim_ascii_start())?;
        terms.push((operator, parts));
        if after.is_empty() {
            return Some(terms);
        }
        rest = skip_spaces_to(',', after).map(str::trim_ascii_start).or_else(|| skip_spaces(after))?;
    }
}

fn scan_bound(text: &str) -> Option<(Parts<'_>, &str)> {
    // Helm lets a lone `|` into a segment, and refuses it only when it reads the number.
    Parts::scan(text, |c| matches!(c, '0'..='9' | 'x' | 'X' | '*' | '|'))
}

/// Skips one or more spaces.
fn skip_spaces(text: &str) -> Option<&str> {
    Some(text.trim_ascii_start()).filter(|rest| rest.len() < text.len())
}

fn skip_spaces_to(mark: char, text: &str) -> Option<&str> {
    text.trim_ascii_start().strip_prefix(mark)
}

/// Turns each `A - B` into `>= A, <= B `. Helm does this to the text, and its errors quote the result.
fn expand_hyphens(text: &str) -> String {
    let mut expanded = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        if let Some((low, high, after)) = scan_hyphen_range(rest) {
            expanded.extend([">= ", low, ", <= ", high, " "]);
            rest = after;
        } else {
            expanded.push(first);
            rest = &rest[first.len_utf8()..];
        }
    }
    expanded
}

fn scan_hyphen_range(text: &str) -> Option<(&str, &str, &str)> {
    fn split_bound(text: &str) -> Option<(&str, &str)> {
        scan_bound(text).map(|(_, rest)| text.split_at(text.len() - rest.len()))
    }
    let (low, rest) = split_bound(text.trim_ascii_start())?;
    let (high, rest) = split_bound(skip_spaces(skip_spaces(rest)?.strip_prefix('-')?)?)?;
    Some((low, high, rest.trim_ascii_start()))
}
