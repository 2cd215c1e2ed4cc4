//! Runs a chart's hooks as Helm does: one at a time, by weight, each to its end.

use std::future::pending;
use std::time::Duration;

use keelson_chart::HookEvent;
use keelson_cluster::{Applier, ApplyOptions, DryRun, Error, Operation, Result, Unserved, WaitTarget};
use keelson_objects::{Desired, Goal, Object, ObjectRef, WaitOptions};

use crate::{Decision, Deployer, Facts, Hook, HookError, Owner, Plan, Role, Wish, decide, hook, marks};

const BEFORE_CREATION: &str = "before-hook-creation";
const SUCCEEDED: &str = "hook-succeeded";
const FAILED: &str = "hook-failed";

/// The time for tidying up after a failure, which may itself have been the timeout.
const TIDY_TIME: Duration = Duration::from_secs(15);

impl Deployer<'_> {
    /// Runs the hooks of one event, obeys their delete policies, and notes each outcome in the plan's hooks. It stops at
    /// the first that fails. Returns whether there were any.
    pub(super) async fn run_hooks(&self, plan: &mut Plan, event: Option<HookEvent>) -> Result<bool, HookError> {
        let Some(event) = event.filter(|_| !plan.hooks_at(event).is_empty()) else { return Ok(false) };
        let mut passed = Vec::new();
        for index in hook::due(&plan.steps.hooks, event) {
            self.op.status(&format!("running the {event} hook {}", plan.steps.hooks[index]));
            plan.steps.hooks[index].note_start();
            let mut made = Vec::new();
            let outcome = Box::pin(self.execute(plan, &plan.steps.hooks[index], &mut made)).await;
            let hook = &mut plan.steps.hooks[index];
            hook.note_end(outcome.is_ok());
            let policy = if outcome.is_ok() { SUCCEEDED } else { FAILED };
            if has(&hook.output_log_policies, policy) {
                self.show_logs(&made).await;
            }
            if has(&hook.delete_policies, policy) {
                passed.push((hook.to_string(), made));
            }
            if let Err(cause) = outcome {
                if !cause.is_cancelled()
                    && let Err(error) = self.tidy(&self.op.renewed(TIDY_TIME), passed, event).await
                {
                    self.op.warn(&format!("the hook {} was not deleted: {}", error.hook, error.cause));
                }
                return Err(HookError { event, hook: hook.to_string(), cause });
            }
        }
        self.tidy(self.op, passed, event).await.map(|()| true)
    }

    async fn execute(&self, plan: &Plan, hook: &Hook, made: &mut Vec<ObjectRef>) -> Result<()> {
        let parsed = Object::parse_all(&hook.path, &hook.manifest).map(|object| object.map(Desired::new));
        let mut objects = parsed.collect::<Result<Vec<_>, _>>()?;
        self.cluster.resolve(self.op, &mut objects, &plan.steps.namespace, Unserved::Refuse).await?;
        objects.sort_by_key(|object| object.reference().traits().stage);

        let recreate = self.options.apply.recreate.clone();
        let options = ApplyOptions { recreate, ..marks::apply_options(self.options.apply.manager) };
        let (applier, mut targets) = (Applier { options: &options, ..self.applier(&[]) }, Vec::new());
        for desired in objects {
            let room = self.room_for(&desired).await?;
            let reading = applier.read(desired.reference()).await?;
            if reading.live().is_some_and(|live| is_left_alone(hook, &desired, live)) {
                let object = desired.reference();
                self.op.notice(&format!("the hook leaves {object} as it is: delete it to have it made again"));
                made.push(object.clone());
                continue;
            }
            let desired = self.with_revision(desired, reading.live());
            let (is_new, desired) = (reading.live().is_none(), self.in_place_of(reading.live(), plan, hook, desired)?);
            let observed = applier.observe(&desired, reading, DryRun::Never).await?;
            // What an earlier run left, and this one failed to replace, is not this one's to tidy away.
            let applied = applier.apply(&desired, Some(&observed), None).await;
            let applied = applied.inspect_err(|_| made.extend(is_new.then(|| desired.reference().clone())))?;
            drop(room);
            made.push(applied.reference.clone());
            self.cluster
                .establish(self.op, desired.definition().map(|crd| (crd.clone(), applied.action)).as_slice())
                .await?;
            targets.extend(applied.reference.traits().runs_once().then(|| WaitTarget::from(&applied)));
        }
        if !targets.is_empty() {
            let options =
                WaitOptions { goal: Goal::Finished, grace: self.options.wait.grace, ..WaitOptions::default() };
            let heading = format!("running the hook {hook}");
            let log = async {
                self.cluster.show_last_line(self.op, &targets[0].reference, &heading).await;
                pending().await
            };
            tokio::select! {
                outcome = self.cluster.wait(self.op, &targets, &options) => outcome,
                never = Box::pin(log) => never,
            }?;
            // It may have installed APIs.
            self.cluster.forget_discovery();
        }
        Ok(())
    }

    /// A Chart's `lookup` is to pass over a hook's object too, in the revision that first made it.
    fn with_revision(&self, desired: Desired, live: Option<&Object>) -> Desired {
        let Role::Child { revision, .. } = &self.claimant.role else { return desired };
        match marks::created_in(live.map(Owner::of).as_ref(), revision.as_deref()) {
            Some(revision) => desired.edited(|object| object.set_annotation(marks::CREATED_IN, revision)),
            None => desired,
        }
    }

    /// Has a hook's object take the place of what an earlier run left, where the policy asks for that.
    fn in_place_of(&self, live: Option<&Object>, plan: &Plan, hook: &Hook, desired: Desired) -> Result<Desired> {
        let (object, Some(live)) = (desired.reference(), live) else { return Ok(desired) };
        let past = plan.past.get(&object.id()).cloned().unwrap_or_default();
        let facts = Facts { owner: Owner::of(live), past, ..Facts::default() };
        if decide(self.claimant, &facts, Wish::RunHook) != Decision::Own {
            let problem = format!("it would replace {object} of {}: rename it, or set `skipHooks`", facts.owner);
            return Err(Error::Manifest { origin: hook.path.clone(), problem });
        }
        // The default policy spares what is meant to last: data, an account whose tokens are in use, and what says so.
        let holds_data = object.traits().holds_data() && !object.is_crd() && !self.options.prune_data;
        let says_keep = facts.owner.is_kept || marks::asks_to_be_kept(|key| desired.annotation(key));
        let is_default = hook.delete_policies.is_empty();
        let lasts = holds_data || says_keep || object.is("", "ServiceAccount");
        let is_asked = is_default && !lasts || has(&hook.delete_policies, BEFORE_CREATION);
        // A Job or Pod that is left would not run again, whatever the policy says. A CRD would take its instances along.
        Ok(if (is_asked && !object.is_crd()) || object.traits().runs_once() {
            desired.replacing(live)
        } else {
            desired
        })
    }

    async fn show_logs(&self, objects: &[ObjectRef]) {
        for object in objects.iter().filter(|object| object.traits().runs_once()) {
            let logs = self.cluster.logs(&self.op.renewed(TIDY_TIME), object).await;
            if !logs.is_empty() {
                self.op.notice(&format!("the hook {object} logged:\n{logs}"));
            }
        }
    }

    async fn tidy(
        &self,
        op: &Operation,
        done: Vec<(String, Vec<ObjectRef>)>,
        event: HookEvent,
    ) -> Result<(), HookError> {
        for (hook, objects) in done.into_iter().rev() {
            Box::pin(self.delete_made(op, objects)).await.map_err(|cause| HookError { event, hook, cause })?;
        }
        Ok(())
    }

    /// Deletes all but CRDs, whose instances would go with them.
    async fn delete_made(&self, op: &Operation, objects: Vec<ObjectRef>) -> Result<()> {
        let mut lingering = Vec::new();
        for object in objects.iter().rev().filter(|object| !object.is_crd()) {
            if let Some(live) = self.cluster.get_metadata(op, object).await? {
                lingering.extend(self.cluster.delete(op, &live).await?);
            }
        }
        self.cluster.await_all_gone(op, lingering).await
    }
}

