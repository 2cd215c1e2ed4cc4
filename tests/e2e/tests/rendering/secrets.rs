use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use keelson_e2e::*;
use keelson_pulumi_plugin::Value;

use crate::offline;

const PASSWORD: &str = "correct-horse-9";

fn settings(data: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: settings}}\ndata:\n  plain: visible\n  {data}\n")
}

/// The paths of the result that are secret.
async fn secret_paths(driver: &Driver, arguments: Json) -> Vec<String> {
    let result: Value = driver.invoke_raw("template", arguments).await.unwrap();
    result.marks().secret.iter().map(ToString::to_string).collect()
}

#[tokio::test]
async fn only_what_came_from_a_secret_is_secret_through_any_function() {
    let (_home, driver, chart) = offline();
    chart.file("values.schema.json", r#"{"properties": {"password": {"pattern": "^correct"}}}"#).template(
        "settings.yaml",
        settings(
            "cut: {{ trunc 1 .Values.password }}\n  \
             decoded: {{ b64dec (first .Values.list) }}\n  \
             hashed: {{ sha256sum .Values.password | quote }}\n  \
             {{ if .Values.password }}switch: 'on'{{ end }}\n  \
             tested: {{ if hasPrefix `correct` .Values.password }}a{{ else }}b{{ end }}",
        ),
    );
    let values = json!({"password": secret(PASSWORD), "list": [secret(STANDARD.encode(PASSWORD))]});
    let fields = ["cut", "decoded", "hashed", "tested"].map(|key| format!("objects[0].data.{key}"));
    let expected = [&["manifest".to_owned()], &fields[..]].concat();
    assert_eq!(secret_paths(&driver, json!({"chart": chart, "values": values})).await, expected);
}

#[tokio::test]
async fn a_secret_is_traced_from_every_input() {
    let (home, driver, chart) = offline();
    chart.template("settings.yaml", settings("key: {{ .Values.key | default `none` | upper }}"));
    std::fs::write(home.directory().join("private.yaml"), format!("key: {PASSWORD}")).unwrap();
    for (input, value) in [
        ("values", secret(json!({"key": PASSWORD}))),
        ("values", json!({"key": secret(text_asset(PASSWORD))})),
        ("set", json!([secret(format!("key={PASSWORD}"))])),
        ("valueYamlFiles", json!([secret(file_asset("private.yaml"))])),
        ("valueYamlFiles", secret([text_asset(&format!("key: {PASSWORD}"))])),
        ("patches", json!([{"target": {}, "merge": {"data": {"key": secret(PASSWORD)}}}])),
    ] {
        let paths = secret_paths(&driver, json!({"chart": chart, input: value})).await;
        assert_eq!(paths, ["manifest", "objects[0].data.key"], "{input}");
    }
}

#[tokio::test]
async fn a_secret_that_decides_which_objects_exist_makes_them_all_secret() {
    let (_home, driver, chart) = offline();
    chart.template("settings.yaml", format!("{{{{ if .Values.enabled }}}}\n{}{{{{ end }}}}", settings("")));
    let paths = secret_paths(&driver, json!({"chart": chart, "values": {"enabled": secret(true)}})).await;
    assert_eq!(paths, ["manifest", "notes", "objects[0]"]);
}

#[tokio::test]
async fn a_generated_password_is_secret_in_the_secret_and_in_the_notes() {
    let (_home, driver, chart) = offline();
    let generate = "{{ $_ := set .Values `pw` (.Values.pw | default (randAlphaNum 12)) }}";
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\ndata: {pw: {{ b64enc .Values.pw }}}";
    chart
        .template("db.yaml", format!("{generate}\n{secret}"))
        .template("NOTES.txt", format!("{generate}{{{{ .Values.pw }}}}"));
    assert_eq!(secret_paths(&driver, json!({"chart": chart})).await, ["manifest", "notes", "objects[0].data.pw"]);
}

#[tokio::test]
async fn errors_show_no_form_of_a_secret() {
    let (_home, driver, chart) = offline();
    for (template, kept) in [
        ("{{ fail (printf `refused %s %s` .Values.pw (b64enc .Values.pw)) }}", "refused"),
        ("{{ fail (printf `refused %s` (upper .Values.pw)) }}", "refused"),
        ("{{ if hasPrefix `corr` .Values.pw }}{{ fail (printf `refused %s` (upper .Values.pw)) }}{{ end }}", "refused"),
        ("a: {{ upper .Values.pw }}: [\n", "YAML parse error"),
    ] {
        chart.template("broken.yaml", template);
        let error = driver.invoke("template", json!({"chart": chart, "values": {"pw": secret(PASSWORD)}})).await;
        let error = error.unwrap_err();
        assert!(error.contains(kept) && error.contains("app/templates/broken.yaml"), "{error}");
        assert!(
            !error.to_lowercase().contains("horse") && !error.contains(&STANDARD.encode(PASSWORD)[..12]),
            "{error}"
        );
    }
}

#[tokio::test]
async fn a_secret_input_that_cannot_be_read_is_not_quoted() {
    let (_home, driver, chart) = offline();
    chart.file("values.schema.json", r#"{"properties": {"pw": {"pattern": "^[0-9]+$"}}}"#);
    for (input, value, kept) in [
        ("values", json!({"pw": secret(PASSWORD)}), "pw"),
        ("set", json!([secret(format!("a=1,{PASSWORD}"))]), "`set[0]`"),
        ("valueYamlFiles", json!([secret(text_asset(&format!("a: {PASSWORD}: [")))]), "valueYamlFiles[0]"),
        ("skipHooks", secret(PASSWORD), "`skipHooks` must be true or false"),
    ] {
        let error = driver.invoke("template", json!({"chart": chart, input: value})).await.unwrap_err();
        assert!(error.contains(kept) && !error.contains("horse"), "{error}");
    }
}
