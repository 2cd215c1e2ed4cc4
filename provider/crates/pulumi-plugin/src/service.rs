//! The gRPC service in front of a [`Provider`].

use std::sync::Arc;

use tokio::task::JoinError;
use tokio_util::task::TaskTracker;
use tonic::{Request, Response, Status};

use crate::wire::pb::resource_provider_server::{ResourceProvider, ResourceProviderServer};
use crate::wire::{self, MAX_MESSAGE_BYTES, Wire, pb};
use crate::{Error, Host, Provider, Result};

type Reply<T> = Result<Response<T>, Status>;

pub(crate) struct Service<P> {
    provider: Arc<P>,
    host: Host,
    calls: TaskTracker,
}

impl<P: Provider> Service<P> {
    pub(crate) fn server(provider: P, host: Host, calls: TaskTracker) -> ResourceProviderServer<Self> {
        ResourceProviderServer::new(Service { provider: Arc::new(provider), host, calls })
            .max_decoding_message_size(MAX_MESSAGE_BYTES)
    }

    /// Runs a call as its own task, and sees its messages delivered before the engine can take the run as over.
    async fn run<T: Send + 'static>(&self, call: impl Future<Output = Result<T>> + Send + 'static) -> Result<T> {
        let result = self.calls.spawn(Box::pin(call)).await.unwrap_or_else(|error| Err(crashed(error)));
        self.host.engine.flush().await;
        result
    }

    async fn call<Q: Wire, R: Wire + Send + 'static, F: Future<Output = Result<R>> + Send + 'static>(
        &self,
        request: Request<Q::Message>,
        handle: impl FnOnce(Arc<P>, Q) -> F,
    ) -> Reply<R::Message> {
        let call = handle(self.provider.clone(), Q::decode(request.into_inner()).map_err(wire::to_status)?);
        wire::respond(self.run(call).await)
    }
}

/// The panic's own message is left out, since it may quote a secret.
fn crashed(_: JoinError) -> Error {
    Error::new("the provider hit a bug, please report it: a call panicked")
}

#[tonic::async_trait]
impl<P: Provider> ResourceProvider for Service<P> {
    async fn handshake(&self, request: Request<pb::ProviderHandshakeRequest>) -> Reply<pb::ProviderHandshakeResponse> {
        let address = request.into_inner().engine_address;
        if !address.is_empty() {
            self.host.engine.attach(&address).map_err(wire::to_status)?;
        }
        Ok(Response::new(pb::ProviderHandshakeResponse { accept_secrets: true }))
    }

    async fn attach(&self, request: Request<pb::PluginAttach>) -> Reply<()> {
        wire::respond(self.host.engine.attach(&request.into_inner().address))
    }

    async fn cancel(&self, _: Request<()>) -> Reply<()> {
        self.host.cancel.cancel();
        Ok(Response::new(()))
    }

    async fn get_plugin_info(&self, _: Request<()>) -> Reply<pb::PluginInfo> {
        let version = self.provider.version().await.map_err(wire::to_status)?;
        Ok(Response::new(pb::PluginInfo { version }))
    }

    async fn get_schema(&self, _: Request<pb::GetSchemaRequest>) -> Reply<pb::GetSchemaResponse> {
        let schema = self.provider.schema().await.map_err(wire::to_status)?;
        Ok(Response::new(pb::GetSchemaResponse { schema }))
    }

    async fn configure(&self, request: Request<pb::ConfigureRequest>) -> Reply<pb::ConfigureResponse> {
        self.call(request, |provider, request| async move { provider.configure(request).await }).await?;
        Ok(Response::new(pb::ConfigureResponse { accept_secrets: true, supports_preview: true }))
    }

    async fn check_config(&self, request: Request<pb::CheckRequest>) -> Reply<pb::CheckResponse> {
        self.call(request, |provider, request| async move { provider.check_config(request).await }).await
    }

    async fn diff_config(&self, request: Request<pb::DiffRequest>) -> Reply<pb::DiffResponse> {
        self.call(request, |provider, request| async move { provider.diff_config(request).await }).await
    }

    async fn check(&self, request: Request<pb::CheckRequest>) -> Reply<pb::CheckResponse> {
        self.call(request, |provider, request| async move { provider.check(request).await }).await
    }

    async fn diff(&self, request: Request<pb::DiffRequest>) -> Reply<pb::DiffResponse> {
        self.call(request, |provider, request| async move { provider.diff(request).await }).await
    }

    async fn create(&self, request: Request<pb::CreateRequest>) -> Reply<pb::CreateResponse> {
        self.call(request, |provider, request| async move { provider.create(request).await }).await
    }

    async fn read(&self, request: Request<pb::ReadRequest>) -> Reply<pb::ReadResponse> {
        self.call(request, |provider, request| async move { provider.read(request).await }).await
    }

    async fn update(&self, request: Request<pb::UpdateRequest>) -> Reply<pb::UpdateResponse> {
        self.call(request, |provider, request| async move { provider.update(request).await }).await
    }

    async fn delete(&self, request: Request<pb::DeleteRequest>) -> Reply<()> {
        self.call(request, |provider, request| async move { provider.delete(request).await }).await
    }

    async fn invoke(&self, request: Request<pb::InvokeRequest>) -> Reply<pb::InvokeResponse> {
        self.call(request, |provider, request| async move { provider.invoke(request).await }).await
    }

    async fn construct(&self, request: Request<pb::ConstructRequest>) -> Reply<pb::ConstructResponse> {
        self.call(request, |provider, request| async move { provider.construct(request).await }).await
    }
}
