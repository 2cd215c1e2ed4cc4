//! Jobs and Pods that an earlier attempt left failed. Left alone, they would fail every retry.

use futures::future::try_join_all;
use keelson_cluster::ObjectRef;

use crate::objects::Transition;
use crate::{Error, Options, Release, Result, Status, Turn};

impl Release {
    /// The release's objects that the next revision makes again: none unless it is a retry that waits for them.
    pub(crate) async fn objects_to_rerun(
        &self,
        turn: &Turn,
        transition: &Transition,
        options: &Options,
    ) -> Result<Vec<ObjectRef>> {
        let is_retry = turn.history.current().is_some_and(|last| last.status != Status::Deployed);
        if !(is_retry && options.waits()) {
            return Ok(Vec::new());
        }
        let spent = transition.wanted.iter().filter(|wanted| wanted.reference().runs_once()).map(async |wanted| {
            let reference = wanted.reference();
            let live = self.cluster.get_metadata(&turn.op, reference).await?;
            let is_spent = live.is_some_and(|live| transition.conflict(&self.id, reference, &live).is_none())
                && self.cluster.is_spent(&turn.op, &wanted.object(), None, &options.wait).await?;
            Ok::<_, Error>(is_spent.then(|| reference.clone()))
        });
        Ok(try_join_all(spent).await?.into_iter().flatten().collect())
    }
}
