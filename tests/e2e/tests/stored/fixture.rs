//! One pinned format: a project, and the state and the objects that a build made of it.

use std::fs;
use std::path::PathBuf;

use keelson_e2e::*;
use keelson_sandbox::project::copy_sources;

pub const STATE: &str = "state.json";
pub const OBJECTS: &str = "objects.json";

/// `kube-system` and `default` identify the cluster.
const NAMESPACES: [&str; 3] = ["kube-system", "default", "shop"];
const KINDS: [&str; 6] =
    ["v1/ConfigMap", "v1/Secret", "v1/Service", "apps/v1/Deployment", "stored.test/v1/Widget", "stored.test/v1/Gadget"];

pub struct Fixture {
    pub directory: PathBuf,
}

impl Fixture {
    pub fn named(name: &str) -> Self {
        Self { directory: workspace().join("tests/e2e/tests/stored").join(name) }
    }

    /// An empty stack of the project, and the proxy through which it reaches the test's own cluster.
    pub async fn project(&self, t: &Test) -> (Stack, Proxy) {
        let (stack, proxy) = (t.stack(Language::Python).await, t.proxy());
        fs::write(t.home().kubeconfig(), proxy.kubeconfig()).unwrap();
        copy_sources(&self.directory.join("project"), stack.directory()).unwrap();
        (stack, proxy)
    }

    /// Only the UIDs differ from what was pinned.
    pub async fn restore(&self, t: &Test, stack: &Stack) {
        let read = |name| fs::read_to_string(self.directory.join(name)).unwrap();
        let objects: Vec<Json> = serde_json::from_str(&read(OBJECTS)).unwrap();
        let state = t.restore(&objects, read(STATE)).await;
        stack.import_resources(serde_json::from_str(&state).unwrap()).await;
    }
}

/// The objects that a project may have made, in an order in which they can be created.
pub async fn all_objects(t: &Test) -> Vec<Json> {
    let mut objects = Vec::new();
    for name in NAMESPACES {
        objects.push(t.get("Namespace", name).await);
    }
    let crds = [("apiextensions.k8s.io/v1/CustomResourceDefinition", "")];
    let namespaced = KINDS.into_iter().flat_map(|kind| NAMESPACES[1..].iter().map(move |namespace| (kind, *namespace)));
    for (kind, namespace) in crds.into_iter().chain(namespaced) {
        for mut object in t.within(namespace).list(kind).await {
            // The items of a list do not repeat these.
            let (version, kind) = kind.rsplit_once('/').unwrap();
            (object["apiVersion"], object["kind"]) = (version.into(), kind.into());
            objects.push(object);
        }
    }
    objects.retain(|object| !matches!(object["metadata"]["name"].as_str(), Some("kube-root-ca.crt" | "kubernetes")));
    objects
}
