//! Replacements, and what is someone else's.

use keelson_e2e::*;

use crate::{installed, settings_chart, value_of};

fn cluster_role(name: &str) -> String {
    format!("---\napiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata:\n  name: {name}\n")
}

#[tokio::test]
async fn a_replacement_or_a_rename_never_deletes_the_live_release() {
    let t = Test::new().await;
    let chart = settings_chart(&t).template("hook.yaml", hook("pre-delete", config_map("deleting", "1")));
    let inputs = json!({"chart": chart, "name": "app"});
    let stack = installed(&t, inputs.clone()).await;
    let uid = t.uid("ConfigMap", "settings").await;

    stack.replace("app").await.does(Op::Replace, "app");
    t.helm4().run("rollback app").await;
    stack.replace("app").await.does(Op::Replace, "app");
    stack.remove("app").release("renamed", inputs);
    stack.up().await.does(Op::Delete, "app").warns(["::app", "::renamed"]);
    assert_eq!(t.uid("ConfigMap", "settings").await, uid);
    assert!(!t.exists("ConfigMap", "deleting").await);

    stack.destroy().await.succeeds();
    assert!(t.history("app").await.is_empty());
}

#[tokio::test]
async fn a_release_moves_to_another_namespace_with_its_cluster_wide_objects() {
    let t = Test::new().await;
    let (role, elsewhere) = (t.unique("role"), t.create_namespace(&t.unique("elsewhere")).await);
    let stack = installed(&t, json!({"chart": settings_chart(&t).template("role.yaml", cluster_role(&role))})).await;
    let uid = t.uid("ClusterRole", &role).await;

    stack.set("app", "namespace", elsewhere.namespace()).preview().await.does(Op::Replace, "app");
    stack.up().await.does(Op::Replace, "app");
    assert_eq!(t.uid("ClusterRole", &role).await, uid);
    assert!(t.history("app").await.is_empty() && !t.exists("ConfigMap", "settings").await);
    assert_eq!(elsewhere.history("app").await, ["deployed"]);

    stack.destroy().await.succeeds();
    assert!(!t.exists("ClusterRole", &role).await);
}

#[tokio::test]
async fn someone_elses_release_is_refused_unless_it_is_adopted() {
    let t = Test::new().await;
    let chart = settings_chart(&t);
    t.helm3().run(format!("install app {chart} --set value=theirs")).await;
    let stack = t.driver();
    stack.release("app", json!({"chart": chart}));
    stack.preview().await.fails_with(["exists already", "pulumi import", "adopt"]);
    stack.up().await.fails_with(["exists already", "pulumi import", "adopt"]);
    assert!(!stack.has("app"));

    stack.set("app", "adopt", true).up().await.succeeds();
    assert_eq!(t.history("app").await, ["superseded", "deployed"]);
    assert_eq!(value_of(&t, "settings").await, "default");
}

#[tokio::test]
async fn a_stack_that_has_lost_its_release_to_another_neither_writes_nor_deletes_it() {
    let t = Test::new().await;
    let chart = settings_chart(&t);
    let first = installed(&t, json!({"chart": chart})).await;
    let second = t.driver();
    second.configure("owner", "other-team").release("app", json!({"chart": chart, "set": ["value=second"]}));
    second.up().await.fails_with(["exists already", "::app"]);
    second.set("app", "adopt", true).up().await.succeeds();

    first.refresh().await.succeeds();
    first.up().await.fails_with(["taken over", "other-team"]);
    first.destroy().await.succeeds().warns(["other-team"]);
    assert_eq!(value_of(&t, "settings").await, "second");
}

#[tokio::test]
async fn two_resources_cannot_claim_one_release_or_one_object() {
    let t = Test::new().await;
    let chart = settings_chart(&t);
    let stack = t.driver();
    stack.release("one", json!({"chart": chart})).release("two", json!({"chart": chart}));
    stack.preview().await.fails_with(["::one", "::two", "settings"]);

    stack.remove("two").up().await.succeeds();
    stack.release("two", json!({"chart": chart, "name": "one", "adopt": true}));
    stack.up().await.fails_with(["::one", "::two"]);
    assert_eq!(t.history("one").await, ["deployed"]);
}

#[tokio::test]
async fn existing_objects_are_named_with_their_owners_and_adopted_in_place() {
    let t = Test::new().await;
    let theirs = t.chart("theirs").template("shared.yaml", config_map("shared", "theirs"));
    t.helm4().run(format!("install theirs {theirs}")).await;
    t.apply(config_map("settings", "manual")).await;
    let uids = async || [t.uid("ConfigMap", "settings").await, t.uid("ConfigMap", "shared").await];
    let before = uids().await;

    let stack = t.driver();
    stack.release("app", json!({"chart": settings_chart(&t).template("shared.yaml", config_map("shared", "ours"))}));
    let words = ["settings", "someone-else", "shared", &format!("release {}/theirs", t.id()), "adopt"];
    stack.preview().await.fails_with(words);
    stack.up().await.fails_with(words);
    assert!(t.history("app").await.is_empty());

    stack.set("app", "adopt", true).preview().await.succeeds().says(["someone-else"]);
    stack.up().await.succeeds();
    assert_eq!((uids().await, value_of(&t, "shared").await), (before, json!("ours")));
}

#[tokio::test]
async fn objects_that_a_chart_has_adopted_outlive_the_release() {
    let t = Test::new().await;
    let chart = settings_chart(&t);
    let stack = installed(&t, json!({"chart": chart})).await;
    let uid = t.uid("ConfigMap", "settings").await;
    stack.remove("app").chart("successor", json!({"chart": chart, "adopt": true})).up().await.does(Op::Delete, "app");
    assert!(t.history("app").await.is_empty());
    assert_eq!(t.uid("ConfigMap", "settings").await, uid);
}

#[tokio::test]
async fn a_release_that_holds_its_own_namespace_is_installed_and_destroyed() {
    let t = Test::new().await;
    let namespace = t.unique("own");
    let own = "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: {{ .Release.Namespace }}\n";
    let chart = settings_chart(&t).template("namespace.yaml", own);
    let stack = installed(&t, json!({"chart": chart, "namespace": namespace, "createNamespace": true})).await;
    stack.refresh().await.changes_nothing();
    stack.destroy().await.succeeds();
    t.until_gone("Namespace", &namespace).await;
}
