//! Changing the import and the provider is the whole move.

use std::fs;

use keelson_e2e::*;

use crate::peer_stack::{PeerStack, Providers, RELEASE_NAME};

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
