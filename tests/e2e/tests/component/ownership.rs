//! Objects that change hands.

use keelson_e2e::*;

use crate::{child, value_of};

#[tokio::test]
async fn objects_of_others_are_all_named_before_any_write_and_adopted_on_request() {
    let t = Test::new().await;
    t.apply(config_map("one", "theirs") + &config_map("two", "theirs")).await;
    let uid = t.uid("ConfigMap", "one").await;
    let all = ["one", "two", "three"].map(|name| config_map(name, "ours")).concat()
        + &hook("pre-install", config_map("hook", "1"));
    let stack = t.driver();
    stack.chart("app", json!({"chart": t.chart("app").template("all.yaml", all)}));
    stack.preview().await.fails_with(["/one", "/two", "adopt"]);
    stack.up().await.fails_with(["/one", "/two", "adopt"]);
    stack.destroy().await.succeeds();
    assert_eq!(t.names("ConfigMap").await, ["one", "two"]);

    stack.set("app", "adopt", true).up().await.succeeds();
    assert_eq!((t.uid("ConfigMap", "one").await, value_of(&t, "ConfigMap", "one").await), (uid, json!("ours")));
    assert!(t.exists("ConfigMap", "hook").await);
}

#[tokio::test]
async fn an_object_moves_between_charts_but_cannot_be_in_both() {
    let t = Test::new().await;
    let shared = config_map("shared", "{{ .Chart.Name }}") + &crd(&t.group(), "Widget");
    let (from, to) = (t.chart("from").template("shared.yaml", &shared), t.chart("to"));
    let stack = t.driver();
    stack.chart("from", json!({"chart": from})).chart("to", json!({"chart": to})).up().await.succeeds();
    let crd = format!("widgets.{}", t.group());
    let uids = async || (t.uid("ConfigMap", "shared").await, t.uid("CustomResourceDefinition", &crd).await);
    let before = uids().await;

    to.template("shared.yaml", &shared);
    stack.preview().await.fails_with(["claimed by two", "from:", "to:"]);
    from.remove("templates/shared.yaml");
    stack.up().await.succeeds();
    assert_eq!(uids().await, before);
    assert_eq!(value_of(&t, "ConfigMap", "shared").await, "to");

    stack.remove("to").up().await.succeeds();
    assert!(!t.exists("ConfigMap", "shared").await && !t.exists("CustomResourceDefinition", &crd).await);
}

#[tokio::test]
async fn a_chart_leaves_alone_what_another_stack_has_adopted() {
    let t = Test::new().await;
    let all = config_map("a", "{{ .Values.value }}") + &hook("pre-delete,post-delete", config_map("hook", "1"));
    let chart = t.chart("app").template("all.yaml", all);
    let (first, second) = (t.driver(), t.driver().named("project", "other"));
    first.chart("app", json!({"chart": chart})).up().await.succeeds();
    second.chart("app", json!({"chart": chart})).up().await.fails_with(["adopt"]);
    second.set("app", "adopt", true).up().await.succeeds();

    first.set("app", "values", json!({"value": "x"})).up().await.fails_with(["taken over"]);
    first.destroy().await.succeeds();
    assert_eq!(t.names("ConfigMap").await, ["a"]);
}

#[tokio::test]
async fn replacing_a_child_or_changing_an_api_version_deletes_nothing_and_runs_no_hook() {
    let t = Test::new().await;
    let autoscaler = |version| {
        let spec = "{maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}";
        format!(
            "apiVersion: autoscaling/{version}\nkind: HorizontalPodAutoscaler\nmetadata: {{name: web}}\nspec: {spec}"
        )
    };
    let hooks = hook("pre-delete,post-delete", config_map("hook", "1"));
    let chart = t.chart("app").template("hpa.yaml", autoscaler("v1")).template("hooks.yaml", hooks);
    let stack = t.driver();
    stack.chart("app", json!({"chart": chart, "skipAwait": true})).up().await.succeeds();
    let uid = t.uid("HorizontalPodAutoscaler", "web").await;

    chart.template("hpa.yaml", autoscaler("v2"));
    let name = child(&t, "app", "HorizontalPodAutoscaler.autoscaling", "web");
    stack.up().await.does(Op::Update, &name);
    for replaced in [&name, "app:begin", "app:end"] {
        stack.replace(replaced).await.does(Op::Replace, replaced);
    }
    assert_eq!(t.uid("HorizontalPodAutoscaler", "web").await, uid);
    assert!(!t.exists("ConfigMap", "hook").await);
}

#[tokio::test]
async fn a_chart_and_a_release_take_each_others_place_with_adopt() {
    let t = Test::new().await;
    let inputs = json!({"chart": t.chart("app").template("a.yaml", config_map("a", "1")), "adopt": true});
    let stack = t.driver();
    stack.release("app", inputs.clone()).up().await.succeeds();
    let uid = t.uid("ConfigMap", "a").await;

    stack.chart("app", inputs.clone()).up().await.succeeds();
    assert_eq!(t.uid("ConfigMap", "a").await, uid);
    stack.release("app", inputs).up().await.succeeds();
    assert_eq!(t.uid("ConfigMap", "a").await, uid);
    stack.destroy().await.succeeds();
    assert!(!t.exists("ConfigMap", "a").await);
}

#[tokio::test]
async fn a_chart_that_changes_namespace_keeps_its_cluster_wide_objects_and_those_marked_keep() {
    let t = Test::new().await;
    let (role, other) = (t.unique("role"), t.unique("other"));
    let all = cluster_role(&role)
        + &config_map("plain", "1")
        + &annotated("helm.sh/resource-policy", "keep", config_map("kept", "1"));
    let stack = t.driver();
    stack.chart("app", json!({"chart": t.chart("app").template("all.yaml", all)})).up().await.succeeds();
    let uid = t.uid("ClusterRole", &role).await;

    stack.set("app", "namespace", &other).set("app", "createNamespace", true).preview().await.succeeds();
    stack.up().await.succeeds();
    assert_eq!(t.uid("ClusterRole", &role).await, uid);
    assert_eq!(t.names("ConfigMap").await, ["kept"]);
    assert_eq!(t.within(&other).names("ConfigMap").await, ["kept", "plain"]);
}
