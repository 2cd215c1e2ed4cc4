//! The wait for one object.

use std::time::Duration;

use tokio::sync::watch;

use super::board::Board;
use super::readiness::{self, Expectations, Verdict, is_passive};
use super::rules::{self, Check};
use super::trouble::Lookout;
use super::{Goal, WaitOptions, WaitTarget};
use crate::client::Backoff;
use crate::watch::Sighting;
use crate::{Cluster, Error, Object, Operation, Result};

/// How long the events of a Job that has removed itself may take to be stored.
const EVENT_DELAY: Duration = Duration::from_secs(10);

/// What decides whether one object is done.
enum Standard {
    Completion,
    Kind(Expectations),
    Checks(Vec<Check>),
}

impl Standard {
    fn judge(&self, object: &Object) -> Verdict {
        match self {
            Self::Completion => readiness::completion(object),
            Self::Kind(expected) => readiness::readiness(object, *expected),
            Self::Checks(checks) if checks.is_empty() => Verdict::Ready,
            // A Job that has failed will never meet a rule.
            Self::Checks(checks) => match (rules::judge(checks, object), readiness::completion(object)) {
                (Verdict::Waiting(_), failed @ Verdict::Failed(_)) => failed,
                (verdict, _) => verdict,
            },
        }
    }
}

pub(super) struct Waiter<'a> {
    pub cluster: &'a Cluster,
    pub op: &'a Operation,
    pub options: &'a WaitOptions,
    pub board: &'a Board<'a>,
    pub index: usize,
    pub target: &'a WaitTarget,
}

impl Waiter<'_> {
    /// Waits until the object is ready or has failed.
    pub async fn run(&self) -> Result<Verdict> {
        let reference = &self.target.reference;
        let rule = self
            .options
            .rules
            .iter()
            .rev()
            .find(|rule| self.options.goal == Goal::Ready && rule.objects.matches(reference));
        let ignores_it = self.options.goal == Goal::Ready && !self.options.jobs && reference.is("batch", "Job");
        let mut live = match &self.target.live {
            Some(live) => live.clone(),
            None => match self.read(is_passive(reference)).await? {
                Some(live) => live,
                None if rule.map_or(ignores_it, |rule| rule.checks.is_empty()) => return Ok(Verdict::Ready),
                None => return self.vanished().await,
            },
        };
        let standard = match (
            self.options.goal,
            rule.map_or_else(|| rules::annotated(&live), |rule| Ok(Some(rule.checks.clone()))),
        ) {
            (Goal::Finished, _) => Standard::Completion,
            (_, Err(problem)) => return Ok(Verdict::Failed(problem)),
            (_, Ok(Some(checks))) => Standard::Checks(checks),
            (_, Ok(None)) => {
                let ready_condition = live.condition("Ready").is_some()
                    || Box::pin(self.cluster.expects_ready_condition(self.op, reference)).await?;
                Standard::Kind(Expectations {
                    ignore_jobs: ignores_it,
                    ready_condition,
                    binds_on_use: false,
                    earlier_deadline: readiness::earlier_deadline(&live),
                })
            }
        };
        if is_passive(reference) && matches!(&standard, Standard::Checks(checks) if !checks.is_empty()) {
            let Some(whole) = self.read(false).await? else { return self.vanished().await };
            live = whole;
        }
        match self.observe(&standard, &live) {
            Verdict::Waiting(_) => Box::pin(self.follow(&standard, live)).await,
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

    fn observe(&self, standard: &Standard, live: &Object) -> Verdict {
        let verdict = standard.judge(live);
        self.board.observe(self.index, live, &verdict);
        verdict
    }

    async fn follow(&self, standard: &Standard, live: Object) -> Result<Verdict> {
        let op = &rules::time_allowed(&live).map_or_else(|| self.op.clone(), |allowed| self.op.within(allowed));
        let (latest, seen) = watch::channel(live.clone());
        let tell = |note| self.board.annotate(self.index, note);
        let lookout = Lookout { cluster: self.cluster, op, latest: seen, grace: self.options.grace, tell: &tell };
        let judge = |sighting| match sighting {
            Sighting::Present(now) => {
                let verdict = self.observe(standard, &now);
                latest.send_replace(now);
                (!matches!(verdict, Verdict::Waiting(_))).then_some(Some(verdict))
            }
            Sighting::Gone(last) => Some(
                last.map(|last| self.observe(standard, &last))
                    .filter(|verdict| !matches!(verdict, Verdict::Waiting(_))),
            ),
        };
        let unused_claim = async {
            let Standard::Kind(expected) = standard else { return None };
            self.cluster.binds_on_use(op, &live).await;
            let verdict = readiness::readiness(&latest.borrow(), Expectations { binds_on_use: true, ..*expected });
            (verdict == Verdict::Ready).then_some(verdict)
        };
        let outcome = tokio::select! {
            outcome = self.cluster.follow(op, &self.target.reference, live.resource_version(), false, judge) => outcome,
            trouble = lookout.lasting_trouble() => Ok(Some(Verdict::Failed(trouble))),
            Some(verdict) = unused_claim => Ok(Some(verdict)),
        };
        match outcome {
            Ok(Some(verdict)) => Ok(verdict),
            Ok(None) => self.vanished().await,
            Err(Error::TimedOut { after, .. }) => {
                Err(Error::TimedOut { after, doing: format!("waiting for {}", self.target.reference) })
            }
            Err(error) => Err(error),
        }
    }

    /// The verdict on an object that is gone. A Job may have removed itself, and then its events say how it ended.
    async fn vanished(&self) -> Result<Verdict> {
        let WaitTarget { reference, uid, .. } = self.target;
        if !reference.is("batch", "Job") || uid.is_none() {
            return Ok(Verdict::Failed("it was deleted before it got ready".to_owned()));
        }
        let (op, mut backoff) = (self.op.within(EVENT_DELAY), Backoff::default());
        loop {
            for event in Box::pin(self.cluster.events(&op, reference, uid.as_deref())).await {
                match event.text("/reason") {
                    Some("Completed") => return Ok(Verdict::Ready),
                    Some(
                        "BackoffLimitExceeded"
                        | "DeadlineExceeded"
                        | "PodFailurePolicy"
                        | "FailedIndexes"
                        | "MaxFailedIndexesExceeded",
                    ) => {
                        return Ok(Verdict::Failed(format!(
                            "it failed ({}) and was removed",
                            readiness::explain(event.value())
                        )));
                    }
                    _ => {}
                }
            }
            match op.run("", backoff.pause()).await {
                Err(Error::TimedOut { .. }) => {
                    return Ok(Verdict::Failed("it was deleted, and no event says that it completed".to_owned()));
                }
                other => other?,
            }
        }
    }
}
