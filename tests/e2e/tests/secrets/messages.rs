//! What errors, logs and status lines may quote.

use keelson_e2e::*;

use crate::{assert_hidden, logging, password, with_pod_annotations};

const BOTH: [&str; 2] = [RELEASE, CHART];

fn crashing(expression: &str) -> String {
    logging(deployment("web", "sandbox/crash-loop"), expression)
}

/// Asserts that the first `up` fails with `words`, and shows nothing of `secret`.
async fn assert_fails_quietly(t: &Test, kind: &str, mut inputs: Json, words: &[&str], secret: &str) {
    inputs["failureGrace"] = 0.into();
    let stack = t.driver();
    let run = stack.declare(kind, "app", inputs).up().await;
    assert_hidden(secret, &(run.fails_with(words).text() + &stack.exported_state()));
}

#[tokio::test]
async fn a_long_secret_is_hidden_before_a_log_is_cut() {
    for (kind, length) in [(RELEASE, 600), (CHART, 100_000)] {
        let (t, pw) = (Test::new().await, password(length));
        let inputs = json!({"chart": t.chart("app").template("web.yaml", crashing(".Values.pw")), "values": {"pw": secret(&pw)}});
        assert_fails_quietly(&t, kind, inputs, &["fatal: [secret]"], &pw).await;
    }
}

#[tokio::test]
async fn a_schema_does_not_quote_a_secret_by_whichever_input_it_came() {
    let t = Test::new().await;
    let chart = t.chart("app").file("values.schema.json", r#"{"properties": {"key": {"pattern": "^[0-9]+$"}}}"#);
    for pw in [password(14), password(1000)] {
        for (input, value) in [("set", json!([secret(format!("key={pw}"))])), ("values", json!({"key": secret(&pw)}))] {
            assert_fails_quietly(&t, RELEASE, json!({"chart": chart, input: value}), &["key: ", "does not match"], &pw)
                .await;
        }
    }
}

#[tokio::test]
async fn what_is_derived_from_a_secret_is_hidden_when_secrets_decide_the_objects() {
    let (pw, encoded) = ("n0t@all/s0:simple", "n0t%40all%2Fs0%3Asimple");
    for kind in BOTH {
        let t = Test::new().await;
        let web = crashing("printf `postgres://app:%s@db/%s` (urlquery .Values.pw) (upper .Values.pw)");
        let chart = t.chart("app").template("all.yaml", web + &when("extra", config_map("extra", "1")));
        let stack = t.driver();
        let inputs = json!({"chart": chart, "values": secret(json!({"pw": pw, "extra": true})), "failureGrace": 0});
        let text = stack.declare(kind, "app", inputs).up().await.fails_with(["web", "fatal: postgres://app:"]).text();
        [encoded, &pw.to_uppercase()].iter().for_each(|derived| assert_hidden(derived, &text));
    }
}

#[tokio::test]
async fn a_pods_words_are_searched_for_the_secrets_that_it_is_given() {
    let (t, pw) = (Test::new().await, password(20));
    let data = json!({"dsn": format!("postgres://app:{pw}@db"), "level": "info", "host": "web-server-1"});
    t.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "theirs"}, "stringData": data})).await;
    let said = [format!("{LOGS}: info {pw} is wrong"), format!("{TERMINATION_MESSAGE}: {pw}")];
    let web = with_pod_annotations(deployment("web-server-1", "sandbox/crash-loop"), &said);
    let chart = t.chart("app").template("web.yaml", web + "          envFrom: [{secretRef: {name: theirs}}]\n");
    assert_fails_quietly(&t, RELEASE, json!({"chart": chart}), &["web-server-1", "info [secret] is wrong"], &pw).await;
}

#[tokio::test]
async fn a_value_inside_a_manifests_secret_text_is_a_secret() {
    let (t, pw) = (Test::new().await, password(14));
    let web = with_pod_annotations(deployment("web", "sandbox/crash-loop"), &[format!("{LOGS}: {pw}")]);
    assert_fails_quietly(&t, MANIFEST, json!({"yaml": secret(web)}), &["web", "log of app"], &pw).await;
}

#[tokio::test]
async fn a_manifests_secret_text_gives_away_neither_a_simple_password_nor_one_that_is_not_yaml() {
    let t = Test::new().await;
    let web = deployment("web", "sandbox/crash-loop") + "          env: [{name: DB_PASSWORD, value: swordfish}]\n";
    let web = with_pod_annotations(web, &[format!("{LOGS}: 'no: swordfish'")]);
    assert_fails_quietly(&t, MANIFEST, json!({"yaml": secret(web)}), &["log of app"], "swordfish").await;

    let pw = password(14);
    assert_fails_quietly(&t, MANIFEST, json!({"yaml": secret(format!("a: *{pw}"))}), &["line 1, column"], &pw).await;
}

