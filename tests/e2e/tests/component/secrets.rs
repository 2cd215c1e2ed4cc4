//! Secrets that pass through a Chart's templates.

use keelson_e2e::*;

use crate::{child, secret_with, value_of};

const PASSWORD: &str = "correct-horse-battery";
const ENCODED: &str = "Y29ycmVjdC1ob3JzZS1iYXR0ZXJ5";

#[track_caller]
fn assert_hidden(text: &str) {
    for form in [&PASSWORD[..13], &ENCODED[..16], "CORRECT-HORSE"] {
        assert!(!text.contains(form), "{form} shows in:\n{text}");
    }
}

#[tokio::test]
async fn what_is_rendered_from_a_secret_is_secret_and_the_rest_stays_readable() {
    let t = Test::new().await;
    let derived = [
        config_map("plain", "{{ first .Values.list }}"),
        config_map("encoded", "{{ first .Values.list | b64enc }}"),
        config_map("cut", "{{ .Values.encoded | b64dec | trunc 14 | upper }}"),
        config_map("branch", "{{ if .Values.encoded }}{{ .Values.encoded }}{{ end }}"),
        annotated("note", "{{ .Values.encoded }}", config_map("annotated", "{{ .Values.colour }}")),
        hook("pre-install,post-install", config_map("hook", "{{ .Values.encoded }}")),
        hook("pre-install", config_map("{{ first .Values.list }}", "1")),
        annotated("note", "{{ .Values.encoded }}", crd(&t.group(), "Widget")),
    ];
    let chart = t
        .chart("app")
        .file("values.schema.json", r#"{"properties": {"encoded": {"pattern": "^Y29"}}}"#)
        .template("all.yaml", derived.concat())
        .template("NOTES.txt", "Log in with {{ first .Values.list }}");
    let values = |colour| json!({"list": [secret(PASSWORD)], "encoded": secret(ENCODED), "colour": colour});
    let stack = t.driver();
    stack.chart("app", json!({"chart": chart, "values": values("crimson")}));
    assert_hidden(&stack.up().await.succeeds().text());
    assert_eq!(value_of(&t, "ConfigMap", "cut").await, "CORRECT-HORSE-");
    assert_hidden(&stack.exported_state());
    assert!(stack.exported_state().contains("crimson"));

    t.patch("ConfigMap", "plain", json!({"data": {"value": format!("{PASSWORD}!")}})).await;
    assert_hidden(&stack.refresh().await.does(Op::Update, &child(&t, "app", "ConfigMap", "plain")).text());
    assert_hidden(&stack.exported_state());
    let preview = stack.set("app", "values", values("teal")).preview().await;
    assert_eq!(preview.succeeds().step(&child(&t, "app", "ConfigMap", "annotated")).paths, ["data.value"]);
}

#[tokio::test]
async fn a_secrets_data_is_secret_wherever_it_came_from() {
    let t = Test::new().await;
    t.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "theirs"}, "data": {"value": ENCODED}}))
        .await;
    let looked_up = "{{ (lookup `v1` `Secret` .Release.Namespace `theirs`).data.value | b64dec }}";
    let all = secret_with("literal", &format!("{PASSWORD:?}")) + &config_map("copy", looked_up);
    let stack = t.driver();
    stack.chart("app", json!({"chart": t.chart("app").template("all.yaml", all)})).up().await.succeeds();
    assert_eq!(value_of(&t, "ConfigMap", "copy").await, PASSWORD);
    assert_hidden(&stack.exported_state());
}

#[tokio::test]
async fn errors_do_not_quote_secrets() {
    let t = Test::new().await;
    let stack = t.driver();
    for template in [
        "{{ fail (printf \"%s %s\" .Values.password (b64enc .Values.password)) }}".to_owned(),
        deployment("web", "app") + "          imagePullPolicy: {{ .Values.password | upper }}",
        hook("pre-install", job("hook", "app") + "          imagePullPolicy: {{ .Values.password | upper }}"),
    ] {
        let chart = t.chart("app").template("all.yaml", template);
        let run = stack.chart("app", json!({"chart": chart, "values": {"password": secret(PASSWORD)}})).up().await;
        assert_hidden(&run.fails_with(["[secret]"]).text());
        stack.destroy().await.succeeds();
    }
}

#[tokio::test]
async fn a_secret_in_a_name_is_refused_unless_all_values_are_secret() {
    let t = Test::new().await;
    let chart = t.chart("app").template("a.yaml", config_map("{{ .Values.name }}", "{{ .Values.password }}"));
    let stack = t.driver();
    let run = stack.chart("app", json!({"chart": chart, "values": {"name": secret(PASSWORD)}})).preview().await;
    assert_hidden(&run.fails_with(["ConfigMap", "secret"]).to_string());

    stack.set("app", "values", secret(json!({"name": "visible", "password": PASSWORD})));
    stack.up().await.does(Op::Create, &child(&t, "app", "ConfigMap", "visible")).warns(["secret as a whole"]);
    assert_hidden(&stack.exported_state());
}

#[tokio::test]
async fn a_failed_delete_hook_does_not_quote_secrets() {
    let t = Test::new().await;
    let failing = job("bye", "app") + "          imagePullPolicy: {{ .Values.password | upper }}";
    let chart = t.chart("app").template("all.yaml", hook("pre-delete", failing));
    let stack = t.driver();
    let token = format!("{PASSWORD}-{}", "x".repeat(1000));
    stack.chart("app", json!({"chart": chart, "values": {"password": secret(token)}})).up().await.succeeds();
    assert_hidden(&stack.exported_state());
    assert_hidden(&stack.destroy().await.fails_with(["pre-delete", "[secret]"]).text());
}

#[tokio::test]
async fn a_refresh_does_not_store_a_secret_that_an_edit_has_moved() {
    let t = Test::new().await;
    let web = deployment("web", "app") + "          args: [--verbose, {{ .Values.password }}]";
    let stack = t.driver();
    let chart = t.chart("app").template("web.yaml", web);
    stack.chart("app", json!({"chart": chart, "values": {"password": secret(PASSWORD)}})).up().await.succeeds();

    let container = json!({"name": "app", "image": "app", "args": [PASSWORD, "--verbose"]});
    t.patch("Deployment", "web", json!({"spec": {"template": {"spec": {"containers": [container]}}}})).await;
    assert_hidden(&stack.refresh().await.does(Op::Update, &child(&t, "app", "Deployment.apps", "web")).text());
    assert_hidden(&stack.exported_state());
}

#[tokio::test]
async fn a_refresh_does_not_store_a_secret_that_a_failed_run_has_written() {
    let t = Test::new().await;
    let all = annotated("note", "{{ .Values.note }}", config_map("a", "1")) + &deployment("{{ .Values.name }}", "app");
    let stack = t.driver();
    let chart = t.chart("app").template("all.yaml", all);
    stack.chart("app", json!({"chart": chart, "values": {"note": "plain", "name": "web"}})).up().await.succeeds();

    stack.set("app", "values", json!({"note": secret(PASSWORD), "name": "Not_Valid"})).up().await.fails();
    assert_eq!(t.get("ConfigMap", "a").await["metadata"]["annotations"]["note"], PASSWORD);
    stack.refresh().await.succeeds();
    assert_hidden(&stack.exported_state());
}
