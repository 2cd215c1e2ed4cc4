//! The child that precedes a component's objects and outlasts them. It runs the pre-install, pre-upgrade and
//! post-delete hooks, and lists the other children.

use std::collections::HashSet;
use std::sync::atomic::Ordering;

use anyhow::Result;
use keelson_chart::HookEvent;
use keelson_cluster::{Action, DryRun, Unserved};
use keelson_deploy::{
    Decision, Done, IgnoredValues, Installed, Intent, Owner, Past, Plan, Reason, Steps, is_among_hooks,
    is_the_installation,
};
use keelson_objects::{Desired, Object, Path};
use keelson_pulumi_plugin::{
    CheckRequest, CreateRequest, CreateResponse, DeleteRequest, DiffRequest, DiffResponse, Map, UpdateRequest,
};
use keelson_render::ValuesUse;
use serde::{Deserialize, Serialize};

use super::child::Child;
use super::hooks::{self, Hooks};
use super::step::Step;
use crate::migrate;
use crate::properties::stored;
use crate::resources::component::format::{Former, Listed, Roster, Settings, details, roster};
use crate::resources::ignored_values;
use crate::session::Call;

pub struct Begin;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct BeginDetails {
    #[serde(flatten)]
    pub hooks: Hooks,
    /// The objects of the hooks of every event, as their documents name them.
    pub hook_objects: Vec<Listed>,
    /// Absent in a Manifest, and in a Chart that is given no values.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub values: Option<ValuesUse>,
    #[serde(flatten)]
    pub roster: Roster,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Outputs {
    /// The revision at which the Chart took over objects that were installed already, and so ran no hooks.
    pub took_over_at: Option<u32>,
    /// The hooks' objects that pulumi-kubernetes had children for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub inherited_hooks: Vec<Listed>,
    /// An upgrade has begun, so the install is over.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    upgraded: bool,
    /// The UID of the namespace, if the Chart has hooks.
    namespace_uid: Option<String>,
    /// How often the Chart has begun its install again.
    pub reinstalls: u32,
    /// The children after this step. Construct cannot see the state, and learns them here when it must not change them.
    #[serde(rename = "__roster")]
    pub roster: Option<Roster>,
    /// What the engine is to delete after this step.
    #[serde(rename = "__leaving", skip_serializing_if = "Vec::is_empty")]
    pub leaving: Vec<Listed>,
    /// The objects that were hooks before.
    #[serde(rename = "__wereHooks", skip_serializing_if = "Vec::is_empty")]
    pub were_hooks: Vec<Listed>,
    /// Only a step of a preview has it.
    #[serde(rename = "__foreseen", skip_serializing_if = "Option::is_none")]
    pub foreseen: Option<Foreseen>,
}

/// What this step alone knows of a change.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Foreseen {
    /// The objects and CRDs that are deleted.
    pub dropped: Vec<Listed>,
    /// Whether the hooks of an install are due, or those of an upgrade. It is absent if neither are.
    pub is_install: Option<bool>,
    pub has_pending_hooks: bool,
}

impl Foreseen {
    fn of(plan: &Plan) -> Self {
        let dropped = plan.changes.iter().filter(|change| change.action() == Action::Delete);
        Self {
            has_pending_hooks: plan.has_pending_hooks(),
            dropped: dropped.map(|change| Listed(change.object.clone())).collect(),
            is_install: plan.steps.before.map(|event| event == HookEvent::PreInstall),
        }
    }
}

impl BeginDetails {
    fn ignored_values(&self, before: Option<&ValuesUse>) -> IgnoredValues {
        let before = before.map(|before| before.accepted.clone()).unwrap_or_default();
        self.values.as_ref().map(|now| ignored_values::compare(&before, now)).unwrap_or_default()
    }
}

