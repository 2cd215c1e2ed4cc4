//! A provider that does nothing, with which `pulumi up` costs only what the engine and the program do.

use keelson_pulumi_plugin::*;

struct Idle;

#[derive(clap::Args)]
pub struct Options {
    #[arg(allow_hyphen_values = true)]
    arguments: Vec<String>,
}

#[tokio::main]
pub async fn run(options: &Options) -> anyhow::Result<()> {
    Ok(serve(engine_address(&options.arguments), |_| Idle).await?)
}

fn unsupported<T>() -> Result<T> {
    Err(Error::new("the idle provider only creates and updates"))
}

impl Provider for Idle {
    async fn version(&self) -> Result<String> {
        Ok(env!("CARGO_PKG_VERSION").to_owned())
    }

    async fn schema(&self) -> Result<String> {
        unsupported()
    }

    async fn check_config(&self, request: CheckRequest) -> Result<CheckResponse> {
        self.check(request).await
    }

    async fn diff_config(&self, _: DiffRequest) -> Result<DiffResponse> {
        Ok(DiffResponse::default())
    }

    async fn configure(&self, _: ConfigureRequest) -> Result<()> {
        Ok(())
    }

    async fn check(&self, request: CheckRequest) -> Result<CheckResponse> {
        Ok(CheckResponse { inputs: request.inputs, ..Default::default() })
    }

    async fn diff(&self, request: DiffRequest) -> Result<DiffResponse> {
        Ok(DiffResponse { needs_update: request.inputs != request.old_inputs, ..Default::default() })
    }

    async fn create(&self, request: CreateRequest) -> Result<CreateResponse> {
        Ok(CreateResponse { id: request.urn.name().to_owned(), ..Default::default() })
    }

    async fn read(&self, _: ReadRequest) -> Result<Option<ReadResponse>> {
        unsupported()
    }

    async fn update(&self, _: UpdateRequest) -> Result<UpdateResponse> {
        Ok(UpdateResponse::default())
    }

    async fn delete(&self, _: DeleteRequest) -> Result<()> {
        unsupported()
    }

    async fn invoke(&self, _: InvokeRequest) -> Result<InvokeResponse> {
        unsupported()
    }

    async fn construct(&self, _: ConstructRequest) -> Result<ConstructResponse> {
        unsupported()
    }
}
