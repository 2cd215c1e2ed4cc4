//! From an intent to a plan. It reads and tries, and writes nothing.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use keelson_cluster::{Action, Applier, DryRun, Reading, Result, is_in_every_namespace};
use keelson_objects::{Desired, Object, ObjectRef};
use parking_lot::Mutex;
use tokio::sync::OnceCell;

use crate::crds::Withdrawn;
use crate::plan::Part;
use crate::{
    Change, Claimant, Decision, Deployer, Facts, Intent, Owner, Past, Plan, ReleaseId, Role, SchemaChange, Stamp,
    Standing, Wish, decide, marks,
};

/// One intent under observation.
struct Observer<'a> {
    deployer: &'a Deployer<'a>,
    intent: &'a Intent,
    /// Each release's records are read once.
    standings: tokio::sync::Mutex<HashMap<ReleaseId, Standing>>,
    /// So are the autoscalers of each namespace.
    autoscalers: Mutex<HashMap<Option<String>, Arc<OnceCell<()>>>>,
}

impl Deployer<'_> {
    /// Reads each object once. An error says that the cluster could not be observed: what is wrong with the plan itself
    /// is among its findings, so call [`Plan::report`] before running it.
    pub async fn plan(&self, intent: Intent) -> Result<Plan> {
        let observer = Observer::new(self, &intent);
        let is_preview = intent.dry_run == DryRun::Always;
        let mut changes =
            if is_preview { self.plan_crds(&intent.steps.crds, &intent.steps.namespace).await? } else { Vec::new() };
        // A CRD that has moved there from the templates stays.
        let shipped: HashSet<_> = changes.iter().map(|crd| crd.object.id()).collect();

        // Instances follow their CRDs, since a change to one means that the server cannot judge them yet.
        let defined: HashSet<_> = intent.wanted.iter().filter_map(Desired::definition).map(|crd| &*crd.group).collect();
        let (instances, mut others): (Vec<_>, Vec<_>) =
            intent.wanted.iter().partition(|it| defined.contains(it.reference().group()));
        others.sort_by_key(|it| it.definition().is_none());
        let wanted = async {
            let mut changes =
                self.cluster.all_of(others.into_iter().map(|it| Box::pin(observer.wanted(it))).collect()).await?;
            changes.extend(
                self.cluster.all_of(instances.into_iter().map(|it| Box::pin(observer.wanted(it))).collect()).await?,
            );
            Ok(changes)
        };
        let named = self.cluster.all_of(intent.named.iter().map(|object| observer.named(object)).collect());
        let dropped = intent.dropped.iter().filter(|object| !shipped.contains(&object.id()));
        let dropped = self.cluster.all_of(dropped.map(|object| observer.dropped(object)).collect());
        let (wanted, named, mut dropped) = tokio::try_join!(wanted, named, dropped)?;
        self.spare(&mut dropped, &intent, is_preview).await?;
        let deleted =
            dropped.iter().filter(|change| change.action() == Action::Delete).map(|change| change.object.clone());
        let leaving = deleted.chain(intent.leaving).filter(|object| !object.traits().holds_data()).collect();
        changes.extend(wanted.into_iter().chain(named).chain(dropped));
        // An update must not stop half way, so only the examination of the whole makes it strict.
        let (stamp, is_strict) = (self.claimant.stamp.clone(), self.options.strict && is_preview);
        let keeps_data = intent.keeps_data && !self.options.prune_data;
        Ok(Plan {
            changes,
            keeps_data,
            leaving,
            steps: intent.steps,
            is_preview,
            is_strict,
            stamp,
            past: intent.past,
            ..Plan::default()
        })
    }

    /// The decision on writing a live object, which may take a look at the records of the release that it names.
    pub async fn decide_write(&self, live: &Object, past: Past) -> Result<Decision> {
        let intent = Intent { past: [(live.reference().id(), past)].into(), ..Intent::default() };
        let observer = Observer::new(self, &intent);
        Ok(observer.to_write(&live.reference(), Part::Named, Some(live)).await?.decision)
    }
}

impl Change {
    /// Learns what applying the object would do.
    pub(crate) async fn observe(
        &mut self,
        applier: &Applier<'_>,
        desired: &Desired,
        reading: Reading,
        dry_run: DryRun,
    ) -> Result<()> {
        let may_differ = dry_run == DryRun::Always && !(desired.is_unchanged() && reading.live().is_some());
        let schema =
            (self.object.is_crd() && may_differ).then(|| SchemaChange::between(reading.live(), &desired.object()));
        self.observed = applier.observe(desired, reading, dry_run).await?;
        if schema.is_some() {
            SchemaChange::drop_summed_up(&mut self.observed.fields);
        }
        self.schema = schema;
        Ok(())
    }
}

impl<'a> Observer<'a> {
    fn new(deployer: &'a Deployer<'a>, intent: &'a Intent) -> Self {
        Self { deployer, intent, standings: Default::default(), autoscalers: Mutex::default() }
    }

    fn facts(&self, object: &ObjectRef, live: Option<&Object>) -> Facts {
        let past = self.intent.past.get(&object.id()).cloned().unwrap_or_default();
        Facts { owner: live.map(Owner::of).unwrap_or_default(), past, standing: Standing::default() }
    }

