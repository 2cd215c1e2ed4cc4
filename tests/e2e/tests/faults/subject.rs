//! The application that the campaign installs, in two versions, and what the cluster must hold of it.

use std::time::Duration;

use keelson_e2e::*;

use crate::case::Phase;

const HOOK_EVENTS: &str = "pre-install,pre-upgrade,pre-delete";

/// A stack whose provider reaches the cluster through a proxy.
pub struct Subject {
    pub stack: Driver,
    pub proxy: Proxy,
    resource: &'static str,
    chart: ChartDirectory,
    t: Test,
}

impl Subject {
    /// The application as it is just before `phase`, with nothing recorded by the proxy.
    pub async fn before(resource: &'static str, phase: Phase) -> Self {
        let t = Test::new().await;
        let subject = Self { stack: t.driver(), proxy: t.proxy(), resource, chart: chart(&t), t };
        subject.stack.connect(subject.proxy.access()).configure("requestTimeout", 10);
        if phase != Phase::Install {
            subject.declare(1);
            subject.stack.up().await.succeeds();
        }
        subject.proxy.clear();
        subject
    }

    /// Makes `run` end soon even if a fault lasts.
    pub async fn impatiently(&self, run: impl Future<Output = Run>) -> Run {
        self.stack.custom_timeout(Some(Duration::from_secs(25)));
        let run = run.await;
        self.stack.custom_timeout(None);
        run
    }

    pub fn start(&self, phase: Phase) -> Running {
        self.declare(if phase == Phase::Upgrade { 2 } else { 1 });
        match phase {
            Phase::Install | Phase::Upgrade => self.stack.start_up(),
            Phase::Refresh => self.stack.start_refresh(),
            Phase::Destroy => self.stack.start_destroy(),
        }
    }

    pub fn declare(&self, version: u32) {
        self.stack.declare(self.resource, "app", json!({"chart": self.chart, "values": {"version": version}}));
    }

    /// Asserts that the cluster holds this version, ready, and nothing else.
    pub async fn assert_deployed(&self, version: u32) {
        let (t, only) = (&self.t, format!("ConfigMap only-in-{version}"));
        assert_eq!(self.objects().await, [&only, "ConfigMap settings", "Deployment web", "Widget first"]);
        assert_eq!(t.get("ConfigMap", "settings").await["data"]["value"], version.to_string());
        let web = t.get("Deployment", "web").await;
        assert_eq!(web["spec"]["template"]["spec"]["containers"][0]["image"], format!("web:{version}"));
        assert_eq!(web["status"]["observedGeneration"], web["metadata"]["generation"]);
        assert_eq!(["replicas", "updatedReplicas", "availableReplicas"].map(|count| &web["status"][count]), [1; 3]);
        if self.resource == RELEASE {
            let history = t.history("app").await;
            let (last, earlier) = history.split_last().expect("there is a record");
            let is_past = |status: &String| status != "deployed" && !status.starts_with("pending");
            assert!(last == "deployed" && earlier.iter().all(is_past), "the history is {history:?}");
        }
    }

    pub async fn assert_gone(&self) {
        assert_eq!(self.leftovers().await, [""; 0], "orphans");
        assert!(self.stack.resources().is_empty());
    }

    pub async fn assert_no_hook_is_left(&self) {
        self.t.until_gone("Job", "hook").await;
    }

    /// The application's objects and records.
    pub async fn leftovers(&self) -> Vec<String> {
        [self.objects().await, self.t.names("Secret").await].concat()
    }

    async fn objects(&self) -> Vec<String> {
        let mut objects = Vec::new();
        for kind in ["ConfigMap", "Deployment", "Widget"] {
            objects.extend(self.t.names(kind).await.iter().map(|name| format!("{kind} {name}")));
        }
        objects
    }
}

/// A CRD with an instance, a hook, a workload, an object that changes, and one that each version has to itself.
fn chart(t: &Test) -> ChartDirectory {
    let policy = "before-hook-creation,hook-succeeded";
    t.chart("app")
        .crd("widgets.yaml", crd(&t.group(), "Widget"))
        .template("widget.yaml", custom_resource(&t.group(), "Widget", "first"))
        .template(
            "hook.yaml",
            annotated("helm.sh/hook-delete-policy", policy, hook(HOOK_EVENTS, job("hook", "busybox"))),
        )
        .template("web.yaml", deployment("web", "web:{{ .Values.version }}"))
        .template("settings.yaml", config_map("settings", "{{ .Values.version }}"))
        .template("only.yaml", config_map("only-in-{{ .Values.version }}", "here"))
}
