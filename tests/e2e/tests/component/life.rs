//! A Chart from its first preview to its deletion.

use keelson_e2e::*;

use crate::{child, object_changes, service, value_of};

#[tokio::test]
async fn a_chart_is_installed_changed_field_by_field_and_destroyed() {
    let t = Test::new().await;
    let chart = t
        .chart("app")
        .values("greeting: hello")
        .template("web.yaml", deployment("web", "web") + &service("web"))
        .template("settings.yaml", config_map("settings", "{{ .Values.greeting }} {{ .Release.Name }}"))
        .template("old.yaml", config_map("old", "1"))
        .template("NOTES.txt", "Revision {{ .Release.Revision }}, upgrade {{ .Release.IsUpgrade }}");
    let stack = t.driver();
    stack.chart("app", json!({"chart": chart}));
    stack.preview().await.does(Op::Create, &child(&t, "app", "Deployment.apps", "web"));
    assert_eq!(t.names("ConfigMap").await, [""; 0]);

    stack.up().await.succeeds();
    let outputs = stack.outputs("app");
    assert_eq!(outputs["resources"]["Deployment"]["web"]["status"]["readyReplicas"], 1);
    assert_eq!(outputs["resources"]["ConfigMap"]["settings"]["metadata"]["uid"], t.uid("ConfigMap", "settings").await);
    assert!(!outputs.to_string().contains("hello"), "{outputs}");
    assert_eq!(outputs["services"]["web"]["clusterIp"], t.get("Service", "web").await["spec"]["clusterIP"]);
    assert_eq!(outputs["notes"], "Revision 1, upgrade false");
    assert_eq!(t.names("Secret").await, [""; 0]);
    stack.preview().await.changes_nothing();
    stack.refresh().await.changes_nothing();
    stack.set("app", "timeout", 200).set("app", "adopt", true).up().await.changes_nothing();

    chart.remove("templates/old.yaml");
    stack.set("app", "values", json!({"greeting": "hi"}));
    let (preview, update) = (stack.preview().await, stack.up().await);
    let (old, settings) = (child(&t, "app", "ConfigMap", "old"), child(&t, "app", "ConfigMap", "settings"));
    assert_eq!(object_changes(&preview), [(Op::Delete, old.as_str()), (Op::Update, settings.as_str())]);
    assert_eq!(preview.step(&settings).paths, ["data.value"]);
    assert_eq!(preview.changes(), update.changes());
    assert_eq!(value_of(&t, "ConfigMap", "settings").await, "hi app");
    assert_eq!(stack.outputs("app")["notes"], "Revision 2, upgrade true");

    stack.destroy().await.succeeds();
    for kind in ["ConfigMap", "Deployment", "Service"] {
        assert_eq!(t.names(kind).await, [""; 0]);
    }
}

#[tokio::test]
async fn an_unready_object_fails_every_run_until_it_is_ready() {
    let t = Test::new().await;
    let chart = t.chart("app").template("web.yaml", deployment("web", "sandbox/never-ready"));
    let stack = t.driver();
    stack.chart("app", json!({"chart": chart, "timeout": 4}));
    stack.up().await.fails_with(["Deployment", "web"]);
    stack.refresh().await.succeeds();
    stack.preview().await.does(Op::Update, "app:end");

    t.script_pods("ready").await;
    stack.set("app", "timeout", 300).up().await.succeeds();
    stack.preview().await.changes_nothing();
}

/// As after a destroy that was killed between a deletion and its record in state.
#[tokio::test]
async fn an_object_that_is_gone_is_made_again_without_a_refresh() {
    let t = Test::new().await;
    let passing = job("passing", "busybox") + "  ttlSecondsAfterFinished: 600\n";
    let chart = t.chart("app").template("all.yaml", config_map("kept", "1") + &config_map("gone", "1") + &passing);
    let stack = t.driver();
    stack.chart("app", json!({"chart": chart})).up().await.succeeds();
    t.delete("ConfigMap", "gone").await;
    t.delete("Job", "passing").await;

    let gone = child(&t, "app", "ConfigMap", "gone");
    stack.preview().await.does(Op::Update, &gone).says(["is missing"]);
    assert_eq!(object_changes(stack.up().await.succeeds()), [(Op::Update, gone.as_str())]);
    assert!(t.exists("ConfigMap", "gone").await);
    stack.preview().await.changes_nothing();
}

#[tokio::test]
async fn drift_is_shown_by_field_and_repaired_without_a_new_revision() {
    let t = Test::new().await;
    let chart = t.chart("app").template("all.yaml", config_map("edited", "1") + &config_map("deleted", "1"));
    let stack = t.driver();
    stack.chart("app", json!({"chart": chart})).up().await.succeeds();
    t.patch("ConfigMap", "edited", json!({"data": {"value": "2", "other": "x"}})).await;
    t.delete("ConfigMap", "deleted").await;

    let edited = child(&t, "app", "ConfigMap", "edited");
    let refresh = stack.refresh().await;
    assert_eq!(refresh.does(Op::Delete, &child(&t, "app", "ConfigMap", "deleted")).step(&edited).paths, ["data.value"]);
    stack.refresh().await.succeeds();
    stack.up().await.does(Op::Update, &edited);

    assert_eq!(t.get("ConfigMap", "edited").await["data"], json!({"value": "1", "other": "x"}));
    assert!(t.exists("ConfigMap", "deleted").await);
    assert_eq!(stack.outputs("app")["status"]["revision"], 1);
    stack.refresh().await.changes_nothing();
}

