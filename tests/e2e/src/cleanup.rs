//! Removes what a test left in the shared cluster.

use anyhow::Result;
use futures::future::try_join_all;

use crate::Api;

const CLUSTER_WIDE: [&str; 12] = [
    "/api/v1/namespaces",
    "/api/v1/persistentvolumes",
    "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations",
    "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies",
    "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings",
    "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations",
    "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
    "/apis/networking.k8s.io/v1/ingressclasses",
    "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings",
    "/apis/rbac.authorization.k8s.io/v1/clusterroles",
    "/apis/scheduling.k8s.io/v1/priorityclasses",
    "/apis/storage.k8s.io/v1/storageclasses",
];

/// Starts the deletion of each cluster-wide object whose name contains `id`.
pub(crate) async fn delete_everything_named(api: &Api, id: &str) -> Result<()> {
    let deletions = CLUSTER_WIDE.map(async |collection| {
        for object in api.list_metadata(collection).await? {
            if let Some(name) = object["metadata"]["name"].as_str().filter(|name| name.contains(id)) {
                api.delete(&format!("{collection}/{name}")).await?;
            }
        }
        Ok(())
    });
    try_join_all(deletions).await.map(drop)
}
