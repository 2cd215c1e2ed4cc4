//! Telling the same cluster from another, and giving up one that is gone.

use keelson_e2e::*;
use keelson_pulumi_plugin::testing::StandInEngine;
use keelson_pulumi_plugin::{CheckRequest, ConfigureRequest, Provider, ReadRequest, Urn, Value};

use crate::unconnected;

#[tokio::test]
async fn another_address_or_other_credentials_replace_nothing() {
    let t = Test::new().await;
    let stack = unconnected(&t);
    stack.connect(t.sandbox().admin()).up().await.succeeds();

    let proxy = t.proxy();
    for access in [proxy.access().clone(), t.tenant().await] {
        assert_eq!(stack.connect(&access).up().await.succeeds().changes(), [(Op::Update, "provider")]);
        stack.refresh().await.changes_nothing();
    }
    assert_eq!(t.history("app").await, ["deployed"]);
}

#[tokio::test]
async fn an_unreachable_cluster_keeps_its_state_unless_given_up() {
    let t = Test::new().await;
    let proxy = t.proxy();
    let stack = unconnected(&t);
    stack.connect(proxy.access()).up().await.succeeds();
    let recorded = stack.provider_inputs();

    // Something that answers is not unreachable, whatever it says.
    proxy.inject_always(Fault::ForeignNotFound);
    stack.fork().env("KEELSON_DELETE_UNREACHABLE", true).refresh().await.fails_with(["404"]);

    drop(proxy);
    stack.up().await.fails_with(["cannot reach"]);
    stack.refresh().await.fails_with(["cannot reach"]);
    stack.destroy().await.fails_with(["cannot reach", "deleteUnreachable"]);
    assert!(stack.has("app") && stack.provider_inputs() == recorded);

    let by_environment = stack.fork();
    by_environment.env("KEELSON_DELETE_UNREACHABLE", true).refresh().await.does(Op::Delete, "app");

    stack.configure("deleteUnreachable", true).remove("app").up().await.succeeds().warns(["app", "left behind"]);
    assert!(!stack.has("app") && t.exists("ConfigMap", "settings").await);
}

#[tokio::test]
async fn the_stacks_configuration_gives_up_a_cluster_without_another_up() {
    let t = Test::new().await;
    let proxy = t.proxy();
    t.use_kubeconfig(proxy.access());
    let stack = t.stack(Language::Python).await;
    stack.release("app", json!({"chart": t.chart("app")})).up().await.succeeds();

    drop(proxy);
    stack.cli("config set keelson:deleteUnreachable true").await;
    stack.destroy().await.succeeds().warns(["app", "left behind"]);
}

#[tokio::test]
async fn destroy_succeeds_after_helm_has_uninstalled() {
    let t = Test::new().await;
    let stack = unconnected(&t);
    stack.connect(t.sandbox().admin()).up().await.succeeds();
    t.helm4().run("uninstall app").await;
    stack.destroy().await.succeeds();
    assert!(!stack.has("app"));
}

/// The scenarios that need a second cluster share one.
#[tokio::test]
async fn with_two_clusters() {
    let second = Test::isolated().await;
    tokio::join!(
        a_switched_kubeconfig_is_noticed_and_moves_only_on_request(&second, RELEASE),
        a_switched_kubeconfig_is_noticed_and_moves_only_on_request(&second, CHART),
        a_move_deletes_from_the_old_cluster_and_a_rebuild_does_not(&second),
        the_engine_moves_the_default_providers_release_on_request(&second),
        a_rebuild_in_another_run_on_the_same_port_forgets_nothing(&second),
        a_function_that_needs_no_cluster_does_not_mind_a_switch(&second),
        providers_in_a_loop_stay_apart_and_off_the_ambient_cluster(&second),
    );
}

async fn a_switched_kubeconfig_is_noticed_and_moves_only_on_request(second: &Test, resource: &str) {
    let t = Test::new().await;
    let (there, proxy) = (second.create_namespace(t.id()).await, second.proxy());
    let stack = unconnected(&t);
    stack.declare(resource, "app", json!({"chart": t.chart("app")}));
    stack.configure("kubeconfig", t.home().kubeconfig()).up().await.succeeds();
    let state = stack.exported_state();

    t.use_kubeconfig(proxy.access());
    for run in [stack.preview().await, stack.up().await, stack.refresh().await, stack.destroy().await] {
        run.fails_with(["is not the cluster", "onClusterChange"]);
    }
    assert!(proxy.writes().is_empty());
    assert_eq!(stack.exported_state(), state);

    stack.configure("onClusterChange", "move").up().await.does(Op::Replace, "provider").warns(["left behind"]);
    assert!(there.exists("ConfigMap", "settings").await && t.exists("ConfigMap", "settings").await);
    stack.preview().await.changes_nothing();
}

async fn a_move_deletes_from_the_old_cluster_and_a_rebuild_does_not(second: &Test) {
    for (change, is_left) in [("move", false), ("rebuilt", true)] {
        let t = Test::new().await;
        let there = second.create_namespace(t.id()).await;
        let stack = unconnected(&t);
        stack.connect(t.sandbox().admin()).up().await.succeeds();

        stack.connect(second.sandbox().admin()).configure("onClusterChange", change).up().await.succeeds();
        assert_eq!(there.history("app").await, ["deployed"]);
        assert_eq!(t.exists("ConfigMap", "settings").await, is_left, "{change}");
    }
}

