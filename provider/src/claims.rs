//! Which resource of this run wants which release or object.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use keelson_cluster::ObjectId;
use keelson_pulumi_plugin::Urn;
use keelson_release::ReleaseId;

/// Something that only one resource may own.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Claim {
    Release(ReleaseId),
    Object(ObjectId),
    /// A Chart of this chart as this `namespace/name`. While one is in the program, no delete hook of it runs.
    Chart {
        chart: String,
        release: String,
    },
}

/// Two resources of one run want the same thing.
#[derive(Debug, thiserror::Error)]
#[error("{claim} is claimed by two resources, {first} and {second}: remove one, or give it another name or namespace")]
pub struct Contested {
    claim: Claim,
    first: Urn,
    second: Urn,
}

/// The claims that this provider instance has seen. Other instances have their own.
#[derive(Default)]
pub struct Claims {
    claims: Mutex<HashMap<Claim, Urn>>,
    /// The release that each resource leaves for another name or namespace. The engine tells Create nothing of it.
    moves: Mutex<HashMap<Urn, ReleaseId>>,
}

impl Claims {
    /// Records a claim. A resource may repeat its own.
    pub fn claim(&self, claim: Claim, urn: &Urn) -> Result<(), Box<Contested>> {
        let mut claims = lock(&self.claims);
        let first = claims.entry(claim.clone()).or_insert_with(|| urn.clone());
        if first == urn {
            Ok(())
        } else {
            Err(Box::new(Contested { claim, first: first.clone(), second: urn.clone() }))
        }
    }

    pub fn claimant(&self, claim: &Claim) -> Option<Urn> {
        lock(&self.claims).get(claim).cloned()
    }

    pub fn note_move(&self, urn: &Urn, from: ReleaseId) {
        lock(&self.moves).insert(urn.clone(), from);
    }

    pub fn moved_from(&self, urn: &Urn) -> Option<ReleaseId> {
        lock(&self.moves).get(urn).cloned()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl fmt::Display for Claim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Release(release) => write!(f, "release {release}"),
            Self::Object(object) => object.fmt(f),
            Self::Chart { chart, release } => write!(f, "chart {chart} as {release}"),
        }
    }
}
