//! Gives addresses to load balancers and Ingresses, and volumes to claims.

use std::ops::ControlFlow;

use anyhow::Result;
use serde_json::json;

use super::EXTERNAL_IP;
use super::controller::{Turn, Wake};
use super::script::{Behaviour, Script, annotation};

/// Set on a claim when a pod that uses it is scheduled.
pub(super) const SELECTED_NODE: &str = "volume.kubernetes.io/selected-node";
const PROVISIONED: &str = "sandbox.keelson.test/provisioned";

pub(super) async fn expose_service(turn: Turn) -> Result<Wake> {
    if turn.object["spec"]["type"] == "LoadBalancer" { give_address(turn).await } else { Ok(None) }
}

pub(super) async fn give_address(turn: Turn) -> Result<Wake> {
    if let ControlFlow::Break(wake) = follow_script(&turn) {
        return Ok(wake);
    }
    if turn.object["status"]["loadBalancer"]["ingress"].is_null() {
        turn.set_status(json!({"loadBalancer": {"ingress": [{"ip": EXTERNAL_IP}]}})).await?;
    }
    Ok(None)
}

/// Makes a volume that is reserved for the claim. The real controller binds the two.
pub(super) async fn provision_claim(turn: Turn) -> Result<Wake> {
    if let ControlFlow::Break(wake) = follow_script(&turn) {
        return Ok(wake);
    }
    let spec = &turn.object["spec"];
    if !spec["volumeName"].is_null() || waits_for_a_pod(&turn).await? {
        return Ok(None);
    }
    let name = format!("pvc-{}", turn.metadata("uid"));
    let volume = json!({
        "metadata": {"name": name, "annotations": {PROVISIONED: "true"}},
        "spec": {
            "accessModes": spec["accessModes"],
            "capacity": {"storage": spec["resources"]["requests"]["storage"]},
            "claimRef": {"namespace": turn.metadata("namespace"), "name": turn.metadata("name"), "uid": turn.metadata("uid")},
            "csi": {"driver": "sandbox.keelson.test", "volumeHandle": name},
            "storageClassName": spec["storageClassName"],
            "volumeMode": spec["volumeMode"],
        },
    });
    turn.api.create("/api/v1/persistentvolumes", &volume).await?;
    Ok(None)
}

pub(super) async fn reclaim_volume(turn: Turn) -> Result<Wake> {
    if turn.object["status"]["phase"] == "Released" && annotation(&turn.object, PROVISIONED).is_some() {
        turn.api.delete(&turn.path).await?;
    }
    Ok(None)
}

async fn waits_for_a_pod(turn: &Turn) -> Result<bool> {
    let class = turn.object["spec"]["storageClassName"].as_str().filter(|class| !class.is_empty());
    let (Some(class), None) = (class, annotation(&turn.object, SELECTED_NODE)) else { return Ok(false) };
    let class = turn.api.get(&format!("/apis/storage.k8s.io/v1/storageclasses/{class}")).await?;
    Ok(class.is_some_and(|class| class["volumeBindingMode"] == "WaitForFirstConsumer"))
}

fn follow_script(turn: &Turn) -> ControlFlow<Wake> {
    match Script::of_object(&turn.object) {
        Some(script) if script.behaviour != Behaviour::Ready => ControlFlow::Break(None),
        Some(script) if turn.age < script.delay => ControlFlow::Break(Some(script.delay - turn.age)),
        _ => ControlFlow::Continue(()),
    }
}
