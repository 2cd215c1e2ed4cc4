//! A Chart's hooks.

use keelson_e2e::*;

use crate::value_of;

/// A hook that is made anew each time it runs, and records the revision.
fn witness(event: &str) -> String {
    hook(event, config_map(event, "{{ .Release.Revision }}"))
}

async fn version(t: &Test, kind: &str, name: &str) -> u64 {
    t.get(kind, name).await["metadata"]["resourceVersion"].as_str().unwrap().parse().unwrap()
}

#[tokio::test]
async fn each_event_runs_its_hooks_once_and_in_order() {
    let t = Test::new().await;
    let events = ["pre-install", "post-install", "pre-upgrade", "post-upgrade", "pre-delete", "post-delete", "test"];
    let first = annotated("helm.sh/hook-weight", "-1", hook("pre-install", config_map("z-first", "1")));
    let passing =
        annotated("helm.sh/hook-delete-policy", "hook-succeeded", hook("post-install", job("passing", "app")));
    let chart = t
        .chart("app")
        .template("hooks.yaml", events.map(witness).concat() + &first + &passing)
        .template("object.yaml", config_map("object", "{{ .Values.value }}"));
    let stack = t.driver();
    stack.chart("app", json!({"chart": chart})).preview().await.succeeds().says(["pre-install ConfigMap z-first"]);

    stack.up().await.succeeds();
    let order = ["z-first", "pre-install", "object", "post-install"];
    assert!(futures::future::join_all(order.map(|name| version(&t, "ConfigMap", name))).await.is_sorted());
    assert!(!t.exists("Job", "passing").await);
    let installed = t.list("ConfigMap").await;
    stack.up().await.changes_nothing();
    assert_eq!(t.list("ConfigMap").await, installed);

    stack.set("app", "values", json!({"value": "b"})).up().await.succeeds();
    for (event, revision) in [("pre-install", "1"), ("post-install", "1"), ("pre-upgrade", "2"), ("post-upgrade", "2")]
    {
        assert_eq!(value_of(&t, "ConfigMap", event).await, revision, "{event}");
    }
    assert!(!t.exists("ConfigMap", "pre-delete").await);

    stack.destroy().await.succeeds();
    assert!(version(&t, "ConfigMap", "pre-delete").await < version(&t, "ConfigMap", "post-delete").await);
    assert!(!t.exists("ConfigMap", "object").await && !t.exists("ConfigMap", "test").await);
}

#[tokio::test]
async fn a_failed_hook_is_retried_by_the_next_run_and_the_other_event_is_not_repeated() {
    for (failing, other) in [("pre-install", "post-install"), ("post-install", "pre-install")] {
        let t = Test::new().await;
        let hooks = hook(failing, job("migrate", "sandbox/exit-1")) + &witness(other);
        let stack = t.driver();
        stack.chart("app", json!({"chart": t.chart("app").template("all.yaml", hooks + &config_map("object", "1"))}));
        stack.up().await.fails_with([failing, "migrate"]);
        assert_eq!(t.exists("ConfigMap", "object").await, failing == "post-install");
        let before = t.find("ConfigMap", other).await;

        t.script_pods("exit-0").await;
        stack.up().await.succeeds();
        let after = t.get("ConfigMap", other).await;
        assert!(before.is_none_or(|before| before == after));
        stack.preview().await.changes_nothing();
    }
}

#[tokio::test]
async fn post_hooks_that_the_pods_need_can_run_before_the_wait() {
    let t = Test::new().await;
    let chart =
        t.chart("app").template("all.yaml", deployment("web", "sandbox/never-ready") + &witness("post-install"));
    let stack = t.driver();
    stack.chart("app", json!({"chart": chart, "timeout": 3}));
    stack.up().await.fails_with(["post-install ConfigMap", "postHooksBeforeWait"]);

    let run = stack.set("app", "postHooksBeforeWait", true).set("app", "timeout", 300).start_up();
    t.until_exists("ConfigMap", "post-install").await;
    t.script_pods("ready").await;
    run.finish().await.succeeds();
}

#[tokio::test]
async fn a_chart_whose_delete_hook_fails_is_deleted_with_skip_hooks() {
    let t = Test::new().await;
    let chart =
        t.chart("app").template("all.yaml", hook("pre-delete", job("bye", "sandbox/exit-1")) + &config_map("a", "1"));
    let stack = t.driver();
    stack.chart("app", json!({"chart": chart})).up().await.succeeds();
    stack.destroy().await.fails_with(["pre-delete", "skipHooks"]);
    assert!(t.exists("ConfigMap", "a").await);

    stack.set("app", "skipHooks", true).up().await.succeeds();
    stack.destroy().await.succeeds();
    assert!(!t.exists("ConfigMap", "a").await);
}

