//! The resource options that the engine leaves to a component.

use keelson_e2e::*;

use crate::{app, value_of};

#[tokio::test]
async fn resource_hooks_run_once_around_the_objects() {
    let t = Test::new().await;
    let (chart, proxy) = (app(&t), t.proxy());
    t.use_kubeconfig(proxy.access());
    let stack = t.stack(Language::Python).await;
    let log = stack.write("hooks.log", "");
    let program = |level: &str| {
        stack.code(format!(
            r#"
            def options(owner):
                def hook(event):
                    def note(_):
                        with open("hooks.log", "a") as log:
                            log.write(f"{{owner}} {{event}}\n")
                    return [pulumi.ResourceHook(f"{{owner}}-{{event}}", note)]
                events = [f"{{when}}_{{what}}" for when in ("before", "after") for what in ("create", "update", "delete")]
                return pulumi.ResourceOptions(hooks=pulumi.ResourceHookBinding(**{{it: hook(it) for it in events}}))

            keelson.Chart("app", chart="{chart}", values={{"level": "{level}"}}, opts=options("chart"))
            keelson.Manifest("plain", yaml={plain}, opts=options("manifest"))
            "#,
            plain = json!(config_map("plain", level)),
        ))
    };
    // What the log holds when an object is written.
    let seen = std::sync::Arc::new(std::sync::Mutex::new(Vec::new()));
    let (path, notes) = (log.clone(), seen.clone());
    proxy.inject(move |request| {
        let owner = [("settings", "chart"), ("plain", "manifest")].into_iter().find(|(name, _)| request.touches(name));
        if let Some((_, owner)) = owner.filter(|_| request.is_write() && !request.is_dry_run()) {
            notes.lock().unwrap().push((owner, events_of(owner, &path)));
        }
        None
    });
    for (level, command, what) in
        [("one", "up", "create"), ("two", "up", "update"), ("two", "destroy --run-program", "delete")]
    {
        program(level).run(command).await.succeeds();
        let (before, after) = (format!("before_{what}"), format!("after_{what}"));
        let seen = std::mem::take(&mut *seen.lock().unwrap());
        for owner in ["chart", "manifest"] {
            assert_eq!(events_of(owner, &log), [before.as_str(), &after], "{owner}");
            assert!(seen.contains(&(owner, vec![before.clone()])), "{owner} {what}: {seen:?}");
        }
        stack.write("hooks.log", "");
    }
}

fn events_of(owner: &str, log: &std::path::Path) -> Vec<String> {
    let log = std::fs::read_to_string(log).unwrap();
    log.lines().filter_map(|line| Some(line.strip_prefix(owner)?.trim().to_owned())).collect()
}

#[tokio::test]
async fn ignoring_everything_freezes_the_objects_and_a_newly_ignored_input_stays() {
    let t = Test::new().await;
    let chart = app(&t)
        .template("switched.yaml", config_map("only-{{ .Values.level }}", "1"))
        .template("hook.yaml", hook("pre-upgrade", config_map("hook", "1")));
    let wider =
        t.chart("wider").values("level: default").template("map.yaml", config_map("wider", "{{ .Values.level }}"));
    let stack = t.stack(Language::Python).await;
    let program = |level: &str, all: &str, some: &str| {
        stack.code(format!(
            r#"
            values, options = {{"level": "{level}"}}, pulumi.ResourceOptions(ignore_changes=[{all}])
            keelson.Chart("app", chart="{chart}", values=values, opts=options)
            keelson.Manifest("plain", yaml={plain}, opts=options)
            keelson.Chart("wider", chart="{wider}", values=values, opts=pulumi.ResourceOptions(ignore_changes=[{some}]))
            "#,
            plain = json!(config_map("plain", level)),
        ))
    };
    program("one", "", "'version'").up().await.succeeds();
    let names = t.names("ConfigMap").await;
    for level in ["two", "three"] {
        program(level, "'*'", "'version', 'values'").up().await.succeeds();
        assert_eq!([value_of(&t, "settings").await, value_of(&t, "plain").await], ["one", "one"]);
        assert_eq!((&t.names("ConfigMap").await, value_of(&t, "wider").await.as_str()), (&names, "two"));
    }
    program("four", "", "").up().await.succeeds();
    assert_eq!(t.names("ConfigMap").await, ["hook", "only-four", "plain", "settings", "wider"]);
}
