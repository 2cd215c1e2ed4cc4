//! The life of CRDs: upgrades, other owners, removed versions and users' data.

use keelson_e2e::*;

use crate::{assert_at_rest, crd_with_spec, declare};

for_release_and_chart!(
    crds_are_upgraded_with_the_chart_and_outlive_it,
    the_first_copy_of_a_crd_that_two_subcharts_ship_is_upgraded,
    someone_elses_crd_is_left_alone_unless_adopted,
    a_templated_crd_and_its_instance_share_a_chart,
    a_crd_with_instances_from_elsewhere_is_kept,
    an_object_outlives_the_api_version_that_made_it,
    a_removed_api_is_named_with_its_successor,
    a_crd_moves_between_the_templates_and_crds_and_stays_the_same,
);

const CRD: &str = "CustomResourceDefinition";

fn widgets_with(t: &Test, fields: &[&str]) -> String {
    let properties: serde_json::Map<_, _> =
        fields.iter().map(|field| (field.to_string(), json!({"type": "integer"}))).collect();
    crd_with_spec(&t.group(), "Widget", json!({"type": "object", "properties": properties})).to_string()
}

fn widgets(t: &Test) -> (String, String) {
    (format!("widgets.{}", t.group()), format!("{}/v1/Widget", t.group()))
}

async fn crds_are_upgraded_with_the_chart_and_outlive_it(resource: &str) {
    let t = Test::new().await;
    let widget = custom_resource(&t.group(), "Widget", "one");
    let chart = t.chart("app").crd("widgets.yaml", widgets_with(&t, &["size"])).template("widget.yaml", &widget);
    let stack = declare(&t, resource, json!({"chart": chart}));
    stack.preview().await.succeeds();
    stack.up().await.succeeds();

    chart.crd("widgets.yaml", widgets_with(&t, &["size", "weight"])).crd("gadgets.yaml", crd(&t.group(), "Gadget"));
    chart
        .template("widget.yaml", widget + "  weight: 2\n")
        .template("gadget.yaml", custom_resource(&t.group(), "Gadget", "two"));
    let preview = stack.preview().await;
    assert!(!preview.succeeds().text().contains("unknown field"), "{preview}");
    stack.up().await.succeeds();
    let (definition, kind) = widgets(&t);
    assert_eq!(t.get(&kind, "one").await["spec"]["weight"], 2);
    assert!(t.exists(&format!("{}/v1/Gadget", t.group()), "two").await);
    assert_at_rest(&stack).await;

    stack.destroy().await.succeeds();
    assert!(t.exists(CRD, &definition).await && !t.exists(&kind, "one").await);
}

async fn the_first_copy_of_a_crd_that_two_subcharts_ship_is_upgraded(resource: &str) {
    let t = Test::new().await;
    let chart = t.chart("app").template("settings.yaml", config_map("settings", "x"));
    chart.subchart("b").crd("widgets.yaml", widgets_with(&t, &["height"]));
    let stack = declare(&t, resource, json!({"chart": chart}));
    for field in ["size", "weight"] {
        chart.subchart("a").crd("widgets.yaml", widgets_with(&t, &[field]));
        stack.up().await.succeeds();
        assert!(t.get(CRD, &widgets(&t).0).await["spec"].to_string().contains(field), "{field}");
    }
    assert_at_rest(&stack).await;
}

async fn someone_elses_crd_is_left_alone_unless_adopted(resource: &str) {
    let t = Test::new().await;
    t.apply(widgets_with(&t, &["size"])).await;
    let chart = t.chart("app").crd("widgets.yaml", widgets_with(&t, &["size", "weight"]));
    let stack = declare(&t, resource, json!({"chart": chart.template("settings.yaml", config_map("settings", "x"))}));
    let has_weight = async || t.get(CRD, &widgets(&t).0).await["spec"].to_string().contains("weight");

    stack.up().await.succeeds().says(["someone else", "adopt"]);
    assert!(!has_weight().await);
    assert_at_rest(&stack).await;

    stack.set("app", "adopt", true).up().await.succeeds();
    assert!(has_weight().await);
}

async fn a_templated_crd_and_its_instance_share_a_chart(resource: &str) {
    let t = Test::new().await;
    let chart =
        t.chart("app").template("all.yaml", custom_resource(&t.group(), "Widget", "one") + &crd(&t.group(), "Widget"));
    let stack = declare(&t, resource, json!({"chart": chart}));
    let (definition, kind) = widgets(&t);
    stack.preview().await.succeeds();
    stack.up().await.succeeds();
    assert!(t.exists(&kind, "one").await);
    assert_at_rest(&stack).await;

    stack.destroy().await.succeeds();
    assert!(!t.exists(CRD, &definition).await);
}

async fn a_crd_with_instances_from_elsewhere_is_kept(resource: &str) {
    let t = Test::new().await;
    let chart = t.chart("app").template("widgets.yaml", crd(&t.group(), "Widget"));
    let stack = declare(&t, resource, json!({"chart": chart}));
    let (definition, kind) = widgets(&t);
    stack.up().await.succeeds();
    t.apply(custom_resource(&t.group(), "Widget", "precious")).await;

    stack.destroy().await.succeeds().warns([definition.as_str(), "precious", "deleteCrdsWithInstances"]);
    assert!(t.exists(&kind, "precious").await);

    stack.set("app", "deleteCrdsWithInstances", true).up().await.succeeds();
    stack.destroy().await.succeeds();
    assert!(!t.exists(CRD, &definition).await);
}

