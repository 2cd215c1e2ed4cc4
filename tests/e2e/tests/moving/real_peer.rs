//! Real charts, installed by the real pulumi-kubernetes, move without a change.
//!
//! `KEELSON_PEER_PLUGIN` names a build of `pulumi-resource-kubernetes`. Without it these tests say so and pass.

use std::io::Write;

use keelson_e2e::*;

use crate::snapshot::{assert_unchanged, snapshot};

const PLUGIN_VARIABLE: &str = "KEELSON_PEER_PLUGIN";
const KINDS: &[&str] = &["Deployment", "StatefulSet", "Service", "ConfigMap", "Secret", "CustomResourceDefinition"];

/// How pulumi-kubernetes's SDK registers each class.
fn peer_program(class: &str, inputs: &str) -> String {
    let options = r#"pulumi.ResourceOptions(provider=pulumi.ProviderResource("kubernetes", "cluster"))"#;
    match class {
        "Release" => format!(r#"pulumi.CustomResource("kubernetes:helm.sh/v3:Release", "app", {inputs}, {options})"#),
        _ => format!(r#"pulumi.ComponentResource("kubernetes:helm.sh/v4:Chart", "app", {inputs}, {options}, True)"#),
    }
}

async fn moves(chart: &str, values: &str) {
    let Some(plugin) = std::env::var_os(PLUGIN_VARIABLE) else {
        let _ = writeln!(std::io::stderr(), "skipped: {PLUGIN_VARIABLE} names no pulumi-kubernetes plugin");
        return;
    };
    let Some(chart) = shared_chart(chart) else { return };
    for class in ["Release", "Chart"] {
        let t = Test::isolated().await;
        let stack = t.stack(Language::Python).await;
        let installed = stack.directory().join(".home/plugins/resource-kubernetes-v4.32.0");
        std::fs::create_dir_all(&installed).unwrap();
        std::os::unix::fs::symlink(&plugin, installed.join("pulumi-resource-kubernetes")).unwrap();
        let inputs = |values: &str| format!(r#"{{"chart": {}, "values": {values}}}"#, json!(chart));
        stack.code(peer_program(class, &inputs(values))).up().await.succeeds();
        let look = async || {
            let mut all = snapshot(&t, KINDS).await;
            all.retain(|name, _| !name.starts_with("Secret/sh.helm.release."));
            all
        };
        let (before, records) = (look().await, t.names("Secret").await);

        let options = r#"pulumi.ResourceOptions(provider=keelson.Provider("cluster"))"#;
        stack.code(format!(r#"keelson.{class}("app", {}, {options})"#, inputs(values)));
        stack.preview().await.succeeds();
        stack.up().await.succeeds();
        assert_unchanged(&before, &look().await);
        assert_eq!(t.names("Secret").await, records, "the {class} made a revision");
        stack.preview().await.changes_nothing();
        stack.destroy().await.succeeds();
        assert_eq!([t.names("Deployment").await, t.names("StatefulSet").await].concat(), [""; 0]);
    }
}

#[tokio::test]
#[ignore = "slow: needs the real pulumi-kubernetes"]
async fn cert_manager_moves() {
    moves("cert-manager", r#"{"crds": {"enabled": True}}"#).await;
}

#[tokio::test]
#[ignore = "slow: needs the real pulumi-kubernetes"]
async fn ingress_nginx_moves() {
    moves("ingress-nginx", "{}").await;
}

#[tokio::test]
#[ignore = "slow: needs the real pulumi-kubernetes"]
async fn redis_moves_with_its_generated_password() {
    moves("bitnami-redis", "{}").await;
}
