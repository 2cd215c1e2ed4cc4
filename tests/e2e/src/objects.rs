//! Kubernetes objects by kind and name, as the administrator.

use serde_json::{Value as Json, json};

use crate::{Api, SCRIPT, documents, eventually};

/// The field manager of [`Objects::apply`].
const MANAGER: &str = "someone-else";

/// Where a kind is looked for first.
const USUAL_VERSIONS: [&str; 7] = [
    "v1",
    "apps/v1",
    "batch/v1",
    "apiextensions.k8s.io/v1",
    "rbac.authorization.k8s.io/v1",
    "networking.k8s.io/v1",
    "autoscaling/v2",
];

/// The objects of one namespace, and the cluster-wide ones.
///
/// A `kind` is a built-in one such as `Deployment`, one of the test's own API group such as `Widget`, or any with its
/// API version in front, such as `cert-manager.io/v1/Issuer`.
#[derive(Clone, Debug)]
pub struct Objects {
    api: Api,
    namespace: String,
    test_id: String,
}

impl Objects {
    pub(crate) fn new(api: Api, test_id: &str) -> Self {
        Self { api, namespace: test_id.to_owned(), test_id: test_id.to_owned() }
    }

    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    /// The client underneath, which takes URL paths.
    pub fn api(&self) -> &Api {
        &self.api
    }

    /// The objects of another namespace.
    pub fn within(&self, namespace: &str) -> Self {
        Self { namespace: namespace.to_owned(), ..self.clone() }
    }

    /// The object, unless it or its kind does not exist.
    pub async fn find(&self, kind: &str, name: &str) -> Option<Json> {
        self.api.get(&format!("{}/{name}", self.collection(kind).await?)).await.expect("the object can be read")
    }

    /// The object, which must exist.
    pub async fn get(&self, kind: &str, name: &str) -> Json {
        self.find(kind, name).await.unwrap_or_else(|| panic!("there is no {kind} {name} in {}", self.namespace))
    }

    pub async fn exists(&self, kind: &str, name: &str) -> bool {
        self.find(kind, name).await.is_some()
    }

    /// The UID of an object that must exist.
    pub async fn uid(&self, kind: &str, name: &str) -> Json {
        self.get(kind, name).await["metadata"]["uid"].take()
    }

    pub async fn list(&self, kind: &str) -> Vec<Json> {
        let Some(collection) = self.collection(kind).await else { return Vec::new() };
        self.api.list(&collection).await.expect("the objects can be listed")
    }

    /// The names of the objects of a kind, in order, but for the two that Kubernetes puts into every namespace.
    pub async fn names(&self, kind: &str) -> Vec<String> {
        let objects = self.list(kind).await;
        let names = objects.iter().filter_map(|object| object["metadata"]["name"].as_str());
        let automatic = [("ConfigMap", "kube-root-ca.crt"), ("ServiceAccount", "default")];
        names.filter(|name| !automatic.contains(&(kind, name))).map(str::to_owned).collect()
    }

    /// Applies YAML or JSON documents as another field manager, waiting for each one's kind to be served.
    pub async fn apply(&self, manifest: impl ToString) {
        for object in documents(&crate::dedent(&manifest.to_string())) {
            let field = |pointer| object.pointer(pointer).and_then(Json::as_str);
            let kind = format!("{}/{}", field("/apiVersion").expect("an apiVersion"), field("/kind").expect("a kind"));
            let objects = self.within(field("/metadata/namespace").unwrap_or(&self.namespace));
            eventually(&format!("{kind} is served"), async || objects.collection(&kind).await.is_some()).await;
            let path = objects.path(&kind, field("/metadata/name").expect("a name")).await;
            self.api.apply(&path, MANAGER, &object).await.expect("the object is applied");
        }
    }

    /// Sends a JSON merge patch, as `kubectl edit` would.
    pub async fn patch(&self, kind: &str, name: &str, patch: Json) -> Json {
        self.api.patch(&self.path(kind, name).await, &patch).await.expect("the object is patched")
    }

    /// Merges `status` into the object's status subresource.
    pub async fn patch_status(&self, kind: &str, name: &str, status: Json) -> Json {
        self.patch(kind, &format!("{name}/status"), json!({"status": status})).await
    }

