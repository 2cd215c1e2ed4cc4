//! Loads and renders Helm charts.

pub mod semver;
