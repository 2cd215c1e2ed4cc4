//! What a provider implements.

use tokio_util::sync::CancellationToken;

use crate::{
    CheckRequest, CheckResponse, ConfigureRequest, ConstructRequest, ConstructResponse, CreateRequest, CreateResponse,
    DeleteRequest, DiffRequest, DiffResponse, Engine, InvokeRequest, InvokeResponse, ReadRequest, ReadResponse, Result,
    UpdateRequest, UpdateResponse,
};

/// What the process around a provider gives it.
#[derive(Clone, Debug)]
pub struct Host {
    pub engine: Engine,
    /// Cancelled by the user's Ctrl-C, by a signal, and when the engine is gone. Running calls should then return promptly.
    pub cancel: CancellationToken,
}

/// A resource provider. Implement the methods with `async fn`.
///
/// Each call runs as its own task, to its end even if the engine hangs up. A panic fails only that call.
pub trait Provider: Send + Sync + 'static {
    /// The plugin's version, without a leading `v`.
    fn version(&self) -> impl Future<Output = Result<String>> + Send;

    /// The package schema, as JSON text. Called without Configure.
    fn schema(&self) -> impl Future<Output = Result<String>> + Send;

    fn check_config(&self, request: CheckRequest) -> impl Future<Output = Result<CheckResponse>> + Send;

    fn diff_config(&self, request: DiffRequest) -> impl Future<Output = Result<DiffResponse>> + Send;

    fn configure(&self, request: ConfigureRequest) -> impl Future<Output = Result<()>> + Send;

    fn check(&self, request: CheckRequest) -> impl Future<Output = Result<CheckResponse>> + Send;

    fn diff(&self, request: DiffRequest) -> impl Future<Output = Result<DiffResponse>> + Send;

    fn create(&self, request: CreateRequest) -> impl Future<Output = Result<CreateResponse>> + Send;

    /// `None` says that the resource is gone, and removes it from state.
    fn read(&self, request: ReadRequest) -> impl Future<Output = Result<Option<ReadResponse>>> + Send;

    fn update(&self, request: UpdateRequest) -> impl Future<Output = Result<UpdateResponse>> + Send;

    fn delete(&self, request: DeleteRequest) -> impl Future<Output = Result<()>> + Send;

    fn invoke(&self, request: InvokeRequest) -> impl Future<Output = Result<InvokeResponse>> + Send;

    fn construct(&self, request: ConstructRequest) -> impl Future<Output = Result<ConstructResponse>> + Send;
}