#[tokio::test]
async fn one_charts_secrets_are_not_hidden_in_the_error_of_another() {
    let t = Test::new().await;
    let stack = t.driver();
    stack.chart("first", json!({"chart": t.chart("first"), "values": secret(json!({"host": "website"}))}));
    stack.up().await.succeeds();
    let chart = t.chart("second").template("web.yaml", deployment("website", "sandbox/crash-loop"));
    stack.chart("second", json!({"chart": chart, "failureGrace": 0})).up().await.fails_with(["pod website-"]);
}

#[tokio::test]
async fn a_release_that_stores_no_secrets_learns_them_from_its_record() {
    let (t, pw) = (Test::new().await, password(14));
    let chart =
        t.chart("app").template("bye.yaml", hook("pre-delete", logging(job("bye", "sandbox/exit-1"), ".Values.pw")));
    let file = secret(file_asset(t.write("private.yaml", format!("pw: {pw}"))));
    let stack = t.driver();
    stack.release("app", json!({"chart": chart, "valueYamlFiles": [file]})).up().await.succeeds();
    let mut state = stack.outputs("app")["__keelson"].take();
    state.as_object_mut().unwrap().remove("secrets").unwrap();
    stack.edit_outputs("app", json!({"__keelson": state}));
    assert_hidden(&pw, &stack.destroy().await.fails_with(["fatal: [secret]"]).text());
}

#[tokio::test]
async fn a_failed_render_shows_no_digit_of_a_secret_number_and_no_generated_password() {
    let t = Test::new().await;
    let chart = t.chart("app").template("a.yaml", "{{ fail (print `starts with ` (toString .Values.pin | trunc 6)) }}");
    assert_fails_quietly(
        &t,
        RELEASE,
        json!({"chart": chart, "values": {"pin": secret(48_213_907)}}),
        &["starts with"],
        "482139",
    )
    .await;

    // A Chart draws the same password once the template is mended.
    let broken = config_map("made", "{{ randAlphaNum 20 }}") + "{{ if .Values.broken }}  a: b: c{{ end }}";
    let stack = t.driver();
    let run =
        stack.chart("app", json!({"chart": chart.template("a.yaml", broken), "values": {"broken": true}})).up().await;
    stack.set("app", "values", Json::Null).up().await.succeeds();
    let made = t.get("ConfigMap", "made").await["data"]["value"].take();
    assert_hidden(made.as_str().unwrap(), &run.fails_with(["a: b: c"]).text());
}

#[tokio::test]
async fn a_value_that_has_become_secret_is_hidden_as_templates_changed_it() {
    let (t, pw) = (Test::new().await, password(14));
    let bye = hook("pre-delete", logging(job("bye", "sandbox/exit-1"), "swapcase .Values.pw"));
    let stack = t.driver();
    stack
        .release("app", json!({"chart": t.chart("app").template("bye.yaml", bye), "values": {"pw": pw}}))
        .up()
        .await
        .succeeds();
    stack.set("app", "values", json!({"pw": secret(&pw)})).up().await.succeeds();
    let text = stack.destroy().await.fails_with(["fatal: [secret]"]).text();
    assert_hidden(&pw.to_lowercase(), &text.to_lowercase());
}

#[tokio::test]
async fn an_error_is_bounded_and_still_names_every_object() {
    let t = Test::new().await;
    let chart = t.chart("app").template("all.yaml", "{{ fail (repeat 1000000 `0123456789`) }}");
    let stack = t.driver();
    let error = stack.release("app", json!({"chart": chart, "failureGrace": 2})).up().await.fails();
    assert!(error.len() < 20_000 && error.contains("app/templates/all.yaml"), "{}", error.len());

    let names: Vec<_> = (1..=12).map(|number| format!("web-{number:02}")).collect();
    let log = "repeat 20 (print (repeat 200 `no `) \"\\n\")";
    let all = names.iter().map(|name| logging(deployment(name, "sandbox/crash-loop"), log));
    chart.template("all.yaml", all.collect::<String>());
    let run = stack.up().await;
    assert!(run.fails_with(&names).fails_with(["no no no"]).fails().len() < 20_000);
}
