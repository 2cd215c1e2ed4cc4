//! Helm releases: their records, the state machine that moves them, and hooks.
//!
//! A [`Release`] names one release in one cluster. Changing it is always observe, decide, act:
//!
//! 1. [`Release::history`] reads the metadata of the records, and [`admit`] says whether they are the caller's.
//! 2. [`decide`], a pure function, picks the next step. [`Release::await_turn`] repeats both until the way is free.
//! 3. [`Release::prepare`] and [`Release::deploy`], or [`Release::uninstall`], act under a lock that dies with the run.
//!
//! [`Release::plan`] and [`Release::inspect`] only read. [`HookRunner`] also serves charts that have no records.

mod decision;
mod deploy;
mod error;
mod handover;
mod heartbeat;
mod history;
mod hooks;
mod inspect;
mod lock;
mod objects;
mod options;
mod ownership;
mod plan;
mod record;
mod rerun;
mod status;
mod store;
mod turn;
mod uninstall;

use keelson_cluster::{Cluster, CrdOptions};

pub use decision::{Evidence, Goal, LEASE, Step, decide};
pub use deploy::{Change, Deployed, Failure, Prepared};
pub use error::{Error, Result};
pub use handover::is_the_installation;
pub use heartbeat::Heartbeat;
pub use history::{History, Revision};
pub use hooks::{HookError, HookRunner};
pub use inspect::Inspection;
pub use options::Options;
pub use ownership::{Admission, Claimant, Conflict, Refusal, Stamp, admit};
pub use plan::Plan;
pub use record::{Content, Draft, Hook, Info, Record, RecordError};
pub use status::Status;
pub use store::is_reserved_label;
pub use turn::{MAX_RACES, Turn};
pub use uninstall::Removal;

/// The field manager of everything a release writes. Under any other, the helm CLI would meet conflicts.
pub const MANAGER: &str = "helm";

/// One release in one cluster. It need not exist.
#[derive(Clone)]
pub struct Release {
    cluster: Cluster,
    id: ReleaseId,
}

impl Release {
    pub fn new(cluster: Cluster, id: ReleaseId) -> Self {
        Self { cluster, id }
    }

    pub fn id(&self) -> &ReleaseId {
        &self.id
    }
}

/// A release's namespace and name. It prints as `namespace/name`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ReleaseId {
    pub namespace: String,
    pub name: String,
}

impl ReleaseId {
    /// What marks the CRDs of the release's `crds/`.
    pub fn as_crd_owner(&self) -> String {
        CrdOptions::release_as_owner(&self.namespace, &self.name)
    }
}

impl std::fmt::Display for ReleaseId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

/// Runs parsing or compression off the async threads.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    match tokio::task::spawn_blocking(work).await {
        Ok(output) => output,
        Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
        Err(_) => Err(keelson_cluster::Error::Cancelled.into()),
    }
}
