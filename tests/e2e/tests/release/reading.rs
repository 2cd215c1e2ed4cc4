//! `Release.get`, which reads a release without managing it.

use keelson_e2e::*;

use crate::{settings_chart, value_of};

#[tokio::test]
async fn a_release_that_is_only_read_is_refreshed_and_never_written() {
    let t = Test::new().await;
    let (chart, proxy) = (settings_chart(&t), t.proxy());
    t.helm4().run(format!("install app {chart}")).await;
    let stack = t.stack(Language::Python).await;
    stack.write("kubeconfig", t.kubeconfig(proxy.access()));
    stack.cli("config set keelson:kubeconfig kubeconfig").await;
    stack.code("pulumi.export('revision', keelson.Release.get('theirs', 'app').status.revision)");

    stack.preview().await.succeeds();
    stack.up().await.succeeds();
    assert_eq!(stack.exports().await["revision"], 1);
    stack.run("refresh --expect-no-changes").await.succeeds();

    t.helm4().run(format!("upgrade app {chart} --set value=new")).await;
    stack.refresh().await.succeeds();
    let outputs = stack.resource("theirs").await["outputs"].take();
    assert_eq!((&outputs["status"]["revision"], &outputs["drift"]), (&json!(2), &json!([])));
    assert!(outputs["values"]["ciphertext"].is_string(), "{outputs}");

    stack.destroy().await.succeeds();
    assert!(!proxy.requests().is_empty() && proxy.writes().is_empty());
    assert_eq!(value_of(&t, "settings").await, "new");
}
