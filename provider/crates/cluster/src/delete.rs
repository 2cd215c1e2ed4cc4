//! Staged deletion.

use std::sync::Arc;

use crate::{Cluster, Object, ObjectRef, Operation, Result};

/// Given a live object's metadata, the reason to leave it alone, if there is one.
pub type Spare = Arc<dyn Fn(&Object) -> Option<String> + Send + Sync>;

/// How objects are deleted.
#[derive(Clone, Default)]
pub struct DeleteOptions {
    /// Wait until each object is gone.
    pub wait: bool,
    pub propagation: Propagation,
    /// Delete a CRD even if that deletes instances which are not among the objects.
    pub crds_with_instances: bool,
    pub spare: Option<Spare>,
}

/// What happens to an object's dependents. The annotation `pulumi.com/deletionPropagationPolicy` overrides it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Propagation {
    #[default]
    Background,
    Foreground,
    Orphan,
}

/// What became of one object.
#[derive(Clone, Debug)]
pub struct Deleted {
    pub reference: ObjectRef,
    pub outcome: Deletion,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Deletion {
    Deleted,
    /// It, or its kind, was gone already.
    Absent,
    /// Left in place, for this reason. A CRD that is kept for its instances has been warned of.
    Kept(String),
}

impl Cluster {
    /// Deletes objects in the reverse of the order of applying, so that instances go before their controller.
    /// A wait that runs out names each remaining object and its finalizers.
    pub async fn delete(
        &self,
        _op: &Operation,
        _objects: &[ObjectRef],
        _options: &DeleteOptions,
    ) -> Result<Vec<Deleted>> {
        todo!()
    }
}
