//! Plain reads and writes.

use std::sync::Arc;

use bytes::Bytes;
use http::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::client::{Backoff, JSON, JSON_PATCH, MERGE_PATCH, METADATA, METADATA_LIST, Request};
use crate::discovery::{Resource, is_segment};
use crate::{Cluster, Error, Object, ObjectRef, Operation, Propagation, Result, json};

const PAGE_SIZE: &str = "500";
/// How often a bare 404 is checked against discovery, which shows a deleted CRD a moment late.
const MAX_DOUBTS: u32 = 4;
/// How often a deletion is asked for that leaves the object as it was.
const MAX_DELETIONS: u32 = 8;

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

impl<'a> ListQuery<'a> {
    pub(crate) fn events(namespace: Option<&'a str>, fields: &'a str) -> Self {
        Self { api_version: "v1", kind: "Event", namespace, fields: Some(fields), ..Self::default() }
    }

    /// The request for these objects, whose action starts with `verb`.
    pub(crate) fn request(&self, resource: &Resource, verb: &str) -> Result<Request> {
        let place = self.namespace.filter(|_| resource.namespaced);
        let action =
            format!("{verb} {}{}", resource.plural, place.map(|name| format!(" in {name}")).unwrap_or_default());
        if place.is_some_and(|name| !is_segment(name)) {
            return Err(Error::Manifest {
                origin: format!("cannot {action}"),
                problem: "that is not a namespace's name".to_owned(),
            });
        }
        Ok(Request::get(resource.collection(place), action)
            .query("labelSelector", self.labels)
            .query("fieldSelector", self.fields))
    }
}

/// A change to part of an object.
#[derive(Clone, Debug)]
pub enum Patch {
    /// RFC 7386. Include `metadata.resourceVersion` to make it conditional.
    Merge(Value),
    /// RFC 6902.
    Json(Value),
}

/// One page of a list.
#[derive(Deserialize)]
pub(crate) struct Page {
    kind: String,
    pub metadata: Position,
    pub items: Option<Vec<Object>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Position {
    pub resource_version: String,
    #[serde(rename = "continue")]
    next: String,
}

/// The path of an object that is to be written.
pub(crate) fn path_to_write(resource: &Resource, object: &ObjectRef) -> Result<String> {
    resource.path(object).ok_or_else(|| Error::Manifest {
        origin: object.to_string(),
        problem: "a name or a namespace may not be empty, `.` or `..`, nor contain `/` or `%`".to_owned(),
    })
}

/// Whether the answer to a deletion proves that the object is gone.
fn shows_gone(answer: &Object, object: &ObjectRef) -> bool {
    if answer.kind() == "Status" {
        return answer.text("/status") == Some("Success")
            && answer.text("/details/name") == Some(&object.name)
            && answer.text("/details/uid").is_some();
    }
    // A finished Pod is removed at once, yet the answer shows it as terminating, at a version after which no event comes.
    answer.is_terminating()
        && answer.value()["metadata"]["deletionGracePeriodSeconds"] == 0
        && answer.items("/metadata/finalizers").is_empty()
        && !object.is("", "Namespace")
}

/// Writes are retried when a reply is lost, so one can meet its own first attempt: as `AlreadyExists` from
/// [`Cluster::create`], or as `Conflict` from a conditional write. Read the object to tell.
impl Cluster {
    /// The object, or `None` on proof that it or its kind does not exist. Any served version stands in for one
    /// that is no longer served.
    pub async fn get(&self, op: &Operation, object: &ObjectRef) -> Result<Option<Object>> {
        self.get_as(op, object, JSON).await
    }

    /// As [`Cluster::get`], with only `apiVersion`, `kind` and `metadata`.
    pub async fn get_metadata(&self, op: &Operation, object: &ObjectRef) -> Result<Option<Object>> {
        self.get_as(op, object, METADATA).await
    }

    async fn get_as(&self, op: &Operation, object: &ObjectRef, accept: &'static str) -> Result<Option<Object>> {
        let Some((resource, request, body)) = self.read(op, object, accept).await? else { return Ok(None) };
        self.object_in(&resource, &request, &body).map(Some)
    }

    /// The unparsed object, with where and how it was asked for.
    pub(crate) async fn read(
        &self,
        op: &Operation,
        object: &ObjectRef,
        accept: &'static str,
    ) -> Result<Option<(Arc<Resource>, Request, Bytes)>> {
        self.if_present(op, object, |path| Request::get(path, format!("read {object}")).accept(accept)).await
    }

