//! What is wanted, and the plan that follows from it. Both are data.

use std::collections::{HashMap, HashSet};

use keelson_chart::{HookEvent, IgnoredValue};
use keelson_cluster::{Action, DryRun, Observed, WaitTarget};
use keelson_objects::fields::Provenance;
use keelson_objects::{Desired, Object, ObjectId, ObjectRef};

use crate::crds::Withdrawn;
use crate::examine::Surroundings;
use crate::{Crds, Decision, Facts, Hold, Hook, Past, Reason, SchemaChange, Stamp, hook, is_the_installation};

/// What a claimant wants done. The default is nothing.
#[derive(Default)]
pub struct Intent {
    /// Resolved, and each given once. A Release marks them itself, and a child's get its stamp unless they have one.
    pub wanted: Vec<Desired>,
    /// Objects that another step writes, so that only their owners are checked.
    pub named: Vec<ObjectRef>,
    pub dropped: Vec<ObjectRef>,
    /// Objects that another step deletes. One goes sooner if it is in the way.
    pub leaving: Vec<ObjectRef>,
    /// The objects of the chart's hooks, as their documents name them. None of them is dropped.
    pub hook_objects: Vec<ObjectRef>,
    /// The objects are dropped by an update, which destroys no data unasked.
    pub keeps_data: bool,
    pub past: HashMap<ObjectId, Past>,
    /// The dropped objects that their manifest says to keep.
    pub kept: HashSet<ObjectId>,
    /// Make a Job or a Pod again that has failed. Left alone, it would fail every later wait.
    pub reruns: bool,
    /// The wanted objects are only tried, so each keeps the stamp that it has.
    pub is_trial: bool,
    pub dry_run: DryRun,
    pub steps: Steps,
}

/// What is done around the objects.
#[derive(Clone, Default)]
pub struct Steps {
    /// A chart's `crds/`, which is read as a stream when the plan is run.
    pub crds: Crds,
    /// Running notes each outcome in them.
    pub hooks: Vec<Hook>,
    /// For the hooks and the documents of `crds/` that name none.
    pub namespace: String,
    /// The event whose hooks precede the objects.
    pub before: Option<HookEvent>,
    /// The event whose hooks follow them.
    pub after: Option<HookEvent>,
    /// The hooks that follow the objects do not wait until those are ready.
    pub hooks_before_wait: bool,
    pub awaited: Awaited,
    /// The test hooks run last.
    pub runs_tests: bool,
    /// In a preview: another step has hooks to run before this one, as [`Plan::has_pending_hooks`] says of it.
    pub follows_hooks: bool,
    /// Other steps delete the dropped objects. They cannot know why, so the run only marks those that are to stay.
    pub only_marks: bool,
}

/// What a run waits for once it has written.
#[derive(Clone, Default)]
pub enum Awaited {
    #[default]
    Nothing,
    /// The readiness of the wanted objects.
    Applied,
    /// The readiness of objects that earlier steps wrote.
    These(Vec<WaitTarget>),
    /// The end of the dropped objects.
    Deleted,
}

/// What would be done, as the cluster stood when it was observed.
#[derive(Default)]
pub struct Plan {
    pub changes: Vec<Change>,
    pub steps: Steps,
    /// Nothing will be written, and the API server has tried all that it could.
    pub is_preview: bool,
    /// It has all of its resource's objects, and has been [examined](crate::Deployer::examine).
    pub(crate) is_whole: bool,
    pub(crate) surroundings: Surroundings,
    /// The name of the chart, if its authors have given it up.
    pub deprecated_chart: Option<String>,
    /// The objects in which a guess stands for an unknown.
    pub(crate) guessed: HashSet<ObjectId>,
    /// With the real values there may be more objects.
    pub(crate) has_guesses: bool,
    /// Its warnings stop it.
    pub is_strict: bool,
    /// What this plan or another step deletes, and that may go sooner if it is in the way.
    pub leaving: Vec<ObjectRef>,
    /// Whoever rendered the objects fills this in.
    pub ignored_values: IgnoredValues,
    /// It is an update, and the user has not asked for `pruneData`.
    pub(crate) keeps_data: bool,
    /// The claimant's.
    pub(crate) stamp: Stamp,
    /// The objects of the claimant's last run, which a hook may replace.
    pub(crate) past: HashMap<ObjectId, Past>,
}

/// The given values that have no part in the objects.
#[derive(Debug, Default)]
pub struct IgnoredValues {
    /// Its name and version.
    pub chart: String,
    pub unknown: Vec<IgnoredValue>,
    /// Those that the deployed version of the chart, `former_version`, accepted.
    pub dropped: Vec<IgnoredValue>,
    pub former_version: String,
}

/// What happens to one object.
#[derive(Clone, Debug)]
pub struct Change {
    pub object: ObjectRef,
    /// The action, the fields, and what the API server said. Of most of a CRD's fields it has only the paths.
    pub observed: Observed,
    /// The live object's metadata, with the names of its managers.
    pub live: Option<Object>,
    /// Of a CRD that a preview finds new or changed.
    pub schema: Option<SchemaChange>,
    pub facts: Facts,
    pub decision: Decision,
    /// What a child that writes the object is to keep in its state.
    pub hold: Hold,
    pub(crate) part: Part,
    /// What a CRD loses.
    pub(crate) withdrawn: Vec<Withdrawn>,
}

