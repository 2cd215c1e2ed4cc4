//! Hooks.

use keelson_e2e::*;

use crate::{installed, settings_chart, web_chart};

fn weighted(weight: &str, manifest: String) -> String {
    annotated("helm.sh/hook-weight", weight, manifest)
}

fn with_policy(policy: &str, manifest: String) -> String {
    annotated("helm.sh/hook-delete-policy", policy, manifest)
}

/// The names of the ConfigMaps and Jobs that were written since the last call, in order.
fn written(proxy: &Proxy) -> Vec<String> {
    let writes =
        proxy.matching(|request| request.is_write() && request.method != "DELETE" && !request.touches("secrets"));
    proxy.clear();
    let mut names: Vec<_> =
        writes.iter().filter_map(|write| Some(write.json()["metadata"]["name"].as_str()?.to_owned())).collect();
    names.dedup();
    names
}

#[tokio::test]
async fn hooks_run_by_weight_and_name_once_for_each_event() {
    let t = Test::new().await;
    let hooks = [
        weighted("10", hook("pre-install", config_map("a-last", "1"))),
        weighted("-5", hook("pre-install,pre-upgrade", job("z-first", "sandbox/exit-0"))),
        hook("pre-install", config_map("c", "1")),
        hook("pre-install", config_map("b", "1")),
        hook("post-install", config_map("installed", "1")),
        hook("post-upgrade", config_map("upgraded", "1")),
        hook("pre-delete", config_map("deleting", "1")),
        hook("post-delete", config_map("deleted", "1")),
        hook("test", config_map("tested", "1")),
    ];
    let (proxy, stack) = (t.proxy(), t.driver());
    stack
        .connect(proxy.access())
        .release("app", json!({"chart": settings_chart(&t).template("hooks.yaml", hooks.concat())}));

    stack.up().await.succeeds();
    assert_eq!(written(&proxy), ["z-first", "b", "c", "a-last", "settings", "installed"]);
    stack.up().await.changes_nothing();
    assert!(written(&proxy).is_empty());
    stack.set("app", "set", ["value=2"]).up().await.succeeds();
    assert_eq!(written(&proxy), ["z-first", "settings", "upgraded"]);
    stack.set("app", "set", ["value=3"]).set("app", "skipHooks", true).up().await.succeeds();
    assert_eq!(written(&proxy), ["settings"]);

    t.helm4().run("test app").await;
    assert!(t.exists("ConfigMap", "tested").await);
    stack.set("app", "skipHooks", false).up().await.changes_nothing();
    stack.destroy().await.succeeds();
    assert_eq!(written(&proxy), ["deleting", "deleted"]);
}

#[tokio::test]
async fn delete_policies_leave_what_helm_leaves() {
    let t = Test::new().await;
    let mut hooks = Vec::new();
    for policy in ["hook-succeeded", "hook-failed", "before-hook-creation"] {
        hooks.push(with_policy(policy, hook("pre-install", config_map(&format!("passed-{policy}"), "1"))));
        hooks.push(with_policy(policy, hook("post-install", config_map(&format!("earlier-{policy}"), "1"))));
    }
    hooks.push(with_policy("hook-failed", hook("post-install", job("failing", "sandbox/exit-1"))));
    let chart = t.chart("app").template("hooks.yaml", hooks.concat());

    let helms = t.create_namespace(&t.unique("helm")).await;
    t.helm4().try_run(format!("install app {chart} --namespace {}", helms.namespace())).await.unwrap_err();
    t.driver().release("app", json!({"chart": chart})).up().await.fails_with(["post-install", "Job failing"]);
    assert_eq!(t.names("ConfigMap").await, helms.names("ConfigMap").await);
    assert_eq!(t.names("Job").await, helms.names("Job").await);
}

