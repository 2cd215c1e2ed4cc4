//! What the real engine prints and stores.

use keelson_e2e::*;

use crate::{assert_hidden, logging, password};

#[tokio::test]
async fn the_code_of_an_import_has_passwords_only_inside_secrets() {
    let (t, pw, pin) = (Test::new().await, password(14), "48213907");
    let chart = t.chart("app").template("a.yaml", config_map("settings", "{{ toJson .Values | b64enc }}"));
    t.helm4().run(format!("install app {chart} --set db.pw={pw},users[0].a\\.b={pin},replicas=2,on=true")).await;
    let stack = t.stack(Language::Python).await;
    let run = stack.run(format!("import {RELEASE} app {}/app --protect=false --out imported.py", t.id())).await;
    let code = std::fs::read_to_string(stack.directory().join("imported.py")).unwrap();
    let outside_secrets = regex::Regex::new(r#"secret\("[^"]*"\)"#).unwrap().replace_all(&code, "");
    assert!(code.contains(&pw) && code.contains(pin), "{code}");

    stack.code(code.replace(r#"chart="app""#, &format!("chart={}", json!(chart))));
    let up = stack.up().await;
    let text =
        [run.succeeds().text(), outside_secrets.into_owned(), up.succeeds().text(), stack.exported_state().await]
            .concat();
    [&pw, pin].iter().for_each(|secret| assert_hidden(secret, &text));
    assert_eq!(t.history("app").await, ["deployed"]);
}

#[tokio::test]
async fn a_value_that_becomes_secret_leaves_a_charts_state() {
    let (t, pw) = (Test::new().await, password(14));
    let chart = t.chart("app").template("a.yaml", annotated("note", "{{ .Values.pw }}", config_map("settings", "1")));
    let stack = t.stack(Language::Python).await;
    let program = |pw: String| {
        let options = r#"opts=pulumi.ResourceOptions(ignore_changes=["values.other"])"#;
        format!("keelson.Chart('app', chart={}, values={{'pw': {pw}, 'other': 1}}, {options})", json!(chart))
    };
    stack.code(program(format!("{pw:?}"))).up().await.succeeds();
    stack.code(program(format!("pulumi.Output.secret({pw:?})"))).up().await.succeeds();
    assert_hidden(&pw, &stack.exported_state().await);
}

#[tokio::test]
async fn a_failure_brings_a_large_secret_to_the_state_and_from_there_to_the_destroy() {
    let (t, pw) = (Test::new().await, password(200_000));
    let objects = deployment("web", "sandbox/crash-loop")
        + &hook("pre-delete", logging(job("bye", "sandbox/exit-1"), ".Values.pw"));
    let file = t.write("private.yaml", format!("pw: {pw}"));
    let stack = t.stack(Language::Python).await;
    let chart = t.chart("app").template("all.yaml", objects);
    stack.release("app", json!({"chart": chart, "valueYamlFiles": [secret(file_asset(&file))], "failureGrace": 0}));
    stack.up().await.fails_with(["web"]);
    let text = stack.destroy().await.fails_with(["fatal: [secret]"]).text();
    assert_hidden(&pw, &(text + &stack.exported_state().await));
}
