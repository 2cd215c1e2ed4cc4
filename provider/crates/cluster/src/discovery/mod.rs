//! What the cluster serves, and what it will serve once a previewed change is made.

mod catalog;
mod fetch;
mod foresight;
mod removed;
mod resolve;

use parking_lot::{Mutex, MutexGuard};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use keelson_objects::readiness::Columns;
use keelson_objects::{Definition, ObjectRef, split_api_version};
use tokio::sync::OnceCell;
use tokio::time::Instant;

use self::fetch::Listing;
use crate::client::{Client, Request};
use crate::{Error, Operation, Result};

pub(crate) use self::catalog::Resource;
pub use self::foresight::{Foresight, mentioned_names};
pub use self::resolve::Unserved;

/// How long the discovery of an older server, which costs a request for each group, serves as capabilities.
const UNTAGGED_LIFE: Duration = Duration::from_secs(10);
/// How long an API server may go on using a CRD's old schema after it has stored the new one.
const SCHEMA_LAG: Duration = Duration::from_secs(3);

/// The API server's version.
#[derive(Clone, Debug, Default, serde::Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ServerVersion {
    /// Such as `v1.34.3`.
    pub git_version: String,
    pub major: String,
    pub minor: String,
}

/// What a chart's `.Capabilities` shows.
#[derive(Clone, Debug)]
pub struct Capabilities {
    pub version: ServerVersion,
    /// Each `group/version` and `group/version/Kind`, sorted.
    pub api_versions: Vec<String>,
}

pub(crate) struct Discovery {
    client: Arc<Client>,
    version: OnceCell<ServerVersion>,
    /// Held while discovery is read, so that callers share one reading.
    reading: tokio::sync::Mutex<()>,
    cache: Mutex<Cache>,
}

#[derive(Default)]
struct Cache {
    snapshot: Option<Snapshot>,
    forgotten_at: Option<Instant>,
    /// What we know of CRDs beyond discovery, by group and kind.
    crds: HashMap<(String, String), Knowledge>,
}

#[derive(Default)]
struct Knowledge {
    updated_at: Option<Instant>,
    /// By API version, the printer columns.
    columns: HashMap<String, Columns>,
}

/// Discovery as it was at one time.
#[derive(Clone)]
struct Snapshot {
    asked_at: Instant,
    core: Listing,
    groups: Listing,
}

impl Snapshot {
    fn versions<'a>(&'a self, api_version: &'a str, kind: &'a str) -> impl Iterator<Item = &'a Arc<Resource>> {
        let listing = if api_version.contains('/') { &self.groups } else { &self.core };
        listing.catalog.versions(api_version, kind)
    }

    fn exact(&self, api_version: &str, kind: &str) -> Option<Arc<Resource>> {
        self.versions(api_version, kind).find(|resource| resource.api_version == api_version).cloned()
    }

    fn any_version(&self, api_version: &str, kind: &str) -> Option<Arc<Resource>> {
        self.exact(api_version, kind).or_else(|| self.versions(api_version, kind).next().cloned())
    }
}

fn key_of(object: &ObjectRef) -> (String, String) {
    (object.group().to_owned(), object.kind.clone())
}

impl Discovery {
    pub fn new(client: Arc<Client>) -> Self {
        Self { client, version: OnceCell::new(), reading: Default::default(), cache: Mutex::default() }
    }

