//! Answers that are asked for several times within moments.

use std::collections::HashMap;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use keelson_objects::Object;
use parking_lot::Mutex;
use tokio::time::Instant;

use crate::{Cluster, ListQuery, Operation, Result};

/// How long a namespace that had no autoscaler is taken to have none.
const FRESH: Duration = Duration::from_secs(5);
/// How long a plan waits for an answer that it may not need.
const LOOK_AHEAD: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(crate) struct Recent {
    /// The credentials were found to have every right.
    pub is_admin: AtomicBool,
    /// By namespace, when it was found to have no autoscaler.
    lacks_autoscalers: Mutex<HashMap<Option<String>, Instant>>,
    /// When we last wrote one. It outdates the answers that are still on their way too.
    pub autoscaler_written_at: Mutex<Option<Instant>>,
}

impl Cluster {
    /// Looks for autoscalers ahead of the comparison of a workload, which then has no need to if there are none.
    pub async fn expect_rescaling(&self, op: &Operation, namespace: Option<&str>) {
        drop(self.autoscalers(&op.muted().within(LOOK_AHEAD), namespace).await);
    }

    pub(crate) async fn autoscalers(&self, op: &Operation, namespace: Option<&str>) -> Result<Vec<Object>> {
        let (key, asked) = (namespace.map(str::to_owned), Instant::now());
        let is_fresh =
            |seen: &Instant| seen.elapsed() < FRESH && Some(*seen) > *self.recent.autoscaler_written_at.lock();
        if self.recent.lacks_autoscalers.lock().get(&key).is_some_and(is_fresh) {
            return Ok(Vec::new());
        }
        let query = ListQuery {
            api_version: "autoscaling/v1",
            kind: "HorizontalPodAutoscaler",
            namespace,
            ..ListQuery::default()
        };
        let all = self.list(op, query).await?;
        self.recent.lacks_autoscalers.lock().extend(all.is_empty().then_some((key, asked)));
        Ok(all)
    }
}