#[tokio::test]
async fn a_failed_hook_stops_the_install_and_runs_again_whatever_its_policy() {
    let t = Test::new().await;
    let migrate = with_policy("hook-succeeded", hook("pre-install", job("migrate", "sandbox/exit-1")));
    let stack = t.driver();
    stack.release("app", json!({"chart": settings_chart(&t).template("hook.yaml", migrate)}));
    stack.up().await.fails_with(["pre-install", "Job migrate"]);
    assert!(t.exists("Job", "migrate").await && !t.exists("ConfigMap", "settings").await);
    assert_eq!(t.helm3().json("status app").await["hooks"][0]["last_run"]["phase"], "Failed");

    t.script_pods("exit-0").await;
    stack.up().await.succeeds();
    assert!(!t.exists("Job", "migrate").await);
    assert_eq!(t.helm4().json("status app").await["hooks"][0]["last_run"]["phase"], "Succeeded");
}

#[tokio::test]
async fn a_hook_with_a_generated_name_runs_and_shows_its_log() {
    let t = Test::new().await;
    let pod = format!(
        "
        apiVersion: v1
        kind: Pod
        metadata:
          generateName: greet-
          annotations:
            helm.sh/hook: post-install
            helm.sh/hook-output-log-policy: hook-succeeded
            helm.sh/hook-delete-policy: hook-succeeded
            {LOGS}: hello from the hook
        spec:
          restartPolicy: Never
          containers: [{{name: app, image: sandbox/exit-0}}]
        "
    );
    let stack = t.driver();
    stack.release("app", json!({"chart": settings_chart(&t).template("hook.yaml", pod)}));
    stack.up().await.succeeds().says(["hello from the hook"]);
    assert!(t.names("Pod").await.is_empty());
}

#[tokio::test]
async fn a_post_install_hook_that_the_pods_need_is_said_to_be_held_back_and_can_go_first() {
    let t = Test::new().await;
    let chart = web_chart(&t).template("hook.yaml", hook("post-install", job("setup", "sandbox/exit-0")));
    let stack = t.driver();
    stack.release("app", json!({"chart": chart, "values": {"image": "sandbox/never-ready"}, "timeout": 5}));
    stack.up().await.fails_with(["web", "held back", "post-install Job setup", "postHooksBeforeWait"]);
    assert!(!t.exists("Job", "setup").await);

    let running = stack.set("app", "postHooksBeforeWait", true).set("app", "timeout", 120).start_up();
    t.until("Job", "setup", |job| job["status"]["succeeded"] == 1).await;
    t.script_pods("ready").await;
    running.finish().await.succeeds();
}

#[tokio::test]
async fn a_failed_pre_delete_hook_deletes_nothing_and_can_be_skipped() {
    let t = Test::new().await;
    let chart = settings_chart(&t).template("hook.yaml", hook("pre-delete", job("backup", "sandbox/exit-1")));
    let stack = installed(&t, json!({"chart": chart})).await;
    stack.destroy().await.fails_with(["pre-delete", "Job backup", "skipHooks"]);
    assert_eq!(t.history("app").await, ["deployed"]);
    assert!(t.exists("ConfigMap", "settings").await);

    stack.set("app", "skipHooks", true).up().await.changes_nothing();
    stack.destroy().await.succeeds();
}

#[tokio::test]
async fn a_resumed_destroy_does_not_repeat_the_pre_delete_hooks() {
    let t = Test::new().await;
    let hooks = hook("pre-delete", config_map("before", "1")) + &hook("post-delete", job("after", "sandbox/exit-1"));
    let stack = installed(&t, json!({"chart": settings_chart(&t).template("hooks.yaml", hooks)})).await;
    stack.destroy().await.fails_with(["post-delete", "Job after"]);

    t.delete("ConfigMap", "before").await;
    t.script_pods("exit-0").await;
    stack.destroy().await.succeeds();
    assert!(t.names("ConfigMap").await.is_empty() && t.history("app").await.is_empty());
}

#[tokio::test]
async fn a_hook_never_replaces_an_object_of_another_release() {
    let t = Test::new().await;
    t.helm4().run(format!("install theirs {}", settings_chart(&t))).await;
    let uid = t.uid("ConfigMap", "settings").await;
    let chart = t.chart("hooked").template("hook.yaml", hook("pre-install", config_map("settings", "ours")));
    t.driver().release("app", json!({"chart": chart})).up().await.fails_with(["settings", "/theirs"]);
    assert_eq!(t.uid("ConfigMap", "settings").await, uid);
}