async fn an_object_outlives_the_api_version_that_made_it(resource: &str) {
    let t = Test::new().await;
    let (definition, kind) = widgets(&t);
    let serving = |beta: bool| {
        let mut both = documents(&crd(&t.group(), "Widget")).remove(0);
        let mut old = both["spec"]["versions"][0].clone();
        (old["name"], old["served"], old["storage"]) = (json!("v1beta1"), json!(beta), json!(false));
        both["spec"]["versions"].as_array_mut().unwrap().push(old);
        both
    };
    let widget = custom_resource(&t.group(), "Widget", "one");
    let beta = |manifest: &str| manifest.replace("/v1\n", "/v1beta1\n");
    t.apply(serving(true)).await;
    t.apply(beta(&custom_resource(&t.group(), "Widget", "other"))).await;
    let chart = t.chart("app").template("widget.yaml", beta(&widget) + "  dropped: true\n");
    let stack = declare(&t, resource, json!({"chart": chart}));
    stack.up().await.succeeds();
    let uid = t.uid(&kind, "one").await;

    t.apply(serving(false)).await;
    let old_version = format!("/apis/{}/v1beta1", t.group());
    eventually("the old version goes", async || t.api().get(&old_version).await.is_ok_and(|found| found.is_none()))
        .await;
    stack.refresh().await.succeeds();
    chart.template("widget.yaml", widget);
    stack.up().await.succeeds();
    let live = t.get(&kind, "one").await;
    assert_eq!((&live["metadata"]["uid"], &live["spec"]), (&uid, &json!({"size": 1})));

    t.delete(CRD, &definition).await;
    t.until_gone(CRD, &definition).await;
    stack.destroy().await.succeeds();
}

async fn a_removed_api_is_named_with_its_successor(resource: &str) {
    let t = Test::new().await;
    let old = crd(&t.group(), "Widget").replace("apiextensions.k8s.io/v1", "apiextensions.k8s.io/v1beta1");
    let stack = declare(
        &t,
        resource,
        json!({"chart": t.chart("app").template("all.yaml", old + &config_map("settings", "x"))}),
    );
    stack.up().await.fails_with(["apiextensions.k8s.io/v1beta1", "removed", "1.22"]);
    assert!(!t.exists("ConfigMap", "settings").await);
}

async fn a_crd_moves_between_the_templates_and_crds_and_stays_the_same(resource: &str) {
    let t = Test::new().await;
    let chart = t.chart("app").template("widgets.yaml", widgets_with(&t, &["size"]));
    let stack = declare(&t, resource, json!({"chart": chart}));
    stack.up().await.succeeds();
    let definition = widgets(&t).0;
    let uid = t.uid(CRD, &definition).await;

    for (from, to, field) in [("templates", "crds", "weight"), ("crds", "templates", "height")] {
        chart.remove(&format!("{from}/widgets.yaml")).file(&format!("{to}/widgets.yaml"), widgets_with(&t, &[field]));
        let preview = stack.preview().await;
        preview.succeeds().says((resource == RELEASE).then_some(": 1 to change\n"));
        stack.up().await.succeeds();
        let live = t.get(CRD, &definition).await;
        assert!(live["metadata"]["uid"] == uid && live["spec"].to_string().contains(field), "{live}");
        assert_at_rest(&stack).await;
    }
}

#[tokio::test]
async fn undoing_a_move_to_the_templates_keeps_the_crd() {
    let t = Test::new().await;
    let chart = t.chart("app").crd("widgets.yaml", widgets_with(&t, &["size"]));
    let stack = declare(&t, RELEASE, json!({"chart": chart, "atomic": true}));
    stack.up().await.succeeds();
    chart.remove("crds/widgets.yaml").template("widgets.yaml", widgets_with(&t, &["size"]));
    chart.template("job.yaml", job("migrate", "sandbox/exit-1"));
    stack.up().await.fails_with(["rolled back"]);
    assert_eq!(t.get(CRD, &widgets(&t).0).await["metadata"]["deletionTimestamp"], Json::Null);
}

#[tokio::test]
async fn a_chart_makes_its_missing_crds_again() {
    let t = Test::new().await;
    let chart = t.chart("app").crd("widgets.yaml", crd(&t.group(), "Widget"));
    let stack = declare(&t, CHART, json!({"chart": chart.template("gadgets.yaml", crd(&t.group(), "Gadget"))}));
    stack.up().await.succeeds();
    for name in ["widgets", "gadgets"].map(|plural| format!("{plural}.{}", t.group())) {
        t.delete(CRD, &name).await;
        t.until_gone(CRD, &name).await;
        stack.up().await.succeeds().says([name.as_str(), "made again"]);
        assert!(t.exists(CRD, &name).await);
    }
    assert_at_rest(&stack).await;
}

#[tokio::test]
async fn a_chart_that_changes_namespace_goes_on_upgrading_its_crds() {
    let t = Test::new().await;
    let chart = t.chart("app").crd("widgets.yaml", widgets_with(&t, &["size"]));
    let stack = declare(&t, CHART, json!({"chart": chart, "createNamespace": true}));
    stack.up().await.succeeds();
    stack.set("app", "namespace", t.unique("other")).up().await.succeeds();

    chart.crd("widgets.yaml", widgets_with(&t, &["weight"]));
    stack.up().await.succeeds();
    assert!(t.get(CRD, &widgets(&t).0).await["spec"].to_string().contains("weight"));
}