impl Child for Begin {
    fn check(call: &Call, request: CheckRequest) -> Result<Map> {
        let (old, new): (BeginDetails, BeginDetails) =
            (details::of(&request.old_inputs)?, details::of(&request.inputs)?);
        let (from, to) = (&old.hooks.namespace, &new.hooks.namespace);
        let leaving = roster::missing_from(&new.roster.objects, &old.roster.objects);
        if !to.is_empty() && leaving.iter().any(|object| object.namespace.as_ref() == Some(from)) {
            Settings::check_move_is_meant(&request, from, to)?;
        }
        call.context.claims.former_inputs(&request.urn, &request.old_inputs, &[details::STORED]);
        hooks::check(call, request)
    }

    fn diff(request: &DiffRequest) -> Result<DiffResponse> {
        let is_frozen =
            request.ignore_changes.iter().any(|path| path.parse::<Path>().is_ok_and(|it| it == Path::of(["*"])));
        let needs_update = details::of::<Roster>(&request.old_inputs)? != details::of(&request.inputs)?
            || is_frozen && !tells_roster(&request.old_outputs);
        Ok(DiffResponse { needs_update, ..hooks::diff(request) })
    }

    async fn needs_repair(call: &Call, request: &DiffRequest) -> Result<bool> {
        let outputs: Outputs = stored::from_map(&request.old_outputs)?;
        if outputs.namespace_uid.is_none() {
            return Ok(false);
        }
        let step = Step::start(call, &request.urn, &request.inputs, None).await?;
        let details: BeginDetails = details::of(&request.inputs)?;
        Ok(step
            .cluster
            .namespace_uid(&step.op, &details.hooks.namespace)
            .await?
            .is_some_and(|uid| uid != outputs.namespace_uid))
    }

    async fn create(call: &Call, request: CreateRequest) -> Result<CreateResponse> {
        let step = Step::start(call, &request.urn, &request.inputs, request.timeout).await?;
        let details: BeginDetails = details::of(&request.inputs)?;
        let named = details.roster.references();
        let intent = Intent { named, steps: details.hooks.steps(), ..Intent::default() };
        let (mut plan, uid) = tokio::try_join!(step.plan(intent), namespace_uid(&step, &details))?;
        let is_moving = plan.changes.iter().any(|change| change.facts.owner.is_pulumi_kubernetes());

        let mut outputs = Outputs { namespace_uid: uid.flatten(), ..Outputs::default() };
        if is_moving || plan.changes.is_empty() {
            outputs.inherited_hooks = inherited_hooks(&step, &details).await?;
        }
        if is_moving || is_installed_already(&plan) || !outputs.inherited_hooks.is_empty() {
            outputs.took_over_at = hooks::revision(&request.inputs);
        } else {
            plan.steps.before = Some(HookEvent::PreInstall);
        }
        // Without a hook, nothing is lost by leaving a doubtful object to its own step.
        let may_be_moving = is_moving || !details.hooks.any_at(HookEvent::PreInstall);
        plan.changes.retain(|change| change.facts.owner.stays || is_certainly_foreign(change, may_be_moving));
        plan.ignored_values = details.ignored_values(None);
        // It replaces the *begin* of another name or namespace.
        if let Some(former) = call.context.claims.former_inputs(&request.urn, &Map::new(), &[]) {
            let named = details.roster.references();
            let dropped = step.plan(Intent { named, ..dropping(&details::of(&former)?, &details) }).await?;
            (plan.leaving, plan.steps.only_marks) = (dropped.leaving, true);
            plan.changes.extend(dropped.changes.into_iter().filter(keelson_deploy::Change::is_dropped));
        }
        outputs.leaving = plan.leaving.iter().cloned().map(Listed).collect();
        plan.is_strict = step.options.strict;
        step.carry_out(&mut plan, request.preview, &mut Done::default()).await?;
        outputs.foreseen = request.preview.then(|| Foreseen::of(&plan));
        Ok(CreateResponse {
            id: "begin".to_owned(),
            outputs: stored::to_outputs(&Outputs { roster: Some(details.roster), ..outputs }),
        })
    }

