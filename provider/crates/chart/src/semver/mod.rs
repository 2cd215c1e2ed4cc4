//! Versions and version ranges as Helm reads them (the dialect of Masterminds/semver 3.5).
//!
//! ```
//! use keelson_chart::semver::{Range, Version};
//!
//! let range = Range::parse(">=1.19-0 <1.30 || ^2")?;
//! assert!(range.matches(&Version::parse("v1.27.3-gke.100")?));
//! assert!(!range.matches(&Version::parse("2.1.0-rc.1")?));
//! # Ok::<(), keelson_chart::semver::Error>(())
//! ```

mod range;
mod syntax;
mod version;

pub use range::Range;
pub use version::Version;

/// Why a text is not a version or a range. Templates can show these messages, so they are Helm's.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("invalid semantic version")]
    NotAVersion,
    #[error("version segment starts with 0")]
    LeadingZero,
    #[error("error parsing version segment: strconv.ParseUint: parsing {0:?}: value out of range")]
    SegmentTooLarge(String),
    #[error("invalid prerelease string")]
    Prerelease,
    #[error("invalid metadata string")]
    Metadata,
    #[error("version string is too long (max {} bytes)", version::MAX_LENGTH)]
    VersionTooLong,
    #[error("improper constraint: {0:?}")]
    NotARange(String),
    #[error("constraint parser error")]
    Bound,
    #[error("constraint string is too long (max {} bytes)", range::MAX_LENGTH)]
    RangeTooLong,
    #[error("too many constraint groups (max {})", range::MAX_ALTERNATIVES)]
    TooManyAlternatives,
}
