//! Runs in which the engine passes over a component or one of its children.

use keelson_e2e::*;

use crate::{app, value_of};

#[tokio::test]
async fn a_component_whose_dependency_fails_keeps_its_objects_under_continue_on_error() {
    let t = Test::new().await;
    let (chart, proxy) = (app(&t), t.proxy());
    let base = t.chart("base").template("map.yaml", config_map("{{ .Values.name }}", "1"));
    let stack = t.stack(Language::Python).await;
    let program = |name: &str, component: &str| {
        stack.code(format!(
            r#"
            base = keelson.Release("base", chart="{base}", values={{"name": "{name}"}})
            cluster = keelson.Provider("cluster", kubeconfig={kubeconfig})
            options = pulumi.ResourceOptions(provider=cluster, depends_on=[base])
            {component}
            "#,
            kubeconfig = json!(t.kubeconfig(proxy.access())),
        ))
    };
    let as_chart = format!(r#"keelson.Chart("app", chart="{chart}", opts=options)"#);
    let as_manifest = format!(r#"keelson.Manifest("plain", yaml={}, opts=options)"#, json!(config_map("plain", "1")));
    program("valid", &format!("{as_chart}; {as_manifest}")).up().await.succeeds();
    let count = stack.resources().await.len();

    // The engine's dry run of the Chart's skipped *begin* fails, and so tells nothing of the other children.
    proxy.inject_once(Fault::Status(400), |request| request.touches("key"));
    let run = program("Not_Valid", &format!("{as_chart}; {as_manifest}")).run("up --continue-on-error").await;
    assert!(t.exists("Secret", "key").await && t.exists("ConfigMap", "plain").await, "{run}");
    assert_eq!(stack.resources().await.len(), count);
    run.fails_with(["Not_Valid", "was skipped"]);

    proxy.heal();
    program("valid", &format!("{as_chart}; {as_manifest}")).up().await.succeeds();
}

#[tokio::test]
async fn a_chart_that_is_not_among_the_targets_is_left_out_and_loses_nothing() {
    let t = Test::new().await;
    let stack = t.stack(Language::Python).await;
    let urn = |types: &str, name: &str| format!("urn:pulumi:test::project::keelson:index:{types}::{name}");
    stack.chart("app", json!({"chart": app(&t)})).declare(MANIFEST, "plain", json!({"yaml": config_map("plain", "1")}));

    stack.run(format!("up --exclude {}", urn("Chart", "app"))).await.succeeds();
    assert_eq!((value_of(&t, "plain").await.as_str(), t.exists("Secret", "key").await), ("1", false));
    stack.run("refresh --run-program").await.succeeds();
    stack.up().await.succeeds();

    let state = urn("Chart$keelson:index:State", "app:state");
    let mut exported: Json = serde_json::from_str(&stack.exported_state().await).unwrap();
    let resources = exported["deployment"]["resources"].as_array_mut().unwrap();
    resources.retain(|resource| resource["urn"] != state);
    for dependencies in resources.iter_mut().filter_map(|resource| resource.get_mut("dependencies")?.as_array_mut()) {
        dependencies.retain(|dependency| *dependency != state);
    }
    stack.write("state.json", exported.to_string());
    stack.cli("stack import --file state.json").await;
    let run = stack.run(format!("up --exclude {state}")).await;
    assert!(t.exists("Secret", "key").await, "{run}");
    run.fails_with(["app:state", "among the targets"]);
}
