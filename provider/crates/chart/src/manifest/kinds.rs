//! The order in which Helm installs and removes kinds.

const INSTALL_ORDER: [&str; 38] = [
    "PriorityClass",
    "Namespace",
    "NetworkPolicy",
    "ResourceQuota",
    "LimitRange",
    "PodSecurityPolicy",
    "PodDisruptionBudget",
    "ServiceAccount",
    "Secret",
    "SecretList",
    "ConfigMap",
    "StorageClass",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "CustomResourceDefinition",
    "ClusterRole",
    "ClusterRoleList",
    "ClusterRoleBinding",
    "ClusterRoleBindingList",
    "Role",
    "RoleList",
    "RoleBinding",
    "RoleBindingList",
    "Service",
    "DaemonSet",
    "Pod",
    "ReplicationController",
    "ReplicaSet",
    "Deployment",
    "HorizontalPodAutoscaler",
    "StatefulSet",
    "Job",
    "CronJob",
    "IngressClass",
    "Ingress",
    "APIService",
    "MutatingWebhookConfiguration",
    "ValidatingWebhookConfiguration",
];

/// A key that sorts kinds for installing. Kinds that Helm does not list come last, alphabetically.
pub fn install_rank(kind: &str) -> (usize, &str) {
    (position(kind).unwrap_or(usize::MAX), kind)
}

/// A key that sorts kinds for removing: the reverse of installing, except that Services go before the workloads and
/// that unlisted kinds still come last.
pub fn uninstall_rank(kind: &str) -> (usize, &str) {
    // `Service` sorts after `IngressClass`, so sharing its place puts it just behind.
    let listed = position(if kind == "Service" { "IngressClass" } else { kind });
    (listed.map_or(usize::MAX, |index| INSTALL_ORDER.len() - index), kind)
}

fn position(kind: &str) -> Option<usize> {
    INSTALL_ORDER.iter().position(|listed| *listed == kind)
}
