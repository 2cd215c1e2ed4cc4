//! Routes the engine's calls, and keeps secrets out of what goes back as text.

use std::sync::{Arc, OnceLock};

use keelson_pulumi_plugin::{
    CheckRequest, CheckResponse, ConfigureRequest, ConstructRequest, ConstructResponse, CreateRequest, CreateResponse,
    DeleteRequest, DiffRequest, DiffResponse, Error, Host, InvokeRequest, InvokeResponse, Map, Provider, ReadRequest,
    ReadResponse, Result, UpdateRequest, UpdateResponse, Urn,
};

use crate::call::Call;
use crate::connection::Probe;
use crate::context::Context;
use crate::redact::Redactor;
use crate::{connection, functions, resources};

pub struct Keelson {
    host: Host,
    /// What CheckConfig was told of the provider.
    urn: OnceLock<Urn>,
    /// The connection that CheckConfig opened.
    probe: OnceLock<Arc<Probe>>,
    context: OnceLock<Arc<Context>>,
}

impl Keelson {
    pub fn new(host: Host) -> Self {
        Self { host, urn: OnceLock::new(), probe: OnceLock::new(), context: OnceLock::new() }
    }

    /// Starts a call whose messages hide the secrets among `properties`.
    fn call(&self, method: &str, urn: Option<&Urn>, properties: &[&Map]) -> Result<Call> {
        tracing::debug!(method, urn = urn.map(Urn::as_str));
        let context = self.context.get().ok_or_else(|| Error::new("the provider has not been configured"))?;
        Ok(Call::new(context.clone(), urn.cloned(), Redactor::of(properties)))
    }
}

impl Provider for Keelson {
    async fn version(&self) -> Result<String> {
        Ok(keelson_schema::pulumi::VERSION.to_owned())
    }

    async fn schema(&self) -> Result<String> {
        Ok(keelson_schema::pulumi::SCHEMA_JSON.to_owned())
    }

    async fn check_config(&self, request: CheckRequest) -> Result<CheckResponse> {
        self.urn.get_or_init(|| request.urn.clone());
        let (response, probe) = connection::check_config(&self.host, request).await.map_err(Error::new)?;
        if let Some(probe) = probe {
            self.probe.get_or_init(|| probe);
        }
        Ok(response)
    }

    async fn diff_config(&self, request: DiffRequest) -> Result<DiffResponse> {
        connection::diff_config(&self.host, request).await.map_err(Error::new)
    }

    async fn configure(&self, request: ConfigureRequest) -> Result<()> {
        let context = Context::new(self.host.clone(), request, self.urn.get(), self.probe.get()).map_err(Error::new)?;
        self.context.set(Arc::new(context)).map_err(|_| Error::new("the provider is configured already"))
    }

    async fn check(&self, request: CheckRequest) -> Result<CheckResponse> {
        let call = self.call("Check", Some(&request.urn), &[&request.inputs, &request.old_inputs])?;
        let mut response = call.finish(resources::check(&call, request).await)?;
        for failure in &mut response.failures {
            failure.reason = call.redactor().redact(&failure.reason);
        }
        Ok(response)
    }

    async fn diff(&self, request: DiffRequest) -> Result<DiffResponse> {
        let call = self.call("Diff", Some(&request.urn), &[&request.inputs, &request.old_inputs])?;
        call.finish(resources::diff(&call, request).await)
    }

    async fn create(&self, request: CreateRequest) -> Result<CreateResponse> {
        let call = self.call("Create", Some(&request.urn), &[&request.inputs])?.previewing(request.preview);
        call.finish(resources::create(&call, request).await)
    }

    async fn read(&self, request: ReadRequest) -> Result<Option<ReadResponse>> {
        let call = self.call("Read", Some(&request.urn), &[&request.inputs])?;
        let is_import = request.outputs.is_empty();
        if !is_import && call.context.is_known() && call.finish(call.gives_up(&request.urn, request.timeout).await)? {
            return Ok(None);
        }
        call.finish(resources::read(&call, request).await)
    }

    async fn update(&self, request: UpdateRequest) -> Result<UpdateResponse> {
        let call = self
            .call("Update", Some(&request.urn), &[&request.inputs, &request.old_inputs])?
            .previewing(request.preview);
        call.finish(resources::update(&call, request).await)
    }

    async fn delete(&self, request: DeleteRequest) -> Result<()> {
        let call = self.call("Delete", Some(&request.urn), &[&request.inputs])?;
        if call.finish(call.gives_up(&request.urn, request.timeout).await)? {
            return Ok(());
        }
        call.finish(resources::delete(&call, request).await)
    }

    async fn invoke(&self, request: InvokeRequest) -> Result<InvokeResponse> {
        let call = self.call(&request.token, None, &[&request.arguments])?;
        let result = call.finish(functions::invoke(&call, &request).await)?;
        Ok(InvokeResponse { result, failures: Vec::new() })
    }

    async fn construct(&self, request: ConstructRequest) -> Result<ConstructResponse> {
        let call = self.call("Construct", None, &[&request.inputs])?.previewing(request.preview);
        call.finish(resources::construct(&call, request).await)
    }
}
