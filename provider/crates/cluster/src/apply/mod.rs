//! Staged, concurrent server-side apply.

use std::collections::HashMap;

use crate::{Cluster, Desired, Error, FieldPattern, Object, ObjectId, ObjectRef, Operation, Result, Selector};

/// How objects are written and compared.
#[derive(Clone, Debug)]
pub struct ApplyOptions {
    /// Our field manager. What Helm or pulumi-kubernetes owned is folded into it.
    pub manager: String,
    /// Fields that keep their live value and are never drift.
    pub exempt: Vec<Exemption>,
    pub recreate: Recreate,
}

impl ApplyOptions {
    pub fn new(manager: &str) -> Self {
        Self { manager: manager.to_owned(), exempt: Vec::new(), recreate: Recreate::default() }
    }
}

/// Fields of some objects that belong to someone else. With no paths, all of their fields.
#[derive(Clone, Debug)]
pub struct Exemption {
    pub objects: Selector,
    pub paths: Vec<FieldPattern>,
}

/// The objects that may be deleted and made again when an immutable field changes. One that holds data (a claim,
/// a volume, a Namespace or a CRD) is recreated only by a selector that names its kind.
#[derive(Clone, Debug, Default)]
pub struct Recreate(pub Vec<Selector>);

/// What happens, or happened, to an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Create,
    Update,
    Recreate,
    Unchanged,
}

/// An object that is now as the manifest wants it.
#[derive(Clone, Debug)]
pub struct Applied {
    pub reference: ObjectRef,
    pub action: Action,
    /// The live object without `managedFields`. Of kinds that have no readiness (ConfigMaps, Secrets, roles) and of
    /// CRDs, only the metadata.
    pub live: Object,
}

/// A failed apply, with what it had done by then.
#[derive(Debug, thiserror::Error)]
#[error("{error}")]
pub struct ApplyError {
    pub applied: Vec<Applied>,
    pub error: Error,
}

/// What existed of a set of objects when it was surveyed. The default knows nothing.
#[derive(Clone, Debug, Default)]
pub struct Survey {
    seen: HashMap<ObjectId, Option<Object>>,
}

impl Survey {
    /// The live object's metadata, with the names of its managers, if it exists.
    pub fn live(&self, object: &ObjectRef) -> Option<&Object> {
        self.seen.get(&object.id())?.as_ref()
    }
}

impl Cluster {
    /// Reads each object once, for the caller's ownership check and to spare [`Cluster::apply`] a second look.
    pub async fn survey(&self, _op: &Operation, _objects: &[Desired], _options: &ApplyOptions) -> Result<Survey> {
        todo!()
    }

    /// Applies resolved objects stage by stage, and writes only those that differ. CRDs travel within their bounds
    /// and are Established before the next stage. Nothing else is awaited.
    ///
    /// Pass an empty survey if anything, such as a hook, may have changed the objects since it was made.
    pub async fn apply(
        &self,
        _op: &Operation,
        _objects: &[Desired],
        _survey: &Survey,
        _options: &ApplyOptions,
    ) -> Result<Vec<Applied>, ApplyError> {
        todo!()
    }
}
