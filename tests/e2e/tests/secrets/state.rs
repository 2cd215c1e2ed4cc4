//! What the stack's state may hold in plain text.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use keelson_e2e::*;

use crate::{assert_hidden, password};

#[tokio::test]
async fn an_output_that_repeats_a_secret_field_is_secret() {
    let address = "203.0.113.77";
    for kind in [RELEASE, CHART] {
        let t = Test::new().await;
        let spec = "{ports: [{port: 80}], externalIPs: [{{ .Values.address }}]}";
        let chart = t
            .chart("app")
            .template("a.yaml", format!("apiVersion: v1\nkind: Service\nmetadata: {{name: web}}\nspec: {spec}"));
        let stack = t.driver();
        stack.declare(kind, "app", json!({"chart": chart, "values": {"address": address}})).up().await.succeeds();
        stack.set("app", "values", json!({"address": secret(address)})).up().await.succeeds();
        assert_eq!(stack.outputs("app")["services"]["web"]["external"], json!([address]));
        assert_hidden(address, &stack.exported_state());
        stack.refresh().await.changes_nothing();
        assert_hidden(address, &stack.exported_state());
        stack.preview().await.changes_nothing();
    }
}

#[tokio::test]
async fn the_copy_of_a_looked_up_secrets_data_in_its_annotations_is_secret() {
    let (t, [old, new]) = (Test::new().await, [password(14), password(15)]);
    let annotations = json!({
        "kubectl.kubernetes.io/last-applied-configuration": json!({"kind": "Secret", "stringData": {"pw": old}}).to_string(),
        "backup": format!("pw: {}", BASE64_STANDARD.encode(&new)),
        "team": "crimson",
    });
    let metadata = json!({"name": "theirs", "annotations": annotations});
    t.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"pw": new}})).await;
    let copied = "{{ (lookup `v1` `Secret` .Release.Namespace `theirs`).metadata.annotations | toJson }}";
    let chart = t.chart("app").template(
        "a.yaml",
        format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: copy, annotations: {copied} }}"),
    );
    let stack = t.driver();
    stack.chart("app", json!({"chart": chart})).up().await.succeeds();
    assert_eq!(t.get("ConfigMap", "copy").await["metadata"]["annotations"]["backup"], annotations["backup"]);
    [old, new].iter().for_each(|pw| assert_hidden(pw, &stack.exported_state()));
    assert!(stack.exported_state().contains("crimson"));
}

#[tokio::test]
async fn a_secret_in_a_wait_rule_stays_secret_in_a_charts_children() {
    let (t, pw) = (Test::new().await, password(14));
    let rule = json!({"kind": "ConfigMap", "jsonPath": secret(format!("{{.data.value}}={pw}"))});
    let chart = t.chart("app").template("a.yaml", config_map("settings", "{{ .Values.pw }}"));
    let stack = t.driver();
    stack.chart("app", json!({"chart": chart, "values": {"pw": secret(&pw)}, "waitFor": [rule]})).up().await.succeeds();
    assert_hidden(&pw, &stack.exported_state());
}

#[tokio::test]
async fn a_secret_description_is_not_in_helms_history() {
    let (t, pw) = (Test::new().await, password(14));
    t.driver().release("app", json!({"chart": t.chart("app"), "description": secret(&pw)})).up().await.succeeds();
    assert_eq!(t.helm4().json("history app").await[0]["description"], "[secret]");
}

#[tokio::test]
async fn an_output_stays_plain_that_only_shares_a_word_with_some_secret() {
    let t = Test::new().await;
    let data = json!({"user": "keycloak", "pw": password(14)});
    t.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "theirs"}, "stringData": data})).await;
    let service = "apiVersion: v1\nkind: Service\nmetadata: {name: '{{ .Release.Name }}-keycloak'}\nspec: {ports: [{port: 80}]}\n";
    let copy = config_map("{{ .Release.Name }}", "{{ (lookup `v1` `Secret` .Release.Namespace `theirs`).data.pw }}");
    let chart = t.chart("app").template("service.yaml", service).template("copy.yaml", copy);
    let values = secret(json!({"kind": "Service", "host": "plain-keycloak"}));
    let stack = t.driver();
    stack.chart("plain", json!({"chart": chart})).chart("chart", json!({"chart": chart, "values": values}));
    stack.release("release", json!({"chart": chart, "values": values}));
    let assert_plain = || {
        for name in ["plain:end", "chart:end", "release"] {
            assert!(!stack.resource(name).outputs["services"].contains_secret(), "{name}");
        }
    };
    stack.up().await.succeeds();
    assert_plain();
    stack.refresh().await.changes_nothing();
    assert_plain();
}
