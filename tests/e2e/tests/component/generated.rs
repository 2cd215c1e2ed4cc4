//! Passwords, certificates and timestamps that a chart generates.

use keelson_e2e::*;

use crate::{child, object_changes, secret_with, value_of};

const REUSE: &str =
    r#"(lookup "v1" "Secret" .Release.Namespace "key") | dig "data" "value" (randAlphaNum 12 | b64enc) | b64dec"#;

fn generating(t: &Test) -> ChartDirectory {
    let drawn = ["randAlphaNum 20", "(genCA \"ca\" 365).Cert", "uuidv4", "now | date \"15:04:05.000000\""];
    let secrets: String =
        drawn.iter().enumerate().map(|(index, drawn)| secret_with(&format!("s{index}"), drawn)).collect();
    t.chart("app").template("secrets.yaml", secrets).template("other.yaml", config_map("other", "{{ .Values.other }}"))
}

async fn generated(t: &Objects) -> Vec<Json> {
    t.list("Secret").await.into_iter().map(|mut secret| secret["data"]["value"].take()).collect()
}

fn all_differ(left: &[Json], right: &[Json]) -> bool {
    left.len() == 4 && right.len() == 4 && left.iter().zip(right).all(|(left, right)| left != right)
}

#[tokio::test]
async fn generated_values_stay_until_they_are_rotated_and_differ_between_stacks() {
    let t = Test::new().await;
    let chart = generating(&t);
    let stack = t.driver();
    stack.chart("app", json!({"chart": chart})).up().await.succeeds();
    let first = generated(&t).await;
    stack.up().await.changes_nothing();

    chart.template("a-new-draw.yaml", config_map("new", "{{ randAlphaNum 20 }}"));
    let run = stack.set("app", "values", json!({"other": "x"})).up().await;
    let (new, other) = (child(&t, "app", "ConfigMap", "new"), child(&t, "app", "ConfigMap", "other"));
    assert_eq!(object_changes(&run), [(Op::Create, new.as_str()), (Op::Update, other.as_str())]);
    assert_eq!(generated(&t).await, first);

    stack.set("app", "rotation", "2").up().await.succeeds();
    assert!(all_differ(&generated(&t).await, &first));

    let elsewhere = t.create_namespace(&t.unique("other")).await;
    let second = t.driver().named("project", "other");
    second.chart("app", json!({"chart": chart, "namespace": elsewhere.namespace()})).up().await.succeeds();
    assert!(all_differ(&generated(&elsewhere).await, &first));
}

#[tokio::test]
async fn a_renamed_chart_keeps_its_objects_and_generated_values_and_runs_no_hook() {
    let t = Test::new().await;
    let hooks = hook("pre-install,post-install,pre-delete,post-delete", config_map("hook", "1"));
    let inputs = json!({"chart": generating(&t).template("hooks.yaml", hooks), "name": "app"});
    let stack = t.driver();
    stack.chart("old", inputs.clone()).up().await.succeeds();
    let (first, uid, hook) = (generated(&t).await, t.uid("Secret", "s0").await, t.uid("ConfigMap", "hook").await);

    stack.remove("old").chart("new", inputs).up().await.succeeds().warns(["takes over", "old:"]);
    assert_eq!((t.uid("Secret", "s0").await, t.uid("ConfigMap", "hook").await), (uid, hook));
    stack.preview().await.changes_nothing();
    stack.set("new", "values", json!({"other": "x"})).up().await.succeeds();
    assert_eq!(generated(&t).await, first);

    stack.set("new", "rotation", "2").up().await.succeeds();
    assert!(all_differ(&generated(&t).await, &first));
}

/// As under a new parent without an alias, where the children have their old names and no state.
#[tokio::test]
async fn a_chart_that_has_lost_its_seed_keeps_its_generated_values() {
    let t = Test::new().await;
    let stack = t.driver();
    stack.chart("app", json!({"chart": generating(&t)})).up().await.succeeds();
    let first = generated(&t).await;

    stack.forget("app:state");
    stack.forget("app:kept-values");
    stack.up().await.succeeds();
    assert_eq!(generated(&t).await, first);
}