    /// The object in a reply.
    pub(crate) fn object_in(&self, resource: &Resource, request: &Request, body: &[u8]) -> Result<Object> {
        let object: Object = self.client.parse(request, body)?;
        if object.name().is_empty() {
            return Err(self.client.unexpected(request, body));
        }
        Ok(object.typed(&resource.api_version, &resource.kind))
    }

    /// Sends a request about one object. A 404 that does not name it is proof only if discovery has lost its kind.
    async fn if_present(
        &self,
        op: &Operation,
        object: &ObjectRef,
        request: impl Fn(String) -> Request,
    ) -> Result<Option<(Arc<Resource>, Request, Bytes)>> {
        let (mut backoff, mut doubts) = (Backoff::default(), 0);
        loop {
            let Some(resource) = self.locate(op, &object.api_version, &object.kind).await? else { return Ok(None) };
            let Some(request) = resource.path(object).map(&request) else { return Ok(None) };
            match self.client.send(op, &request).await {
                Ok(response) => return Ok(Some((resource, request, response.body))),
                Err(error) if error.proves_absent(object) => return Ok(None),
                Err(error) if error.http_code() == Some(404) && doubts < MAX_DOUBTS => doubts += 1,
                Err(error) => return Err(error),
            }
            op.run("listing the cluster's APIs", backoff.pause()).await?;
            self.rediscover(op).await?;
        }
    }

    /// The matching objects, each with its `apiVersion` and `kind`. Only a real list is ever taken as empty.
    pub async fn list(&self, op: &Operation, query: ListQuery<'_>) -> Result<Vec<Object>> {
        Ok(self.list_whole(op, query).await?.items.unwrap_or_default())
    }

    /// All pages of a list as one.
    pub(crate) async fn list_whole(&self, op: &Operation, query: ListQuery<'_>) -> Result<Page> {
        let resource = self.resource(op, query.api_version, query.kind).await?;
        let accept = if query.metadata_only { METADATA_LIST } else { JSON };
        let first = query.request(&resource, "list")?.accept(accept).query("limit", PAGE_SIZE);
        let (mut request, mut all) = (first.clone(), Vec::new());
        loop {
            let body = self.client.send(op, &request).await?.body;
            let page: Page = self.client.parse(&request, &body)?;
            if !page.kind.ends_with("List") {
                return Err(self.client.unexpected(&request, &body));
            }
            all.extend(page.items.into_iter().flatten().map(|item| item.typed(&resource.api_version, &resource.kind)));
            if page.metadata.next.is_empty() {
                return Ok(Page { items: Some(all), ..page });
            }
            request = first.clone().query("continue", page.metadata.next.as_str());
        }
    }

    /// What Helm's `lookup` gives: the object, the list if `name` is empty, or an empty map if there is neither.
    pub async fn lookup(
        &self,
        op: &Operation,
        api_version: &str,
        kind: &str,
        namespace: &str,
        name: &str,
    ) -> Result<Value> {
        let namespace = Some(namespace).filter(|namespace| !namespace.is_empty());
        match self.resource(op, api_version, kind).await {
            Err(Error::UnknownKind { .. }) => return Ok(json!({})),
            other => other?,
        };
        if !name.is_empty() {
            let found = self.get(op, &ObjectRef::new(api_version, kind, namespace, name)).await?;
            return Ok(found.map_or_else(|| json!({}), Object::into_value));
        }
        let page = self.list_whole(op, ListQuery { api_version, kind, namespace, ..ListQuery::default() }).await?;
        let mut list = json!({"apiVersion": api_version, "kind": page.kind, "metadata": {"resourceVersion": page.metadata.resource_version}});
        list["items"] = page.items.into_iter().flatten().map(Object::into_value).collect();
        Ok(list)
    }

    /// Creates the object as field manager `manager`, and returns its metadata.
    pub async fn create(&self, op: &Operation, object: &Object, manager: &str) -> Result<Object> {
        let reference = object.reference();
        let resource = self.resource(op, &reference.api_version, &reference.kind).await?;
        let mut request =
            Request::new(Method::POST, resource.collection(object.namespace()), format!("create {reference}"));
        request.repeatable = !reference.name.is_empty();
        self.write_plain(op, &resource, request.body(JSON, json::to_bytes(object.value())), manager).await
    }

    /// Replaces the object, conditionally if it has a `resourceVersion`, and returns its metadata.
    pub async fn update(&self, op: &Operation, object: &Object, manager: &str) -> Result<Object> {
        let reference = object.reference();
        let resource = self.resource(op, &reference.api_version, &reference.kind).await?;
        let request = Request::new(Method::PUT, path_to_write(&resource, &reference)?, format!("update {reference}"));
        self.write_plain(op, &resource, request.body(JSON, json::to_bytes(object.value())), manager).await
    }

