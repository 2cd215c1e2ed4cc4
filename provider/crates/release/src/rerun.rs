//! Jobs that an earlier attempt left failed. A Job never runs twice, so left alone it would fail every retry.

use futures::future::try_join_all;
use keelson_cluster::{Desired, ObjectRef};

use crate::objects::Transition;
use crate::{Error, Options, Release, Result, Status, Turn};

impl Release {
    /// The release's failed Jobs that the next revision makes again: none unless it is a retry that waits for them.
    pub(crate) async fn jobs_to_rerun(
        &self,
        turn: &Turn,
        transition: &Transition,
        options: &Options,
    ) -> Result<Vec<ObjectRef>> {
        let is_retry = turn.history.current().is_some_and(|last| last.status != Status::Deployed);
        if !(is_retry && options.waits() && options.wait.jobs) {
            return Ok(Vec::new());
        }
        let jobs = transition.wanted.iter().map(Desired::reference).filter(|object| object.is("batch", "Job"));
        let failed = jobs.map(async |job| {
            let live = self.cluster.get(&turn.op, job).await?;
            let own = live.filter(|live| transition.conflict(&self.id, job, live).is_none());
            let has_failed = own.is_some_and(|own| {
                ["Failed", "FailureTarget"]
                    .iter()
                    .filter_map(|kind| own.condition(kind))
                    .any(|it| it["status"] == "True")
            });
            Ok::<_, Error>(has_failed.then(|| job.clone()))
        });
        Ok(try_join_all(failed).await?.into_iter().flatten().collect())
    }
}
