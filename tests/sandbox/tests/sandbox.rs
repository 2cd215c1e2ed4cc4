//! The sandbox does what the other tests rely on.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use futures::StreamExt;
use keelson_sandbox::proxy::Fault;
use keelson_sandbox::simulator::EXTERNAL_IP;
use keelson_sandbox::simulator::script::SCRIPT;
use keelson_sandbox::{Api, ApiError, Sandbox, eventually};
use serde_json::{Value, json};

struct Namespace {
    name: String,
    api: &'static Api,
}

impl Namespace {
    async fn new() -> Self {
        let (name, api) = (format!("sandbox-{:08x}", fastrand::u32(..)), Sandbox::shared().api());
        api.create("/api/v1/namespaces", &json!({"metadata": {"name": name}})).await.unwrap();
        let namespace = Self { name, api };
        namespace.until("/api/v1", "serviceaccounts/default", "/metadata/name", "default").await;
        namespace
    }

    fn path(&self, prefix: &str, rest: &str) -> String {
        format!("{prefix}/namespaces/{}/{rest}", self.name)
    }

    async fn create(&self, prefix: &str, plural: &str, name: &str, spec: Value) {
        self.api.create(&self.path(prefix, plural), &json!({"metadata": {"name": name}, "spec": spec})).await.unwrap();
    }

    async fn until(&self, prefix: &str, rest: &str, pointer: &str, expected: impl Into<Value>) {
        let (path, expected) = (self.path(prefix, rest), expected.into());
        let holds = async || self.api.get(&path).await.unwrap().unwrap_or_default().pointer(pointer) == Some(&expected);
        eventually(&format!("{path} has {expected} at {pointer}"), holds).await;
    }
}

impl Drop for Namespace {
    fn drop(&mut self) {
        let _ = keelson_sandbox::block_on(self.api.delete(&format!("/api/v1/namespaces/{}", self.name)));
    }
}

fn pod(image: &str) -> Value {
    json!({"containers": [{"name": "app", "image": image}]})
}

