//! An object as a manifest wants it, kept compact.

use crate::{Object, ObjectRef};

/// An object to apply. It is held as compact JSON and parsed only while it is worked on, so that a large set costs
/// little memory. Clones are cheap.
#[derive(Clone, Debug)]
pub struct Desired {
    reference: ObjectRef,
    unchanged: bool,
}

impl Desired {
    /// Set labels and annotations before this; [`crate::Cluster::resolve`] sets the namespace afterwards.
    pub fn new(object: Object) -> Self {
        Self { reference: object.reference(), unchanged: false }
    }

    /// Says that the last apply of this object had the very same content, which can spare a dry run.
    pub fn unchanged(self, unchanged: bool) -> Self {
        Self { unchanged, ..self }
    }

    pub fn reference(&self) -> &ObjectRef {
        &self.reference
    }

    /// One of the object's annotations, without parsing it.
    pub fn annotation(&self, _key: &str) -> Option<&str> {
        todo!()
    }

    /// The object, parsed anew, with its resolved namespace.
    pub fn object(&self) -> Object {
        todo!()
    }
}
