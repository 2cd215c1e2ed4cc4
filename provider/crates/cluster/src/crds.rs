//! What is asked of the cluster about CRDs: whether they are served, and whether they have instances.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use keelson_objects::{CRD_API_VERSION, CRD_KIND, Definition, Object, ObjectId, ObjectRef, json};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use crate::backoff::{Backoff, FIRST_DELAY};
use crate::client::JSON;
use crate::watch::RawEvent;
use crate::{Action, Cluster, ListQuery, NotReady, Operation, Refusal, Result, Unready, heavy};

/// What reading a CRD of unknown size is charged against the bound on bytes.
const TYPICAL_BYTES: usize = 256 << 10;
/// A new CRD that takes longer to show in discovery is read itself: its names may be taken.
const LISTING_TIME: Duration = Duration::from_millis(500);

/// A CRD without its schemas, which are skipped unparsed.
#[derive(Deserialize)]
struct Outline {
    metadata: Value,
    spec: Spec,
    #[serde(default)]
    status: Value,
}

#[derive(Deserialize)]
struct Spec {
    group: Value,
    names: Value,
    scope: Value,
    versions: Vec<Version>,
}

#[derive(Deserialize, serde::Serialize)]
#[serde(rename_all = "camelCase")]
struct Version {
    name: String,
    served: bool,
    storage: bool,
    #[serde(default)]
    additional_printer_columns: Value,
}

impl From<Outline> for Object {
    fn from(Outline { metadata, spec, status }: Outline) -> Self {
        let spec = json!({"group": spec.group, "names": spec.names, "scope": spec.scope, "versions": spec.versions});
        Object::new(json!({"metadata": metadata, "spec": spec, "status": status})).typed(CRD_API_VERSION, CRD_KIND)
    }
}

impl Cluster {
    /// Whether the last reading of discovery has the kind, in any of these versions.
    pub fn serves(&self, crd: &Definition) -> bool {
        crd.api_versions.iter().any(|version| self.discovery.serves(version, &crd.kind))
    }

    /// Those of the CRDs whose kind the cluster serves in other versions than they define, or not at all.
    pub async fn not_served_as_defined<'a>(
        &self,
        op: &Operation,
        crds: &'a [Definition],
    ) -> Result<Vec<&'a Definition>> {
        self.discovery.not_served_as_defined(op, crds).await
    }

    /// A live CRD without its schemas.
    pub(crate) async fn crd_outline(&self, op: &Operation, crd: &ObjectRef) -> Result<Option<Object>> {
        let _room = self.crd_gate.enter(op, TYPICAL_BYTES).await?;
        let Some((_, request, body)) = self.read(op, crd, JSON).await? else { return Ok(None) };
        Ok(Some(self.client.parse::<Outline>(&request, &body)?.into()))
    }

    /// Why deleting a CRD would, or might, destroy somebody's data. `doomed` are the objects that go with it.
    pub async fn reason_to_keep_crd(
        &self,
        op: &Operation,
        crd: &ObjectRef,
        doomed: &HashSet<ObjectId>,
    ) -> Result<Option<String>> {
        let Some(outline) = self.crd_outline(op, crd).await? else { return Ok(None) };
        let has_been_served = outline.condition("Established").is_some_and(|condition| condition["status"] == "True");
        let Some(definition) = Definition::of(&outline).filter(|_| has_been_served) else { return Ok(None) };
        // The stored version can be listed without the conversion webhook, which may be gone by now.
        let stored = outline
            .items("/spec/versions")
            .iter()
            .find(|version| version["storage"] == true && version["served"] == true);
        let stored = stored.map(|version| format!("{}/{}", definition.group, json::plain(&version["name"])));
        let Some(api_version) = stored.as_ref().or(definition.api_versions.first()) else {
            return Ok(Some("it serves no version in which to look for instances".to_owned()));
        };
        match self
            .list(op, ListQuery { api_version, kind: &definition.kind, metadata_only: true, ..ListQuery::default() })
            .await
        {
            Ok(instances) => Ok(describe_outsiders(&instances, doomed)),
            Err(error) if error.is_forbidden() || error.refusal() == Some(Refusal::WebhookDown) => {
                Ok(Some(format!("its instances cannot be counted ({error})")))
            }
            Err(error) => Err(error),
        }
    }

    /// Waits until each CRD that was just applied is Established, and discovery has its kind.
    pub async fn establish(&self, op: &Operation, crds: &[(Definition, Action)]) -> Result<()> {
        let is_served =
            |crd: &Definition| crd.api_versions.iter().all(|version| self.discovery.serves(version, &crd.kind));
        let is_new = |(crd, action): &&(Definition, Action)| {
            matches!(action, Action::Create | Action::Recreate) || !is_served(crd)
        };
        let new: Vec<_> = crds.iter().filter(is_new).collect();
        if new.is_empty() {
            return Ok(());
        }
        op.status(&format!("waiting for {} of {} CRDs to be established", new.len(), crds.len()));
        // Discovery goes on listing a CRD whose new names are refused, and for a moment one that was deleted.
        let (fresh, others): (Vec<_>, Vec<_>) =
            new.into_iter().partition(|(crd, action)| *action == Action::Create && !self.discovery.lists(crd));
        let mut pending = self.slow_to_be_listed(op, fresh.into_iter().map(|(crd, _)| crd).collect()).await?;
        pending.extend(others.into_iter().map(|(definition, _)| definition.crd.clone()));
        let mut backoff = Backoff::default();
        while let Some(first) = Box::pin(self.follow_crds(op, &mut pending)).await? {
            op.run(format!("waiting for {first} to be established"), backoff.pause()).await?;
        }
        let mut is_first = true;
        while let Some((Definition { crd: missing, .. }, _)) = crds.iter().find(|(crd, _)| !is_served(crd)) {
            if !std::mem::take(&mut is_first) {
                op.run(format!("waiting for the cluster to serve {missing}"), backoff.pause()).await?;
            }
            self.discovery.rediscover(op).await?;
        }
        Ok(())
    }

    /// Watches discovery list the CRDs, and gives those that it lacks once it has stopped gaining any. It lists only
    /// Established ones, and is far smaller than they are.
    async fn slow_to_be_listed(&self, op: &Operation, mut crds: Vec<&Definition>) -> Result<Vec<ObjectRef>> {
        let mut gained_at = Instant::now();
        loop {
            let (before, asked_at) = (crds.len(), Instant::now());
            self.discovery.rediscover(op).await?;
            crds.retain(|crd| !self.discovery.lists(crd));
            if crds.len() < before {
                gained_at = asked_at;
            }
            match crds.first().filter(|_| asked_at < gained_at + LISTING_TIME) {
                Some(first) => {
                    op.run(format!("waiting for {} to be established", first.crd), sleep(FIRST_DELAY)).await?
                }
                None => return Ok(crds.into_iter().map(|definition| definition.crd.clone()).collect()),
            }
        }
    }

    /// Reads the pending CRDs, and follows those that are not Established yet in one watch, for as long as that
    /// lasts. Returns one that is still pending.
    async fn follow_crds(&self, op: &Operation, pending: &mut Vec<ObjectRef>) -> Result<Option<ObjectRef>> {
        let reads = pending.iter().map(|crd| async move {
            let outline =
                self.crd_outline(op, crd).await?.ok_or_else(|| refused(crd.clone(), "it was deleted".to_owned()))?;
            let version = outline.resource_version().and_then(|version| version.parse::<u64>().ok());
            Ok((!is_established(&outline)?).then(|| (crd.name.clone(), version)))
        });
        let (read, failure) = self.concurrently(reads.collect()).await;
        failure?;
        let mut waiting: HashMap<String, Option<u64>> = read.into_iter().flatten().collect();
        if let Some(oldest) = waiting.values().flatten().min() {
            let query = ListQuery { api_version: CRD_API_VERSION, kind: CRD_KIND, ..ListQuery::default() };
            // Without a watch, the caller reads them again.
            if let Ok(mut lines) = self.open_watch(op, query, &oldest.to_string()).await {
                while !waiting.is_empty()
                    && let Ok(Some(line)) = op.run("", lines.next()).await
                {
                    let Some(outline) = changed_outline(&line) else { break };
                    if waiting.contains_key(outline.name()) && is_established(&outline)? {
                        waiting.remove(outline.name());
                    }
                }
            }
        }
        pending.retain(|crd| waiting.contains_key(&crd.name));
        Ok(pending.first().cloned())
    }
}

