//! What the peer stack does not have: CRDs, hooks, generated values, groups of files, and renders that differ.

use keelson_e2e::*;

use crate::peer_component::{PeerComponent, V3_CHART, V4_CHART};
use crate::snapshot::{assert_unchanged, snapshot};

fn password(name: &str, value: &str) -> String {
    format!("---\napiVersion: v1\nkind: Secret\nmetadata:\n  name: {name}\nstringData:\n  value: {value}\n")
}

#[tokio::test]
async fn a_chart_moves_with_its_crds_and_their_instances_and_then_upgrades_them() {
    let t = Test::new().await;
    let (chart, kinds) = (t.chart("app"), ["Apple", "Grape", "Lemon"]);
    let mut peer = PeerComponent::new(&t, V4_CHART);
    for kind in kinds {
        let (definition, instance) = (crd(&t.group(), kind), custom_resource(&t.group(), kind, "one"));
        chart.crd(&format!("{kind}.yaml"), &definition).template(&format!("{kind}.yaml"), &instance);
        peer.make(&(definition + &instance)).await;
    }
    let (stack, stand_in) = peer.load(Engine::Current).await;
    let definition = |kind: &str| format!("{}s.{}", kind.to_lowercase(), t.group());
    let uids = async || {
        let mut uids = Vec::new();
        for kind in kinds {
            uids.extend([t.uid("CustomResourceDefinition", &definition(kind)).await, t.uid(kind, "one").await]);
        }
        uids
    };
    let before = uids().await;

    stack.chart("app", json!({"chart": chart})).up().await.succeeds();
    stack.preview().await.changes_nothing();
    chart.crd("Apple.yaml", annotated("edition", "second", crd(&t.group(), "Apple")));
    stack.up().await.succeeds();
    let apples = t.get("CustomResourceDefinition", &definition("Apple")).await;
    assert_eq!(apples["metadata"]["annotations"]["edition"], "second");
    assert_eq!(uids().await, before);
    stand_in.assert_no_stray_calls();
}

#[tokio::test]
async fn a_v3_chart_keeps_the_objects_of_its_hooks_and_every_generated_value() {
    let t = Test::new().await;
    let role = format!(
        "---\napiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {{name: {}, namespace: {}}}\n",
        t.unique("needless-namespace"),
        t.id()
    );
    let objects = |generated: &str| {
        let hooks = hook("pre-install,pre-upgrade", password("of-hook", generated))
            + &hook("post-install", config_map("removed-itself", "1"))
            + &hook("test", config_map("of-test", "1"));
        hooks + &password("plain", generated) + &role
    };
    let mut peer = PeerComponent::new(&t, V3_CHART);
    peer.make(&objects("drawn-by-the-peer")).await;
    t.delete("ConfigMap", "removed-itself").await;
    let (stack, stand_in) = peer.load(Engine::Current).await;
    let before = snapshot(&t, &["Secret", "ConfigMap"]).await;

    let chart = t.chart("app").template("all.yaml", objects("{{ randAlpha 20 }}"));
    stack.chart("app", json!({"chart": chart})).preview().await.succeeds().says(["is a hook from now on"]);
    stack.up().await.succeeds();
    assert_unchanged(&before, &snapshot(&t, &["Secret", "ConfigMap"]).await);
    stack.preview().await.changes_nothing();

    stack.set("app", "values", json!({"any": "change"})).up().await.succeeds();
    let (old, new) = (&before["Secret/of-hook"], t.get("Secret", "of-hook").await);
    assert!(new["metadata"]["uid"] != old["uid"] && new["data"] == old["data"], "{new}");
    stand_in.assert_no_stray_calls();
}

#[tokio::test]
async fn a_changed_pod_template_stops_the_move_unless_it_is_allowed() {
    let t = Test::new().await;
    let mut peer = PeerComponent::new(&t, V4_CHART);
    peer.make(&(deployment("web", "app:1") + &config_map("settings", "1"))).await;
    let (stack, stand_in) = peer.load(Engine::Current).await;
    let chart = t.chart("app").template("all.yaml", deployment("web", "app:2") + &config_map("settings", "2"));

    let preview = stack.chart("app", json!({"chart": chart})).preview().await;
    preview.fails_with(["containers[0].image", "allowRestartOnMove"]).says(["with changes to data.value"]);
    stack.set("app", "allowRestartOnMove", true).up().await.succeeds();
    assert_eq!(t.get("Deployment", "web").await["spec"]["template"]["spec"]["containers"][0]["image"], "app:2");
    stand_in.assert_no_stray_calls();
}

#[tokio::test]
async fn a_chart_that_moves_onto_a_cluster_without_its_objects_writes_nothing_even_without_a_preview() {
    for engine in [Engine::Current, Engine::Oldest] {
        let t = Test::new().await;
        let mut peer = PeerComponent::new(&t, V4_CHART);
        peer.make(&config_map("settings", "1")).await;
        t.delete("ConfigMap", "settings").await;
        let (stack, stand_in) = peer.load(engine).await;

        let all = config_map("settings", "1") + &hook("pre-install", config_map("hook", "1"));
        stack.chart("app", json!({"chart": t.chart("app").template("all.yaml", all)}));
        stack.up().await.fails_with(["settings is moving from pulumi-kubernetes", "`context`"]);
        assert_eq!(t.names("ConfigMap").await, [""; 0]);
        stand_in.assert_no_stray_calls();
    }
}

#[tokio::test]
async fn groups_of_files_become_manifests() {
    for (group, file) in
        [("kubernetes:yaml:ConfigGroup", Some("kubernetes:yaml:ConfigFile")), ("kubernetes:yaml/v2:ConfigGroup", None)]
    {
        let t = Test::new().await;
        let mut peer = PeerComponent::new(&t, group);
        peer.make(&config_map("text", "1")).await;
        if let Some(file) = file {
            peer.nest(file, "file.yaml");
        }
        peer.make(&config_map("file", "1")).await;
        let (stack, stand_in) = peer.load(Engine::Current).await;
        let before = snapshot(&t, &["ConfigMap"]).await;

        stack.write("file.yaml", config_map("file", "1"));
        stack.declare(MANIFEST, "app", json!({"files": ["*le.yaml"], "yaml": config_map("text", "1")}));
        stack.up().await.succeeds();
        assert_unchanged(&before, &snapshot(&t, &["ConfigMap"]).await);
        stand_in.assert_no_stray_calls();
    }
}

#[tokio::test]
async fn what_is_in_no_state_any_more_is_adopted_with_the_second_option() {
    let t = Test::new().await;
    PeerComponent::new(&t, V4_CHART).make(&password("key", "drawn-by-the-peer")).await;
    let before = snapshot(&t, &["Secret"]).await;
    let chart = t.chart("app").template("key.yaml", password("key", "{{ randAlpha 20 }}"));
    let stack = t.driver();
    stack.chart("app", json!({"chart": chart, "adopt": true})).up().await.fails_with(["adoptFromPulumiKubernetes"]);
    stack.set("app", "adoptFromPulumiKubernetes", true).up().await.succeeds();
    assert_unchanged(&before, &snapshot(&t, &["Secret"]).await);
}