#[tokio::test]
async fn an_install_that_never_reached_its_workloads_is_still_an_install_after_a_change() {
    let t = Test::new().await;
    let hooks = ["pre-install", "post-install", "pre-upgrade", "post-upgrade"].map(witness).concat();
    let all = hooks + &config_map("{{ .Values.name }}", "1") + &deployment("web", "app");
    let stack = t.driver();
    stack.chart("app", json!({"chart": t.chart("app").template("all.yaml", all), "values": {"name": "Not_Valid"}}));
    stack.up().await.fails_with(["Not_Valid"]);

    stack.set("app", "values", json!({"name": "valid"})).up().await.succeeds();
    assert_eq!(t.names("ConfigMap").await, ["post-install", "pre-install", "valid"]);
    stack.preview().await.changes_nothing();
}

#[tokio::test]
async fn a_chart_whose_namespace_was_deleted_is_installed_again_or_destroyed() {
    let t = Test::new().await;
    let namespace = t.unique("own");
    let hooks = ["pre-install", "post-install", "pre-upgrade", "pre-delete", "post-delete"].map(witness).concat();
    let chart = t.chart("app").template("all.yaml", hooks + &deployment("web", "app"));
    let stack = t.driver();
    stack.chart("app", json!({"chart": chart, "namespace": namespace, "createNamespace": true})).up().await.succeeds();
    let delete_namespace = async || {
        t.delete("Namespace", &namespace).await;
        t.until_gone("Namespace", &namespace).await;
    };

    delete_namespace().await;
    stack.preview().await.succeeds();
    stack.up().await.succeeds();
    assert_eq!(t.within(&namespace).names("ConfigMap").await, ["post-install", "pre-install"]);
    assert!(t.within(&namespace).exists("Deployment", "web").await);
    stack.preview().await.changes_nothing();

    delete_namespace().await;
    stack.destroy().await.succeeds().says(["do not run"]);
}

#[tokio::test]
async fn a_new_chart_elsewhere_runs_its_install_hooks_although_it_gains_cluster_wide_objects() {
    let t = Test::new().await;
    let role = |name| cluster_role(&t.unique(name));
    let all = ["one", "two", "three"].map(role).concat() + &config_map("object", "1") + &witness("pre-install");
    let chart = t.chart("app").template("all.yaml", all);
    let stack = t.driver();
    stack.chart("old", json!({"chart": chart})).up().await.succeeds();

    let elsewhere = t.create_namespace(&t.unique("elsewhere")).await;
    stack.remove("old").chart("new", json!({"chart": chart, "namespace": elsewhere.namespace()})).up().await.succeeds();
    assert_eq!(elsewhere.names("ConfigMap").await, ["object", "pre-install"]);
}

#[tokio::test]
async fn a_change_after_the_workload_was_deleted_by_hand_is_an_upgrade() {
    let t = Test::new().await;
    let hooks = ["pre-install", "pre-upgrade"].map(witness).concat();
    let all = hooks + &config_map("settings", "{{ .Values.value }}") + &deployment("web", "app");
    let stack = t.driver();
    stack.chart("app", json!({"chart": t.chart("app").template("all.yaml", all)})).up().await.succeeds();

    t.delete("Deployment", "web").await;
    t.until_gone("Deployment", "web").await;
    stack.set("app", "values", json!({"value": "b"})).up().await.succeeds();
    for (event, revision) in [("pre-install", "1"), ("pre-upgrade", "2")] {
        assert_eq!(value_of(&t, "ConfigMap", event).await, revision, "{event}");
    }
}

#[tokio::test]
async fn an_object_may_become_a_hook_after_its_chart_was_renamed_with_an_alias() {
    let t = Test::new().await;
    let chart = t.chart("app").template("a.yaml", config_map("pre-upgrade", "plain"));
    let stack = t.stack(Language::Python).await;
    stack.chart("old", json!({"chart": chart})).up().await.succeeds();
    let options = "pulumi.ResourceOptions(aliases=[pulumi.Alias(name='old')])";
    stack.remove("old").code(format!("keelson.Chart('new', chart='{chart}', opts={options})")).up().await.succeeds();

    chart.template("a.yaml", witness("pre-upgrade"));
    stack.up().await.succeeds().says(["pre-upgrade"]);
}
