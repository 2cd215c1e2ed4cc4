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
async fn options_replace_the_objects_and_hide_secrets_and_diffs() {
    let t = Test::new().await;
    let chart =
        app(&t).template("NOTES.txt", "the-notes").template("a.yaml", annotated("a", "the-note", config_map("a", "1")));
    let base = t.chart("base").template("map.yaml", config_map("{{ .Release.Name }}", "1"));
    let stack = t.stack(Language::Python).await;
    let program = |level: &str| {
        stack.code(format!(
            r#"
            def options(**more):
                return pulumi.ResourceOptions(delete_before_replace=True, **more)

            chart = keelson.Chart("app", chart="{chart}", values={{"level": "hidden-{level}"}}, opts=options(
                replacement_trigger=pulumi.Output.secret("trigger-{level}"), hide_diffs=["values.level"],
                additional_secret_outputs=["notes", "resources"], replace_on_changes=["version"]))
            pulumi.export("notes", chart.notes)
            base = keelson.Release("base", chart="{base}", name="base-{level}")
            keelson.Manifest("with", yaml={with}, opts=options(replace_with=[base], depends_on=[base]))
            keelson.Manifest("on", yaml={on}, opts=options(replace_on_changes=["data"], hide_diffs=["data"],
                additional_secret_outputs=["data"]))
            keelson.Manifest("shown", yaml={shown}, opts=pulumi.ResourceOptions(hide_diffs=["data.value"]))
            "#,
            with = json!(config_map("with", "1")),
            on = json!(config_map("changing", &format!("secret-{level}")) + &config_map("steady", "1")),
            shown = json!(config_map("shown", &format!("hidden-{level}"))),
        ))
    };
    let uids = async || {
        let mut uids = Vec::new();
        for name in ["a", "with", "changing", "steady"] {
            uids.push(t.uid("ConfigMap", name).await);
        }
        uids
    };
    program("one").up().await.succeeds().warns(["`replaceOnChanges` has no effect on the input `version`"]);
    let (before, key) = (uids().await, t.get("Secret", "key").await["data"].take());
    let state = stack.exported_state().await;
    for secret in ["the-notes", "trigger-one", "secret-one"] {
        assert!(!state.contains(secret), "{secret}");
    }
    assert!(!stack.resource("app:end").await["outputs"].to_string().contains("the-note"));

    let run = program("two").run("up --diff").await;
    assert!(!run.succeeds().output.contains("hidden-two"), "{run}");
    let is_new: Vec<_> = before.iter().zip(uids().await).map(|(before, now)| *before != now).collect();
    assert_eq!(is_new, [true, true, true, false], "{run}");
    assert_eq!(t.get("Secret", "key").await["data"], key);
}

in_both_languages!(options_that_only_the_sdk_sees_are_passed_on_or_draw_a_warning);
async fn options_that_only_the_sdk_sees_are_passed_on_or_draw_a_warning(language: Language) {
    let t = Test::new().await;
    let stack = t.stack(language).await;
    let program = if language == Language::Python {
        r#"
        options = pulumi.ResourceOptions
        parent = pulumi.ComponentResource("my:index:App", "parent", opts=options(transformations=[lambda _: None]))
        keelson.Manifest("below", opts=options(parent=parent))
        keelson.Manifest("plain", yaml=YAML, opts=options(import_="plain", hide_diffs=["data"]))
        pulumi.runtime.register_stack_transformation(lambda _: None)
        keelson.Manifest("later")
        "#
    } else {
        r#"
        const parent = new pulumi.ComponentResource("my:index:App", "parent", {}, { transformations: [() => undefined] });
        new keelson.Manifest("below", {}, { parent });
        const options = { import: "plain", hideDiffs: ["data"] };
        new keelson.Manifest("plain", { yaml: YAML }, options);
        pulumi.runtime.registerStackTransformation(() => undefined);
        new keelson.Manifest("later", {});
        "#
    };
    let run = stack.code(program.replace("YAML", &json!(config_map("plain", "1")).to_string())).up().await;
    run.succeeds().warns([r#""below" inherits"#, r#""later" inherits"#, "`transforms`", "`adopt`"]);
    assert!(!run.text().contains(r#""plain" inherits"#), "{run}");
    assert_eq!(stack.resource(&format!("plain:ConfigMap/{}/plain", t.id())).await["hideDiff"], json!(["data"]));
}

#[tokio::test]
async fn an_alias_keeps_a_charts_name_on_the_oldest_engine() {
    let t = Test::new().await;
    let chart = t.chart("app").template("map.yaml", config_map("{{ .Release.Name }}", "1"));
    let stack = Stack::new(t.home(), Engine::Oldest, Language::Python).await;
    stack.code(format!(r#"keelson.Chart("app", chart="{chart}")"#)).up().await.succeeds();
    let options = r#"pulumi.ResourceOptions(aliases=[pulumi.Alias(name="app")])"#;
    stack.code(format!(r#"keelson.Chart("web", chart="{chart}", opts={options})"#)).up().await.succeeds();
    assert_eq!(t.names("ConfigMap").await, ["app"]);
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

#[tokio::test]
async fn objects_stay_when_they_are_replaced_without_delete_before_replace() {
    let t = Test::new().await;
    let base = t.chart("base").template("map.yaml", config_map("{{ .Release.Name }}", "1"));
    let stack = t.stack(Language::Python).await;
    let program = |level: &str| {
        stack.code(format!(
            r#"
            options = pulumi.ResourceOptions
            base = keelson.Release("base", chart="{base}", name="base-{level}", opts=options(delete_before_replace=True))
            keelson.Manifest("with", yaml={with}, opts=options(replace_with=[base]))
            keelson.Manifest("loose", yaml={loose}, ignore_drift=[{{"paths": ["/metadata/annotations"]}}],
                opts=options(replacement_trigger="{level}"))
            "#,
            with = json!(config_map("with", "1")),
            loose = json!(config_map("loose", "1")),
        ))
    };
    let uids = async || [t.uid("ConfigMap", "with").await, t.uid("ConfigMap", "loose").await];
    program("one").up().await.succeeds().warns(["`replaceWith` has no effect without `deleteBeforeReplace`"]);
    let before = uids().await;
    program("two").up().await.does(Op::Replace, &format!("loose:ConfigMap/{}/loose", t.id()));
    assert_eq!(uids().await, before);
}

#[tokio::test]
async fn an_error_hook_is_called_for_the_child_that_fails() {
    let t = Test::new().await;
    let stack = t.stack(Language::Python).await;
    let log = stack.write("hooks.log", "");
    stack.code(format!(
        r#"
        def note(failure):
            with open("hooks.log", "a") as log:
                log.write(failure.name)
            return False

        hooks = pulumi.ResourceHookBinding(on_error=[pulumi.ErrorHook("note", note)])
        keelson.Manifest("plain", yaml={web}, failure_grace=0, opts=pulumi.ResourceOptions(hooks=hooks))
        "#,
        web = json!(deployment("web", "sandbox/pull-error")),
    ));
    stack.up().await.fails_with(["web"]);
    assert_eq!(std::fs::read_to_string(log).unwrap(), "plain:end");
}
