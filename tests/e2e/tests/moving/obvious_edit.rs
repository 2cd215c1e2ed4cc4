//! Changing the import and the provider is the whole move.

use std::fs;

use keelson_e2e::*;

use crate::peer_stack::{PeerStack, Providers, RELEASE_NAME, import_state};
use crate::stand_in::StandIn;

/// The peer stack's program after the edit. It registers what stays with pulumi-kubernetes without that SDK.
pub fn edited_program(language: Language, providers: Providers) -> String {
    let is_explicit = providers == Providers::Explicit;
    match language {
        Language::Python => format!(
            r#"
            theirs = ours = None
            if {is_explicit}:
                version = pulumi.ResourceOptions(version="4.32.0")
                theirs = pulumi.ProviderResource("kubernetes", "cluster", {{"kubeconfig": "kubeconfig"}}, version)
                ours = keelson.Provider("cluster", kubeconfig="kubeconfig")
            cluster = pulumi.ResourceOptions(provider=ours)
            release = keelson.Release("unnamed", chart="./app", values={{"b": "2"}}, opts=cluster)
            child = pulumi.ResourceOptions(parent=release, provider=theirs, version="4.32.0")
            pulumi.CustomResource("kubernetes:core/v1:ConfigMap", "child", {{"data": {{"k": "v"}}}}, child)
            keelson.Chart("four", chart="./app", opts=cluster)
            keelson.Chart("three", chart="./app", opts=cluster)
            keelson.Manifest("plain", files=["plain.yaml"], opts=cluster)
            "#,
            is_explicit = u8::from(is_explicit)
        ),
        Language::TypeScript => format!(
            r#"
            class Theirs extends pulumi.ProviderResource {{}}
            class ConfigMap extends pulumi.CustomResource {{}}
            const [kubeconfig, version] = ["kubeconfig", "4.32.0"];
            const theirs = {is_explicit} ? new Theirs("kubernetes", "cluster", {{ kubeconfig }}, {{ version }}) : undefined;
            const provider = {is_explicit} ? new keelson.Provider("cluster", {{ kubeconfig }}) : undefined;
            const parent = new keelson.Release("unnamed", {{ chart: "./app", values: {{ b: "2" }} }}, {{ provider }});
            new ConfigMap("kubernetes:core/v1:ConfigMap", "child", {{ data: {{ k: "v" }} }}, {{ parent, provider: theirs, version }});
            new keelson.Chart("four", {{ chart: "./app" }}, {{ provider }});
            new keelson.Chart("three", {{ chart: "./app" }}, {{ provider }});
            new keelson.Manifest("plain", {{ files: ["plain.yaml"] }}, {{ provider }});
            "#
        ),
    }
}

async fn moves(language: Language, providers: Providers) {
    let peer = PeerStack::load(Engine::Current, language, providers).await;
    let stack = &peer.stack;
    stack.code(edited_program(language, providers));
    if providers == Providers::Default {
        stack.cli("config set keelson:kubeconfig kubeconfig").await;
    }

    let preview = stack.preview().await;
    preview.succeeds().says(["pulumi-kubernetes"]);
    let mut removals = preview.steps.iter().filter(|step| matches!(step.op, Op::Delete | Op::Replace));
    assert!(removals.all(|step| step.urn.type_token().starts_with("pulumi:providers:")), "{preview}");
    assert!(peer.cluster.writes().is_empty());
    stack.up().await.succeeds();
    peer.assert_intact().await;
    assert_eq!(stack.resource("child").await["parent"], stack.resource("unnamed").await["urn"]);
    stack.preview().await.changes_nothing();

    let template = fs::read_to_string(stack.directory().join("app/templates/app.yaml")).unwrap();
    stack.write("app/templates/app.yaml", template.replace("        - name: A\n          value: '1'\n", ""));
    stack.up().await.succeeds();
    for (name, value) in [(RELEASE_NAME, "2"), ("four", "default"), ("three", "default")] {
        let pod = peer.objects.get("Deployment", name).await["spec"]["template"]["spec"].take();
        assert_eq!(pod["containers"][0]["env"], json!([{"name": "B", "value": value}]), "in {name}");
    }

    stack.destroy().await.succeeds();
    for kind in ["Deployment", "ConfigMap", "Secret"] {
        assert_eq!(peer.objects.names(kind).await, [""; 0]);
    }
    peer.stand_in.assert_no_stray_calls();
    assert!(peer.ambient.requests().is_empty());
}

