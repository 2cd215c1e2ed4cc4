//! Updates that are held to a saved plan.

use keelson_e2e::*;

use crate::{app, value_of};

#[tokio::test]
async fn an_update_follows_its_saved_plan_which_does_not_decide_the_generated_values() {
    let t = Test::new().await;
    let chart = app(&t)
        .template("looks.yaml", config_map("looks", r#"{{ lookup `v1` `Secret` .Release.Namespace `none` | len }}"#))
        .template("stamped.yaml", annotated("token", "{{ uuidv4 }}", deployment("web", "app")))
        .template("gadget.yaml", annotated("token", "{{ uuidv4 }}", crd(&t.group(), "Gadget")))
        .template("hook.yaml", hook("pre-install,post-upgrade", config_map("hook", "{{ randAlphaNum 8 }}")))
        .template("NOTES.txt", "{{ randAlphaNum 8 }}");
    let late = t.chart("late").template("map.yaml", config_map("late", "{{ .Values.id }}-{{ randAlphaNum 8 }}"));
    let other = t.chart("other").template("map.yaml", config_map("other", "{{ .Values.level }}-{{ randAlphaNum 8 }}"));
    let mut stack = t.stack(Language::Python).await;
    stack.project.environment.insert("PULUMI_EXPERIMENTAL", "true".into());
    let follow_plan = async |level: &str, rotation: &str| {
        stack.code(format!(
            r#"
            chart = keelson.Chart("app", chart="{chart}", values={{"level": "{level}"}}, rotation="{rotation}")
            keelson.Manifest("plain", yaml={plain})
            other = keelson.Release("other", chart="{other}", values={{"level": "{level}"}})
            keelson.Chart("late", chart="{late}", values={{"id": other.status.revision}})
            pulumi.export("notes", chart.notes)
            "#,
            plain = json!(config_map("plain", level)),
        ));
        stack.run("preview --save-plan plan.json").await.succeeds();
        stack.run("up --plan plan.json").await.succeeds();
        assert_eq!([value_of(&t, "settings").await, value_of(&t, "plain").await], [level, level]);
        assert!(value_of(&t, "other").await.starts_with(level));
        t.get("Secret", "key").await["data"].take()
    };
    let first = follow_plan("one", "a").await;
    assert_eq!(follow_plan("two", "a").await, first);
    assert_ne!(follow_plan("two", "b").await, first);
}

#[tokio::test]
async fn the_api_server_judges_a_new_object_whose_generated_field_is_still_unknown() {
    let t = Test::new().await;
    let web = deployment("web", "app").replace("  selector", "  replicas: -1\n  selector");
    let chart = t.chart("app").template("web.yaml", annotated("token", "{{ uuidv4 }}", web));
    t.driver().chart("app", json!({"chart": chart})).preview().await.fails_with(["spec.replicas"]);
}
