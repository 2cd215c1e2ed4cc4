//! A provider served over real gRPC.

use std::sync::Arc;
use std::time::Duration;

use futures::future::try_join_all;
use keelson_pulumi_plugin::testing::{ProviderClient, StandInEngine, StandInMonitor, serve_in_process};
use keelson_pulumi_plugin::*;
use tokio::sync::Barrier;

/// More than the streams that an HTTP/2 server allows by default.
const MANY: usize = 500;

struct Subject {
    host: Host,
    everyone_here: Barrier,
}

impl Provider for Subject {
    async fn version(&self) -> Result<String> {
        Ok("1.2.3".into())
    }

    async fn schema(&self) -> Result<String> {
        Ok("{}".into())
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
        (0..50).for_each(|count| self.host.engine.warn(&request.urn, count.to_string()));
        Ok(CheckResponse { inputs: request.inputs, failures: Vec::new() })
    }

    async fn diff(&self, _: DiffRequest) -> Result<DiffResponse> {
        panic!("out of cheese")
    }

    async fn create(&self, request: CreateRequest) -> Result<CreateResponse> {
        self.host.engine.status(&request.urn, "waiting");
        self.host.cancel.cancelled().await;
        Err(Error::partial("made", request.inputs, "cancelled"))
    }

    async fn read(&self, _: ReadRequest) -> Result<Option<ReadResponse>> {
        Ok(None)
    }

    async fn update(&self, _: UpdateRequest) -> Result<UpdateResponse> {
        self.everyone_here.wait().await;
        Ok(UpdateResponse::default())
    }

    async fn delete(&self, _: DeleteRequest) -> Result<()> {
        Err(Error::new("línea 1\nline 2: 100%"))
    }

    async fn invoke(&self, _: InvokeRequest) -> Result<InvokeResponse> {
        Ok(InvokeResponse::default())
    }

    async fn construct(&self, request: ConstructRequest) -> Result<ConstructResponse> {
        let monitor = Monitor::connect(&request.monitor_address)?;
        let registration = Registration { name: request.name, options: request.options, ..Registration::default() };
        let Registered { urn, outputs, .. } = monitor.register(registration).await?;
        monitor.register_outputs(&urn, &outputs).await?;
        Ok(ConstructResponse { urn, outputs, ..ConstructResponse::default() })
    }
}

async fn start() -> (StandInEngine, ProviderClient, tokio::task::JoinHandle<std::io::Result<()>>) {
    let engine = StandInEngine::start().await.unwrap();
    let subject = |host| Subject { host, everyone_here: Barrier::new(MANY) };
    let (client, task) = serve_in_process(Some(engine.address().to_owned()), subject).await.unwrap();
    (engine, client, task)
}

async fn in_time<T>(work: impl Future<Output = T>) -> T {
    tokio::time::timeout(Duration::from_secs(120), work).await.expect("it hangs")
}

#[tokio::test]
async fn large_and_deep_values_pass_and_warnings_arrive_before_the_reply() {
    let (engine, client, _) = start().await;
    let deep = (0..200).fold(Value::secret("leaf"), |inner, _| Value::object([("k", inner)]));
    let inputs = Map::from([("deep".into(), deep), ("large".into(), "x".repeat(6 << 20).into())]);

    let response = client.check(CheckRequest { inputs: inputs.clone(), ..CheckRequest::default() }).await.unwrap();

    assert!(response.inputs == inputs);
    let messages: Vec<_> = engine.logs().into_iter().map(|entry| entry.message).collect();
    assert_eq!(messages, (0..50).map(|count| count.to_string()).collect::<Vec<_>>());
}

#[tokio::test]
async fn a_panic_fails_only_its_own_call() {
    let (_engine, client, _) = start().await;
    let error = client.diff(DiffRequest::default()).await.unwrap_err();
    assert!(error.to_string().contains("panicked") && !error.to_string().contains("out of cheese"), "{error}");
    assert_eq!(client.delete(DeleteRequest::default()).await.unwrap_err().to_string(), "línea 1\nline 2: 100%");
    assert!(client.read(ReadRequest::default()).await.unwrap().is_none());
}

#[tokio::test]
async fn cancel_ends_a_running_call_whose_partial_state_comes_back() {
    let (engine, client, _) = start().await;
    let inputs = Map::from([("token".into(), Value::secret("x".repeat(100_000)))]);
    let create = client.create(CreateRequest { inputs: inputs.clone(), ..CreateRequest::default() });
    let interrupt = async {
        engine.wait_for(|entry| entry.severity == Severity::Status).await;
        client.cancel().await.unwrap();
    };

    let (result, ()) = in_time(async { tokio::join!(create, interrupt) }).await;

    let Err(Error::Partial(failure)) = result else { panic!("{result:?}") };
    assert_eq!((failure.id.as_str(), failure.reasons, failure.outputs), ("made", vec!["cancelled".to_owned()], inputs));
}

#[tokio::test]
async fn calls_never_queue_behind_each_other() {
    let (_engine, client, _) = start().await;
    let updates = in_time(try_join_all((0..MANY).map(|_| client.update(UpdateRequest::default())))).await;
    assert_eq!(updates.unwrap().len(), MANY);
}

#[tokio::test]
async fn the_plugin_stops_when_the_engine_is_gone() {
    let (engine, client, task) = start().await;
    assert_eq!(client.version().await.unwrap(), "1.2.3");
    drop(engine);
    in_time(task).await.unwrap().unwrap();
}

#[tokio::test]
async fn a_plugin_started_without_an_engine_logs_to_the_one_that_attaches() {
    let engine = StandInEngine::start().await.unwrap();
    let (client, _) = serve_in_process(None, |host| Subject { host, everyone_here: Barrier::new(1) }).await.unwrap();
    client.attach(engine.address()).await.unwrap();
    client.check(CheckRequest::default()).await.unwrap();
    assert_eq!(engine.logs().len(), 50);
}

#[tokio::test]
async fn a_components_options_reach_the_monitor() {
    let (_engine, client, _) = start().await;
    let options = ResourceOptions {
        parent: Some("parent".into()),
        protect: Some(false),
        input_dependencies: [("values".into(), vec!["other".into()])].into(),
        custom_timeouts: CustomTimeouts { update: "1m".into(), ..CustomTimeouts::default() },
        aliases: vec![Alias::Urn("old".into())],
        additional_secret_outputs: vec!["notes".into()],
        replace_with: vec!["other".into()],
        delete_before_replace: Some(false),
        hooks: ResourceHooks { after_create: vec!["a".into()], on_error: vec!["b".into()], ..ResourceHooks::default() },
        ..ResourceOptions::default()
    };
    let expected = Arc::new(format!("{options:?}"));
    let monitor = StandInMonitor::start(move |registration| {
        let failure = Error::new(format!("{registration:?}"));
        let same = format!("{:?}", registration.options) == *expected;
        async move {
            if same { Ok(Registered { urn: registration.name.into(), ..Registered::default() }) } else { Err(failure) }
        }
    });
    let monitor = monitor.await.unwrap();

    let monitor_address = monitor.address().to_owned();
    let request = ConstructRequest { name: "web".into(), monitor_address, options, ..ConstructRequest::default() };
    assert_eq!(client.construct(request).await.unwrap().urn.as_str(), "web");
}
