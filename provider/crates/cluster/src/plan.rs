//! What an apply would do, without writing.

use crate::{Action, ApplyOptions, Cluster, Desired, Error, FieldChange, Object, ObjectRef, Operation, Result};

/// What would happen to one object.
#[derive(Clone, Debug)]
pub struct Planned {
    pub reference: ObjectRef,
    pub action: Action,
    /// For an update or a recreation.
    pub changes: Vec<FieldChange>,
    /// The live object's metadata, with the names of its managers, if it exists.
    pub live: Option<Object>,
    /// Why the apply would fail.
    pub problem: Option<Problem>,
}

/// Why the API server would refuse an object.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Problem {
    /// An immutable field changes, and the object may not be recreated.
    #[error(transparent)]
    Immutable(Error),
    #[error(transparent)]
    Invalid(Error),
}

impl Cluster {
    /// Plans each resolved object, in the order given, by dry runs. What cannot be tried yet, for want of a
    /// namespace, a CRD, a webhook or a right, is compared locally. CRDs and Namespaces among them are foreseen.
    pub async fn plan(&self, _op: &Operation, _objects: &[Desired], _options: &ApplyOptions) -> Result<Vec<Planned>> {
        todo!()
    }

    /// Fails if an existing object's immutable field would change and it may not be recreated. It writes nothing,
    /// and tries only the objects that the survey found to differ.
    pub async fn check_immutable(
        &self,
        _op: &Operation,
        _objects: &[Desired],
        _survey: &crate::Survey,
        _options: &ApplyOptions,
    ) -> Result<()> {
        todo!()
    }
}
