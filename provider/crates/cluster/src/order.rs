//! The order in which objects are written and removed.

use crate::ObjectRef;

/// A group of objects that need nothing of each other. Stages are applied in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Stage {
    /// Namespaces, CRDs, and the classes that other objects name.
    Foundation,
    /// What pods and bindings refer to or are admitted by: accounts, roles, configuration, quotas and volumes.
    Configuration,
    /// Role bindings, claims and Services.
    Binding,
    /// What makes pods.
    Workload,
    /// What points at a workload: autoscalers, Ingresses and aggregated APIs.
    Routing,
    /// Instances of CRDs, and any kind not listed.
    Custom,
    /// Webhooks and admission policies. They come last, so that they cannot refuse the objects that serve them.
    Admission,
}

impl Stage {
    pub fn of(object: &ObjectRef) -> Self {
        if !is_built_in(object.group()) {
            return Self::Custom;
        }
        match object.kind.as_str() {
            "Namespace"
            | "CustomResourceDefinition"
            | "PriorityClass"
            | "StorageClass"
            | "IngressClass"
            | "RuntimeClass"
            | "CSIDriver" => Self::Foundation,
            "NetworkPolicy"
            | "ResourceQuota"
            | "LimitRange"
            | "PodSecurityPolicy"
            | "PodDisruptionBudget"
            | "ServiceAccount"
            | "ConfigMap"
            | "PersistentVolume"
            | "ClusterRole"
            | "Role" => Self::Configuration,
            // A token Secret whose ServiceAccount is missing is deleted by the cluster.
            "Secret" | "ClusterRoleBinding" | "RoleBinding" | "PersistentVolumeClaim" | "Service" => Self::Binding,
            "DaemonSet"
            | "Pod"
            | "ReplicationController"
            | "ReplicaSet"
            | "Deployment"
            | "StatefulSet"
            | "Job"
            | "CronJob" => Self::Workload,
            "HorizontalPodAutoscaler" | "Ingress" | "APIService" => Self::Routing,
            _ if object.group() == "admissionregistration.k8s.io" => Self::Admission,
            _ => Self::Custom,
        }
    }
}

/// Whether Kubernetes itself serves the group. A CRD's group always has a dot.
pub(crate) fn is_built_in(group: &str) -> bool {
    const GROUPS: [&str; 16] = [
        "admissionregistration",
        "apiextensions",
        "apiregistration",
        "authentication",
        "authorization",
        "certificates",
        "coordination",
        "discovery",
        "events",
        "flowcontrol.apiserver",
        "networking",
        "node",
        "rbac.authorization",
        "resource",
        "scheduling",
        "storage",
    ];
    !group.contains('.') || group.strip_suffix(".k8s.io").is_some_and(|name| GROUPS.contains(&name))
}
