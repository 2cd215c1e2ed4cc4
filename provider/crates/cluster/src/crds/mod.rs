//! A chart's `crds/`, applied as a stream.

mod establish;
mod gate;
mod stream;

use std::sync::Arc;

pub(crate) use self::gate::Gate;
use self::stream::{Documents, Mode};
use crate::{Cluster, Object, ObjectRef, Operation, Result};

/// Says who may upgrade a CRD.
const OWNER: &str = "keelson.dev/crd-owner";

/// A file of CRDs, unparsed.
#[derive(Clone)]
pub struct CrdFile {
    /// Names the file in errors.
    pub path: String,
    /// Shared, never copied.
    pub data: Arc<dyn AsRef<[u8]> + Send + Sync>,
}

/// Whose CRDs these are, and which existing ones may be written.
#[derive(Clone, Debug)]
pub struct CrdOptions {
    pub manager: String,
    /// Marks the CRDs that we install or adopt, such as `Release cert-manager/cert-manager`. It must stay the same
    /// for as long as they are to be upgraded.
    pub owner: String,
    /// Never change a CRD that exists, as in Helm 3.
    pub create_only: bool,
    pub adoption: CrdAdoption,
}

impl CrdOptions {
    /// The [`owner`](Self::owner) that a release is.
    pub fn release_as_owner(namespace: &str, name: &str) -> String {
        format!("Release {namespace}/{name}")
    }

    /// Whose a live CRD is, whether it came from `crds/` or from a release's templates.
    pub fn owner_of(live: &Object) -> Option<String> {
        let release = || {
            let name = live.annotation("meta.helm.sh/release-name")?;
            Some(Self::release_as_owner(live.annotation("meta.helm.sh/release-namespace").unwrap_or_default(), name))
        };
        Self::shipper_of(live).map(str::to_owned).or_else(release)
    }

    /// The owner that has a live CRD in its `crds/`.
    pub fn shipper_of(live: &Object) -> Option<&str> {
        live.annotation(OWNER)
    }
}

/// Which existing CRDs become ours.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum CrdAdoption {
    #[default]
    None,
    /// Those that no other release or owner has marked: for a release that Helm or pulumi-kubernetes installed.
    Unmarked,
    /// Those of the owner that we were before a move, and those of these names that nobody has marked.
    Inherited {
        former: Option<String>,
        unmarked: Vec<String>,
    },
    All,
}

/// What happens, or happened, to one document of `crds/`.
#[derive(Clone, Debug)]
pub struct CrdOutcome {
    pub reference: ObjectRef,
    pub action: CrdAction,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CrdAction {
    Create,
    Update,
    Unchanged,
    /// It is someone else's, or only creation is allowed.
    LeftAlone,
}

impl Cluster {
    /// Applies the files' documents within the bounds on count and bytes, with progress, and waits until they are
    /// Established. Documents of other kinds go to `namespace` if they need one.
    pub async fn apply_crds(
        &self,
        op: &Operation,
        files: &[CrdFile],
        namespace: &str,
        options: &CrdOptions,
    ) -> Result<Vec<CrdOutcome>> {
        self.stream_crds(op, files, namespace, options, Mode::Apply).await
    }

    /// What [`Cluster::apply_crds`] would do, without writing. The CRDs are foreseen. Anything but `Unchanged` and
    /// `LeftAlone` for files that were applied before is drift.
    pub async fn plan_crds(
        &self,
        op: &Operation,
        files: &[CrdFile],
        namespace: &str,
        options: &CrdOptions,
    ) -> Result<Vec<CrdOutcome>> {
        self.stream_crds(op, files, namespace, options, Mode::Plan).await
    }

    /// Foresees the files' CRDs, so that capabilities and [`Cluster::resolve`] count on them. It sends no request.
    pub async fn foresee_crds(&self, op: &Operation, files: &[CrdFile]) -> Result<()> {
        let mut documents = Documents::read(files, None);
        while let Some(desired) = documents.next(op).await? {
            desired.definition().into_iter().for_each(|definition| self.discovery.foresee(definition, false));
        }
        Ok(())
    }
}