#[tokio::test]
async fn a_python_stack_with_explicit_providers_moves() {
    moves(Language::Python, Providers::Explicit).await;
}

#[tokio::test]
async fn a_typescript_stack_with_default_providers_moves() {
    moves(Language::TypeScript, Providers::Default).await;
}

#[tokio::test]
#[ignore = "slow: the other two pairs of language and providers"]
async fn the_languages_swap_their_providers_and_still_move() {
    moves(Language::Python, Providers::Default).await;
    moves(Language::TypeScript, Providers::Explicit).await;
}

#[tokio::test]
async fn a_chart_moves_with_its_crds_and_their_instances() {
    let t = Test::new().await;
    let (chart, kinds) = (t.chart("app"), ["Apple", "Berry", "Cherry"]);
    let mut stack = t.stack(Language::Python).await;
    let mut state: Json = serde_json::from_str(&stack.exported_state().await).unwrap();
    let mut resources = peer_roots();
    for kind in kinds {
        let (definition, instance) = (crd(&t.group(), kind), custom_resource(&t.group(), kind, "one"));
        chart.crd(&format!("{kind}.yaml"), &definition).template(&format!("{kind}.yaml"), &instance);
        for manifest in [definition, instance] {
            resources.push(peer_child(&t, documents(&manifest).remove(0)).await);
        }
    }
    state["deployment"]["resources"] = resources.into();
    import_state(&stack, &state).await;
    let stand_in = StandIn::attach(&mut stack, &t).await;
    let uids = async || {
        let mut uids = Vec::new();
        for kind in kinds {
            let definition = format!("{}s.{}", kind.to_lowercase(), t.group());
            uids.extend([t.uid("CustomResourceDefinition", &definition).await, t.uid(kind, "one").await]);
        }
        uids
    };
    let before = uids().await;

    stack.chart("app", json!({"chart": chart})).up().await.succeeds();
    assert_eq!(uids().await, before);
    stand_in.assert_no_stray_calls();
    stack.preview().await.changes_nothing();
}

const URN: &str = "urn:pulumi:test::project::";
const PEER_CHART: &str = "kubernetes:helm.sh/v4:Chart";
const PEER_PROVIDER: &str = "pulumi:providers:kubernetes::default_4_32_0";

/// The state of a stack, its default `kubernetes` provider and a v4 Chart named `app`.
fn peer_roots() -> Vec<Json> {
    let stack = format!("{URN}pulumi:pulumi:Stack::project-test");
    let provider = format!("{URN}{PEER_PROVIDER}");
    vec![
        json!({"urn": stack, "type": "pulumi:pulumi:Stack"}),
        json!({"urn": provider, "type": "pulumi:providers:kubernetes", "custom": true, "id": "1", "inputs": {"version": "4.32.0"}}),
        json!({"urn": format!("{URN}{PEER_CHART}::app"), "type": PEER_CHART, "parent": stack}),
    ]
}

/// Creates an object as pulumi-kubernetes does, and returns the state that it keeps for such a child of the Chart.
async fn peer_child(t: &Test, mut object: Json) -> Json {
    let text = |value: &Json| value.as_str().unwrap().to_owned();
    let (version, kind, name) = (text(&object["apiVersion"]), text(&object["kind"]), text(&object["metadata"]["name"]));
    let (id, collection) = if kind == "CustomResourceDefinition" {
        (name, format!("/apis/{version}/customresourcedefinitions"))
    } else {
        object["metadata"]["namespace"] = t.id().into();
        (format!("{}/{name}", t.id()), format!("/apis/{version}/namespaces/{}/{}s", t.id(), kind.to_lowercase()))
    };
    // Other tests' CRDs are not listed: some are too deep for this client.
    let none = format!("{collection}?labelSelector=absent");
    eventually("the kind is served", async || t.api().get(&none).await.is_ok_and(|list| list.is_some())).await;
    let mut outputs = t.api().create(&format!("{collection}?fieldManager=pulumi-kubernetes"), &object).await.unwrap();
    outputs["__inputs"] = object.clone();
    let token = format!("kubernetes:{version}:{kind}");
    json!({
        "urn": format!("{URN}{PEER_CHART}${token}::app:{id}"), "type": token, "custom": true, "id": id,
        "parent": format!("{URN}{PEER_CHART}::app"), "provider": format!("{URN}{PEER_PROVIDER}::1"),
        "inputs": object, "outputs": outputs,
    })
}
