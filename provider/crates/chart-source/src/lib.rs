//! Finds charts: on disk, at URLs, in repositories and in OCI registries.
//!
//! A process makes one [`Sources`] and gives it [`Request`]s. However many tasks ask for a chart, it is fetched and
//! loaded once. Every call has deadlines of its own, and is cancelled by dropping its future.

mod archive_url;
mod cache;
mod dependencies;
mod digest;
mod error;
mod http;
mod local;
mod memo;
mod oci;
mod package;
mod provenance;
mod reference;
mod repository;
mod request;
mod select;
mod settings;
mod sources;

pub use error::Error;
pub use http::HttpError;
pub use provenance::ProvenanceError;
pub use request::{Access, ClientIdentity, Credentials, Event, Keyring, Progress, Request, Tls};
pub use settings::Settings;
pub use sources::Sources;