    /// Patches the object, and returns its metadata.
    pub async fn patch(&self, op: &Operation, object: &ObjectRef, patch: &Patch, manager: &str) -> Result<Object> {
        let resource = self.resource(op, &object.api_version, &object.kind).await?;
        let request = Request::new(Method::PATCH, path_to_write(&resource, object)?, format!("update {object}"));
        let request = match patch {
            Patch::Merge(patch) => request.body(MERGE_PATCH, json::to_bytes(patch)),
            Patch::Json(patch) => request.body(JSON_PATCH, json::to_bytes(patch)),
        };
        self.write_plain(op, &resource, request, manager).await
    }

    async fn write_plain(
        &self,
        op: &Operation,
        resource: &Resource,
        request: Request,
        manager: &str,
    ) -> Result<Object> {
        let request = request.query("fieldManager", manager).accept(METADATA);
        self.object_in(resource, &request, &self.client.send(op, &request).await?.body)
    }

    /// Asks for one object's deletion, without waiting. It is no error if the object is gone already.
    pub async fn remove(&self, op: &Operation, object: &ObjectRef) -> Result<()> {
        self.request_deletion(op, object, None, Propagation::Background).await.map(drop)
    }

    /// Asks for the deletion of an object, if it still has this UID. Returns it if it lingers, and `None` only on
    /// proof that it is gone.
    pub(crate) async fn request_deletion(
        &self,
        op: &Operation,
        object: &ObjectRef,
        uid: Option<&str>,
        propagation: Propagation,
    ) -> Result<Option<Object>> {
        let options = json::to_bytes(&json!({"propagationPolicy": propagation.name(), "preconditions": {"uid": uid}}));
        let request = |path| {
            Request::new(Method::DELETE, path, format!("delete {object}")).body(JSON, options.clone()).accept(METADATA)
        };
        let (mut backoff, mut attempts) = (Backoff::default(), 0);
        loop {
            let doubt = match self.if_present(op, object, &request).await {
                Ok(None) => return Ok(None),
                Ok(Some((resource, request, body))) => {
                    let answer: Object = self.client.parse(&request, &body)?;
                    if shows_gone(&answer, object) {
                        return Ok(None);
                    }
                    if answer.is_terminating() {
                        return Ok(Some(answer.typed(&resource.api_version, &resource.kind)));
                    }
                    self.client.unexpected(&request, b"the object is still there")
                }
                // Either the UID differs, or the deletion lost to another write.
                Err(error) if error.http_code() == Some(409) => error,
                Err(error) => return Err(error),
            };
            attempts += 1;
            match self.get_metadata(op, object).await?.filter(|live| uid.is_none() || live.uid() == uid) {
                Some(live) if !live.is_terminating() && attempts == MAX_DELETIONS => return Err(doubt),
                Some(live) if !live.is_terminating() => op.run(format!("deleting {object}"), backoff.pause()).await?,
                gone_or_going => return Ok(gone_or_going),
            }
        }
    }

    /// Says so in a preview if the namespace is missing. That is no error, since another resource may yet make it.
    pub async fn foresee_namespace(&self, op: &Operation, name: &str) {
        if let Ok(None) = self.get_metadata(op, &ObjectRef::new("v1", "Namespace", None, name)).await {
            op.notice(&format!(
                "the namespace {name} does not exist yet: unless this update makes it first, set `createNamespace`"
            ));
        }
    }

    /// Creates the namespace unless it exists. A user who may not create namespaces passes if it does.
    pub async fn ensure_namespace(
        &self,
        op: &Operation,
        name: &str,
        manager: &str,
        annotation: Option<(&str, &str)>,
    ) -> Result<()> {
        let reference = ObjectRef::new("v1", "Namespace", None, name);
        let may_read = match self.get_metadata(op, &reference).await {
            Ok(Some(live)) if live.is_terminating() => self.await_gone(op, live).await.map(|()| true)?,
            Ok(Some(_)) => return Ok(()),
            Ok(None) => true,
            Err(error) if error.is_forbidden() => false,
            Err(error) => return Err(error),
        };
        let namespace =
            json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": {"name": name}}});
        let mut namespace = Object::new(namespace);
        annotation.into_iter().for_each(|(key, value)| namespace.set_annotation(key, value));
        match self.create(op, &namespace, manager).await {
            // If it is missing after all, the first write into it says so.
            Err(error) if error.is_already_exists() || (error.is_forbidden() && !may_read) => Ok(()),
            outcome => outcome.map(drop),
        }
    }
}
