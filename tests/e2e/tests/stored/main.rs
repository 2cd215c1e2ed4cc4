//! What earlier builds stored, in Pulumi's state and in the cluster, is opened by this one through the real engine.

mod fixture;
mod pin;

use std::collections::BTreeMap;

use keelson_e2e::*;

use crate::fixture::{Fixture, all_objects};

/// One part of each object, by `Kind/namespace/name`.
async fn parts(t: &Test, pointer: &str) -> BTreeMap<String, Json> {
    let part = |object: Json| {
        let text = |pointer| object.pointer(pointer).and_then(Json::as_str).unwrap_or_default();
        let key = [text("/kind"), text("/metadata/namespace"), text("/metadata/name")].join("/");
        (key, object.pointer(pointer).cloned().unwrap_or_default())
    };
    all_objects(t).await.into_iter().map(part).collect()
}

/// A later build may store more, and has a default provider of its own. Nothing else may come or go.
#[track_caller]
fn assert_only_updates(run: &Run) {
    let mut ours = run.succeeds().steps.iter().filter(|step| !step.urn.type_token().starts_with("pulumi:providers:"));
    assert!(ours.all(|step| matches!(step.op, Op::Same | Op::Update)), "{run}");
}

async fn opens(format: &str) {
    let t = Test::isolated().await;
    let fixture = Fixture::named(format);
    let (stack, proxy) = fixture.project(&t).await;
    fixture.restore(&t, &stack).await;
    let (default, shop) = (t.within("default"), t.within("shop"));
    let (uids, data) = (parts(&t, "/metadata/uid").await, parts(&t, "/data").await);

    assert_only_updates(&stack.preview().await);
    assert_only_updates(&stack.up().await);
    let writes: Vec<_> = proxy.writes().iter().map(|write| format!("{} {}", write.method, write.path)).collect();
    assert_eq!(writes, [""; 0], "an unchanged program wrote to the cluster");

    stack.cli("config set edition 3").await;
    assert_only_updates(&stack.up().await);
    assert_eq!(default.history("site").await, ["superseded", "superseded", "deployed"]);
    let (new_uids, new_data, editions) =
        (parts(&t, "/metadata/uid").await, parts(&t, "/data").await, parts(&t, "/metadata/labels/edition").await);
    for generated in ["Secret/default/site", "Secret/shop/generated", "Secret/shop/of-hook", "Secret/default/moved"] {
        assert_eq!(editions[generated], "3", "{generated} was not written");
        assert!(data[generated].is_object());
        assert_eq!(new_data[generated], data[generated], "{generated} has other values");
    }
    for written in ["ConfigMap/default/site-hook", "ConfigMap/default/plain", "Widget/shop/one"] {
        assert_eq!(editions[written], "3", "{written} was not written");
    }
    for (object, uid) in uids.iter().filter(|(object, _)| !object.ends_with("-hook")) {
        assert_eq!(new_uids.get(object), Some(uid), "{object} was deleted");
    }

    stack.refresh().await.succeeds();
    assert_eq!(stack.exports().await["token"], "a secret of the program");
    stack.preview().await.changes_nothing();

    stack.destroy().await.succeeds();
    assert_eq!(stack.resources().await, [Json::Null; 0]);
    assert!(shop.exists("ConfigMap", "pre-delete-hook").await && shop.exists("ConfigMap", "post-delete-hook").await);
    let mut left = parts(&t, "/kind").await;
    left.retain(|object, kind| kind != "Namespace" && !object.ends_with("-hook"));
    let of_crds_directories = ["banners", "widgets"].map(|it| format!("CustomResourceDefinition//{it}.stored.test"));
    assert_eq!(Vec::from_iter(left.into_keys()), of_crds_directories);
}

#[tokio::test]
async fn format_1_is_left_unchanged_and_then_upgraded_refreshed_and_destroyed() {
    opens("format-1").await;
}
