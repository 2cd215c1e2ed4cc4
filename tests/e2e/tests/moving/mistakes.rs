//! Each mistake stops before any write, names the way out, and leaves the old provider nothing to delete.

use keelson_e2e::*;

use crate::obvious_edit::edited_program;
use crate::peer_stack::{PeerStack, Providers};

const PRELUDE: &str = r#"
theirs = pulumi.ProviderResource("kubernetes", "cluster", {"kubeconfig": "kubeconfig"}, pulumi.ResourceOptions(version="4.32.0"))
ours = keelson.Provider("cluster", kubeconfig="kubeconfig")
Options = pulumi.ResourceOptions
def under(provider): return Options(parent=pulumi.ComponentResource("my:index:App", "app", opts=Options(providers=[provider])))
"#;

/// The mistake fails a preview and an `up` without one, and neither does harm.
async fn assert_stops(peer: &PeerStack, code: &str, words: &[&str]) {
    peer.stack.code(format!("{PRELUDE}{code}"));
    peer.stack.preview().await.fails_with(words);
    peer.stack.up().await.fails_with(words);
    assert!(peer.cluster.writes().is_empty() && peer.ambient.writes().is_empty(), "{code} wrote");
    peer.assert_intact().await;
}

#[tokio::test]
async fn a_changed_parent_stops_even_with_adopt() {
    let peer = PeerStack::load(Engine::Current, Language::Python, Providers::Explicit).await;
    let words = ["pulumi-kubernetes", "adoptFromPulumiKubernetes"];
    assert_stops(&peer, r#"keelson.Release("unnamed", chart="./app", adopt=True, opts=under(ours))"#, &words).await;
    assert_stops(&peer, r#"keelson.Chart("four", chart="./app", adopt=True, opts=under(ours))"#, &words).await;
    assert!(peer.ambient.requests().is_empty());
}

#[tokio::test]
async fn a_connection_that_was_not_carried_over_stops() {
    let peer = PeerStack::load(Engine::Current, Language::Python, Providers::Default).await;
    for resource in [r#"Release("unnamed", values={"b": "2"}, "#, r#"Chart("four", "#] {
        assert_stops(&peer, &format!(r#"keelson.{resource}chart="./app", namespace="default")"#), &["kubeconfig"])
            .await;
    }
}

#[tokio::test]
async fn what_only_an_sdk_can_see_stops() {
    let peer = PeerStack::load(Engine::Current, Language::Python, Providers::Explicit).await;
    let mistakes = [
        (r#"keelson.Release("unnamed", chart="./app", opts=Options(provider=theirs))"#, "keelson.Provider"),
        (
            r#"keelson.get_release(name="x", opts=pulumi.InvokeOptions(parent=under(theirs).parent))"#,
            "keelson.Provider",
        ),
        (
            r#"keelson.Chart("four", chart="./app", opts=Options(provider=ours, transformations=[print]))"#,
            "`transforms`",
        ),
        (
            r#"keelson.Release("unnamed", chart="./app", disable_webhooks=True, opts=Options(provider=ours))"#,
            "skip_hooks",
        ),
    ];
    for (code, way_out) in mistakes {
        assert_stops(&peer, code, &[way_out]).await;
    }
    assert!(peer.ambient.requests().is_empty());
}

/// That engine replaces a resource whose explicit provider has changed, and the old provider would do the deleting.
#[tokio::test]
async fn the_move_stops_on_the_oldest_engine() {
    let peer = PeerStack::load(Engine::Oldest, Language::Python, Providers::Explicit).await;
    peer.stack.code(edited_program(Language::Python, Providers::Explicit));
    for run in [peer.stack.preview().await, peer.stack.up().await] {
        run.fails_with(["pulumi-kubernetes", "3.151"]);
    }
    assert!(peer.cluster.writes().is_empty() && peer.ambient.requests().is_empty());
    peer.assert_intact().await;
}
