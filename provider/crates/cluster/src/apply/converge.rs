//! Bringing one object to what the manifest wants, through the passing troubles of a cluster that is being set up.

use std::collections::HashMap;
use std::time::Duration;

use futures::future::BoxFuture;
use keelson_objects::{Desired, Object};
use tokio::time::Instant;

use super::Applier;
use super::assess::Existing;
use super::write::Write;
use crate::backoff::Backoff;
use crate::delete::Propagation;
use crate::{Action, Applied, Error, Observed, Reading, Refusal, Result};

/// How long a kind, an account or a quota that is being set up may take to appear.
const SETUP_TIME: Duration = Duration::from_secs(15);

/// Is told of each new refusal, and says whether it has removed the cause. The server may take a moment to notice.
pub type Remedy<'a> = &'a (dyn Fn(Error) -> BoxFuture<'a, Result<bool>> + Sync);

impl Applier<'_> {
    /// Applies one object unless it is as wanted. `observed` spares a second look: leave it out if anything, such as a
    /// hook, may have changed the object since. After a failure the object may have been written, unless the error
    /// [proves](Error::proves_not_written) otherwise.
    pub async fn apply(
        &self,
        desired: &Desired,
        observed: Option<&Observed>,
        remedy: Option<Remedy<'_>>,
    ) -> Result<Applied> {
        if let Some(live) = observed.and_then(|observed| observed.settled.as_ref()) {
            return Ok(outcome(desired, Action::Unchanged, live.clone()));
        }
        let (mut began, mut backoff) = (Instant::now(), Backoff::default());
        let mut observed = observed;
        let mut remedied = HashMap::new();
        loop {
            let error = match Box::pin(self.attempt(desired, observed.take())).await {
                Ok(applied) => return Ok(applied),
                Err(error) => error,
            };
            let text = error.to_string();
            if let Some(remedy) = remedy.filter(|_| error.status().is_some() && !remedied.contains_key(&text)) {
                let has_acted = remedy(error.clone()).await?;
                began = if has_acted { Instant::now() } else { began };
                remedied.insert(text.clone(), has_acted);
            }
            if error.refusal() == Some(Refusal::WebhookDown) {
                self.op.status(&format!("waiting for a webhook: {error}"));
            } else if !(may_pass(&error) || remedied.get(&text) == Some(&true)) || began.elapsed() > SETUP_TIME {
                return Err(error);
            }
            self.op.run(format!("trying again after this: {error}"), backoff.pause()).await?;
        }
    }

    /// Updates the object as it was observed, which spares reading it again. `None` says that it has changed since, or
    /// that the write was refused.
    async fn update_as_observed(&self, desired: &Desired, observed: &Observed) -> Result<Option<Applied>> {
        let is_plain = observed.action == Action::Update && observed.problem.is_none() && observed.grown.is_empty();
        let Some(existing) = observed.basis.as_ref().filter(|_| is_plain && !desired.is_unchanged()) else {
            return Ok(None);
        };
        let version = existing.summary.resource_version();
        let conditional = existing.edited(|wanted| wanted["metadata"]["resourceVersion"] = version.into());
        match self.write(desired, Some(&conditional), Action::Update).await {
            Err(error) if error.is_conflict() || error.status().is_some() && error.proves_not_written() => Ok(None),
            Err(Error::Immutable { .. }) => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    async fn attempt(&self, desired: &Desired, observed: Option<&Observed>) -> Result<Applied> {
        if let Some(observed) = observed
            && let Some(applied) = Box::pin(self.update_as_observed(desired, observed)).await?
        {
            return Ok(applied);
        }
        let is_absent = observed.is_some_and(|observed| observed.is_absent);
        let mut reading = if is_absent { Reading::default() } else { self.read(desired.reference()).await? };
        if Box::pin(self.keep_grown_size(desired, reading.live())).await? {
            reading = self.read(desired.reference()).await?;
        }
        let Some(mut existing) = Box::pin(self.assess(desired, reading)).await? else {
            return self.create(desired).await;
        };
        if existing.summary.is_terminating() {
            self.cluster.await_gone(self.op, existing.summary).await?;
            return self.create(desired).await;
        }
        if desired.replaces(&existing.summary) {
            let accepted = self.try_successor(desired, &existing, None).await?;
            let propagation = Propagation::asked_by(&existing.summary).unwrap_or_default();
            return Box::pin(self.recreate(desired, &existing, accepted, propagation)).await;
        }
        if let Some(live) = existing.settled.take() {
            return Ok(outcome(desired, Action::Unchanged, live));
        }
        // An unchanged object may only seem to differ, by what the server rewrites.
        if desired.is_unchanged()
            && existing.folded.is_none()
            && let Ok(Some(served)) = Box::pin(self.try_out(desired, Some(&existing))).await?
            && existing.changes(Some(&served)).is_empty()
        {
            return Ok(outcome(desired, Action::Unchanged, existing.live().trimmed()));
        }
        match self.write(desired, Some(&existing), Action::Update).await {
            Err(immutable @ Error::Immutable { .. }) => Box::pin(self.replace(desired, &existing, immutable)).await,
            outcome => outcome,
        }
    }

    async fn create(&self, desired: &Desired) -> Result<Applied> {
        let resumed = Box::pin(self.resume(desired)).await?;
        self.write(resumed.as_ref().unwrap_or(desired), None, Action::Create).await
    }

    /// Gets an object past an immutable field, if there is a way that the user allows.
    async fn replace(&self, desired: &Desired, existing: &Existing, immutable: Error) -> Result<Applied> {
        match self.plan_resizing(desired, existing, immutable).await {
            Ok(resizing) => {
                self.resize(existing, resizing).await?;
                let successor = self.assess(desired, self.read(desired.reference()).await?).await?;
                let applied = self.write(desired, successor.as_ref(), Action::Update).await?;
                Ok(Applied { action: Action::Update, ..applied })
            }
            Err(ref immutable @ Error::Immutable { ref reason, .. }) => {
                let accepted = self.admit_recreation(desired, existing, immutable.clone()).await?;
                self.grow_for_new(desired, Some(existing), false).await?;
                self.op.notice(&format!("{} is deleted and made again: {reason}", desired.reference()));
                self.recreate(desired, existing, accepted, Propagation::Background).await
            }
            Err(error) => Err(error),
        }
    }

    pub(super) async fn write(
        &self,
        desired: &Desired,
        existing: Option<&Existing>,
        action: Action,
    ) -> Result<Applied> {
        let write = Write::new(self.cluster, self.op, desired, existing, self.options.manager).await?;
        let live = Box::pin(write.metadata_only(!desired.reference().traits().has_status()).send()).await?;
        let is_same = existing.is_some_and(|existing| existing.summary.resource_version() == live.resource_version());
        if let Some(definition) = desired.definition().filter(|_| !is_same) {
            self.cluster.discovery.written(definition, existing.is_some());
        }
        if live.scale_target().is_some() {
            *self.cluster.recent.autoscaler_written_at.lock() = Some(Instant::now());
        }
        Ok(outcome(desired, if is_same { Action::Unchanged } else { action }, live.trimmed()))
    }
}

fn outcome(desired: &Desired, action: Action, live: Object) -> Applied {
    let mut reference = desired.reference().clone();
    live.name().clone_into(&mut reference.name);
    Applied { reference, action, live }
}

/// Whether a refusal comes of a race with another writer, or with the cluster's own controllers.
fn may_pass(error: &Error) -> bool {
    match error.refusal() {
        Some(Refusal::Conflict | Refusal::AlreadyExists | Refusal::BeingSetUp) => true,
        Some(Refusal::NotFound) => error.status().is_some_and(|status| status.subject.is_none()),
        _ => matches!(error, Error::UnknownKind { .. } | Error::BrokenApi { .. }),
    }
}
