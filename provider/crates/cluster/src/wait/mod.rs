//! Waiting, by watches, until objects are ready.

mod blocking;
mod board;
mod clock;
mod diagnose;
mod ended;
mod expect;
mod foreign;
mod last_line;
mod mounted;
mod one;
mod operator;
mod pod_set;
mod pod_watch;
mod pods;
mod refused;
mod rollout;
#[cfg(test)]
mod samples;
mod settle;
mod volumes;

use std::time::Duration;

use futures::StreamExt;
use futures::future::join_all;
use futures::stream::FuturesUnordered;
use jiff::Timestamp;
use keelson_objects::readiness::{Goal, Verdict, WaitOptions};
use keelson_objects::{Object, ObjectRef};

pub use self::foreign::Found;

use self::board::{Board, Progress};
use self::one::Waiter;
pub(crate) use self::pods::selector as pod_selector;
use crate::error::MAX_LISTED;
use crate::{Applied, Cluster, Error, NotReady, Operation, Result, Unready};

/// The time that a failed wait gets, beyond its deadline, to find out why.
const DIAGNOSIS: Duration = Duration::from_secs(10);

/// An object to wait for.
#[derive(Clone, Debug)]
pub struct WaitTarget {
    pub reference: ObjectRef,
    /// Lets a Job that has removed itself be judged by its events.
    pub uid: Option<String>,
    /// The object as [`Cluster::apply`] left it. The watch starts there, and so misses nothing.
    pub live: Option<Object>,
}

impl From<&Applied> for WaitTarget {
    fn from(applied: &Applied) -> Self {
        let uid = applied.live.uid().map(str::to_owned);
        Self { reference: applied.reference.clone(), uid, live: Some(applied.live.clone()) }
    }
}

impl Cluster {
    /// Waits for all targets at once, with a status line. It returns the last state seen of each, in order, trimmed
    /// as [`Applied::live`] is; `None` for one that is gone or was never read. Failure is [`crate::Error::NotReady`].
    ///
    /// It deletes the pods that block a StatefulSet's rollout, and gives back to `op` the time that only settling took.
    pub async fn wait(
        &self,
        op: &Operation,
        targets: &[WaitTarget],
        options: &WaitOptions,
    ) -> Result<Vec<Option<Object>>> {
        let (board, began, mut is_cancelled) = (Board::new(op, targets), Timestamp::now(), false);
        let classes = &expect::Classes::default();
        let waits = targets.iter().enumerate().map(|(index, target)| {
            let waiter = Waiter { cluster: self, op, options, board: &board, classes, index, target };
            async move { (index, waiter.run().await) }
        });
        let mut waits: FuturesUnordered<_> = waits.collect();
        let timed_out = loop {
            match waits.next().await {
                Some((index, Ok(verdict))) => {
                    board.conclude(index, &verdict);
                    if verdict != Verdict::Ready {
                        break None;
                    }
                }
                Some((_, Err(Error::TimedOut { after, .. }))) => break Some(after),
                Some((_, Err(Error::Cancelled))) => {
                    is_cancelled = true;
                    break None;
                }
                Some((_, Err(error))) => return Err(error),
                None => break None,
            }
        };
        drop(waits);
        let state = board.into_state();
        if state.unready.is_empty() && is_cancelled {
            return Err(Error::Cancelled);
        } else if state.unready.is_empty() {
            // What follows, such as a hook, must not run out of time because of it.
            op.extend(state.ready_since.map(|since| since.elapsed()).unwrap_or_default().min(options.settle));
            return Ok(state.seen);
        }
        let advice = match options.goal {
            Goal::Ready => {
                "Raise `timeout` if it only takes longer. `waitFor` changes or skips the wait for an object."
            }
            Goal::Finished => "Raise `timeout` if it only takes longer.",
        };
        // After a cancellation every request fails at once, which leaves what the wait has seen.
        let (diagnosis, is_cut_short) = (op.renewed(DIAGNOSIS), timed_out.is_some() || is_cancelled);
        let mut objects = Box::pin(self.explain(&diagnosis, targets, &state, began, is_cut_short)).await;
        for unready in objects.iter_mut().take(MAX_LISTED) {
            let live = state.seen.iter().flatten().find(|live| live.reference() == unready.reference);
            unready.details.extend(live.and_then(|live| options.way_out(live)));
        }
        Err(NotReady {
            timed_out,
            is_cancelled,
            ready: (0..targets.len()).filter(|index| !state.unready.contains_key(index)).collect(),
            advice: timed_out.map(|_| advice),
            objects,
        }
        .into())
    }

    /// The objects that are not ready, failed ones first, with details for as many as one error can hold.
    async fn explain(
        &self,
        op: &Operation,
        targets: &[WaitTarget],
        state: &Progress,
        began: Timestamp,
        is_cut_short: bool,
    ) -> Vec<Unready> {
        let mut unready: Vec<_> =
            state.unready.iter().filter(|(_, entry)| is_cut_short || !entry.reason.is_empty()).collect();
        unready.sort_by_key(|(_, entry)| !entry.has_failed);
        let reports = unready.into_iter().enumerate().map(|(position, (index, entry))| async move {
            let reason = entry.cause();
            let details = match state.seen[*index].as_ref().filter(|_| position < MAX_LISTED) {
                Some(live) => self.diagnose(op, live, (&reason, &entry.kept), targets, began).await,
                None => Vec::new(),
            };
            Unready { reference: targets[*index].reference.clone(), reason, details, has_vanished: entry.has_vanished }
        });
        join_all(reports.collect::<Vec<_>>()).await
    }
}
