//! What a render is told of the cluster, the clock and chance. Answers are kept, so that decoy renders get the same.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use keelson_chart::{Capabilities, Choice, Draw, Environment, Host, KubeVersion, Lookup};
use keelson_chart_source::Sources;
use keelson_cluster::{Cluster, Operation};
use keelson_objects::ObjectRef;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use tokio::runtime::Handle;

use crate::origin::looked_up;

/// A render that draws more, or longer texts, is traced as far as these go.
const MAX_DRAWS: usize = 2048;
const MAX_DRAWN_BYTES: usize = 8 << 10;

/// Moves every part of a date and a time.
const DECOY_CLOCK_SHIFT: SignedDuration = SignedDuration::new(((400 * 24 + 1) * 60 + 1) * 60 + 1, 111_111_111);

/// What templates are told of this cluster, the CRDs that it foresees included.
pub async fn capabilities(cluster: &Cluster, op: &Operation) -> anyhow::Result<Capabilities> {
    let served = cluster.capabilities(op).await?;
    let version = &served.version;
    Ok(Capabilities {
        kube_version: KubeVersion::from_server(&version.git_version, &version.major, &version.minor),
        api_versions: served.api_versions.as_slice().into(),
    })
}

/// The source of a render's random values, and its clock.
#[derive(Clone, Copy)]
pub struct Chance {
    pub seed: [u8; 32],
    pub now: Timestamp,
    /// Whether templates see the machine's time zone, as in Helm, and not UTC, which is the same everywhere.
    pub in_local_zone: bool,
}

impl Chance {
    /// New randomness and the present time, as in Helm.
    pub fn fresh() -> anyhow::Result<Self> {
        let mut seed = [0; 32];
        aws_lc_rs::rand::fill(&mut seed).map_err(|_| anyhow::anyhow!("the system has no source of randomness"))?;
        Ok(Self { seed, now: Timestamp::now(), in_local_zone: true })
    }

    pub(crate) fn other(self) -> Self {
        Self {
            seed: self.seed.map(|byte| !byte),
            now: self.now.checked_add(DECOY_CLOCK_SHIFT).unwrap_or(self.now),
            ..self
        }
    }
}

/// A certificate that a template generated.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Certificate {
    pub common_name: String,
    pub issued: Timestamp,
    pub expires: Timestamp,
}

/// What some draws go by in place of the render's [`Chance`], by their IDs.
pub type Choices = HashMap<String, Choice>;

