//! Which provider a component's children get, and previews that do not know its configuration.

use keelson_e2e::*;

use crate::{app, value_of};

/// The ambient kubeconfig leads through a proxy, which shows whether it was used.
async fn children_use_the_provider_that_a_transform_sets(engine: Engine) {
    let t = Test::new().await;
    let (ambient, chart) = (t.proxy(), app(&t));
    t.use_kubeconfig(ambient.access());
    let stack = Stack::new(t.home(), engine, Language::Python).await;
    stack.code(format!(
        r#"
        cluster = keelson.Provider("cluster", kubeconfig={direct})
        ambient = keelson.Provider("ambient")

        def choose(args):
            if args.type_ in ("{CHART}", "{MANIFEST}"):
                args.opts.provider = cluster
            return pulumi.ResourceTransformResult(props=args.props, opts=args.opts)

        pulumi.runtime.register_resource_transform(choose)
        keelson.Chart("app", chart="{chart}")
        parent = pulumi.ComponentResource("my:index:App", "parent", opts=pulumi.ResourceOptions(providers=[ambient]))
        keelson.Manifest("plain", yaml={plain}, opts=pulumi.ResourceOptions(parent=parent))
        "#,
        direct = json!(t.kubeconfig(t.sandbox().admin())),
        plain = json!(config_map("plain", "1")),
    ));
    stack.preview().await.succeeds();
    stack.up().await.succeeds();
    assert_eq!([value_of(&t, "settings").await, value_of(&t, "plain").await], ["one", "1"]);
    for child in stack.resources().await.iter().filter(|resource| resource["custom"] == true) {
        assert!(child["provider"].as_str().unwrap().contains("keelson::cluster::"), "{child}");
    }
    if engine == Engine::Oldest {
        // The provider is then started from state, and is told nothing of itself.
        stack.run("up --refresh").await.fails_with(["does not say which provider"]);
    }
    assert!(ambient.matching(Exchange::is_write).is_empty());
}

#[tokio::test]
async fn children_use_the_provider_that_a_transform_sets_on_the_current_engine() {
    children_use_the_provider_that_a_transform_sets(Engine::Current).await;
}

#[tokio::test]
async fn children_use_the_provider_that_a_transform_sets_on_the_oldest_engine() {
    children_use_the_provider_that_a_transform_sets(Engine::Oldest).await;
}

async fn an_unknown_kubeconfig_deletes_nothing_and_reaches_no_cluster(engine: Engine) {
    let t = Test::new().await;
    let ambient = t.proxy();
    let chart = app(&t).crd("widget.yaml", crd(&t.group(), "Widget"));
    let source = t.chart("source").template("map.yaml", config_map("source", "1"));
    let other = t.chart("other").template("map.yaml", config_map("other", "1"));
    let stack = Stack::new(t.home(), engine, Language::Python).await;
    t.use_kubeconfig(ambient.access());
    let program = |generation: u32| {
        stack.code(format!(
            r#"
            source = keelson.Release("source", chart="{source}", description="{generation}",
                opts=pulumi.ResourceOptions(provider=keelson.Provider("direct", kubeconfig={direct})))
            cluster = keelson.Provider("cluster", kubeconfig=source.status.apply(lambda _: {direct}))
            options = pulumi.ResourceOptions(provider=cluster, protect=True, ignore_changes=["namespace"])
            chart = keelson.Chart("app", chart="{chart}", create_namespace=True, opts=options)
            keelson.Manifest("plain", yaml={plain}, opts=options)
            keelson.Release("other", chart="{other}", opts=options)
            pulumi.export("found", keelson.get_chart_output(chart="{other}", opts=pulumi.InvokeOptions(provider=cluster)).name)
            pulumi.export("revision", chart.status.revision)
            "#,
            direct = json!(t.kubeconfig(t.sandbox().admin())),
            plain = json!(config_map("plain", "1")),
        ))
    };
    program(1).preview().await.does(Op::Create, "other");
    stack.up().await.succeeds();

    let preview = program(2).preview().await;
    assert_eq!(
        preview.succeeds().changes(),
        ["source", "cluster", "other"].map(|name| (Op::Update, name)),
        "{preview}"
    );
    preview.says(["`kubeconfig` is known"]);
    assert!(ambient.requests().is_empty());
}

#[tokio::test]
async fn an_unknown_kubeconfig_deletes_nothing_and_reaches_no_cluster_on_the_current_engine() {
    an_unknown_kubeconfig_deletes_nothing_and_reaches_no_cluster(Engine::Current).await;
}

#[tokio::test]
async fn an_unknown_kubeconfig_deletes_nothing_and_reaches_no_cluster_on_the_oldest_engine() {
    an_unknown_kubeconfig_deletes_nothing_and_reaches_no_cluster(Engine::Oldest).await;
}
