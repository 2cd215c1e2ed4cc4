//! Charts that Helm 3 installs and that server-side apply would refuse, or compare wrongly for ever.

use keelson_e2e::*;

use crate::{assert_at_rest, crd_with_spec, declare, upgrade, web_container, web_with};

for_release_and_chart!(
    a_block_of_text_at_the_end_of_a_document_ends_as_with_helm,
    a_variable_listed_twice_has_its_last_value,
    a_port_listed_under_two_names_keeps_both,
    a_field_that_the_schema_lacks_is_a_warning,
    nulls_and_keyless_entries_end_up_as_with_helm_3,
    values_that_the_server_rewrites_are_not_drift,
    a_field_left_empty_keeps_what_someone_filled_in,
    an_aggregated_role_keeps_its_rules,
    a_defaulted_strategy_can_become_recreate,
    a_key_dropped_from_string_data_is_gone,
    a_looked_up_object_can_be_printed_whole,
    create_namespace_passes_for_a_user_confined_to_it,
);

/// Installs, upgrades and finds nothing left to do. Returns the install.
async fn install_and_upgrade(stack: &Driver, chart: &ChartDirectory) -> Run {
    stack.preview().await.succeeds();
    let install = stack.up().await;
    install.succeeds();
    assert_at_rest(stack).await;
    upgrade(stack, chart).await.succeeds();
    assert_at_rest(stack).await;
    install
}

