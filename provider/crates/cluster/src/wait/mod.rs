//! Waiting, by watches, until objects are ready.

mod board;
mod diagnose;
mod ended;
mod expect;
mod mounted;
mod one;
mod pods;
mod readiness;
mod rules;
mod standard;
mod trouble;
mod unhealthy;

use std::fmt;
use std::time::Duration;

use futures::StreamExt;
use futures::future::join_all;
use futures::stream::FuturesUnordered;

use self::board::{Board, State};
use self::one::Waiter;
use self::readiness::Verdict;
pub(crate) use self::readiness::{is_passive, trimmed};
pub use self::rules::{Check, WaitRule};
use crate::error::MAX_LISTED;
use crate::{Applied, Cluster, Error, Object, ObjectRef, Operation, Result};

/// The time that a failed wait gets, beyond its deadline, to find out why.
const DIAGNOSIS: Duration = Duration::from_secs(10);

const UNACCOUNTED_FOR: &str = "it was deleted, and no event says that it completed";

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

/// What counts as done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Goal {
    /// Each kind's readiness, unless a rule or an annotation says otherwise.
    #[default]
    Ready,
    /// A hook's: a Job or a Pod has run to its end, and anything else exists. Rules do not apply.
    Finished,
}

/// How to wait.
#[derive(Clone, Debug)]
pub struct WaitOptions {
    pub goal: Goal,
    /// Whether a Job must complete.
    pub jobs: bool,
    /// The last rule that matches an object decides, before the object's own `pulumi.com/` annotations.
    pub rules: Vec<WaitRule>,
    /// How long a crash loop, a failing image pull or a pod that cannot be created may last.
    pub grace: Duration,
}

impl Default for WaitOptions {
    fn default() -> Self {
        Self { goal: Goal::Ready, jobs: true, rules: Vec::new(), grace: Duration::from_secs(120) }
    }
}

/// A wait that failed.
#[derive(Clone, Debug, thiserror::Error)]
pub struct NotReady {
    /// The time that ran out, or none if an object failed for good.
    pub timed_out: Option<Duration>,
    pub objects: Vec<Unready>,
    /// The positions of the targets that did get ready.
    pub ready: Vec<usize>,
    /// The way out, if the inputs offer one.
    pub advice: Option<&'static str>,
}

/// An object that did not get ready.
#[derive(Clone, Debug)]
pub struct Unready {
    pub reference: ObjectRef,
    pub reason: String,
    /// Lines on its pods, events and logs.
    pub details: Vec<String>,
}

impl Unready {
    /// Whether it is a Job that is gone without a trace of how it ended.
    pub fn is_unaccounted_for(&self) -> bool {
        self.reason == UNACCOUNTED_FOR
    }
}

impl fmt::Display for NotReady {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = match self.objects.len() {
            1 => "1 object is".to_owned(),
            count => format!("{count} objects are"),
        };
        match self.timed_out {
            Some(after) => write!(f, "timed out after {}s: {count} not ready", after.as_secs_f64().round())?,
            None => write!(f, "{count} not ready")?,
        }
        for (position, Unready { reference, reason, details }) in self.objects.iter().enumerate() {
            if position == 5 * MAX_LISTED {
                write!(f, "\n  and {} more", self.objects.len() - position)?;
                break;
            }
            write!(f, "\n  {reference}: {reason}")?;
            details.iter().try_for_each(|line| write!(f, "\n    {line}"))?;
        }
        self.advice.map_or(Ok(()), |advice| write!(f, "\n{advice}"))
    }
}

impl Cluster {
    /// Waits for all targets at once, with a status line. It returns the last state seen of each, in order, trimmed
    /// as [`Applied::live`] is; `None` for one that is gone or was never read. Failure is [`crate::Error::NotReady`].
    pub async fn wait(
        &self,
        op: &Operation,
        targets: &[WaitTarget],
        options: &WaitOptions,
    ) -> Result<Vec<Option<Object>>> {
        let board = Board::new(op, targets);
        let waits = targets.iter().enumerate().map(|(index, target)| {
            let waiter = Waiter { cluster: self, op, options, board: &board, index, target };
            async move { (index, waiter.run().await) }
        });
        let mut waits: FuturesUnordered<_> = waits.collect();
        let timed_out = loop {
            match waits.next().await {
                Some((index, Ok(verdict))) => {
                    board.judge(index, &verdict);
                    if verdict != Verdict::Ready {
                        break None;
                    }
                }
                Some((_, Err(Error::TimedOut { after, .. }))) => break Some(after),
                Some((_, Err(error))) => return Err(error),
                None => break None,
            }
        };
        drop(waits);
        let state = board.into_state();
        if state.unready.is_empty() {
            return Ok(state.seen);
        }
        let advice = match options.goal {
            Goal::Ready => {
                "Raise `timeout` if it only takes longer. `waitFor` changes or skips the wait for an object."
            }
            Goal::Finished => "Raise `timeout` if it only takes longer.",
        };
        Err(NotReady {
            timed_out,
            ready: (0..targets.len()).filter(|index| !state.unready.contains_key(index)).collect(),
            advice: timed_out.map(|_| advice),
            objects: Box::pin(self.explain(&op.renewed(DIAGNOSIS), targets, &state, timed_out.is_some())).await,
        }
        .into())
    }

    /// The objects that are not ready, failed ones first, with details for as many as one error can hold.
    async fn explain(&self, op: &Operation, targets: &[WaitTarget], state: &State, timed_out: bool) -> Vec<Unready> {
        let mut unready: Vec<_> =
            state.unready.iter().filter(|(_, entry)| timed_out || !entry.reason.is_empty()).collect();
        unready.sort_by_key(|(_, entry)| !entry.has_failed);
        let reports = unready.into_iter().enumerate().map(|(position, (index, entry))| async move {
            let details = match state.seen[*index].as_ref().filter(|_| position < MAX_LISTED) {
                Some(live) => self.diagnose(op, live, targets).await,
                None => Vec::new(),
            };
            let reason = if entry.reason.is_empty() { "its state could not be read in time" } else { &entry.reason };
            Unready { reference: targets[*index].reference.clone(), reason: reason.to_owned(), details }
        });
        join_all(reports.collect::<Vec<_>>()).await
    }
}