/// The part of the intent that a change comes from.
#[derive(Clone, Debug)]
pub(crate) enum Part {
    Crds,
    Wanted {
        desired: Desired,
        is_rerun: bool,
    },
    Named,
    /// `warning` says why it stays for the sake of data. Of a CRD, only a preview asks beforehand.
    Dropped {
        manifest_says_keep: bool,
        warning: Option<String>,
    },
}

impl Change {
    /// A change of which only the owner is known so far.
    pub(crate) fn new(object: &ObjectRef, part: Part, live: Option<&Object>, facts: Facts, decision: Decision) -> Self {
        let mut observed = Observed::default();
        observed.action = match (&part, live, decision) {
            (Part::Dropped { .. }, None, _) => Action::Unchanged,
            (_, None, _) => Action::Create,
            (_, _, Decision::Leave(_) | Decision::Refuse(_)) => Action::Keep,
            (Part::Dropped { .. }, ..) => Action::Delete,
            _ => Action::Update,
        };
        let hold = facts.next_hold(decision);
        Self {
            object: object.clone(),
            observed,
            live: live.map(Object::summary),
            schema: None,
            facts,
            decision,
            hold,
            part,
            withdrawn: Vec::new(),
        }
    }

    pub fn action(&self) -> Action {
        self.observed.action
    }

    /// The object to write, if this plan writes it.
    pub fn desired(&self) -> Option<&Desired> {
        if let Part::Wanted { desired, .. } = &self.part { Some(desired) } else { None }
    }

    /// As [`crate::marks::created_in`].
    pub fn created_in<'a>(&'a self, present: Option<&'a str>) -> Option<&'a str> {
        crate::marks::created_in(self.live.as_ref().map(|_| &self.facts.owner), present)
    }

    pub(crate) fn is_named(&self) -> bool {
        matches!(self.part, Part::Named)
    }

    pub fn is_dropped(&self) -> bool {
        matches!(self.part, Part::Dropped { .. })
    }
}

impl Plan {
    /// The objects that the plan writes, or finds as they should be.
    pub fn wanted(&self) -> impl Iterator<Item = &ObjectRef> {
        self.changes.iter().filter_map(Change::desired).map(Desired::reference)
    }

    /// Whether any object is written or deleted.
    pub fn changes_objects(&self) -> bool {
        self.changes.iter().any(|change| !matches!(change.action(), Action::Unchanged | Action::Keep))
    }

    /// Forgets what the API server said of the objects in which a guess stands for an unknown: it may be all that is wrong.
    pub fn discount_guesses(&mut self, provenance: &Provenance) {
        let hooks = self.surroundings.hooks.iter().map(|(_, object)| object.reference());
        let objects = self.changes.iter().map(|change| &change.object).chain(hooks);
        self.guessed = objects.filter(|object| provenance.has_unknown(object)).map(ObjectRef::id).collect();
        self.has_guesses = provenance.has_guesses || provenance.is_tentative;
        for Change { observed, .. } in self.changes.iter_mut().filter(|change| provenance.has_unknown(&change.object)) {
            observed.problem = None;
            if observed.action == Action::Recreate {
                observed.action = Action::Update;
            }
        }
    }

    pub(crate) fn is_guessed(&self, object: &ObjectRef) -> bool {
        self.guessed.contains(&object.id())
    }

    /// The hooks that run at an event, in order, each as `pre-install Job migrate`.
    pub fn hooks_at(&self, event: Option<HookEvent>) -> Vec<String> {
        let Some(event) = event.filter(|_| !self.spares_delete_hooks()) else { return Vec::new() };
        let hooks = &self.steps.hooks;
        hook::due(hooks, event).into_iter().map(|index| format!("{event} {}", hooks[index])).collect()
    }

    /// Whether something runs before the objects that may change the cluster in any way, and so cure what is wrong now.
    pub fn has_pending_hooks(&self) -> bool {
        let is_due = |hook: &Hook| self.steps.before.is_some_and(|event| hook.may_cure_at(event));
        self.steps.follows_hooks || self.steps.hooks.iter().any(is_due)
    }

    /// Whether an object will differ from its manifest until it is made again.
    pub fn has_ignored_changes(&self) -> bool {
        self.changes.iter().any(|change| change.observed.ignored.is_some())
    }

    /// Whether there are delete hooks, and the installation stays in other hands. They would tear down what is in use.
    pub(crate) fn spares_delete_hooks(&self) -> bool {
        let Steps { hooks, before, after, .. } = &self.steps;
        let is_due = |event| [*before, *after].contains(&Some(event)) && hooks.iter().any(|hook| hook.runs_at(event));
        let stays = |change: &Change| matches!(change.decision, Decision::Leave(Reason::TakenOver | Reason::Adopted));
        (is_due(HookEvent::PreDelete) || is_due(HookEvent::PostDelete))
            && is_the_installation(self.changes.iter().map(|change| (&change.object, stays(change))))
    }
}

/// Fails for an object that has only a `generateName`: each update would make one more, and none could be found again.
pub fn require_name(object: &ObjectRef) -> crate::Result<()> {
    let problem = || {
        let kind = &object.kind;
        format!("a {kind} has only a `generateName`, and needs a lasting `metadata.name`: set one with `patches`")
    };
    if object.name.is_empty() { Err(crate::Error::Stopped(problem())) } else { Ok(()) }
}
