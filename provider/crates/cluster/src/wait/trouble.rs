//! Watching a workload's pods for what its own status does not show: crash loops, images and refused pods.

use std::collections::HashMap;
use std::future::pending;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until};

use super::diagnose::{by_time, is_about_present};
use super::pods::{self, Severity};
use super::readiness::{explain, is_behind, true_condition};
use crate::watch::{Event, Watcher};
use crate::{Cluster, ListQuery, Object, ObjectRef, Operation, json};

/// A workload that is ready within this time costs no watch on its pods.
const HEAD_START: Duration = Duration::from_secs(1);
const REVISION: &str = "deployment.kubernetes.io/revision";

/// Looks for lasting trouble around one object. Whatever it may not read, it does without.
pub(super) struct Lookout<'a> {
    pub cluster: &'a Cluster,
    pub op: &'a Operation,
    /// The object as it was last seen.
    pub latest: watch::Receiver<Object>,
    pub grace: Duration,
    /// Receives what is wrong, while it is.
    pub tell: &'a (dyn Fn(Option<String>) + Sync),
}

/// The pods that are not healthy.
#[derive(Default)]
struct Ward {
    /// By name, with the time when each was first seen in trouble.
    pods: HashMap<String, (Object, Option<Instant>)>,
}

impl Ward {
    fn admit(&mut self, pod: Object) {
        let since = self.pods.remove(pod.name()).filter(|(old, _)| old.uid() == pod.uid()).and_then(|(_, since)| since);
        if !pods::is_healthy(&pod) && !pod.is_terminating() && pod.text("/status/phase") != Some("Failed") {
            let is_troubled = pods::ailment(&pod).is_some_and(|ailment| ailment.severity > Severity::Slow);
            self.pods.insert(pod.name().to_owned(), (pod, since.or(is_troubled.then(Instant::now))));
        }
    }

    /// The pod whose grace ends first. A crash loop counts from its start, but only while the container is down.
    fn next_due(&self, grace: Duration) -> Option<(Instant, &Object)> {
        let due = self.pods.values().filter_map(|(pod, since)| match pods::ailment(pod)?.severity {
            Severity::Slow => None,
            Severity::Troubled => Some((since.as_ref()?.checked_add(grace)?, pod)),
            Severity::Hopeless => Some(((*since)?, pod)),
        });
        due.min_by_key(|(due, _)| *due)
    }

    fn worst(&self) -> Option<String> {
        let ailing = self.pods.values().filter_map(|(pod, _)| Some((pods::ailment(pod)?, pod.name())));
        ailing
            .max_by_key(|(ailment, name)| (ailment.severity, *name))
            .map(|(ailment, name)| format!("pod {name}: {}", ailment.text))
    }
}

