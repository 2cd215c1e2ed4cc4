//! Changes made behind our back.

use crate::{ApplyOptions, Cluster, Desired, FieldChange, ObjectRef, Operation, Result};

/// An object that is not as its manifest says.
#[derive(Clone, Debug)]
pub struct Drifted {
    pub reference: ObjectRef,
    pub drift: Drift,
}

#[derive(Clone, Debug)]
pub enum Drift {
    Missing,
    /// Fields that the manifest sets, and whose live value differs.
    Changed(Vec<FieldChange>),
}

impl Cluster {
    /// The resolved objects that have drifted. A Job that removed itself by its time to live has not.
    pub async fn drift(&self, _op: &Operation, _objects: &[Desired], _options: &ApplyOptions) -> Result<Vec<Drifted>> {
        todo!()
    }
}
