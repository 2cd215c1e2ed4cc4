//! What the user sees, and what state holds, when a run goes wrong.

use keelson_e2e::*;

in_both_languages!(a_crash_loop_fails_the_install_names_the_pod_and_stays_in_state);
async fn a_crash_loop_fails_the_install_names_the_pod_and_stays_in_state(language: Language) {
    let t = Test::new().await;
    let chart = t.chart("app").template("web.yaml", deployment("web", "sandbox/crash-loop"));
    let stack = t.stack(language).await;
    stack.release("app", json!({"chart": chart, "failureGrace": 1}));

    let run = stack.up().await;
    run.fails_with([&t.names("Pod").await[0], "CrashLoopBackOff", "fatal: simulated failure of app"]);
    assert_eq!(stack.resource("app").await["id"], format!("{}/app", t.namespace()));

    t.script_pods("ready").await;
    t.until("Deployment", "web", |web| web["status"]["readyReplicas"] == 1).await;
    stack.up().await.does(Op::Update, "app");
    assert_eq!(t.history("app").await.last().unwrap(), "deployed");
}

#[tokio::test]
async fn a_first_install_that_times_out_holds_back_its_dependents() {
    let t = Test::new().await;
    let server = t.chart("server").template("web.yaml", deployment("web", "sandbox/never-ready"));
    let client = t.chart("client").template("settings.yaml", config_map("settings", "1"));
    let stack = t.stack(Language::Python).await;
    let program = |timeout: u32| {
        stack.code(format!(
            r#"
            server = keelson.Release("server", chart="{server}", timeout={timeout})
            keelson.Release("client", chart="{client}", opts=pulumi.ResourceOptions(depends_on=[server]))
            "#
        ))
    };
    program(5).up().await.fails_with(["timed out", "Deployment"]);
    assert!(t.history("client").await.is_empty() && stack.resources().await.len() == 1);

    t.script_pods("ready").await;
    program(120).up().await.does(Op::Update, "server").does(Op::Create, "client");
}

in_both_languages!(each_mistake_gives_one_clear_message);
async fn each_mistake_gives_one_clear_message(language: Language) {
    let t = Test::new().await;
    let good = t.chart("good").template("settings.yaml", config_map("settings", "1"));
    let broken = t.chart("broken").template("settings.yaml", config_map("settings", "{{ .Values.database.host }}"));
    let stack = t.stack(language).await;

    stack.release("app", json!({"chart": "./no-such-chart"}));
    assert_one_message(&stack.up().await, &["no-such-chart"]);

    stack.release("app", json!({"chart": good, "namespaec": "typo"}));
    stack.up().await.says(["namespaec"]).fails();

    stack.release("app", json!({"chart": broken}));
    assert_one_message(
        &stack.up().await,
        &["broken/templates/settings.yaml:7", ".Values.database.host", "nil pointer"],
    );

    let closed = t.proxy().access().clone();
    t.use_kubeconfig(&closed);
    stack.release("app", json!({"chart": good}));
    assert_one_message(&stack.up().await, &[closed.server.trim_start_matches("https://"), "refused"]);

    assert_eq!(stack.resources().await, Vec::<Json>::new());
    assert_eq!(t.names("Secret").await, [""; 0]);
}

#[track_caller]
fn assert_one_message(run: &Run, words: &[&str]) {
    run.fails_with(words);
    let mentions = run.errors.iter().filter(|error| error.contains(words[0])).count();
    assert_eq!(mentions, 1, "{run}");
}

#[cfg(unix)]
#[tokio::test]
async fn ctrl_c_ends_the_wait_and_the_next_up_finishes_the_install() {
    let t = Test::new().await;
    let chart = t.chart("app").template("web.yaml", deployment("web", "sandbox/never-ready"));
    let stack = t.stack(Language::Python).await;
    stack.release("app", json!({"chart": chart, "timeout": 3600}));

    let up = stack.start("up");
    let web = t.until_exists("Deployment", "web").await;
    up.interrupt();
    up.finish().await.fails();
    assert_eq!(t.history("app").await, ["failed"]);

    t.script_pods("ready").await;
    stack.up().await.does(Op::Update, "app");
    assert_eq!(t.history("app").await.last().unwrap(), "deployed");
    assert_eq!(t.uid("Deployment", "web").await, web["metadata"]["uid"]);
}