    fn cache(&self) -> MutexGuard<'_, Cache> {
        self.cache.lock()
    }

    /// Drops what was known of a CRD that has been written.
    pub fn written(&self, definition: &Definition, updated: bool) {
        self.cache()
            .crds
            .insert(definition.key(), Knowledge { updated_at: updated.then(Instant::now), ..Knowledge::default() });
    }

    /// Whether the object's CRD changed so recently that the server may still judge it by the old schema.
    pub fn is_settling(&self, object: &ObjectRef) -> bool {
        let updated_at = self.cache().crds.get(&key_of(object)).and_then(|known| known.updated_at);
        updated_at.is_some_and(|at| at.elapsed() < SCHEMA_LAG)
    }

    pub fn columns(&self, object: &ObjectRef) -> Option<Columns> {
        self.cache().crds.get(&key_of(object))?.columns.get(&object.api_version).cloned()
    }

    pub fn remember_columns(&self, object: &ObjectRef, columns: Columns) {
        self.cache().crds.entry(key_of(object)).or_default().columns.insert(object.api_version.clone(), columns);
    }

    /// Whether the last reading has the kind in this version.
    pub fn serves(&self, api_version: &str, kind: &str) -> bool {
        self.cache().snapshot.as_ref().is_some_and(|snapshot| snapshot.exact(api_version, kind).is_some())
    }

    /// Whether the last reading has each version of this very CRD, and not only its kind.
    pub fn lists(&self, crd: &Definition) -> bool {
        let Some(snapshot) = self.cache().snapshot.clone() else { return false };
        let has = |version: &String| {
            snapshot.exact(version, &crd.kind).is_some_and(|it| crd.crd.name == format!("{}.{}", it.plural, crd.group))
        };
        !crd.api_versions.is_empty() && crd.api_versions.iter().all(has)
    }

    /// The version and the APIs as they are now, foreseen ones included. When nothing has changed this costs one
    /// empty reply, which concurrent callers share.
    pub async fn capabilities(&self, op: &Operation, foresight: &Foresight) -> Result<Capabilities> {
        let now = Instant::now();
        let is_untagged = self.cache().snapshot.as_ref().is_some_and(|known| known.groups.tag.is_none());
        let since = if is_untagged { now.checked_sub(UNTAGGED_LIFE).max(self.cache().forgotten_at) } else { Some(now) };
        let (version, snapshot) = tokio::try_join!(self.version(op), self.snapshot(op, since))?;

        let mut all = &snapshot.core.catalog.api_versions | &snapshot.groups.catalog.api_versions;
        foresight.amend(&mut all);
        Ok(Capabilities { version: version.clone(), api_versions: all.into_iter().collect() })
    }

    /// Says that APIs may have been added, as by a hook. An older server's discovery is otherwise kept for a while.
    pub fn forget(&self) {
        self.cache().forgotten_at = Some(Instant::now());
    }

    pub(crate) async fn version(&self, op: &Operation) -> Result<&ServerVersion> {
        let read = self.version.get_or_try_init(|| async {
            self.client.fetch(op, &Request::get("/version".to_owned(), "read the cluster's version".to_owned())).await
        });
        op.run("reading the cluster's version", read).await?
    }

    /// Discovery, read no earlier than `since`.
    async fn snapshot(&self, op: &Operation, since: Option<Instant>) -> Result<Snapshot> {
        let usable = || self.cache().snapshot.clone().filter(|known| since.is_none_or(|since| known.asked_at >= since));
        if let Some(snapshot) = usable() {
            return Ok(snapshot);
        }
        let _reading = op.run("listing the cluster's APIs", self.reading.lock()).await?;
        match usable() {
            Some(snapshot) => Ok(snapshot),
            None => Box::pin(self.read_discovery(op)).await,
        }
    }

    async fn read_discovery(&self, op: &Operation) -> Result<Snapshot> {
        let asked_at = Instant::now();
        let known = self.cache().snapshot.clone();
        let (core, groups) = match &known {
            Some(known) => (known.core.clone(), fetch::read(&self.client, op, "/apis", Some(&known.groups)).await?),
            None => tokio::try_join!(
                fetch::read(&self.client, op, "/api", None),
                fetch::read(&self.client, op, "/apis", None)
            )?,
        };
        Ok(self.cache().snapshot.insert(Snapshot { asked_at, core, groups }).clone())
    }

    /// Those of the CRDs whose kind the cluster serves in other versions than they define, or not at all.
    pub(crate) async fn not_served_as_defined<'a>(
        &self,
        op: &Operation,
        crds: &'a [Definition],
    ) -> Result<Vec<&'a Definition>> {
        let snapshot = self.snapshot(op, None).await?;
        let differs = |crd: &&Definition| {
            let group = format!("{}/", crd.group);
            let served = snapshot.versions(&group, &crd.kind).map(|resource| &resource.api_version);
            served.collect::<HashSet<_>>() != crd.api_versions.iter().collect()
        };
        Ok(crds.iter().filter(differs).collect())
    }

    /// Each kind that a namespace can hold now, in order.
    pub(crate) async fn namespaced(&self, op: &Operation) -> Result<Vec<Arc<Resource>>> {
        let Snapshot { core, groups, .. } = self.snapshot(op, Some(Instant::now())).await?;
        let mut all: Vec<_> = core.catalog.namespaced().chain(groups.catalog.namespaced()).cloned().collect();
        all.sort_by(|left, right| left.kind.cmp(&right.kind));
        Ok(all)
    }

    /// Reads discovery, unless that has been done.
    pub(crate) async fn read_once(&self, op: &Operation) -> Result<()> {
        self.snapshot(op, None).await.map(drop)
    }

    /// Reads discovery again.
    pub(crate) async fn rediscover(&self, op: &Operation) -> Result<()> {
        self.snapshot(op, Some(Instant::now())).await.map(drop)
    }

    /// Where a kind is served in exactly this version.
    pub(crate) async fn resource(&self, op: &Operation, api_version: &str, kind: &str) -> Result<Arc<Resource>> {
        let asked = Instant::now();
        if let Some(resource) = self.snapshot(op, None).await?.exact(api_version, kind) {
            return Ok(resource);
        }
        let snapshot = self.snapshot(op, Some(asked)).await?;
        snapshot.exact(api_version, kind).ok_or_else(|| snapshot.unknown(api_version, kind))
    }

    /// Where a kind is served, in this version or else another. `None` is proof that it is not served at all.
    pub(crate) async fn locate(&self, op: &Operation, api_version: &str, kind: &str) -> Result<Option<Arc<Resource>>> {
        match self.resource(op, api_version, kind).await {
            Err(Error::UnknownKind { .. }) => {}
            found => return found.map(Some),
        }
        let snapshot = self.snapshot(op, None).await?;
        let found = snapshot.any_version(api_version, kind);
        let group = split_api_version(api_version).0;
        match snapshot.groups.catalog.broken.iter().find(|broken| split_api_version(broken).0 == group) {
            Some(broken) if found.is_none() => Err(snapshot.unknown(broken, kind)),
            _ => Ok(found),
        }
    }
}
