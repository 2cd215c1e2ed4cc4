//! Loads the stack in `peer-stack` into a cluster and a project of a test's own.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use keelson_e2e::*;
use keelson_sandbox::project::copy_sources;

use crate::snapshot::{assert_unchanged, snapshot};
use crate::stand_in::StandIn;

/// The name that pulumi-kubernetes made up for the Release.
pub const RELEASE_NAME: &str = "unnamed-b15891a2";

#[derive(Clone, Copy, PartialEq)]
pub enum Providers {
    Explicit,
    /// Configured by the stack's `kubernetes:kubeconfig`.
    Default,
}

pub struct PeerStack {
    pub stack: Stack,
    /// The namespace `default`, where everything is.
    pub objects: Objects,
    /// What the project's file `kubeconfig` leads to.
    pub cluster: Proxy,
    /// What `KUBECONFIG` leads to: another cluster.
    pub ambient: Proxy,
    pub stand_in: StandIn,
    loaded: BTreeMap<String, Json>,
    _test: Test,
}

const KINDS: &[&str] = &["Deployment", "ConfigMap", "Secret"];

impl PeerStack {
    pub async fn load(engine: Engine, language: Language, providers: Providers) -> Self {
        let test = Test::isolated().await;
        let (objects, cluster, ambient) = (test.within("default"), test.proxy(), Sandbox::shared().proxy().unwrap());
        test.use_kubeconfig(ambient.access());
        let mut stack = Stack::new(test.home(), engine, language).await;
        copy_sources(&fixture(""), stack.directory()).unwrap();
        stack.write("kubeconfig", cluster.kubeconfig());

        let mut state = fs::read_to_string(fixture("state.json")).unwrap();
        state =
            state.replace("urn:pulumi:dev::trial::", "urn:pulumi:test::project::").replace("trial-dev", "project-test");
        let list: Json = serde_json::from_slice(&fs::read(fixture("objects.json")).unwrap()).unwrap();
        state = objects.restore(list["items"].as_array().unwrap(), state).await;
        let mut config = json!({});
        if providers == Providers::Default {
            state = state.replace("providers:kubernetes::cluster", "providers:kubernetes::default_4_32_0");
            config["kubernetes:kubeconfig"] = "kubeconfig".into();
        }
        let state: Json = serde_json::from_str(&state).unwrap();
        let salt = &state["deployment"]["secrets_providers"]["state"]["salt"];
        stack.write("Pulumi.test.yaml", json!({"encryptionsalt": salt, "config": config}).to_string());
        stack.project.environment.insert("PULUMI_CONFIG_PASSPHRASE", "trial".into());
        stack.import_state(&state).await;

        let stand_in = StandIn::attach(&mut stack, &objects).await;
        Self { loaded: snapshot(&objects, KINDS).await, stack, objects, cluster, ambient, stand_in, _test: test }
    }

    /// Every object, the release's record among them, is as it was loaded.
    pub async fn assert_intact(&self) {
        let mut now = snapshot(&self.objects, KINDS).await;
        // Keelson's stamp goes into the record, so its contents are not compared.
        for (name, record) in now.iter_mut().filter(|(name, _)| name.starts_with("Secret/")) {
            record["data"] = self.loaded.get(name).map(|loaded| loaded["data"].clone()).unwrap_or_default();
        }
        assert_unchanged(&self.loaded, &now);
        self.stand_in.assert_no_stray_calls();
    }
}

fn fixture(name: &str) -> PathBuf {
    workspace().join("tests/e2e/tests/moving/peer-stack").join(name)
}
