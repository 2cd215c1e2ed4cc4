//! The bodies of all of a component's CRDs, held once and compressed. Its step ends when they are Established.

use std::collections::BTreeMap;

use anyhow::{Context as _, Result};
use futures::future::join_all;
use keelson_cluster::{Action, DryRun, Reporter};
use keelson_deploy::{CrdClaim, Crds, Done, Inherited, Intent, Past, Plan, Stamp, Steps, marks};
use keelson_objects::{Desired, Object};
use keelson_pulumi_plugin::{
    CreateRequest, CreateResponse, DiffRequest, DiffResponse, Map, ReadRequest, ReadResponse, UpdateRequest, Value,
};
use serde::{Deserialize, Serialize};

use super::begin;
use super::child::{Child, keeping};
use super::step::Step;
use crate::properties::{diff, stored};
use crate::resources::component::format::{Listed, Roster, bundle, details, roster};
use crate::session::Call;

/// The input that holds a digest of all that is written.
pub const DIGEST: &str = "digest";

pub struct CrdSet;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CrdSetDetails {
    /// A bundle of the files of `crds/`.
    pub directory: Option<String>,
    /// A bundle of the other CRDs, each as JSON under its name.
    pub templated: Option<String>,
    /// The stamp of each of the other CRDs, by name.
    pub stamps: BTreeMap<String, Stamp>,
    /// The revision in which each of those was created, by name.
    pub created_in: BTreeMap<String, String>,
    /// Marks the CRDs of `crds/`.
    pub owner: String,
    pub namespace: String,
    pub create_only: bool,
    /// The CRDs of `crds/` that were the component's before they had its mark.
    #[serde(rename = "inheritedCrds")]
    pub inherited: Vec<String>,
    /// All of the component's objects.
    pub roster: Roster,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Outputs {
    /// The CRDs that a refresh found missing or changed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    drift: Vec<String>,
    /// A write failed after others may have been made.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    unconfirmed: bool,
    /// The owner before a change of name or namespace, until all CRDs have the new mark.
    former: Option<String>,
    /// In a preview: the names of the CRDs that would be written.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pending: Vec<String>,
}

impl Child for CrdSet {
    fn diff(request: &DiffRequest) -> Result<DiffResponse> {
        let old: Outputs = stored::from_map(&request.old_outputs)?;
        let changes = diff::changes(&request.old_inputs, &request.inputs, |key| key == DIGEST);
        let changes_hands = holders(&request.old_inputs) != holders(&request.inputs);
        let needs_update = old.unconfirmed || !old.drift.is_empty() || changes_hands;
        Ok(DiffResponse { changes, needs_update, ..DiffResponse::default() })
    }

    async fn needs_repair(call: &Call, request: &DiffRequest) -> Result<bool> {
        let (step, mut has_missing) = (Step::start(call, &request.urn, &request.inputs, None).await?, false);
        let crds = roster_in(&request.inputs)?.unwrap_or_default().crds;
        let reads = crds.iter().map(|Listed(crd)| step.component.crds.live(&step.cluster, &step.op, crd));
        for (Listed(crd), live) in crds.iter().zip(join_all(reads).await) {
            match live {
                Ok(None) => call.notice(&format!("{crd} is missing, and is made again")),
                Err(error) if !error.is_forbidden() => return Err(error.into()),
                _ => continue,
            }
            has_missing = true;
        }
        Ok(has_missing)
    }

    async fn create(call: &Call, request: CreateRequest) -> Result<CreateResponse> {
        let step = Step::start(call, &request.urn, &request.inputs, request.timeout).await?;
        step.admit_revision()?;
        let arrivals = check_arrivals(&step, Some(Roster::default()), &request.inputs, request.preview);
        let planned = async { plan(&step, unpack(&request.inputs, None).await?, request.preview).await };
        let (admitted, planned) = tokio::join!(arrivals, planned);
        let pending = write(&step, admitted.and(planned)?, request.preview).await?;
        Ok(CreateResponse {
            id: "crds".to_owned(),
            outputs: stored::to_outputs(&Outputs { pending, ..Outputs::default() }),
        })
    }

    async fn update(call: &Call, request: UpdateRequest) -> Result<Map> {
        let step = Step::start(call, &request.urn, &request.inputs, request.timeout).await?;
        if request.old_inputs.get(DIGEST) != request.inputs.get(DIGEST) {
            step.admit_revision()?;
        }
        let old_owner = || Some(request.old_inputs.get(details::STORED)?.get("owner")?.as_str()?.to_owned());
        let former = stored::from_map::<Outputs>(&request.old_outputs)?.former.or_else(old_owner);
        check_arrivals(&step, roster_in(&request.old_inputs)?, &request.inputs, request.preview).await?;
        let intent = unpack(&request.inputs, former.clone()).await?;
        let outcome = async { write(&step, plan(&step, intent, request.preview).await?, request.preview).await }.await;
        let (unconfirmed, pending) = (outcome.is_err(), outcome.as_ref().ok().cloned().unwrap_or_default());
        let outputs = stored::to_outputs(&Outputs {
            unconfirmed,
            former: former.filter(|_| unconfirmed),
            pending,
            drift: Vec::new(),
        });
        keeping(outcome.map(drop), request.preview, &request.id, outputs)
    }

