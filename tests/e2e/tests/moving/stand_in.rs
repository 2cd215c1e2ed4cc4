//! A `kubernetes` plugin that serves the one resource that stays with it, `child`, and remembers any other call.

use std::sync::{Arc, Mutex};

use keelson_e2e::{Objects, Stack};
use keelson_pulumi_plugin::testing::serve_in_process;
use keelson_pulumi_plugin::*;

#[derive(Clone)]
pub struct StandIn {
    objects: Objects,
    strays: Arc<Mutex<Vec<String>>>,
}

impl StandIn {
    /// Serves from this process, and makes the stack's engine attach to it.
    pub async fn attach(stack: &mut Stack, objects: &Objects) -> Self {
        let stand_in = Self { objects: objects.clone(), strays: Arc::default() };
        let served = stand_in.clone();
        let (client, _) = serve_in_process(None, |_| served).await.unwrap();
        stack.project.environment.insert("PULUMI_DEBUG_PROVIDERS", format!("kubernetes:{}", client.port()).into());
        stand_in
    }

    #[track_caller]
    pub fn assert_no_stray_calls(&self) {
        assert_eq!(*self.strays.lock().unwrap(), [""; 0], "pulumi-kubernetes was called about what has moved");
    }

    fn refuse<T>(&self, call: &str, subject: &str) -> Result<T> {
        self.strays.lock().unwrap().push(format!("{call} {subject}"));
        Err(Error::new(format!("the stand-in got {call} of {subject}")))
    }

    fn only_child(&self, call: &str, urn: &Urn) -> Result<()> {
        if urn.name() == "child" { Ok(()) } else { self.refuse(call, urn.as_str()) }
    }
}

impl Provider for StandIn {
    async fn version(&self) -> Result<String> {
        Ok("4.32.0".to_owned())
    }

    async fn schema(&self) -> Result<String> {
        Ok(r#"{"name": "kubernetes"}"#.to_owned())
    }

    async fn check_config(&self, request: CheckRequest) -> Result<CheckResponse> {
        Ok(CheckResponse { inputs: request.inputs, failures: Vec::new() })
    }

    async fn diff_config(&self, _: DiffRequest) -> Result<DiffResponse> {
        Ok(DiffResponse::default())
    }

    async fn configure(&self, _: ConfigureRequest) -> Result<()> {
        Ok(())
    }

    async fn check(&self, request: CheckRequest) -> Result<CheckResponse> {
        self.only_child("Check", &request.urn)?;
        Ok(CheckResponse { inputs: request.old_inputs, failures: Vec::new() })
    }

    async fn diff(&self, request: DiffRequest) -> Result<DiffResponse> {
        self.only_child("Diff", &request.urn).map(|()| DiffResponse::default())
    }

    async fn create(&self, request: CreateRequest) -> Result<CreateResponse> {
        self.refuse("Create", request.urn.as_str())
    }

    async fn read(&self, request: ReadRequest) -> Result<Option<ReadResponse>> {
        self.only_child("Read", &request.urn)?;
        Ok(Some(ReadResponse { id: request.id, inputs: None, outputs: request.outputs }))
    }

    async fn update(&self, request: UpdateRequest) -> Result<UpdateResponse> {
        self.refuse("Update", request.urn.as_str())
    }

    async fn delete(&self, request: DeleteRequest) -> Result<()> {
        self.only_child("Delete", &request.urn)?;
        self.objects.delete("ConfigMap", request.id.rsplit('/').next().unwrap_or_default()).await;
        Ok(())
    }

    async fn invoke(&self, request: InvokeRequest) -> Result<InvokeResponse> {
        self.refuse("Invoke", &request.token)
    }

    async fn construct(&self, _: ConstructRequest) -> Result<ConstructResponse> {
        self.refuse("Construct", "a component")
    }
}