impl Lookout<'_> {
    /// Returns only when trouble has outlasted the grace, with what it is.
    pub async fn lasting_trouble(&self) -> String {
        sleep(HEAD_START.min(self.grace)).await;
        let object = self.latest.borrow().clone();
        let found = match pods::selector(&object) {
            Some(selector) => tokio::select! {
                Some(trouble) = self.ailing_pod(&object, Some(&selector), None) => Some(trouble),
                Some(trouble) = self.refused_pods(&object) => Some(trouble),
                else => None,
            },
            None if object.reference().is("", "Pod") => {
                self.ailing_pod(&object, None, Some(&format!("metadata.name={}", object.name()))).await
            }
            None => None,
        };
        match found {
            Some(trouble) => trouble,
            None => pending().await,
        }
    }

    async fn ailing_pod(&self, owner: &Object, labels: Option<&str>, fields: Option<&str>) -> Option<String> {
        let query = ListQuery {
            api_version: "v1",
            kind: "Pod",
            namespace: owner.namespace(),
            labels,
            fields,
            metadata_only: false,
        };
        let mut watcher = Watcher::new(self.cluster, self.op, query, None);
        let is_its_own = |pod: &Object| labels.is_none() || pods::belongs_to(pod, owner);
        let (mut ward, mut knows_secrets) = (Ward::default(), false);
        loop {
            let due = ward.next_due(self.grace).map(|(due, pod)| (due, pod.clone()));
            tokio::select! {
                event = watcher.next() => match event.ok()? {
                    Event::Listed(all) => {
                        ward.pods.retain(|name, _| all.iter().any(|pod| pod.name() == name));
                        all.into_iter().filter(is_its_own).for_each(|pod| ward.admit(pod));
                    }
                    Event::Changed(pod) if is_its_own(&pod) => ward.admit(pod),
                    Event::Changed(pod) | Event::Deleted(pod) => _ = ward.pods.remove(pod.name()),
                },
                Some(pod) = async { let (due, pod) = due?; sleep_until(due).await; Some(pod) } => {
                    if self.is_current(&pod).await {
                        return Some(format!("pod {}: {}", pod.name(), pods::ailment(&pod)?.text));
                    }
                    ward.pods.remove(pod.name());
                }
            }
            if !knows_secrets
                && let Some((pod, _)) = ward.pods.values().find(|(pod, _)| pods::has_termination_message(pod))
            {
                Box::pin(self.cluster.hide_secrets_of(self.op, pod, &[])).await;
                knows_secrets = true;
            }
            (self.tell)(ward.worst());
        }
    }

    /// Whether a pod runs the workload's present template. An old one may be the very fault that the update mends.
    async fn is_current(&self, pod: &Object) -> bool {
        let workload = self.latest.borrow().clone();
        if is_behind(&workload, &workload.value()["status"]) {
            return false;
        }
        match workload.kind() {
            "StatefulSet" => pod.label("controller-revision-hash") == workload.text("/status/updateRevision"),
            "DaemonSet" => {
                pod.label("pod-template-generation") == workload.annotation("deprecated.daemonset.template.generation")
            }
            "Deployment" => {
                let set = ObjectRef::new(
                    "apps/v1",
                    "ReplicaSet",
                    pod.namespace(),
                    &json::plain(&pods::controller(pod)["name"]),
                );
                match self.cluster.get_metadata(self.op, &set).await {
                    Ok(set) => set.is_some_and(|set| set.annotation(REVISION) == workload.annotation(REVISION)),
                    Err(_) => workload.value()["status"]["updatedReplicas"] == workload.value()["status"]["replicas"],
                }
            }
            _ => true,
        }
    }

    /// Returns once the controller has been unable to create pods for the whole grace.
    async fn refused_pods(&self, workload: &Object) -> Option<String> {
        if matches!(workload.kind(), "Deployment" | "ReplicaSet" | "ReplicationController") {
            return self.lasting_replica_failure().await;
        }
        let fields = format!("involvedObject.uid={}", workload.uid()?);
        let query = ListQuery::events(workload.namespace(), &fields);
        let mut watcher = Watcher::new(self.cluster, self.op, query, None);
        let mut refusal: Option<(Instant, String)> = None;
        loop {
            let due = refusal.as_ref().and_then(|(since, _)| since.checked_add(self.grace));
            let event = tokio::select! {
                event = watcher.next() => event.ok()?,
                Some(()) = async { sleep_until(due?).await; Some(()) } => return refusal.map(|(_, text)| text),
            };
            let events = match event {
                Event::Listed(all) => {
                    by_time(all.into_iter().filter(|event| is_about_present(event, workload)).collect())
                }
                Event::Changed(event) => vec![event],
                Event::Deleted(_) => continue,
            };
            for event in events {
                match event.text("/reason") {
                    Some("FailedCreate") => {
                        let text = format!("FailedCreate: {}", event.text("/message").unwrap_or_default());
                        (self.tell)(Some(text.clone()));
                        refusal = Some((refusal.map_or_else(Instant::now, |(since, _)| since), text));
                    }
                    Some("SuccessfulCreate") => refusal = None,
                    _ => {}
                }
            }
        }
    }

    async fn lasting_replica_failure(&self) -> Option<String> {
        let failure = |workload: &Object| true_condition(workload, "ReplicaFailure").map(explain);
        let mut latest = self.latest.clone();
        loop {
            let text = failure(&*latest.wait_for(|workload| failure(workload).is_some()).await.ok()?);
            (self.tell)(text.clone());
            let recovery = latest.wait_for(|workload| failure(workload).is_none());
            if tokio::time::timeout(self.grace, recovery).await.is_err() {
                return text;
            }
        }
    }
}