async fn a_rebuild_in_another_run_on_the_same_port_forgets_nothing(second: &Test) {
    let t = Test::new().await;
    let stack = unconnected(&t);
    stack.connect(t.sandbox().admin()).up().await.succeeds();
    let engine = StandInEngine::start().await.unwrap();
    let launch = async || {
        let mut command = t.home().command(plugin_path());
        command.arg(engine.address());
        Plugin::start(command).await
    };
    let announce = async |stack: &str| {
        let urn = Urn::new(stack, "project", None, "pulumi:providers:keelson", "provider");
        let config = json!({"kubeconfig": second.sandbox().admin().kubeconfig(), "onClusterChange": "rebuilt"});
        let request = CheckRequest { urn, inputs: Value::map_from_json(config), ..Default::default() };
        let plugin = launch().await;
        assert!(plugin.client.check_config(request).await.unwrap().failures.is_empty());
        plugin
    };
    let is_kept = async || {
        let (plugin, Resource { urn, id, inputs, outputs, .. }) = (launch().await, stack.resource("app"));
        let config = ConfigureRequest { inputs: Value::map_from_json(stack.provider_inputs()), ..Default::default() };
        plugin.client.configure(config).await.unwrap();
        plugin.client.read(ReadRequest { urn, id, inputs, outputs, ..Default::default() }).await.unwrap().is_some()
    };

    let _other = announce("other").await;
    assert!(is_kept().await);

    let own = announce("test").await;
    assert!(!is_kept().await);
    own.kill();
    eventually("the word of a run that has ended no longer counts", is_kept).await;
}

async fn the_engine_moves_the_default_providers_release_on_request(second: &Test) {
    let t = Test::new().await;
    let there = second.create_namespace(t.id()).await;
    let stack = t.stack(Language::Python).await;
    stack.release("app", json!({"chart": t.chart("app").template("settings.yaml", config_map("settings", "x"))}));
    stack.up().await.succeeds();

    t.use_kubeconfig(second.sandbox().admin());
    stack.up().await.fails_with(["is not the cluster", "onClusterChange"]);
    stack.destroy().await.fails_with(["is not the cluster"]);
    assert!(!there.exists("ConfigMap", "settings").await);
    stack.run("up --config keelson:onClusterChange=move").await.succeeds().warns(["left behind"]);
    assert_eq!(there.history("app").await, ["deployed"]);
    assert_eq!(t.history("app").await, ["deployed"]);
}

async fn a_function_that_needs_no_cluster_does_not_mind_a_switch(second: &Test) {
    let t = Test::new().await;
    let stack = t.stack(Language::Python).await;
    stack.code(format!("pulumi.export('name', keelson.get_chart(chart={}).name)", json!(t.chart("app"))));
    stack.up().await.succeeds();

    t.use_kubeconfig(second.sandbox().admin());
    stack.up().await.changes_nothing();
}

async fn providers_in_a_loop_stay_apart_and_off_the_ambient_cluster(second: &Test) {
    let t = Test::new().await;
    let (there, ambient) = (second.create_namespace(t.id()).await, t.proxy());
    t.use_kubeconfig(ambient.access());
    let chart = t.chart("app").template("release.yaml", config_map("{{ .Release.Name }}", "{{ .Values.cluster }}"));
    let kubeconfigs = json!({"one": t.kubeconfig(t.sandbox().admin()), "two": t.kubeconfig(second.sandbox().admin())});
    let stack = t.stack(Language::Python).await;
    stack.code(format!(
        r#"
        chart, kubeconfigs = {chart}, {kubeconfigs}
        for cluster, kubeconfig in kubeconfigs.items():
            options = pulumi.ResourceOptions(provider=keelson.Provider(cluster, kubeconfig=kubeconfig))
            release = keelson.Release(cluster, name="app", chart=chart, values={{"cluster": cluster}}, opts=options)
            keelson.Chart(f"chart-{{cluster}}", name="parts", chart=chart, values={{"cluster": cluster}}, opts=options)

        # As for a cluster that the same run creates, this kubeconfig is unknown in the preview.
        late = keelson.Provider("late", kubeconfig=release.status.apply(lambda _: kubeconfigs["two"]))
        keelson.Release("late", chart=chart, values={{"cluster": "late"}}, opts=pulumi.ResourceOptions(provider=late))
        "#,
        chart = json!(chart),
    ));
    stack.preview().await.succeeds();
    stack.up().await.succeeds();

    for name in ["app", "parts"] {
        assert_eq!(t.get("ConfigMap", name).await["data"]["value"], "one");
        assert_eq!(there.get("ConfigMap", name).await["data"]["value"], "two");
    }
    assert!(there.exists("ConfigMap", "late").await && !t.exists("ConfigMap", "late").await);
    assert!(ambient.requests().is_empty());
}