    async fn read(call: &Call, request: ReadRequest) -> Result<Option<ReadResponse>> {
        let step = Step::start(call, &request.urn, &request.inputs, request.timeout).await?;
        let Intent { wanted, steps, .. } = unpack(&request.inputs, None).await?;
        let drifted = step.deployer().drift(&wanted, &steps.crds, &steps.namespace).await?;
        let drift: Vec<_> = drifted.into_iter().map(|crd| crd.reference.name).collect();
        if !drift.is_empty() {
            step.op.notice(&format!("these CRDs are missing or were changed: {}", drift.join(", ")));
        }
        let outputs = stored::to_outputs(&Outputs { drift, ..stored::from_map(&request.outputs)? });
        Ok(Some(ReadResponse { id: request.id, inputs: None, outputs }))
    }
}

/// The stack and the token of each stamp, read without copying the bodies.
fn holders(inputs: &Map) -> Vec<[Option<&Value>; 4]> {
    let stamps = inputs.get(details::STORED).and_then(|details| details.get("stamps")?.as_object());
    stamps
        .into_iter()
        .flatten()
        .map(|(_, stamp)| ["project", "stack", "owner", "token"].map(|key| stamp.get(key)))
        .collect()
}

/// It is read without copying the bodies. A state of format 1 has none.
fn roster_in(inputs: &Map) -> Result<Option<Roster>> {
    let roster = inputs.get(details::STORED).and_then(|details| details.get("roster")?.as_object());
    roster.map(stored::from_map).transpose()
}

/// The CRDs are written before *begin* takes its step, and must not be if that would refuse the objects.
async fn check_arrivals(step: &Step<'_>, old: Option<Roster>, inputs: &Map, preview: bool) -> Result<()> {
    let Some((old, new)) = old.zip(roster_in(inputs)?).filter(|_| !preview) else { return Ok(()) };
    let mut plan =
        step.plan(Intent { named: roster::missing_from(&old.objects, &new.objects), ..Intent::default() }).await?;
    // Only *begin* knows if a stamp is the component's own, from before its stack was renamed.
    plan.changes.retain(|change| begin::is_certainly_foreign(change, true) && change.facts.owner.stamp.is_none());
    Ok(plan.report(&step.op)?)
}

/// What the child with these inputs wants done.
pub async fn unpack(inputs: &Map, former: Option<String>) -> Result<Intent> {
    let CrdSetDetails { directory, templated, stamps, created_in, owner, namespace, create_only, inherited, .. } =
        details::of(inputs)?;
    let unpack = move || -> Result<_> {
        let files = directory.as_deref().map(bundle::unpack).transpose()?.unwrap_or_default();
        let templated = templated.as_deref().map(bundle::unpack).transpose()?.unwrap_or_default();
        let templated =
            templated.iter().filter_map(|file| Some((file, stamps.get(&file.name)?))).map(|(file, stamp)| {
                let mut crd = Object::from_json(&file.data).context("one is not JSON")?;
                marks::stamp(&mut crd, stamp, created_in.get(&file.name).map(String::as_str));
                Ok(Desired::new(crd))
            });
        Ok((files, templated.collect::<Result<Vec<_>>>()?))
    };
    let (files, wanted) = tokio::task::spawn_blocking(unpack).await?.context("the CRDs in state are damaged")?;
    let crds = Crds { files, claim: CrdClaim { owner, former, inherited: Inherited::Named(inherited), create_only } };
    // Each one's own child has decided whose it is.
    let past = wanted.iter().map(|crd| (crd.reference().id(), Past::Granted)).collect();
    Ok(Intent { wanted, past, steps: Steps { crds, namespace, ..Steps::default() }, ..Intent::default() })
}

async fn plan(step: &Step<'_>, intent: Intent, preview: bool) -> Result<Plan> {
    let mut plan =
        step.plan(Intent { dry_run: if preview { DryRun::Always } else { DryRun::Never }, ..intent }).await?;
    // The component examines a preview's CRDs with its other objects.
    if !preview {
        Box::pin(step.deployer().examine(&mut plan, &[])).await?;
    }
    Ok(plan)
}

/// Returns the [pending](Outputs::pending) CRDs.
async fn write(step: &Step<'_>, mut plan: Plan, preview: bool) -> Result<Vec<String>> {
    step.carry_out(&mut plan, preview, &mut Done::default()).await?;
    let pending =
        plan.changes.into_iter().filter(|crd| preview && !matches!(crd.action(), Action::Keep | Action::Unchanged));
    Ok(pending.map(|crd| crd.object.name).collect())
}
