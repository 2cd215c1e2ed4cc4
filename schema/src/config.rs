//! The provider's configuration.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A connection to one cluster, and the logins for chart registries.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProviderConfig {
    /// A kubeconfig: its path, a list of paths, or its contents in YAML or JSON. With neither this nor
    /// `connection`, the provider uses `KUBECONFIG`, then `~/.kube/config`, then the pod's service account.
    #[schemars(extend("secret" = true))]
    pub kubeconfig: Option<Kubeconfig>,
    /// The kubeconfig's context to use. The default is its current one.
    pub context: Option<String>,
    /// The kubeconfig's cluster to use, in place of the context's.
    pub cluster: Option<String>,
    /// The namespace of resources that name none. The default is the context's, else `default`.
    pub namespace: Option<String>,
    /// A connection given field by field, in place of `kubeconfig`.
    pub connection: Option<Connection>,
    /// Use the service account of the pod that Pulumi runs in, and no kubeconfig.
    #[serde(default)]
    pub in_cluster: bool,
    /// Act as another user.
    pub impersonate: Option<Impersonation>,
    /// What to do when the configuration leads to another cluster than before.
    #[serde(default)]
    pub on_cluster_change: ClusterChange,
    /// Forget the resources of a cluster that cannot be reached, on refresh and destroy, instead of failing.
    #[serde(default)]
    pub delete_unreachable: bool,
    /// Tells apart stacks that have the same project and stack names and share a cluster.
    pub owner: Option<String>,
    /// The most requests that are sent to the cluster at one time, and the most objects of one resource that are
    /// worked on. The default is 64.
    pub max_requests_in_flight: Option<u32>,
    /// Seconds that one request to the cluster may take. The default is 60.
    pub request_timeout: Option<u32>,
    /// A directory in which a preview writes the whole plan of each resource that changes, as JSON and as Markdown.
    pub plan_dir: Option<String>,
    /// Logins for OCI registries.
    #[serde(default)]
    pub registries: Vec<RegistryLogin>,
    /// The path of Helm's `repositories.yaml`. The default is where Helm keeps it.
    pub repository_config: Option<String>,
    /// The path of Helm's registry logins. The default is where Helm keeps them.
    pub registry_config: Option<String>,
    /// The directory for downloaded charts and indexes. The default is `keelson` in the user's cache directory.
    pub cache_dir: Option<String>,
    /// Ask the source about exact chart versions that are in the cache too, in case one was published again.
    #[serde(default)]
    pub revalidate_charts: bool,
    /// Seconds that a repository, a registry or a credential helper may stay silent. The default is 30.
    pub download_timeout: Option<u32>,
}

/// One kubeconfig, or the paths of several that are merged.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Kubeconfig {
    PathOrContents(String),
    Paths(Vec<String>),
}

/// A cluster's address and credentials, as a cloud provider's outputs give them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Connection {
    /// The API server's URL.
    pub host: String,
    /// The cluster's certificate authority, in PEM or base64-encoded PEM.
    pub ca_certificate: Option<String>,
    /// A bearer token.
    #[schemars(extend("secret" = true))]
    pub token: Option<String>,
    /// The path of a file that holds a bearer token, read again as it changes.
    pub token_file: Option<String>,
    /// A client certificate, in PEM or base64-encoded PEM.
    pub client_certificate: Option<String>,
    /// The key of the client certificate, in PEM or base64-encoded PEM.
    #[schemars(extend("secret" = true))]
    pub client_key: Option<String>,
    /// A program that prints credentials.
    pub exec: Option<ExecCredentials>,
    /// The URL of an HTTP or SOCKS5 proxy.
    pub proxy_url: Option<String>,
    /// The name to expect in the server's certificate, in place of the host's.
    pub tls_server_name: Option<String>,
    /// Do not check the server's certificate.
    #[serde(default)]
    pub insecure_skip_tls_verify: bool,
}

/// A Kubernetes credential plugin.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ExecCredentials {
    /// The program's path, or its name on `PATH`.
    pub command: String,
    /// Its arguments.
    #[serde(default)]
    pub args: Vec<String>,
    /// Environment variables to add.
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// The version of the protocol. The default is `client.authentication.k8s.io/v1beta1`.
    pub api_version: Option<String>,
}

/// The user to act as.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Impersonation {
    /// The user's name.
    pub user: String,
    /// The user's groups.
    #[serde(default)]
    pub groups: Vec<String>,
}

/// What to do when the configuration leads to another cluster than before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ClusterChange {
    /// Stop before anything is written.
    #[default]
    Fail,
    /// Create every resource in the new cluster, then delete it from the old one if that is still reached.
    Move,
    /// The old cluster is gone: create every resource in the new one, and delete nothing.
    Rebuilt,
}

/// A login for one OCI registry.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RegistryLogin {
    /// The registry's host, with its port if that is not the default.
    pub host: String,
    /// The user name.
    pub username: Option<String>,
    /// The password.
    #[schemars(extend("secret" = true))]
    pub password: Option<String>,
    /// A bearer token.
    #[schemars(extend("secret" = true))]
    pub token: Option<String>,
    /// An identity token, which the registry exchanges for a bearer token.
    #[schemars(extend("secret" = true))]
    pub identity_token: Option<String>,
}
