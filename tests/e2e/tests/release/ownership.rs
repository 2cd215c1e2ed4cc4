//! Replacements, and what is someone else's.

use keelson_e2e::*;

use crate::{installed, invalid_service, settings_chart, value_of, web_chart};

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
    let widgets = crd(&t.group(), "Widget");
    let chart = settings_chart(&t).template("role.yaml", cluster_role(&role)).crd("widgets.yaml", &widgets);
    let stack = installed(&t, json!({"chart": chart})).await;
    let uid = t.uid("ClusterRole", &role).await;

    stack.set("app", "namespace", elsewhere.namespace()).preview().await.does(Op::Replace, "app");
    stack.up().await.does(Op::Replace, "app");
    assert_eq!(t.uid("ClusterRole", &role).await, uid);
    assert!(t.history("app").await.is_empty() && !t.exists("ConfigMap", "settings").await);
    assert_eq!(elsewhere.history("app").await, ["deployed"]);

    chart.crd("widgets.yaml", annotated("edition", "second", widgets));
    stack.up().await.succeeds();
    let live = t.get("CustomResourceDefinition", &format!("widgets.{}", t.group())).await;
    assert_eq!(live["metadata"]["annotations"]["edition"], "second");

    stack.destroy().await.succeeds();
    assert!(!t.exists("ClusterRole", &role).await);
}

#[tokio::test]
async fn a_replacement_knows_its_release_after_an_upgrade_by_hand() {
    for version in HelmVersion::ALL {
        let t = Test::new().await;
        let chart = settings_chart(&t);
        let stack = installed(&t, json!({"chart": chart})).await;
        t.helm(version).run(format!("upgrade app {chart} --set value=theirs")).await;

        let stranger = t.driver().named("project", "other");
        stranger.release("app", json!({"chart": chart})).up().await.fails_with(["exists already"]);
        stack.replace("app").await.does(Op::Replace, "app");
        assert_eq!(t.history("app").await, ["superseded", "superseded", "deployed"], "{version:?}");
        assert_eq!(value_of(&t, "settings").await, "default");
    }
}

#[tokio::test]
async fn a_changed_provider_never_deletes_the_live_release() {
    let t = Test::new().await;
    let chart = settings_chart(&t);
    let stack = t.stack(Language::Python).await;
    stack.release("app", json!({"chart": chart})).up().await.succeeds();
    let uid = t.uid("ConfigMap", "settings").await;

    let under = |provider: &str| {
        let options = format!("pulumi.ResourceOptions(provider=keelson.Provider('{provider}'))");
        stack.remove("app").code(format!("keelson.Release('app', chart='{chart}', opts={options})"))
    };
    under("second").up().await.succeeds();
    assert_eq!(t.history("app").await, ["deployed"]);

    // The old provider's process deletes the original, and knows nothing of what the new one has claimed.
    let replace = under("third").run(format!("up --replace urn:pulumi:test::project::{RELEASE}::app")).await;
    assert!(replace.does(Op::Replace, "app").messages(Severity::Warning).is_empty(), "{replace}");
    assert_eq!(t.history("app").await, ["superseded", "deployed"]);
    assert_eq!(t.uid("ConfigMap", "settings").await, uid);
}

#[tokio::test]
async fn a_destroy_removes_the_release_of_a_killed_replacement() {
    let t = Test::new().await;
    let stack = installed(&t, json!({"chart": web_chart(&t), "name": "app"})).await;
    let inputs = json!({"chart": web_chart(&t), "name": "app", "values": {"image": "sandbox/never-ready"}});
    let running = stack.remove("app").release("renamed", inputs).start_up();
    running.wait_for_log("waiting for Deployment").await;
    running.kill();
    running.finish().await.fails();

    stack.destroy().await.does(Op::Delete, "app");
    assert!(t.history("app").await.is_empty() && !t.exists("Deployment", "web").await);
}

#[tokio::test]
async fn a_rename_that_would_make_a_second_release_of_the_same_objects_points_to_aliases() {
    let t = Test::new().await;
    let chart = settings_chart(&t);
    let stack = installed(&t, json!({"chart": chart})).await;
    stack.remove("app").release("renamed", json!({"chart": chart}));
    stack.up().await.fails_with(["settings", "Release::app", "aliases"]);
    assert_eq!(t.history("app").await, ["deployed"]);
}

#[tokio::test]
async fn an_imported_release_moves_with_its_cluster_wide_objects() {
    let t = Test::new().await;
    let (role, elsewhere) = (t.unique("role"), t.create_namespace(&t.unique("elsewhere")).await);
    let chart = t.chart("app").template("role.yaml", cluster_role(&role));
    t.helm4().run(format!("install app {chart}")).await;
    let (stack, uid) = (t.driver(), t.uid("ClusterRole", &role).await);
    stack.import(RELEASE, "app", "app").await.succeeds();

    stack.release("app", json!({"chart": chart, "namespace": elsewhere.namespace()}));
    stack.up().await.does(Op::Replace, "app");
    assert_eq!(t.uid("ClusterRole", &role).await, uid);
    assert!(t.history("app").await.is_empty());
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
async fn a_release_that_holds_its_own_namespace_is_retried_and_destroyed() {
    let t = Test::new().await;
    let namespace = t.unique("own");
    let own = "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: {{ .Release.Namespace }}\n";
    let chart = settings_chart(&t).template("namespace.yaml", own);
    chart.template("hook.yaml", hook("pre-install", invalid_service()));
    let stack = t.driver();
    stack.release("app", json!({"chart": chart, "namespace": namespace, "createNamespace": true}));
    stack.up().await.fails_with(["pre-install"]);
    chart.remove("templates/hook.yaml");
    stack.up().await.succeeds();
    stack.refresh().await.changes_nothing();
    stack.destroy().await.succeeds();
    t.until_gone("Namespace", &namespace).await;
}
