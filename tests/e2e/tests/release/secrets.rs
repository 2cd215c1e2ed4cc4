//! Secrets stay secret, also after a template.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use keelson_e2e::*;

use crate::{installed, settings_chart, value_of};

const PASSWORDS: [&str; 2] = ["hunter2-swordfish", "correct-horse-staple"];

#[track_caller]
fn assert_hidden(text: &str) {
    for password in PASSWORDS {
        for form in [password.to_owned(), STANDARD.encode(password), password[..9].to_owned()] {
            assert!(!text.contains(&form), "{form} shows in:\n{text}");
        }
    }
}

fn values(password: &str, rest: Json) -> Json {
    let mut values = json!({"users": [{"name": "root", "password": secret(password)}]});
    values.as_object_mut().unwrap().extend(rest.as_object().unwrap().clone());
    values
}

fn leaky_chart(t: &Test) -> ChartDirectory {
    let password = "(first .Values.users).password";
    settings_chart(t)
        .template("plain.yaml", config_map("plain", &format!("{{{{ {password} }}}}")))
        .template("encoded.yaml", config_map("encoded", &format!("{{{{ {password} | b64enc }}}}")))
        .template("cut.yaml", config_map("cut", &format!("{{{{ {password} | trunc 9 }}}}")))
        .template("NOTES.txt", format!("Log in with {{{{ {password} }}}}"))
        .template("fail.yaml", when("fail", format!("{{{{ fail (printf `bad %s %s` {password} ({password} | b64enc)) }}}}")))
        .template("refused.yaml", when("refused", format!(
            "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: refused\n  labels:\n    a: '{{{{ {password} | b64enc }}}} {{{{ {password} }}}}'\n"
        )))
}

#[tokio::test]
async fn a_secret_value_shows_in_no_state_preview_log_or_error() {
    let t = Test::new().await;
    let stack = t.driver();
    stack.release("app", json!({"chart": leaky_chart(&t), "values": values(PASSWORDS[0], json!({}))}));
    assert_hidden(&stack.preview().await.succeeds().text());
    assert_hidden(&stack.up().await.succeeds().text());
    assert_eq!(stack.outputs("app")["notes"], format!("Log in with {}", PASSWORDS[0]));
    assert_hidden(&stack.exported_state());

    let preview = stack.set("app", "values", values(PASSWORDS[1], json!({"value": "visible"}))).preview().await;
    assert_hidden(&preview.says(["ConfigMap", "plain", r#""default" => "visible""#]).text());

    t.patch("ConfigMap", "plain", json!({"data": {"value": "edited"}})).await;
    assert_hidden(&stack.refresh().await.does(Op::Update, "app").text());
    assert_hidden(&stack.exported_state());

    for flag in ["fail", "refused"] {
        stack.set("app", "values", values(PASSWORDS[1], json!({flag: true})));
        for run in [stack.preview().await, stack.up().await] {
            assert_hidden(&run.fails_with([flag]).text());
        }
        assert_hidden(&stack.exported_state());
    }
    assert_hidden(&stack.refresh().await.succeeds().text());
    assert_hidden(&stack.exported_state());
}

#[tokio::test]
async fn a_secret_that_gives_way_to_a_plain_value_is_not_shown_as_the_old_one() {
    let t = Test::new().await;
    let stack = installed(&t, json!({"chart": settings_chart(&t), "values": {"value": secret(PASSWORDS[0])}})).await;
    assert_hidden(&stack.set("app", "values", Json::Null).preview().await.says(["data.value"]).text());
}

#[tokio::test]
async fn what_came_from_a_secret_stays_hidden_when_its_list_item_moves() {
    let t = Test::new().await;
    let web = |before: &str| {
        let variable = "{name: KEY, value: '{{ .Values.value | trunc 9 }}'}";
        deployment("web", "app") + &format!("          env: [{before}{variable}]\n")
    };
    let chart = t.chart("app").template("web.yaml", web(""));
    let inputs = json!({"chart": chart, "values": {"value": secret(PASSWORDS[0])}, "skipAwait": true});
    let stack = installed(&t, inputs).await;
    chart.template("web.yaml", web("{name: FIRST, value: shown}, "));
    assert_hidden(
        &stack.set("app", "values", json!({"value": "plain"})).preview().await.says(["shown", "plain"]).text(),
    );
}

#[tokio::test]
async fn a_value_of_the_wrong_type_is_named_without_quoting_the_object() {
    let t = Test::new().await;
    let login = "{apiVersion: v1, kind: Secret, metadata: {name: login}, data: {key: {{ .Values.key }} }, type: {{ .Values.type }} }";
    let chart = t.chart("app").values("{key: YQ==, type: Opaque}").template("login.yaml", login);
    t.helm3().run(format!("install app {chart}")).await;
    t.patch("Secret", "login", json!({"stringData": {"theirs": PASSWORDS[0]}})).await;

    // What Helm 3 wrote is tried out by a merge patch, and then written by an apply.
    let stack = t.driver();
    stack.release("app", json!({"chart": chart, "adopt": true, "values": {"type": 7}}));
    assert_hidden(&stack.preview().await.fails_with(["login", "type of type"]).text());
    assert_hidden(&stack.up().await.fails_with(["login: type must be a string: quote it"]).text());
}

#[tokio::test]
async fn a_value_that_becomes_secret_is_hidden_without_a_new_revision() {
    let t = Test::new().await;
    let chart = settings_chart(&t).template("NOTES.txt", "{{ .Values.value }}");
    let stack = installed(&t, json!({"chart": chart, "values": {"value": PASSWORDS[0]}})).await;
    stack.set("app", "values", json!({"value": secret(PASSWORDS[0])})).up().await.succeeds();
    assert_hidden(&stack.exported_state());
    assert_eq!(t.history("app").await, ["deployed"]);
}

#[tokio::test]
async fn a_generated_password_is_secret_in_notes_and_previews() {
    let t = Test::new().await;
    let password = r#"{{ $_ := set .Values "made" (.Values.made | default (randAlphaNum 20)) }}{{ .Values.made }}"#;
    let chart = settings_chart(&t).template("made.yaml", config_map("made", password)).template("NOTES.txt", password);
    let stack = installed(&t, json!({"chart": chart})).await;
    let made = value_of(&t, "made").await;
    assert_eq!(stack.outputs("app")["notes"], made);

    let preview = stack.set("app", "values", json!({"value": "other"})).preview().await;
    assert!(!(preview.text() + &stack.exported_state()).contains(made.as_str().unwrap()), "{preview}");
}

#[tokio::test]
async fn a_secret_key_shows_in_neither_drift_nor_a_preview() {
    let t = Test::new().await;
    let keyed = |kind: &str| {
        format!("---\napiVersion: v1\nkind: {kind}\nmetadata:\n  name: keyed\ndata:\n  {{{{ .Values.value }}}}: YQ==\n")
    };
    let chart = t.chart("app").template("keyed.yaml", keyed("ConfigMap") + &keyed("Secret"));
    let stack = installed(&t, json!({"chart": chart, "values": {"value": secret(PASSWORDS[0])}})).await;
    for kind in ["ConfigMap", "Secret"] {
        t.patch(kind, "keyed", json!({"data": {PASSWORDS[0]: "Yg=="}})).await;
    }
    stack.refresh().await.does(Op::Update, "app");
    assert_hidden(&stack.exported_state());
    let preview = stack.set("app", "values", json!({"value": secret(PASSWORDS[1])})).preview().await;
    assert_hidden(&preview.says(["keyed"]).text());
}
