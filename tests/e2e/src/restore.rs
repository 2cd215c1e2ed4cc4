//! Puts an exported stack and its objects into a test's own backend and cluster.

use serde_json::{Value as Json, json};

use crate::{Objects, Stack, eventually};

impl Stack {
    /// Replaces the state with one that `pulumi stack export` printed.
    pub async fn import_state(&self, state: &Json) {
        self.write("state.json", state.to_string());
        self.cli("stack import --file state.json").await;
    }

    /// Replaces the state's resources. Secrets among them must be in plain text, and are encrypted with this stack's key.
    pub async fn import_resources(&self, resources: Vec<Json>) {
        let mut state: Json = serde_json::from_str(&self.exported_state().await).expect("the state is JSON");
        state["deployment"]["resources"] = resources.into();
        self.import_state(&state).await;
    }
}

impl Objects {
    /// Creates exported objects in order, but for those that the cluster has. Returns `state` with their new UIDs.
    pub async fn restore(&self, objects: &[Json], mut state: String) -> String {
        for object in objects {
            let text = |pointer| object.pointer(pointer).and_then(Json::as_str).unwrap_or_default();
            let (kind, name) = (format!("{}/{}", text("/apiVersion"), text("/kind")), text("/metadata/name"));
            let within = self.within(text("/metadata/namespace"));
            eventually(&format!("{kind} is served"), async || within.collection(&kind).await.is_some()).await;
            if !within.exists(&kind, name).await {
                within.create_with_managers(&kind, name, object.clone()).await;
            }
            state = state.replace(text("/metadata/uid"), within.uid(&kind, name).await.as_str().expect("a UID"));
        }
        state
    }

    async fn create_with_managers(&self, kind: &str, name: &str, mut object: Json) {
        let metadata = object["metadata"].as_object_mut().expect("an object has metadata");
        let managers = metadata.remove("managedFields").expect("the object was exported with its managers");
        metadata.retain(|key, _| ["name", "namespace", "labels", "annotations"].contains(&key.as_str()));
        let collection = self.collection(kind).await.expect("the kind is served");
        self.api().create(&collection, &object).await.expect("the object is created");

        let restored = self.patch(kind, name, json!({"metadata": {"managedFields": managers}})).await;
        let entries = restored["metadata"]["managedFields"].as_array().expect("the object has managers");
        let is_restored = |old: &Json| entries.iter().any(|new| new["manager"] == old["manager"]);
        assert!(managers.as_array().is_some_and(|old| old.iter().all(is_restored)), "{restored}");
    }
}
