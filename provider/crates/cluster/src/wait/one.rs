//! The wait for one object.

use std::time::Duration;

use keelson_objects::Object;
use keelson_objects::readiness::{Criterion, Expectations, Verdict, WaitOptions, readiness, time_allowed};
use tokio::sync::watch;

use super::board::Board;
use super::expect::Classes;
use super::pod_watch::{HEAD_START, PodWatch};
use super::refused::RefusalWatch;
use super::{WaitTarget, settle};
use crate::backoff::Backoff;
use crate::watch::Sighting;
use crate::{Cluster, Error, Operation, Result};

/// How long the events of a Job that has removed itself may take to be stored.
const EVENT_DELAY: Duration = Duration::from_secs(10);

pub(super) struct Waiter<'a> {
    pub cluster: &'a Cluster,
    pub op: &'a Operation,
    pub options: &'a WaitOptions,
    pub board: &'a Board<'a>,
    pub classes: &'a Classes,
    pub index: usize,
    pub target: &'a WaitTarget,
}

/// Whether the wait goes on after this verdict on an object's own state. If its pods must settle, they end it.
fn goes_on(verdict: &Verdict, settles: bool) -> bool {
    matches!(verdict, Verdict::Waiting(_)) || (settles && *verdict == Verdict::Ready)
}

impl Waiter<'_> {
    /// Waits until the object is ready or has failed.
    pub async fn run(&self) -> Result<Verdict> {
        let reference = &self.target.reference;
        let mut live = match &self.target.live {
            Some(live) => live.clone(),
            None => match self.read(!reference.traits().has_status()).await? {
                Some(live) => live,
                None if self.options.skips(reference) => return Ok(Verdict::Ready),
                None => return self.vanished().await,
            },
        };
        let mut criterion = match Criterion::of(reference, &live, self.options) {
            Ok(criterion) => criterion,
            Err(problem) => return Ok(Verdict::Failed(problem)),
        };
        if let Criterion::Custom(columns) = &mut criterion {
            match live.condition("Ready") {
                Some(_) => columns.expect_ready(),
                None => *columns = Box::pin(self.cluster.columns(self.op, reference)).await?,
            }
            let Some(reported) = Box::pin(self.first_status(&criterion, live)).await? else {
                return self.vanished().await;
            };
            live = reported;
        }
        if !reference.traits().has_status() && self.options.inspects(&criterion, reference) {
            let Some(whole) = self.read(false).await? else { return self.vanished().await };
            live = whole;
        }
        let settles = settle::applies(&live, &criterion, self.options);
        match self.observe(&criterion, &live) {
            verdict if goes_on(&verdict, settles) => Box::pin(self.follow(&criterion, live, settles)).await,
            verdict => Ok(verdict),
        }
    }

    async fn read(&self, metadata_only: bool) -> Result<Option<Object>> {
        let (cluster, reference) = (self.cluster, &self.target.reference);
        if metadata_only {
            Box::pin(cluster.get_metadata(self.op, reference)).await
        } else {
            Box::pin(cluster.get(self.op, reference)).await
        }
    }

    fn observe(&self, criterion: &Criterion, live: &Object) -> Verdict {
        let verdict = self.options.judge(criterion, live);
        self.board.observe(self.index, live, &verdict);
        verdict
    }

    async fn follow(&self, criterion: &Criterion, live: Object, settles: bool) -> Result<Verdict> {
        let op = &time_allowed(&live).map_or_else(|| self.op.clone(), |allowed| self.op.within(allowed));
        let (latest, seen) = watch::channel(live.clone());
        let tell = |note| self.board.annotate(self.index, note);
        let Self { cluster, options, board, index, .. } = *self;
        let refusals = RefusalWatch { cluster, op, latest: seen.clone(), grace: options.grace, tell: &tell };
        let pods = PodWatch { cluster, op, options, criterion, board, index, latest: seen, settles };
        let judge = |sighting| match sighting {
            Sighting::Present(now) => {
                let verdict = self.observe(criterion, &now);
                latest.send_replace(now);
                (!goes_on(&verdict, settles)).then_some(Some(verdict))
            }
            Sighting::Gone(last) => {
                Some(last.map(|last| self.observe(criterion, &last)).filter(|verdict| !goes_on(verdict, settles)))
            }
        };
        let unused_claim = async {
            let Criterion::Kind(expected) = criterion else { return None };
            self.cluster.binds_on_use(op, &live, self.classes).await;
            let verdict = readiness(&latest.borrow(), Expectations { binds_on_use: true, ..*expected });
            (verdict == Verdict::Ready).then_some(verdict)
        };
        let itself = async {
            if board.is_only_settling(index) {
                // One look at its pods is usually all that it takes.
                op.run("", tokio::time::sleep(HEAD_START)).await?;
            }
            cluster.follow(op, &self.target.reference, live.resource_version(), false, judge).await
        };
        let outcome = tokio::select! {
            outcome = itself => outcome,
            verdict = pods.verdict() => Ok(Some(verdict)),
            Some(refusal) = refusals.lasting_refusal() => Ok(Some(Verdict::Failed(refusal))),
            error = self.lasting_error(criterion, latest.subscribe()) => Ok(Some(Verdict::Failed(error))),
            Some(verdict) = unused_claim => Ok(Some(verdict)),
        };
        match outcome {
            Ok(Some(verdict)) => Ok(verdict),
            Ok(None) => self.vanished().await,
            Err(Error::TimedOut { .. }) if board.is_only_settling(index) => Ok(Verdict::Ready),
            Err(Error::TimedOut { after, .. }) => {
                Err(Error::TimedOut { after, doing: format!("waiting for {}", self.target.reference) })
            }
            Err(error) => Err(error),
        }
    }

    /// The verdict on an object that is gone. A Job may have removed itself, and then its events say how it ended.
    async fn vanished(&self) -> Result<Verdict> {
        let WaitTarget { reference, uid, .. } = self.target;
        let Some(uid) = uid.as_deref().filter(|_| reference.is("batch", "Job")) else {
            return Ok(Verdict::Failed("it was deleted before it got ready".to_owned()));
        };
        let (op, mut backoff) = (self.op.within(EVENT_DELAY), Backoff::default());
        loop {
            if let Some(verdict) = self.cluster.ending_of_removed(&op, reference, uid).await {
                return Ok(verdict);
            }
            match op.run("", backoff.pause()).await {
                Err(Error::TimedOut { .. }) => {
                    return Ok(Verdict::Vanished);
                }
                other => other?,
            }
        }
    }
}