#[tokio::test]
async fn a_password_in_a_hook_survives_a_rename_but_not_a_reinstall() {
    let t = Test::new().await;
    let all = hook("pre-install,pre-upgrade", secret_with("key", "randAlphaNum 20")) + &config_map("plain", "1");
    let inputs = json!({"chart": t.chart("app").template("all.yaml", all), "name": "app"});
    let stack = t.driver();
    stack.chart("old", inputs.clone()).up().await.succeeds();
    let first = value_of(&t, "Secret", "key").await;

    stack.remove("old").chart("new", inputs).up().await.succeeds();
    stack.set("new", "values", json!({"any": "change"})).up().await.succeeds().says(["pre-upgrade"]);
    assert_eq!(value_of(&t, "Secret", "key").await, first);

    stack.destroy().await.succeeds();
    stack.up().await.succeeds();
    assert_ne!(value_of(&t, "Secret", "key").await, first);
}

#[tokio::test]
async fn a_chart_that_looks_up_its_own_objects_sees_them_from_its_next_revision() {
    let t = Test::new().await;
    let checksum = config_map("checksum", "{{ include `app/templates/key.yaml` . | sha256sum }}");
    let once = format!(
        "{{{{ if not (lookup `v1` `ConfigMap` .Release.Namespace `once`) }}}}\n{}{{{{ end }}}}",
        config_map("once", "1")
    );
    let chart = t.chart("app").template("key.yaml", secret_with("key", REUSE)).template("rest.yaml", checksum + &once);
    let stack = t.driver();
    stack.chart("app", json!({"chart": chart})).up().await.succeeds();
    stack.preview().await.changes_nothing();
    let key = value_of(&t, "Secret", "key").await;

    stack.set("app", "rotation", "2").up().await.succeeds();
    assert_eq!(value_of(&t, "Secret", "key").await, key);
    assert!(!t.exists("ConfigMap", "once").await);
}

#[tokio::test]
async fn the_same_holds_for_the_object_of_a_hook_that_is_made_again() {
    let t = Test::new().await;
    let checksum = config_map("checksum", "{{ include `app/templates/key.yaml` . | sha256sum }}");
    let key = hook("pre-install,pre-upgrade", secret_with("key", REUSE));
    let stack = t.driver();
    stack.chart("app", json!({"chart": t.chart("app").template("key.yaml", key).template("rest.yaml", checksum)}));
    stack.up().await.succeeds();
    stack.preview().await.changes_nothing();
    let key = value_of(&t, "Secret", "key").await;

    stack.set("app", "rotation", "2").up().await.succeeds().says(["pre-upgrade"]);
    stack.preview().await.changes_nothing();
    assert_eq!(value_of(&t, "Secret", "key").await, key);
}

/// A hook's Secret that is made unless it is there, for someone else to fill.
fn placeholder() -> String {
    let key = hook("pre-install", secret_with("key", "`empty`"));
    format!("{{{{ if not (lookup `v1` `Secret` .Release.Namespace `key`) }}}}\n{key}{{{{ end }}}}\n")
}

#[tokio::test]
async fn a_retry_keeps_what_was_put_in_an_object_that_its_hook_cannot_look_up() {
    let t = Test::new().await;
    let rest =
        hook("pre-install", config_map("input", "clean")) + &hook("pre-install", job("migrate", "sandbox/exit-1"));
    let stack = t.driver();
    stack.chart("app", json!({"chart": t.chart("app").template("all.yaml", placeholder() + &rest)}));
    stack.up().await.fails_with(["migrate"]);
    t.patch("Secret", "key", json!({"data": {"value": "ZnVsbA=="}})).await;
    t.patch("ConfigMap", "input", json!({"data": {"value": "used"}})).await;

    t.script_pods("exit-0").await;
    stack.up().await.succeeds().says(["the hook leaves"]);
    assert_eq!(value_of(&t, "Secret", "key").await, "ZnVsbA==");
    assert_eq!(value_of(&t, "ConfigMap", "input").await, "clean", "what no template looks up is made again");
}