#[tokio::test]
async fn crds_come_first_stay_small_in_state_and_only_templated_ones_are_deleted() {
    let t = Test::new().await;
    let group = t.group();
    let described = |kind, text: &str| format!("{}          description: {}\n", crd(&group, kind), text.repeat(20_000));
    let instances = custom_resource(&group, "Shipped", "a") + &custom_resource(&group, "Templated", "b");
    let chart = t
        .chart("app")
        .crd("shipped.yaml", described("Shipped", "first"))
        .template("crd.yaml", described("Templated", "first"))
        .template("instances.yaml", instances);
    let stack = t.driver();
    stack.chart("app", json!({"chart": chart})).preview().await.succeeds();
    stack.up().await.succeeds();
    assert!(stack.exported_state().len() < 30_000, "{}", stack.exported_state());
    stack.refresh().await.changes_nothing();

    chart.crd("shipped.yaml", described("Shipped", "again"));
    let (shipped, templated) = (format!("shippeds.{group}"), format!("templateds.{group}"));
    let name = format!("app:CustomResourceDefinition.apiextensions.k8s.io/{shipped}");
    assert_eq!(object_changes(&stack.up().await), [(Op::Update, name.as_str())]);
    assert!(t.get("CustomResourceDefinition", &shipped).await.to_string().contains("againagain"));

    t.delete("CustomResourceDefinition", &templated).await;
    t.until_gone("CustomResourceDefinition", &templated).await;
    stack.refresh().await.does(Op::Update, "app:crds");
    stack.up().await.succeeds();
    assert!(t.exists("Templated", "b").await);

    stack.destroy().await.succeeds();
    assert!(t.exists("CustomResourceDefinition", &shipped).await);
    assert!(!t.exists("CustomResourceDefinition", &templated).await);
}

#[tokio::test]
async fn instances_are_gone_before_their_controller_is_deleted() {
    let t = Test::new().await;
    let all = crd(&t.group(), "Widget") + &custom_resource(&t.group(), "Widget", "w") + &deployment("operator", "app");
    let stack = t.driver();
    stack.chart("app", json!({"chart": t.chart("app").template("all.yaml", all)})).up().await.succeeds();
    t.patch("Widget", "w", json!({"metadata": {"finalizers": ["keelson.test/hold"]}})).await;

    let destroy = stack.start_destroy();
    t.until("Widget", "w", |widget| widget["metadata"]["deletionTimestamp"].is_string()).await;
    assert!(t.exists("Deployment", "operator").await);
    t.patch("Widget", "w", json!({"metadata": {"finalizers": null}})).await;
    destroy.finish().await.succeeds();
    assert!(!t.exists("Deployment", "operator").await);
}

#[tokio::test]
async fn a_chart_that_refuses_upgrades_without_its_secret_recovers_from_a_failed_first_run() {
    let t = Test::new().await;
    let guard = r#"{{ if and .Release.IsUpgrade (not (lookup "v1" "Secret" .Release.Namespace "key")) }}{{ fail "no key" }}{{ end }}"#;
    let chart = t
        .chart("app")
        .template("key.yaml", format!("{guard}\n{}", crate::secret_with("key", "randAlpha 9")))
        .template("rest.yaml", config_map("{{ .Values.name }}", "1") + &deployment("web", "web"));
    let stack = t.driver();
    stack.chart("app", json!({"chart": chart, "values": {"name": "Not_Valid"}})).up().await.fails_with(["Not_Valid"]);
    stack.set("app", "values", json!({"name": "valid"})).up().await.succeeds();
    stack.preview().await.changes_nothing();

    t.delete("Secret", "key").await;
    stack.preview().await.fails_with(["no key"]);
}

#[tokio::test]
async fn dependencies_in_state_grow_with_the_number_of_objects_and_not_its_square() {
    let t = Test::new().await;
    let each = config_map("map-{{ . }}", "1") + &crate::secret_with("secret-{{ . }}", "1");
    let chart = t.chart("app").template("all.yaml", format!("{{{{ range until 40 }}}}\n{each}{{{{ end }}}}"));
    let stack = t.driver();
    stack.chart("app", json!({"chart": chart})).up().await.succeeds();
    let dependencies: usize = stack.resources().iter().map(|resource| resource.needs.len()).sum();
    assert!(dependencies < 5 * 80, "{dependencies}");
    stack.set("app", "version", unknown());
    assert!(stack.preview().await.succeeds().changes().iter().all(|(op, _)| *op == Op::Update));
}

#[tokio::test]
async fn a_component_moves_only_to_a_namespace_that_the_program_chose() {
    for kind in [CHART, MANIFEST] {
        let t = Test::new().await;
        let other = t.create_namespace(&t.unique("other")).await;
        let (stack, map) = (Driver::new(t.home()), config_map("a", "1"));
        let mut inputs = match kind {
            CHART => json!({"chart": t.chart("app").template("a.yaml", map)}),
            _ => json!({"yaml": map}),
        };
        stack.declare(kind, "app", inputs.clone()).up().await.succeeds();
        t.write("kubeconfig", t.kubeconfig(t.sandbox().admin()).replace(t.id(), other.namespace()));
        stack.up().await.fails_with([t.id(), other.namespace(), "Set `namespace`"]);
        assert_eq!((t.names("ConfigMap").await.len(), other.names("ConfigMap").await.len()), (1, 0));

        let unnamed = inputs.clone();
        inputs["namespace"] = t.id().into();
        stack.declare(kind, "app", inputs).up().await.changes_nothing();
        stack.declare(kind, "app", unnamed).up().await.succeeds();
        assert_eq!((t.names("ConfigMap").await.len(), other.names("ConfigMap").await.len()), (0, 1));
    }
}