/// What the renders of one renderer share.
pub struct Lookups {
    sources: Arc<Sources>,
    op: Operation,
    cluster: Option<Cluster>,
    unseen: Option<(&'static str, String)>,
    runtime: Handle,
    answers: Mutex<HashMap<[String; 4], Option<Json>>>,
    passed_over: Mutex<Vec<ObjectRef>>,
}

impl Lookups {
    pub fn new(
        sources: Arc<Sources>,
        op: Operation,
        cluster: Option<Cluster>,
        unseen: Option<(&'static str, String)>,
    ) -> Self {
        Self {
            sources,
            op,
            cluster,
            unseen,
            runtime: Handle::current(),
            answers: Mutex::default(),
            passed_over: Mutex::default(),
        }
    }

    pub fn was_asked(&self) -> bool {
        !self.answers.lock().is_empty()
    }

    /// The objects that were asked for and exist, but were left out of the answers.
    pub fn passed_over(&self) -> Vec<ObjectRef> {
        self.passed_over.lock().clone()
    }

    /// Whether an answer may have the object. One that it may not is noted as passed over.
    fn admit(&self, query: &Lookup<'_>, object: &Json) -> bool {
        let metadata = &object["metadata"];
        let is_unseen = self.unseen.as_ref().is_some_and(|(key, value)| metadata["annotations"][*key] == *value);
        if is_unseen {
            let (namespace, name) = (metadata["namespace"].as_str(), metadata["name"].as_str().unwrap_or_default());
            self.passed_over.lock().push(ObjectRef::new(query.api_version, query.kind, namespace, name));
        }
        !is_unseen
    }

    /// The data of every Secret that was looked up.
    pub fn looked_up_secrets(&self) -> Vec<String> {
        let answers = self.answers.lock();
        let secrets = answers.iter().filter(|([_, kind, ..], _)| kind == "Secret");
        secrets.filter_map(|(_, answer)| answer.as_ref()).flat_map(looked_up::secrets_in).collect()
    }

    fn lookup(&self, query: Lookup<'_>) -> Result<Option<Json>, String> {
        let Some(cluster) = &self.cluster else { return Ok(None) };
        let key = [query.api_version, query.kind, query.namespace, query.name].map(str::to_owned);
        if let Some(answer) = self.answers.lock().get(&key) {
            return Ok(answer.clone());
        }
        let asking = cluster.lookup(&self.op, query.api_version, query.kind, query.namespace, query.name);
        let mut answer = self.runtime.block_on(asking).map_err(|error| error.to_string())?;
        if let Some(Json::Array(items)) = answer.get_mut("items").filter(|_| query.name.is_empty()) {
            items.retain(|item| self.admit(&query, item));
        }
        let answer = Some(answer)
            .filter(|answer| answer.as_object().is_some_and(|fields| !fields.is_empty()) && self.admit(&query, answer));
        self.answers.lock().insert(key, answer.clone());
        Ok(answer)
    }
}

/// The host of one render.
pub struct RenderHost {
    lookups: Arc<Lookups>,
    chance: Chance,
    disguises_secrets: bool,
    choices: Choices,
    drew: AtomicBool,
    draws: Mutex<Vec<Draw>>,
    certificates: Mutex<Vec<Certificate>>,
}

impl RenderHost {
    pub fn new(lookups: Arc<Lookups>, chance: Chance, disguises_secrets: bool) -> Self {
        Self {
            lookups,
            chance,
            disguises_secrets,
            choices: Choices::new(),
            drew: AtomicBool::new(false),
            draws: Mutex::default(),
            certificates: Mutex::default(),
        }
    }

    pub fn choosing(self, choices: Choices) -> Self {
        Self { choices, ..self }
    }

    pub fn draws(&self) -> Vec<Draw> {
        self.draws.lock().clone()
    }

    /// Whether the render asked for a random value or the time.
    pub fn drew_on_chance(&self) -> bool {
        self.drew.load(Ordering::Relaxed)
    }

    pub fn certificates(&self) -> Vec<Certificate> {
        self.certificates.lock().clone()
    }

    fn draw(&self) -> Chance {
        self.drew.store(true, Ordering::Relaxed);
        self.chance
    }
}

impl Host for RenderHost {
    fn lookup(&self, query: Lookup<'_>) -> Result<Option<Json>, String> {
        let mut answer = self.lookups.lookup(query)?;
        if let Some(secrets) = answer.as_mut().filter(|_| self.disguises_secrets && query.kind == "Secret") {
            looked_up::disguise(secrets);
        }
        Ok(answer)
    }

    fn fetch_schema(&self, url: &str) -> Result<Vec<u8>, String> {
        let Lookups { sources, op, runtime, .. } = &*self.lookups;
        let download = op.run("fetching a values schema", sources.download(url, &|_| ()));
        let fetched = runtime.block_on(download).map_err(|error| error.to_string())?;
        fetched.map(Vec::from).map_err(|error| error.to_string())
    }

    fn is_cancelled(&self) -> bool {
        self.lookups.op.cancellation().is_cancelled() || self.lookups.op.remaining().is_zero()
    }
}

impl Environment for RenderHost {
    fn now(&self) -> Timestamp {
        self.draw().now
    }

    fn time_zone(&self) -> TimeZone {
        if self.chance.in_local_zone { TimeZone::system() } else { TimeZone::UTC }
    }

    fn seed(&self) -> [u8; 32] {
        self.draw().seed
    }

    fn choice(&self, id: &str) -> Option<Choice> {
        self.draw();
        self.choices.get(id).cloned()
    }

    fn drawn(&self, draw: Draw) {
        let mut draws = self.draws.lock();
        if draws.len() < MAX_DRAWS && draw.text.len() <= MAX_DRAWN_BYTES {
            draws.push(draw);
        }
    }

    fn certificate_generated(&self, common_name: &str, [issued, expires]: [Timestamp; 2]) {
        self.certificates.lock().push(Certificate { common_name: common_name.to_owned(), issued, expires });
    }
}