#[tokio::test]
async fn a_retry_corrects_such_an_object_if_nobody_else_has_written_to_it() {
    let t = Test::new().await;
    t.apply(config_map("source", "wrong")).await;
    let copy = "  copy: {{ (lookup `v1` `ConfigMap` .Release.Namespace `source`).data.value }}\n";
    let key = secret_with("key", REUSE) + copy;
    let all = hook("pre-install", key) + &hook("pre-install", job("migrate", "sandbox/exit-1"));
    let stack = t.driver();
    stack.chart("app", json!({"chart": t.chart("app").template("all.yaml", all)})).up().await.fails_with(["migrate"]);
    let password = value_of(&t, "Secret", "key").await;

    t.apply(config_map("source", "right")).await;
    t.script_pods("exit-0").await;
    stack.up().await.succeeds();
    assert_eq!(t.get("Secret", "key").await["data"], json!({"value": password, "copy": "cmlnaHQ="}));
}

#[tokio::test]
async fn a_chart_that_returns_to_its_first_name_sees_what_its_hooks_left() {
    let t = Test::new().await;
    let key = hook("pre-install", secret_with("key", REUSE) + "  name: {{ .Release.Name }}\n");
    let chart = t.chart("app").template("all.yaml", key + &config_map("{{ .Release.Name }}", "1"));
    let stack = t.driver();
    stack.chart("app", json!({"chart": chart, "name": "one"})).up().await.succeeds();
    t.patch("Secret", "key", json!({"data": {"value": "ZnVsbA=="}})).await;

    for (name, encoded) in [("two", "dHdv"), ("one", "b25l")] {
        stack.set("app", "name", name).up().await.succeeds();
        assert_eq!(t.get("Secret", "key").await["data"], json!({"value": "ZnVsbA==", "name": encoded}));
    }
}

#[tokio::test]
async fn a_generated_certificate_is_warned_of_before_it_expires() {
    let t = Test::new().await;
    let chart =
        t.chart("app").template("ca.yaml", secret_with("ca", "(genCA \"short-lived\" (int .Values.days)).Cert"));
    let stack = t.driver();
    stack.chart("app", json!({"chart": chart, "values": {"days": 10}}));
    assert_eq!(stack.preview().await.succeeds().messages(Severity::Warning), [""; 0]);
    stack.set("app", "values", json!({"days": 0})).preview().await.warns(["short-lived", "rotation"]);
}

/// A new version of Keelson that fails this would rotate every user's passwords.
#[tokio::test]
async fn a_stored_seed_and_clock_always_give_the_same_values() {
    let t = Test::new().await;
    let drawn = r#"list (randAlphaNum 12) (include "drawn" .) uuidv4 (now | date "2006-01-02 15:04") ((genCA "ca" 36500).Key | sha256sum | trunc 12) | join " ""#;
    let chart = t.chart("app").template("_helpers.tpl", r#"{{ define "drawn" }}{{ randAlphaNum 12 }}{{ end }}"#);
    let stack = t.driver();
    stack.chart("app", json!({"chart": chart})).up().await.succeeds();
    stack.edit_outputs(
        "app:state",
        json!({"seed": secret(format!("{}=", "A".repeat(43))), "clock": "2020-02-03T04:05:06Z"}),
    );

    chart.template("drawn.yaml", config_map("drawn", &format!("{{{{ {drawn} }}}}")));
    stack.up().await.succeeds();
    assert_eq!(
        value_of(&t, "ConfigMap", "drawn").await,
        "2JEbXNoZ1qst NvJ1bIslFKio c05c5931-435b-4c46-9063-0c4f07c9ed4f 2020-02-03 04:05 548300d8e659"
    );
}
