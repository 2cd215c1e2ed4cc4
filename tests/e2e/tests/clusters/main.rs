//! Reaching exactly the cluster that was meant, in every way that one can be given.

mod credentials;
mod identity;
mod kubeconfig;
mod network;
#[cfg(unix)]
mod oidc;

use keelson_e2e::*;

/// A stack whose provider has only the test's namespace, and whose one Release makes the ConfigMap `settings`.
/// There is no ambient kubeconfig for it to fall back on.
fn unconnected(t: &Test) -> Driver {
    let stack = Driver::new(t.home());
    stack.env("KUBECONFIG", t.directory().join("none").display()).configure("namespace", t.id());
    stack.release("app", json!({"chart": t.chart("app").template("settings.yaml", config_map("settings", "x"))}));
    stack
}

/// Asserts that the stack installs into the test's cluster, and removes what it made.
async fn assert_connects(t: &Test, stack: &Driver) {
    stack.up().await.succeeds();
    assert!(t.exists("ConfigMap", "settings").await);
    stack.destroy().await.succeeds();
}

/// The `connection` input for a server, with these fields added.
fn direct(access: &Access, mut fields: Json) -> Json {
    (fields["host"], fields["caCertificate"]) = (json!(access.server), json!(access.certificate_authority));
    fields
}
