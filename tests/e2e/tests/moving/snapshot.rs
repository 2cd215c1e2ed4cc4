//! What a move must leave as it is.

use std::collections::BTreeMap;

use keelson_e2e::{Json, Objects, json};

/// The UID and the contents of each object of these kinds, by `Kind/name`. Of a workload, the pod template counts.
pub async fn snapshot(objects: &Objects, kinds: &[&str]) -> BTreeMap<String, Json> {
    let mut snapshot = BTreeMap::new();
    for kind in kinds {
        for object in objects.list(kind).await {
            let (name, uid) = (object["metadata"]["name"].as_str().unwrap(), &object["metadata"]["uid"]);
            if name != "kube-root-ca.crt" {
                let contents = json!({"uid": uid, "data": object["data"], "template": object["spec"]["template"]});
                snapshot.insert(format!("{kind}/{name}"), contents);
            }
        }
    }
    snapshot
}

#[track_caller]
pub fn assert_unchanged(before: &BTreeMap<String, Json>, after: &BTreeMap<String, Json>) {
    assert!(!before.is_empty());
    assert_eq!(Vec::from_iter(after.keys()), Vec::from_iter(before.keys()));
    for (name, contents) in before {
        assert_eq!(&after[name], contents, "{name} has changed");
    }
}