/// Whether the hook's object stays as it is, since its template had no chance to keep what others have put in it.
fn is_left_alone(hook: &Hook, desired: &Desired, live: &Object) -> bool {
    let object = desired.reference();
    // Another hook may write an object of the same name at other events.
    let is_its_own = live.annotation(marks::HOOK) == desired.annotation(marks::HOOK);
    let may_be_filled = object.traits().holds_data() || live.managers().any(|it| it != marks::COMPONENT_MANAGER);
    hook.is_unseen
        && is_its_own
        && may_be_filled
        && !(live.is_terminating() || object.traits().runs_once() || object.is_crd())
}

fn has(policies: &[String], policy: &str) -> bool {
    policies.iter().any(|listed| listed == policy)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_lookup_passed_over_is_left_alone_if_others_may_have_filled_it() {
        const CLAIM: [&str; 2] = ["v1", "PersistentVolumeClaim"];
        const SECRET: [&str; 2] = ["v1", "Secret"];
        let written = || json!({"managedFields": [{"manager": "kubectl"}]});
        for (is_unseen, [api_version, kind], metadata, expected) in [
            (true, CLAIM, json!({}), true),
            (false, CLAIM, written(), false),
            (true, SECRET, json!({"managedFields": [{"manager": "keelson"}]}), false),
            (true, SECRET, written(), true),
            (true, CLAIM, json!({"annotations": {"helm.sh/hook": "pre-delete"}}), false),
            (true, CLAIM, json!({"deletionTimestamp": "2026-01-01T00:00:00Z"}), false),
            (true, ["batch/v1", "Job"], written(), false),
            (true, ["apiextensions.k8s.io/v1", "CustomResourceDefinition"], written(), false),
        ] {
            let given = json!({"name": "it", "annotations": {"helm.sh/hook": "pre-install"}});
            let mut live = json!({"apiVersion": api_version, "kind": kind, "metadata": given});
            let (mut hook, desired) = (Hook::default(), Desired::new(Object::new(live.clone())));
            hook.is_unseen = is_unseen;
            live["metadata"].as_object_mut().unwrap().extend(metadata.as_object().unwrap().clone());
            assert_eq!(is_left_alone(&hook, &desired, &Object::new(live)), expected, "{kind} with {metadata}");
        }
    }
}
