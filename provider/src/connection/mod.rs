//! From the provider's configuration to its cluster.

use anyhow::Result;
use keelson_cluster::{Cluster, Connection, Kubeconfig, Operation};
use keelson_pulumi_plugin::{CheckRequest, CheckResponse, DiffRequest, DiffResponse, Host};
use keelson_schema::ProviderConfig;
use tokio::sync::OnceCell;

use crate::inputs;

/// The provider's way to its cluster, opened on first use.
pub struct Link {
    connection: Connection,
    cluster: OnceCell<Cluster>,
}

impl Link {
    pub fn new(config: &ProviderConfig) -> Self {
        let kubeconfig = match config.kubeconfig.clone() {
            None => Kubeconfig::Ambient,
            Some(keelson_schema::Kubeconfig::Paths(paths)) => Kubeconfig::Paths(paths.iter().map(Into::into).collect()),
            Some(keelson_schema::Kubeconfig::PathOrContents(text)) if text.contains(['\n', '{']) => {
                Kubeconfig::Contents(text)
            }
            Some(keelson_schema::Kubeconfig::PathOrContents(path)) => Kubeconfig::Paths(vec![path.into()]),
        };
        let connection = Connection {
            kubeconfig,
            context: config.context.clone(),
            namespace: config.namespace.clone(),
            ..Connection::default()
        };
        Self { connection, cluster: OnceCell::new() }
    }

    /// The cluster, once it is known to be the one that was meant.
    pub async fn cluster(&self, _op: &Operation) -> Result<Cluster> {
        Ok(self.cluster.get_or_try_init(|| async { Cluster::connect(&self.connection) }).await?.clone())
    }

    /// The namespace of resources that name none. It sends no request.
    pub fn default_namespace(&self) -> Result<String> {
        Ok(Cluster::connect(&self.connection)?.default_namespace().to_owned())
    }
}

pub async fn check_config(_host: &Host, request: CheckRequest) -> Result<CheckResponse> {
    let failures = inputs::decode_config(&request.inputs).err().map(inputs::Invalid::into_failures).unwrap_or_default();
    Ok(CheckResponse { inputs: request.inputs, failures })
}

pub async fn diff_config(_host: &Host, request: DiffRequest) -> Result<DiffResponse> {
    Ok(DiffResponse { needs_update: request.old_inputs != request.inputs, ..DiffResponse::default() })
}