/// The CRD in a watch event. After a deletion or an error there is none, and the CRDs are read afresh.
fn changed_outline(line: &[u8]) -> Option<Object> {
    let event: RawEvent = serde_json::from_slice(line).ok()?;
    match event.kind {
        "BOOKMARK" => Some(Object::default()),
        "ADDED" | "MODIFIED" => heavy::parse::<Outline>(event.object.get().as_bytes()).map(Object::from),
        _ => None,
    }
}

fn is_established(crd: &Object) -> Result<bool, NotReady> {
    if let Some(conflict) = crd.condition("NamesAccepted").filter(|condition| condition["status"] == "False") {
        return Err(refused(
            crd.reference(),
            format!("its names were not accepted: {}", json::plain(&conflict["message"])),
        ));
    }
    Ok(crd.condition("Established").is_some_and(|condition| condition["status"] == "True"))
}

fn refused(reference: ObjectRef, reason: String) -> NotReady {
    let objects = vec![Unready { reference, reason, details: Vec::new(), has_vanished: false }];
    NotReady { timed_out: None, is_cancelled: false, advice: None, objects, ready: Vec::new() }
}

/// Names the instances that are neither being deleted nor about to go with their owner.
fn describe_outsiders(instances: &[Object], doomed: &HashSet<ObjectId>) -> Option<String> {
    let goes_anyway = |instance: &Object| {
        let owners = instance.items("/metadata/ownerReferences");
        let is_doomed = |owner: &serde_json::Value| {
            let [api_version, kind, name] =
                ["apiVersion", "kind", "name"].map(|field| owner[field].as_str().unwrap_or_default());
            [instance.namespace(), None]
                .iter()
                .any(|place| doomed.contains(&ObjectRef::new(api_version, kind, *place, name).id()))
        };
        doomed.contains(&instance.reference().id())
            || instance.is_terminating()
            || (!owners.is_empty() && owners.iter().all(is_doomed))
    };
    let mut outsiders = instances.iter().filter(|instance| !goes_anyway(instance));
    let first = outsiders.next()?.reference();
    Some(match outsiders.count() {
        0 => format!("{first} is an instance of it from elsewhere"),
        more => format!("{first} and {more} more are instances of it from elsewhere"),
    })
}