fn workload(image: &str) -> Value {
    let labels = json!({"app": "web"});
    json!({"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod(image)}})
}

#[tokio::test]
async fn real_controllers_complete_workloads() {
    let ns = Namespace::new().await;
    for (plural, ready) in
        [("deployments", "availableReplicas"), ("statefulsets", "readyReplicas"), ("daemonsets", "numberReady")]
    {
        let mut spec = workload("sandbox/ready:200ms");
        spec["selector"]["matchLabels"]["app"] = plural.into();
        spec["template"]["metadata"]["labels"]["app"] = plural.into();
        ns.create("/apis/apps/v1", plural, "web", spec).await;
        ns.until("/apis/apps/v1", &format!("{plural}/web"), &format!("/status/{ready}"), 1).await;
        ns.api.delete(&ns.path("/apis/apps/v1", &format!("{plural}/web"))).await.unwrap();
    }
    ns.until("/api/v1", "pods", "/items", json!([])).await;
}

#[tokio::test]
async fn jobs_end_as_their_image_says() {
    let ns = Namespace::new().await;
    for (name, image, policy, outcome) in [
        ("plain", "busybox", "OnFailure", "Complete"),
        ("fails", "sandbox/exit-1", "Never", "Failed"),
        ("loops", "sandbox/exit-3", "OnFailure", "Failed"),
    ] {
        let mut spec = pod(image);
        spec["restartPolicy"] = policy.into();
        ns.create("/apis/batch/v1", "jobs", name, json!({"backoffLimit": 0, "template": {"spec": spec}})).await;
        ns.until("/apis/batch/v1", &format!("jobs/{name}"), "/status/conditions/1/type", outcome).await;
    }
}

#[tokio::test]
async fn broken_pods_show_their_reason_events_and_logs_until_they_are_healed() {
    let ns = Namespace::new().await;
    let waiting = "/status/containerStatuses/0/state/waiting/reason";
    let cases = [
        ("crash-loop", waiting, "CrashLoopBackOff"),
        ("pull-error", waiting, "ImagePullBackOff"),
        ("config-error", waiting, "CreateContainerConfigError"),
        ("unschedulable", "/status/conditions/0/reason", "Unschedulable"),
    ];
    for (script, pointer, reason) in cases {
        ns.create("/api/v1", "pods", script, pod(&format!("sandbox/{script}"))).await;
        ns.until("/api/v1", &format!("pods/{script}"), pointer, reason).await;
        ns.until("/api/v1", &format!("events?fieldSelector=involvedObject.name={script}"), "/items/0/type", "Warning")
            .await;
    }
    let log = ns.api.text(&ns.path("/api/v1", "pods/crash-loop/log?previous=true&tailLines=1")).await;
    assert_eq!(log.unwrap(), "fatal: simulated failure of app\n");

    ns.api.patch(&ns.path("/api/v1", ""), &json!({"metadata": {"annotations": {SCRIPT: "ready"}}})).await.unwrap();
    for (script, ..) in cases {
        ns.until("/api/v1", &format!("pods/{script}"), "/status/containerStatuses/0/ready", true).await;
    }
}

#[tokio::test]
async fn a_failing_init_container_holds_back_the_pod() {
    let ns = Namespace::new().await;
    let mut spec = pod("nginx");
    spec["initContainers"] = json!([{"name": "migrate", "image": "sandbox/crash-loop"}]);
    ns.create("/api/v1", "pods", "web", spec).await;
    ns.until("/api/v1", "pods/web", "/status/initContainerStatuses/0/state/waiting/reason", "CrashLoopBackOff").await;
    ns.until("/api/v1", "pods/web", "/status/containerStatuses/0/state/waiting/reason", "PodInitializing").await;
}

#[tokio::test]
async fn the_cloud_gives_volumes_and_addresses() {
    let ns = Namespace::new().await;
    let claim = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    ns.create("/api/v1", "persistentvolumeclaims", "data", claim).await;
    ns.create("/api/v1", "services", "web", json!({"type": "LoadBalancer", "ports": [{"port": 80}]})).await;
    let backend = json!({"defaultBackend": {"service": {"name": "web", "port": {"number": 80}}}});
    ns.create("/apis/networking.k8s.io/v1", "ingresses", "web", backend).await;

    let address = "/status/loadBalancer/ingress/0/ip";
    ns.until("/api/v1", "persistentvolumeclaims/data", "/status/phase", "Bound").await;
    ns.until("/api/v1", "services/web", address, EXTERNAL_IP).await;
    ns.until("/apis/networking.k8s.io/v1", "ingresses/web", address, EXTERNAL_IP).await;
}

#[tokio::test]
async fn users_have_only_the_rights_they_were_given() {
    let (sandbox, ns) = (Sandbox::shared(), Namespace::new().await);
    let refusal = async |api: &Api| ApiError::code_of(&api.get("/api/v1/namespaces/kube-system").await.unwrap_err());

    let tenant = Api::new(&sandbox.namespace_user(&ns.name, "tenant", "admin").await.unwrap()).unwrap();
    assert!(tenant.get(&ns.path("/api/v1", "secrets")).await.unwrap().is_some());
    assert_eq!(refusal(&tenant).await, Some(403));

    assert_eq!(refusal(&Api::new(&sandbox.certificate_user("nobody", None).unwrap()).unwrap()).await, Some(403));
    let master = Api::new(&sandbox.certificate_user("root", Some("system:masters")).unwrap()).unwrap();
    assert!(master.get("/api/v1/namespaces/kube-system").await.unwrap().is_some());
}

#[tokio::test]
async fn only_a_lost_reply_lets_a_faulted_write_happen() {
    let (proxy, ns) = (Sandbox::shared().proxy().unwrap(), Namespace::new().await);
    let (api, maps) = (Api::new(proxy.access()).unwrap(), ns.path("/api/v1", "configmaps"));
    let map = json!({"metadata": {"name": "written"}});
    let faults = [
        (Fault::Status(401), Some(401)),
        (Fault::Throttle(1), Some(429)),
        (Fault::ForeignNotFound, Some(404)),
        (Fault::Reset, None),
        (Fault::LostReply, None),
    ];
    for (fault, code) in faults {
        proxy.inject_always(fault.clone());
        assert_eq!(ApiError::code_of(&api.create(&maps, &map).await.unwrap_err()), code, "{fault:?}");
        assert_eq!(ns.api.get(&format!("{maps}/written")).await.unwrap().is_some(), fault == Fault::LostReply);
    }
    let statuses: Vec<_> = proxy.writes().iter().map(|write| write.status).collect();
    assert_eq!(statuses, [None, None, None, None, Some(201)]);
}

#[tokio::test]
async fn stalled_requests_count_as_in_flight_until_their_connection_drops() {
    let proxy = Sandbox::shared().proxy().unwrap();
    let api = Api::new(proxy.access()).unwrap();
    proxy.inject_always(Fault::Stall);
    let body = json!("12345678");
    let (first, second, ()) = tokio::join!(api.create("/a", &body), api.create("/b", &body), async {
        proxy.wait_for(|exchange| exchange.index == 1).await;
        tokio::time::sleep(Duration::from_millis(50)).await;
        proxy.drop_connections();
    });
    assert!(first.is_err() && second.is_err());
    let peak = proxy.peak(|_| true);
    assert_eq!((peak.requests, peak.bytes), (2, 20));
}

#[tokio::test]
async fn nothing_is_left_of_a_sandbox_whose_process_was_killed() {
    let mut holder = Command::new(env!("CARGO_BIN_EXE_keelson-sandbox")).stdout(Stdio::piped()).spawn().unwrap();
    let announcement = BufReader::new(holder.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let directory = Path::new(announcement.split('\'').nth(1).unwrap());
    let sandbox = Sandbox::attach(directory).unwrap();
    assert_eq!(sandbox.api().text("/readyz").await.unwrap(), "ok");

    holder.kill().unwrap();
    holder.wait().unwrap();
    eventually("the server has ended", async || sandbox.api().text("/livez/ping").await.is_err()).await;
    assert!(!directory.exists());
}

#[tokio::test]
async fn a_watch_of_a_kind_that_is_rarely_written_starts_with_what_exists() {
    let namespace = Namespace::new().await;
    let mut events = namespace.api.watch("/api/v1/nodes").await.unwrap();
    assert_eq!(events.next().await.unwrap().unwrap()["type"], "ADDED");
}