    /// Starts a deletion, of the object's dependents too.
    pub async fn delete(&self, kind: &str, name: &str) {
        let path = format!("{}?propagationPolicy=Background", self.path(kind, name).await);
        self.api.delete(&path).await.expect("the object is deleted");
    }

    /// Waits until the object exists and `holds`.
    pub async fn until(&self, kind: &str, name: &str, holds: impl Fn(&Json) -> bool) -> Json {
        let mut found = None;
        let look = async || {
            found = self.find(kind, name).await.filter(&holds);
            found.is_some()
        };
        eventually(&format!("{kind} {name} is as expected"), look).await;
        found.unwrap_or_default()
    }

    pub async fn until_exists(&self, kind: &str, name: &str) -> Json {
        self.until(kind, name, |_| true).await
    }

    pub async fn until_gone(&self, kind: &str, name: &str) {
        eventually(&format!("{kind} {name} is gone"), async || !self.exists(kind, name).await).await;
    }

    /// Makes every pod of the namespace, present and future, follow a [script](keelson_sandbox::simulator::script)
    /// whatever its image. `ready` heals them all.
    pub async fn script_pods(&self, script: &str) {
        self.patch("Namespace", &self.namespace, json!({"metadata": {"annotations": {SCRIPT: script}}})).await;
    }

    /// The status of each of a release's records, oldest first.
    pub async fn history(&self, release: &str) -> Vec<String> {
        self.revisions(release).await.into_iter().map(|(_, status)| status).collect()
    }

    /// The number and status of each of a release's records, oldest first.
    pub async fn revisions(&self, release: &str) -> Vec<(u32, String)> {
        let path = format!("/api/v1/namespaces/{}/secrets?labelSelector=owner=helm,name={release}", self.namespace);
        let records = self.api.list_metadata(&path).await.expect("the records can be listed");
        let revision =
            |labels: &Json| Some((labels["version"].as_str()?.parse().ok()?, labels["status"].as_str()?.into()));
        let mut revisions: Vec<_> = records
            .iter()
            .map(|record| revision(&record["metadata"]["labels"]).expect("a record has Helm's labels"))
            .collect();
        revisions.sort();
        revisions
    }

    /// The URL path of an object whose kind is served.
    pub async fn path(&self, kind: &str, name: &str) -> String {
        format!("{}/{name}", self.collection(kind).await.unwrap_or_else(|| panic!("{kind} is not served")))
    }

    pub(crate) async fn collection(&self, kind: &str) -> Option<String> {
        if let Some((version, kind)) = kind.rsplit_once('/') {
            return self.collection_in(version, kind).await;
        }
        for version in USUAL_VERSIONS {
            if let Some(collection) = self.collection_in(version, kind).await {
                return Some(collection);
            }
        }
        let groups = self.api.get("/apis").await.expect("discovery works")?;
        let versions =
            groups["groups"].as_array()?.iter().filter_map(|group| group["preferredVersion"]["groupVersion"].as_str());
        // Other tests have kinds of the same name in their groups.
        for version in versions.filter(|version| version.contains(&self.test_id) || !version.contains(".keelson.test/"))
        {
            if let Some(collection) = self.collection_in(version, kind).await {
                return Some(collection);
            }
        }
        None
    }

    async fn collection_in(&self, version: &str, kind: &str) -> Option<String> {
        let prefix = if version == "v1" { "/api/v1".to_owned() } else { format!("/apis/{version}") };
        let served = match self.api.get(&prefix).await {
            Err(error) if keelson_sandbox::ApiError::code_of(&error) == Some(503) => None,
            served => served.expect("discovery works"),
        }?;
        let is_whole = |resource: &Json| resource["name"].as_str().is_some_and(|name| !name.contains('/'));
        let resource =
            served["resources"].as_array()?.iter().find(|resource| resource["kind"] == kind && is_whole(resource))?;
        let scope =
            if resource["namespaced"] == true { format!("/namespaces/{}", self.namespace) } else { String::new() };
        Some(format!("{prefix}{scope}/{}", resource["name"].as_str()?))
    }
}
