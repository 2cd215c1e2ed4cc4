//! Plain reads and writes.

use serde_json::Value;

use crate::{Cluster, Object, ObjectRef, Operation, Result};

/// Which objects to list.
#[derive(Clone, Copy, Debug, Default)]
pub struct ListQuery<'a> {
    pub api_version: &'a str,
    pub kind: &'a str,
    /// Absent for all namespaces.
    pub namespace: Option<&'a str>,
    /// A label selector, such as `owner=helm,name=web`.
    pub labels: Option<&'a str>,
    /// A field selector.
    pub fields: Option<&'a str>,
    /// Ask for each object's `metadata` alone.
    pub metadata_only: bool,
}

/// A change to part of an object.
#[derive(Clone, Debug)]
pub enum Patch {
    /// RFC 7386. Include `metadata.resourceVersion` to make it conditional.
    Merge(Value),
    /// RFC 6902.
    Json(Value),
}

/// Writes are retried when a reply is lost, so one can meet its own first attempt: as `AlreadyExists` from
/// [`Cluster::create`], or as `Conflict` from a conditional write. Read the object to tell.
impl Cluster {
    /// The object, or `None` on proof that it or its kind does not exist. Any served version stands in for one
    /// that is no longer served.
    pub async fn get(&self, _op: &Operation, _object: &ObjectRef) -> Result<Option<Object>> {
        todo!()
    }

    /// As [`Cluster::get`], with only `apiVersion`, `kind` and `metadata`.
    pub async fn get_metadata(&self, _op: &Operation, _object: &ObjectRef) -> Result<Option<Object>> {
        todo!()
    }

    /// The matching objects, each with its `apiVersion` and `kind`. Only a real list is ever taken as empty.
    pub async fn list(&self, _op: &Operation, _query: ListQuery<'_>) -> Result<Vec<Object>> {
        todo!()
    }

    /// What Helm's `lookup` gives: the object, the list if `name` is empty, or an empty map if there is neither.
    pub async fn lookup(
        &self,
        _op: &Operation,
        _api_version: &str,
        _kind: &str,
        _namespace: &str,
        _name: &str,
    ) -> Result<Value> {
        todo!()
    }

    /// Creates the object as field manager `manager`, and returns its metadata.
    pub async fn create(&self, _op: &Operation, _object: &Object, _manager: &str) -> Result<Object> {
        todo!()
    }

    /// Replaces the object, conditionally if it has a `resourceVersion`, and returns its metadata.
    pub async fn update(&self, _op: &Operation, _object: &Object, _manager: &str) -> Result<Object> {
        todo!()
    }

    /// Patches the object, and returns its metadata.
    pub async fn patch(&self, _op: &Operation, _object: &ObjectRef, _patch: &Patch, _manager: &str) -> Result<Object> {
        todo!()
    }

    /// Asks for one object's deletion, without waiting. It is no error if the object is gone already.
    pub async fn remove(&self, _op: &Operation, _object: &ObjectRef) -> Result<()> {
        todo!()
    }

    /// Creates the namespace unless it exists. A user who may not create namespaces passes if it does.
    pub async fn ensure_namespace(&self, _op: &Operation, _name: &str, _manager: &str) -> Result<()> {
        todo!()
    }

    /// Watches one object until `done` accepts it (`None` when it is absent), and returns what was accepted.
    pub async fn watch_until(
        &self,
        _op: &Operation,
        _object: &ObjectRef,
        _done: impl FnMut(Option<&Object>) -> bool + Send,
    ) -> Result<Option<Object>> {
        todo!()
    }

    /// The last lines that a Pod, or the pods of a Job, logged. What cannot be read is left out.
    pub async fn logs(&self, _op: &Operation, _object: &ObjectRef) -> String {
        todo!()
    }
}
