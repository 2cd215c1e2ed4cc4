//! Getting charts: from paths, URLs, repositories and registries on loopback.

mod cache;
mod credentials;
mod dependencies;
mod faults;
mod provenance;
mod references;
mod registries;
mod releases;
mod semver;
mod support;