async fn a_block_of_text_at_the_end_of_a_document_ends_as_with_helm(resource: &str) {
    let t = Test::new().await;
    let script = |name: &str, annotations: &str| {
        let metadata = format!("{{name: '{{{{ .Release.Name }}}}-{name}', annotations: {{{annotations}}}}}");
        format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {metadata}\ndata:\n  run: |\n    start{{{{ \"\" -}}}}\n")
    };
    let chart = t
        .chart("app")
        .template("two.yaml", script("first", "") + "{{ \"\\n\" }}---\n" + &script("patched", ""))
        .template("hook.yaml", script("hook", "helm.sh/hook: pre-install"));
    t.helm4().run(format!("install helm {chart}")).await;
    let patches = json!([{"target": {"name": "app-patched"}, "merge": {"metadata": {"labels": {"a": "b"}}}}]);
    declare(&t, resource, json!({"chart": chart, "patches": patches})).up().await.succeeds();

    for name in ["first", "patched", "hook"] {
        let data = async |release| t.get("ConfigMap", &format!("{release}-{name}")).await["data"].clone();
        assert_eq!(data("app").await, data("helm").await, "{name}");
    }
}

async fn a_variable_listed_twice_has_its_last_value(resource: &str) {
    let t = Test::new().await;
    let env = "env: [{name: A, value: '1'}, {name: B, value: b}, {name: A, value: '2'}]";
    let chart = t.chart("app").template("web.yaml", web_with(env));
    let stack = declare(&t, resource, json!({"chart": chart, "skipAwait": true}));

    install_and_upgrade(&stack, &chart).await.warns(["Deployment", "env", "\"A\"", "more than once"]);
    assert_eq!(web_container(&t).await["env"], json!([{"name": "B", "value": "b"}, {"name": "A", "value": "2"}]));
}

async fn a_port_listed_under_two_names_keeps_both(resource: &str) {
    let t = Test::new().await;
    let ports = "ports: [{name: http, containerPort: 80}, {name: metrics, containerPort: 80}]";
    let paced = web_with(ports).replace("spec:\n  selector", "spec:\n  minReadySeconds: 3\n  selector");
    let chart = t.chart("app").template("web.yaml", paced);
    let stack = declare(&t, resource, json!({"chart": chart, "skipAwait": true}));
    install_and_upgrade(&stack, &chart).await.warns(["ports", "more than once"]);

    chart.template("web.yaml", web_with(ports));
    stack.up().await.succeeds();
    let ports = web_container(&t).await["ports"].clone();
    assert_eq!([&ports[0]["name"], &ports[1]["name"]], ["http", "metrics"]);
    assert_eq!(t.get("Deployment", "web").await["spec"]["minReadySeconds"], Json::Null);
}

async fn a_field_that_the_schema_lacks_is_a_warning(resource: &str) {
    let t = Test::new().await;
    let schema = json!({"type": "object", "properties": {"size": {"type": "integer"}}});
    t.apply(crd_with_spec(&t.group(), "Widget", schema)).await;
    t.apply(custom_resource(&t.group(), "Widget", "other")).await;
    let chart = t
        .chart("app")
        .template("web.yaml", web_with("noSuchField: true\nnor.this: {a: 1}\nports: [{containerPort: 80, typo: 1}]"))
        .template("widget.yaml", custom_resource(&t.group(), "Widget", "one") + "  colour: red\n");
    let stack = declare(&t, resource, json!({"chart": chart, "skipAwait": true}));

    let install = install_and_upgrade(&stack, &chart).await;
    install.warns(["web", "containers[0].noSuchField", "nor.this", "ports[0].typo", "Widget", "spec.colour"]);
    assert_eq!(web_container(&t).await["ports"][0]["containerPort"], 80);
}

async fn nulls_and_keyless_entries_end_up_as_with_helm_3(resource: &str) {
    let t = Test::new().await;
    let properties = json!({
        "hosts": {"type": "array", "items": {"type": "string"}},
        "limits": {"type": "object", "additionalProperties": {"type": "string"}},
        "mode": {"type": "string", "default": "auto"},
        "values": {"type": "object", "x-kubernetes-preserve-unknown-fields": true},
        "size": {"type": "integer"},
    });
    t.apply(crd_with_spec(&t.group(), "Widget", json!({"type": "object", "properties": properties}))).await;
    t.apply(custom_resource(&t.group(), "Widget", "other")).await;
    let pod = "      imagePullSecrets: [{}]\n      nodeSelector: {}\n      tolerations: []\n      affinity:\n";
    let chart = t
        .chart("app")
        .template(
            "widget.yaml",
            custom_resource(&t.group(), "Widget", "one") + "  hosts:\n  limits:\n  mode:\n  values: {unset: null}\n",
        )
        .template("web.yaml", web_with("env:\nresources: {}\nargs: []") + pod)
        .template("settings.yaml", config_map("settings", "x") + "  empty:\n")
        .template("policy.yaml", "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: open}, spec: {podSelector: {}, ingress: [null]}}");
    let oracle = t.create_namespace(&t.unique("oracle")).await;
    t.helm3().run(format!("install app {chart} --namespace {}", oracle.namespace())).await;

    let stack = declare(&t, resource, json!({"chart": chart, "skipAwait": true}));
    install_and_upgrade(&stack, &chart).await.succeeds();
    let widget = format!("{}/v1/Widget", t.group());
    for (kind, name, field) in [
        (widget.as_str(), "one", "spec"),
        ("Deployment", "web", "spec"),
        ("ConfigMap", "settings", "data"),
        ("NetworkPolicy", "open", "spec"),
    ] {
        assert_eq!(t.get(kind, name).await[field], oracle.get(kind, name).await[field], "{kind}");
    }
}

async fn values_that_the_server_rewrites_are_not_drift(resource: &str) {
    let t = Test::new().await;
    let container = "
        resources: {requests: {cpu: 0.5, memory: 1024Mi}, limits: {cpu: 1}}
        imagePullPolicy: ''
        stdin: false
        env: [{name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}, {name: EMPTY, value: ''}]
        readinessProbe: {initialDelaySeconds: 0, periodSeconds: 0, httpGet: {port: 80}}";
    let others = "
        apiVersion: v1
        kind: Service
        metadata: {name: web, creationTimestamp: null, annotations: {}}
        spec: {clusterIP: '', selector: {app: web}, ports: [{port: 80, targetPort: 0, nodePort: null}]}
        status: {loadBalancer: {}}
        ---
        apiVersion: v1
        kind: Secret
        metadata: {name: wrapped}
        data: {key: \"c2Vj\\ncmV0\\n\", none: ''}
        ---
        apiVersion: rbac.authorization.k8s.io/v1
        kind: RoleBinding
        metadata: {name: viewers}
        roleRef: {kind: ClusterRole, name: view}
        subjects: [{kind: User, name: someone}, {kind: ServiceAccount, name: default, apiGroup: ''}]";
    let chart = t.chart("app").template("web.yaml", web_with(container)).template("others.yaml", others);
    let proxy = t.proxy();
    let stack = declare(&t, resource, json!({"chart": chart, "skipAwait": true}));
    stack.connect(proxy.access());
    install_and_upgrade(&stack, &chart).await.succeeds();

    proxy.clear();
    upgrade(&stack, &chart).await.succeeds();
    let needless = proxy.matching(|request| {
        request.is_write() && ["web", "wrapped", "viewers"].iter().any(|name| request.touches(name))
    });
    assert!(needless.is_empty(), "{needless:#?}");
}

async fn a_field_left_empty_keeps_what_someone_filled_in(resource: &str) {
    const KIND: &str = "admissionregistration.k8s.io/v1/ValidatingWebhookConfiguration";
    let t = Test::new().await;
    let name = t.unique("guard");
    // With no rules, it is never called.
    let webhook = |timeout: u32| {
        let client = json!({"caBundle": "", "service": {"name": "guard", "namespace": t.id()}});
        let hook = json!({"name": "guard.example.com", "sideEffects": "None", "admissionReviewVersions": ["v1"], "timeoutSeconds": timeout, "clientConfig": client});
        json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration", "metadata": {"name": name}, "webhooks": [hook]})
    };
    let chart = t.chart("app").template("webhook.yaml", webhook(5).to_string());
    let stack = declare(&t, resource, json!({"chart": chart}));
    stack.up().await.succeeds();

    let mut hooks = t.get(KIND, &name).await["webhooks"].clone();
    hooks[0]["clientConfig"]["caBundle"] = json!("Y2VydGlmaWNhdGU=");
    t.patch(KIND, &name, json!({"webhooks": hooks})).await;
    assert_at_rest(&stack).await;

    chart.template("webhook.yaml", webhook(7).to_string());
    stack.up().await.succeeds();
    let hook = t.get(KIND, &name).await["webhooks"][0].clone();
    assert_eq!((&hook["timeoutSeconds"], &hook["clientConfig"]["caBundle"]), (&json!(7), &json!("Y2VydGlmaWNhdGU=")));
    assert_at_rest(&stack).await;
}

async fn an_aggregated_role_keeps_its_rules(resource: &str) {
    let t = Test::new().await;
    let (name, label) = (t.unique("all"), t.unique("part"));
    let role = |name: &str, labels: Json| json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": name, "labels": labels}, "rules": []});
    let mut part = role(&label, json!({&label: "true"}));
    part["rules"] = json!([{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}]);
    t.apply(&part).await;
    let aggregate = |version: &str| {
        let mut all = role(&name, json!({"version": version}));
        all["aggregationRule"] = json!({"clusterRoleSelectors": [{"matchLabels": {&label: "true"}}]});
        all.to_string()
    };
    let chart = t.chart("app").template("role.yaml", aggregate("one"));
    let proxy = t.proxy();
    let stack = declare(&t, resource, json!({"chart": chart}));
    stack.connect(proxy.access()).up().await.succeeds();
    t.until("ClusterRole", &name, |live| live["rules"] == part["rules"]).await;
    assert_at_rest(&stack).await;

    chart.template("role.yaml", aggregate("two"));
    stack.up().await.succeeds();
    assert_eq!(t.get("ClusterRole", &name).await["metadata"]["labels"]["version"], "two");
    assert!(proxy.writes().iter().all(|write| write.json().get("rules").is_none()));
}

async fn a_defaulted_strategy_can_become_recreate(resource: &str) {
    let t = Test::new().await;
    let chart = t.chart("app").template("web.yaml", deployment("web", "app"));
    let stack = declare(&t, resource, json!({"chart": chart, "skipAwait": true}));
    stack.up().await.succeeds();
    let uid = t.uid("Deployment", "web").await;

    chart.template("web.yaml", deployment("web", "app") + "  strategy: {type: Recreate}\n");
    stack.preview().await.succeeds();
    stack.up().await.succeeds();
    assert_eq!(t.get("Deployment", "web").await["spec"]["strategy"], json!({"type": "Recreate"}));
    assert_eq!(t.uid("Deployment", "web").await, uid);
    assert_at_rest(&stack).await;
}

async fn a_key_dropped_from_string_data_is_gone(resource: &str) {
    let t = Test::new().await;
    let secret = |keys: &str| format!("apiVersion: v1\nkind: Secret\nmetadata:\n  name: login\nstringData: {{{keys}}}");
    let chart = t.chart("app").template("login.yaml", secret("kept: a, dropped: b"));
    let stack = declare(&t, resource, json!({"chart": chart}));
    install_and_upgrade(&stack, &chart).await.succeeds();

    chart.template("login.yaml", secret("kept: a"));
    stack.up().await.succeeds();
    assert_eq!(t.get("Secret", "login").await["data"], json!({"kept": "YQ=="}));
}

async fn a_looked_up_object_can_be_printed_whole(resource: &str) {
    let t = Test::new().await;
    let template = r#"
        {{- with lookup "v1" "Secret" .Release.Namespace "login" }}
        {{ toYaml . }}
        {{- else }}
        {apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: first}}
        {{- end }}"#;
    let chart = t.chart("app").template("login.yaml", template);
    let stack = declare(&t, resource, json!({"chart": chart}));
    stack.up().await.succeeds();
    upgrade(&stack, &chart).await.succeeds();
    upgrade(&stack, &chart).await.succeeds();
    assert_at_rest(&stack).await;
    assert_eq!(t.get("Secret", "login").await["data"], json!({"password": "Zmlyc3Q="}));
}

async fn create_namespace_passes_for_a_user_confined_to_it(resource: &str) {
    let t = Test::new().await;
    let chart = t.chart("app").template("web.yaml", deployment("web", "app"));
    let stack = declare(&t, resource, json!({"chart": chart, "namespace": t.id(), "createNamespace": true}));
    stack.connect(&t.tenant().await);
    install_and_upgrade(&stack, &chart).await.succeeds();
    stack.destroy().await.succeeds();
    assert!(!t.exists("Deployment", "web").await);
}
