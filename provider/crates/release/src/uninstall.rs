//! Removing a release: its objects first, and its records last, so that a run that dies can be resumed.

use std::collections::HashSet;
use std::sync::Arc;

use jiff::Timestamp;
use keelson_chart::HookEvent;
use keelson_cluster::{ObjectId, Operation, Unserved};

use crate::lock::Lock;
use crate::turn::Observer;
use crate::{Goal, History, Options, Release, Result, Stamp, Status, Step};

/// How an uninstall ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Removal {
    /// The release is gone, if it was ever there.
    Gone,
    /// Another resource has taken the release over from the holder, so it was left alone.
    Spared(Stamp),
}

impl Release {
    /// Uninstalls the release, unless another resource has taken it over from `holder`.
    pub async fn uninstall(&self, op: &Operation, holder: &Stamp, options: &Options) -> Result<Removal> {
        let mut observer = Observer::new(self, op, Goal::Removed);
        loop {
            let (history, step) = observer.look().await?;
            if let Some(newer) = history.successor_of(holder) {
                return Ok(Removal::Spared(newer.clone()));
            }
            let outcome = match (step, history.last()) {
                (Step::Wait, Some(last)) => {
                    observer.pause(last).await?;
                    continue;
                }
                (Step::Uninstall, _) => self.remove(&observer.op, &history, &HashSet::new(), options).await,
                _ => self.purge(&observer.op, &history).await,
            };
            match outcome {
                Ok(()) => return Ok(Removal::Gone),
                // A chart that holds its own namespace takes the records with it.
                Err(error) => observer.retry(error)?,
            }
        }
    }

    /// Runs the delete hooks, and deletes the records and all objects but the `spared` ones.
    pub(crate) async fn remove(
        &self,
        op: &Operation,
        history: &History,
        spared: &HashSet<ObjectId>,
        options: &Options,
    ) -> Result<()> {
        let records = self.read_in_effect(op, history).await?;
        let (Some(last), Some(before)) = (history.last(), records.last()) else { return Ok(()) };
        let mut transition = self.transition(op, &Arc::default(), &records, Unserved::Tolerate).await?;
        transition.dropped.retain(|object| !spared.contains(&object.id()));
        let event = |event| (!options.skip_hooks).then_some(event);

        let mut record = before.clone();
        record.info.deleted = Timestamp::now().to_string();
        record.set_status(Status::Uninstalling, "Deletion in progress");
        let mut lock = Lock::on_last(self, op, last, &record).await?;

        if !record.pre_delete_done {
            let hooks = self.run_hooks(op, &mut record.hooks, event(HookEvent::PreDelete), options);
            match lock.hold(op, hooks).await {
                // What these hooks need is about to go, so a run that resumes must not try them again.
                Ok(true) => {
                    record.pre_delete_done = true;
                    lock.note(op, &record).await?;
                }
                Ok(false) => {}
                Err(error) => {
                    // Nothing is deleted yet, so the release is what it was.
                    if let Err(error) = lock.settle(op, before).await {
                        op.warn(&format!("the release is left {}: {error}", Status::Uninstalling));
                    }
                    return Err(error);
                }
            }
        }
        lock.hold(op, async {
            self.delete(op, &transition.dropped, &transition, options, !options.skip_await).await?;
            self.run_hooks(op, &mut record.hooks, event(HookEvent::PostDelete), options).await
        })
        .await?;
        self.purge(op, history).await
    }

    /// Deletes the records, oldest first: the last one is what says that the rest are on their way out.
    async fn purge(&self, op: &Operation, history: &History) -> Result<()> {
        for revision in history.revisions() {
            self.forget(op, revision.number).await?;
        }
        Ok(())
    }
}