    async fn update(call: &Call, request: UpdateRequest) -> Result<Map> {
        let step = Step::start(call, &request.urn, &request.inputs, request.timeout).await?;
        let (old, new): (BeginDetails, BeginDetails) =
            (details::of(&request.old_inputs)?, details::of(&request.inputs)?);
        let mut outputs: Outputs = stored::from_map(&request.old_outputs)?;
        let hook_objects = old.hook_objects.iter().chain(&outputs.were_hooks).map(|listed| listed.0.clone());
        let hook_objects: Vec<_> = hook_objects.collect();
        let were_hooks =
            new.roster.objects.iter().filter(|it| is_among_hooks(&it.0, &hook_objects, &old.hooks.namespace));
        outputs.were_hooks = were_hooks.cloned().collect();

        let named = roster::missing_from(&old.roster.objects, &new.roster.objects);
        let mut intent = Intent { named, ..dropping(&old, &new) };
        intent.past.extend(outputs.were_hooks.iter().map(|listed| (listed.0.id(), Past::Had)));
        let (had, revision) = (old.roster, hooks::revision(&request.inputs));
        intent.dropped.retain(|_| revision.is_some());
        // The engine previews no Delete, so only this step can say what would stay.
        if request.preview && revision.is_some() {
            intent.dry_run = DryRun::Always;
            intent.dropped.extend(roster::missing_from(&new.roster.crds, &had.crds));
        }
        let mut plan = step.plan(intent).await?;
        if !request.preview && !step.component.may_keep_objects.load(Ordering::Relaxed) {
            examine_departures(&step, &plan).await?;
        }
        plan.changes
            .retain(|change| change.is_dropped() || change.facts.owner.stays || is_certainly_foreign(change, false));
        if hooks::revision(&request.old_inputs) != revision {
            plan.ignored_values = new.ignored_values(old.values.as_ref());
        }
        outputs.leaving = plan.leaving.iter().cloned().map(Listed).collect();

        let may_be_unfinished = !outputs.upgraded && outputs.took_over_at.is_none() && !new.hooks.chart.is_empty();
        let is_unfinished = async {
            Ok(may_be_unfinished
                && Installed::of(&step.cluster, &step.op, had.references()).await? == Installed::Partly)
        };
        let (uid, mut is_install) = tokio::try_join!(namespace_uid(&step, &new), is_unfinished)?;
        if outputs.namespace_uid.is_some() && uid.as_ref().is_some_and(|uid| *uid != outputs.namespace_uid) {
            // A namespace that was restored from a backup is a new one too, but has the objects.
            let namespaced = had.references().into_iter().filter(|object| object.namespace.is_some());
            is_install = Installed::of(&step.cluster, &step.op, namespaced.collect()).await? != Installed::Fully;
        }
        if is_install {
            plan.steps.before = Some(HookEvent::PreInstall);
            (outputs.upgraded, outputs.took_over_at, outputs.reinstalls) = (false, None, outputs.reinstalls + 1);
        } else if hooks::revision(&request.old_inputs) != revision {
            plan.steps.before = Some(HookEvent::PreUpgrade);
            outputs.upgraded = true;
        }
        if plan.steps.before.is_some() {
            step.admit_revision()?;
        }
        plan.is_strict = step.options.strict;
        step.carry_out(&mut plan, request.preview, &mut Done::default()).await?;
        outputs.foreseen = request.preview.then(|| Foreseen::of(&plan));
        let roster = Some(if revision.is_some() { new.roster } else { had });
        let mut outputs = stored::to_outputs(&Outputs { namespace_uid: uid.flatten(), roster, ..outputs });
        if request.preview {
            Former::add_to(&mut outputs, &request.old_inputs);
        }
        Ok(outputs)
    }

    async fn delete(call: &Call, request: DeleteRequest) -> Result<()> {
        let BeginDetails { hooks, roster, .. } = details::of(&request.inputs)?;
        if !hooks.any_at(HookEvent::PostDelete) || hooks::is_still_declared(call, &request.inputs) {
            return Ok(());
        }
        let step = Step::start(call, &request.urn, &request.inputs, request.timeout).await?;
        // The Chart's own objects have been deleted by now, but for those that are kept or retained.
        let intent = Intent { dropped: roster.references(), ..Intent::default() };
        hooks.run_for_deletion(&step, HookEvent::PostDelete, intent).await
    }
}