    async fn to_write(&self, object: &ObjectRef, part: Part, live: Option<&Object>) -> Result<Change> {
        let Deployer { claimant, releases, .. } = self.deployer;
        let mut facts = self.facts(object, live);
        let decision = |facts: &Facts| live.map_or(Decision::Own, |_| decide(claimant, facts, Wish::Write));
        if let Some(release) = facts.owner.release.as_ref().filter(|_| decision(&facts) != Decision::Own) {
            let mut known = self.standings.lock().await;
            if !known.contains_key(release) {
                known.insert(release.clone(), releases.standing(self.deployer, release).await?);
            }
            facts.standing = known[release].clone();
        }
        if is_in_every_namespace(object)
            && decision(&facts) != Decision::Own
            && self.has_made_namespace_of(object).await?
        {
            facts.past = Past::Had;
        }
        let decision = decision(&facts);
        Ok(Change::new(object, part, live, facts, decision))
    }

    async fn has_made_namespace_of(&self, object: &ObjectRef) -> Result<bool> {
        let Deployer { cluster, op, claimant, .. } = self.deployer;
        let namespace = ObjectRef::namespace(object.namespace.as_deref().unwrap_or_default());
        let live = cluster
            .get_metadata(op, &namespace)
            .await
            .or_else(|error| if error.is_forbidden() { Ok(None) } else { Err(error) })?;
        Ok(live
            .is_some_and(|live| decide(claimant, &self.facts(&namespace, Some(&live)), Wish::Write) == Decision::Own))
    }

    async fn named(&self, object: &ObjectRef) -> Result<Change> {
        let live = self.deployer.cluster.get_metadata(self.deployer.op, object).await?;
        self.to_write(object, Part::Named, live.as_ref()).await
    }

    async fn dropped(&self, object: &ObjectRef) -> Result<Change> {
        let live = self.deployer.cluster.get_metadata(self.deployer.op, object).await?;
        let (facts, manifest_says_keep) = (self.facts(object, live.as_ref()), self.intent.kept.contains(&object.id()));
        let wish = Wish::Delete { manifest_says_keep };
        let decision = live.as_ref().map_or(Decision::Own, |_| decide(self.deployer.claimant, &facts, wish));
        Ok(Change::new(object, Part::Dropped { manifest_says_keep, warning: None }, live.as_ref(), facts, decision))
    }

    async fn wanted(&self, desired: &Desired) -> Result<Change> {
        let _room = self.deployer.room_for(desired).await?;
        let applier = self.deployer.applier(&self.intent.wanted);
        let reading = tokio::join!(applier.read(desired.reference()), self.look_for_autoscalers(desired)).0?;
        let part = Part::Wanted { desired: desired.clone(), is_rerun: false };
        let mut change = self.to_write(desired.reference(), part, reading.live()).await?;
        if matches!(change.decision, Decision::Refuse(_)) {
            return Ok(change);
        }
        let mut desired = self.stamped(desired, &change);
        let is_rerun = self.is_rerun(&desired, &change).await?;
        if let Some(live) = reading.live().filter(|_| is_rerun) {
            desired = desired.replacing(live);
        }
        change.withdrawn = Withdrawn::by(&desired, &reading);
        if self.intent.dry_run == DryRun::Always && reading.live().is_none() && !desired.reference().is_crd() {
            self.deployer.cluster.foresight().provide(&desired.object());
        }
        change.observe(&applier, &desired, reading, self.intent.dry_run).await?;
        Ok(Change { part: Part::Wanted { desired, is_rerun }, ..change })
    }

    /// Spares a round trip if a workload that may exist turns out to have other replicas.
    async fn look_for_autoscalers(&self, desired: &Desired) {
        let (Deployer { cluster, op, .. }, object) = (self.deployer, desired.reference());
        let may_exist = self.intent.is_trial || !matches!(self.facts(object, None).past, Past::Never);
        if may_exist && !desired.is_unchanged() && (object.is("apps", "Deployment") || object.is("apps", "StatefulSet"))
        {
            let look = self.autoscalers.lock().entry(object.namespace.clone()).or_default().clone();
            look.get_or_init(|| Box::pin(cluster.expect_rescaling(op, object.namespace.as_deref()))).await;
        }
    }

    fn stamped(&self, desired: &Desired, change: &Change) -> Desired {
        let Claimant { stamp, role, .. } = self.deployer.claimant;
        let (Role::Child { revision, .. }, None) = (role, desired.annotation(Stamp::ANNOTATION)) else {
            return desired.clone();
        };
        let ours = Stamp { token: change.hold.token, ..stamp.clone() };
        let stamp = change.facts.owner.stamp.as_ref().filter(|_| self.intent.is_trial).unwrap_or(&ours);
        desired.edited(|object| marks::stamp(object, stamp, change.created_in(revision.as_deref())))
    }

    /// What is adopted from outside the stack is never deleted to be run again.
    async fn is_rerun(&self, desired: &Desired, change: &Change) -> Result<bool> {
        let Deployer { cluster, op, claimant, options, .. } = self.deployer;
        let is_of_stack = change.facts.owner.stamp_in_force().is_some_and(|it| it.is_of_same_stack(&claimant.stamp));
        let is_ours = change.decision == Decision::Own && !matches!(change.facts.past, Past::Granted) || is_of_stack;
        if !(self.intent.reruns && is_ours && change.live.is_some() && change.object.traits().runs_once()) {
            return Ok(false);
        }
        cluster.needs_rerun(op, &desired.object(), None, &options.wait).await
    }
}
