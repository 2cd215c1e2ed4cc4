//! Waiting, by watches, until objects are ready.

use std::fmt;
use std::time::Duration;

use crate::{Applied, Cluster, Object, ObjectRef, Operation, PatternError, Result, Selector};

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

/// Replaces the readiness of some objects. With no checks, they are not awaited.
#[derive(Clone, Debug)]
pub struct WaitRule {
    pub objects: Selector,
    /// All must hold.
    pub checks: Vec<Check>,
}

/// `condition=Type[=Status]` or `jsonpath={.path}[=value]`. Use `str::parse`.
#[derive(Clone, Debug)]
pub struct Check {}

impl std::str::FromStr for Check {
    type Err = PatternError;

    fn from_str(_text: &str) -> Result<Self, PatternError> {
        todo!()
    }
}

/// A wait that failed.
#[derive(Clone, Debug, thiserror::Error)]
pub struct NotReady {
    /// The time that ran out, or none if an object failed for good.
    pub timed_out: Option<Duration>,
    pub objects: Vec<Unready>,
}

/// An object that did not get ready.
#[derive(Clone, Debug)]
pub struct Unready {
    pub reference: ObjectRef,
    pub reason: String,
    /// Lines on its pods, events and logs.
    pub details: Vec<String>,
}

impl fmt::Display for NotReady {
    fn fmt(&self, _f: &mut fmt::Formatter<'_>) -> fmt::Result {
        todo!()
    }
}

impl Cluster {
    /// Waits for all targets at once, with a status line. It returns the last state seen of each, in order, trimmed
    /// as [`Applied::live`] is; `None` for one that is gone or was never read. Failure is [`crate::Error::NotReady`].
    pub async fn wait(
        &self,
        _op: &Operation,
        _targets: &[WaitTarget],
        _options: &WaitOptions,
    ) -> Result<Vec<Option<Object>>> {
        todo!()
    }
}