/// The intent to drop what only the `old` roster has. The children of those objects delete them.
fn dropping(old: &BeginDetails, new: &BeginDetails) -> Intent {
    Intent {
        dropped: roster::missing_from(&new.roster.objects, &old.roster.objects),
        past: old.roster.objects.iter().map(|listed| (listed.0.id(), Past::Had)).collect(),
        hook_objects: new.hook_objects.iter().map(|listed| listed.0.clone()).collect(),
        keeps_data: true,
        steps: Steps { only_marks: true, ..new.hooks.steps() },
        ..Intent::default()
    }
}

/// Construct does not know what leaves when it examines an update.
async fn examine_departures(step: &Step<'_>, plan: &Plan) -> Result<()> {
    let mut departures = Plan::default();
    departures.changes =
        plan.changes.iter().filter(|it| it.action() == Action::Delete || it.live.is_none()).cloned().collect();
    if departures.changes.iter().any(|change| change.action() == Action::Delete) {
        Box::pin(step.deployer().examine(&mut departures, &[])).await?;
    }
    Ok(departures.report_whole(&step.op)?)
}

/// As `Cluster::namespace_uid`. Without hooks it is of no interest.
async fn namespace_uid(step: &Step<'_>, details: &BeginDetails) -> Result<Option<Option<String>>> {
    let has_hooks = !details.hook_objects.is_empty() || !details.hooks.hooks.is_empty();
    if has_hooks { Ok(step.cluster.namespace_uid(&step.op, &details.hooks.namespace).await?) } else { Ok(None) }
}

/// All of the hooks' objects if pulumi-kubernetes made one: its state may hold a Job that has removed itself.
async fn inherited_hooks(step: &Step<'_>, details: &BeginDetails) -> Result<Vec<Listed>> {
    let mut headings: Vec<_> =
        details.hook_objects.iter().map(|listed| Desired::new(Object::named(&listed.0))).collect();
    step.cluster.resolve(&step.op, &mut headings, &details.hooks.namespace, Unserved::Tolerate).await?;
    let resolved: Vec<_> = headings.iter().map(|heading| heading.reference().clone()).collect();
    if !step
        .cluster
        .get_all_metadata(&step.op, &resolved)
        .await?
        .iter()
        .flatten()
        .any(|live| Owner::of(live).is_pulumi_kubernetes())
    {
        return Ok(Vec::new());
    }
    let mut taken: HashSet<_> =
        details.roster.objects.iter().chain(&details.roster.crds).map(|listed| listed.0.id()).collect();
    let hooks = resolved.into_iter().zip(&details.hook_objects).filter(|(object, _)| taken.insert(object.id()));
    Ok(hooks.map(|(object, written)| Listed(migrate::as_named(&object, written.0.namespace.as_deref()))).collect())
}

/// Whether the Chart continues an installation under another name or tool, and does not just gain an object or two.
fn is_installed_already(plan: &Plan) -> bool {
    let was_installed = |owner: &Owner| (owner.stamp.is_some() || owner.release.is_some()) && !owner.is_kept;
    is_the_installation(plan.changes.iter().map(|change| (&change.object, was_installed(&change.facts.owner))))
}

/// Whether the object's own step would refuse it, but only after the hooks and some of the others had been written.
/// Only that step knows if an object is moving from pulumi-kubernetes. One with nothing but a name has no field
/// managers, so it may be moving too.
pub fn is_certainly_foreign(change: &keelson_deploy::Change, may_be_moving: bool) -> bool {
    change.decision == Decision::Refuse(Reason::Foreign) && !(may_be_moving && change.facts.owner.managers.is_empty())
}

/// A state of format 1 has the roster only among its inputs.
pub fn tells_roster(outputs: &Map) -> bool {
    outputs.contains_key("__roster")
}

/// The outputs of a step that cannot tell what the component is to have.
pub fn unchanged_outputs(request: &UpdateRequest) -> Result<Map> {
    let roster = Some(details::of(&request.old_inputs)?);
    Ok(stored::to_outputs(&Outputs { roster, ..stored::from_map(&request.old_outputs)? }))
}
