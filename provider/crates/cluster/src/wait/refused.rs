//! Pods that a quota, Pod Security or a webhook does not let exist.

use std::time::Duration;

use keelson_objects::Object;
use keelson_objects::readiness::{explain, true_condition};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until};

use super::diagnose::{by_time, is_about_present};
use super::pod_watch::HEAD_START;
use crate::watch::{Event, Watcher};
use crate::{Cluster, ListQuery, Operation};

pub(super) struct RefusalWatch<'a> {
    pub cluster: &'a Cluster,
    pub op: &'a Operation,
    /// The object as it was last seen.
    pub latest: watch::Receiver<Object>,
    pub grace: Duration,
    /// Receives what is wrong, while it is.
    pub tell: &'a (dyn Fn(Option<String>) + Sync),
}

impl RefusalWatch<'_> {
    /// Returns once the controller has been unable to create pods for the whole grace, or with `None` once it is clear
    /// that this cannot be told.
    pub async fn lasting_refusal(&self) -> Option<String> {
        sleep(HEAD_START.min(self.grace)).await;
        let workload = self.latest.borrow().clone();
        if !workload.reference().traits().makes_pods() {
            return None;
        }
        if matches!(workload.kind(), "Deployment" | "ReplicaSet" | "ReplicationController") {
            return self.lasting_replica_failure().await;
        }
        Box::pin(self.lasting_failure_to_create(&workload)).await
    }

    async fn lasting_failure_to_create(&self, workload: &Object) -> Option<String> {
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
