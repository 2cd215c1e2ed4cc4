//! The engine's side of the provider protocol.

use tonic::transport::Channel;

use crate::wire::pb::resource_provider_client::ResourceProviderClient;
use crate::wire::{self, MAX_MESSAGE_BYTES, Wire, from_status, pb};
use crate::{
    CheckRequest, CheckResponse, ConfigureRequest, ConstructRequest, ConstructResponse, CreateRequest, CreateResponse,
    DeleteRequest, DiffRequest, DiffResponse, InvokeRequest, InvokeResponse, Provider, ReadRequest, ReadResponse,
    Result, UpdateRequest, UpdateResponse,
};

/// A running plugin, called through the [`Provider`] trait. Clones share one connection.
#[derive(Clone, Debug)]
pub struct ProviderClient(ResourceProviderClient<Channel>, u16);

impl ProviderClient {
    /// Takes the port that the plugin printed. The connection is made by the first call.
    pub fn connect(port: u16) -> Result<ProviderClient> {
        let channel = wire::channel(&format!("127.0.0.1:{port}"))?;
        Ok(ProviderClient(ResourceProviderClient::new(channel).max_decoding_message_size(MAX_MESSAGE_BYTES), port))
    }

    /// The plugin's port, as `PULUMI_DEBUG_PROVIDERS` takes it.
    pub fn port(&self) -> u16 {
        self.1
    }

    /// Gives the engine's address to a plugin that was started without one.
    pub async fn attach(&self, engine_address: &str) -> Result<()> {
        wire::reply(self.0.clone().attach(pb::PluginAttach { address: engine_address.to_owned() }).await)
    }

    /// What the engine sends on Ctrl-C.
    pub async fn cancel(&self) -> Result<()> {
        wire::reply(self.0.clone().cancel(()).await)
    }
}

impl Provider for ProviderClient {
    async fn version(&self) -> Result<String> {
        Ok(self.0.clone().get_plugin_info(()).await.map_err(from_status)?.into_inner().version)
    }

    async fn schema(&self) -> Result<String> {
        Ok(self.0.clone().get_schema(pb::GetSchemaRequest {}).await.map_err(from_status)?.into_inner().schema)
    }

    async fn configure(&self, request: ConfigureRequest) -> Result<()> {
        self.0.clone().configure(request.encode()).await.map(drop).map_err(from_status)
    }

    async fn check_config(&self, request: CheckRequest) -> Result<CheckResponse> {
        wire::reply(self.0.clone().check_config(request.encode()).await)
    }

    async fn diff_config(&self, request: DiffRequest) -> Result<DiffResponse> {
        wire::reply(self.0.clone().diff_config(request.encode()).await)
    }

    async fn check(&self, request: CheckRequest) -> Result<CheckResponse> {
        wire::reply(self.0.clone().check(request.encode()).await)
    }

    async fn diff(&self, request: DiffRequest) -> Result<DiffResponse> {
        wire::reply(self.0.clone().diff(request.encode()).await)
    }

    async fn create(&self, request: CreateRequest) -> Result<CreateResponse> {
        wire::reply(self.0.clone().create(request.encode()).await)
    }

    async fn read(&self, request: ReadRequest) -> Result<Option<ReadResponse>> {
        wire::reply(self.0.clone().read(request.encode()).await)
    }

    async fn update(&self, request: UpdateRequest) -> Result<UpdateResponse> {
        wire::reply(self.0.clone().update(request.encode()).await)
    }

    async fn delete(&self, request: DeleteRequest) -> Result<()> {
        wire::reply(self.0.clone().delete(request.encode()).await)
    }

    async fn invoke(&self, request: InvokeRequest) -> Result<InvokeResponse> {
        wire::reply(self.0.clone().invoke(request.encode()).await)
    }

    async fn construct(&self, request: ConstructRequest) -> Result<ConstructResponse> {
        wire::reply(self.0.clone().construct(request.encode()).await)
    }
}
