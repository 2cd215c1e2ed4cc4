//! The world as a render sees it. It remembers its answers, so that decoy renders get the same ones.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use keelson_chart::{Environment, Host, Lookup};
use keelson_cluster::{Cluster, Operation};
use serde_json::Value as Json;
use tokio::runtime::Handle;

use super::{Setting, looked_up};
use crate::context::Context;
use crate::sync::lock;

/// Moves every part of a date and a time.
const DECOY_CLOCK_SHIFT: SignedDuration = SignedDuration::new(((400 * 24 + 1) * 60 + 1) * 60 + 1, 111_111_111);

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

    pub(super) fn other(self) -> Self {
        Self {
            seed: self.seed.map(|byte| !byte),
            now: self.now.checked_add(DECOY_CLOCK_SHIFT).unwrap_or(self.now),
            ..self
        }
    }
}

/// A certificate that a template generated.
#[derive(Clone, Debug)]
pub struct Certificate {
    pub common_name: String,
    pub expires: Timestamp,
}

/// What the renders of one recipe share.
pub struct World {
    context: Arc<Context>,
    op: Operation,
    cluster: Option<Cluster>,
    unseen: Option<(&'static str, String)>,
    runtime: Handle,
    answers: Mutex<HashMap<[String; 4], Option<Json>>>,
}

impl World {
    pub fn new(context: Arc<Context>, op: Operation, setting: &Setting) -> Self {
        let (cluster, unseen) = (setting.cluster.clone(), setting.unseen.clone());
        Self { context, op, cluster, unseen, runtime: Handle::current(), answers: Mutex::default() }
    }

    pub fn was_asked(&self) -> bool {
        !lock(&self.answers).is_empty()
    }

    fn sees(&self, object: &Json) -> bool {
        self.unseen.as_ref().is_none_or(|(key, value)| object["metadata"]["annotations"][*key] != *value)
    }

    /// The data of every Secret that was looked up.
    pub fn looked_up_secrets(&self) -> Vec<String> {
        let answers = lock(&self.answers);
        let secrets = answers.iter().filter(|([_, kind, ..], _)| kind == "Secret");
        secrets.filter_map(|(_, answer)| answer.as_ref()).flat_map(looked_up::secrets_in).collect()
    }

    fn lookup(&self, query: Lookup<'_>) -> Result<Option<Json>, String> {
        let Some(cluster) = &self.cluster else { return Ok(None) };
        let key = [query.api_version, query.kind, query.namespace, query.name].map(str::to_owned);
        if let Some(answer) = lock(&self.answers).get(&key) {
            return Ok(answer.clone());
        }
        let asking = cluster.lookup(&self.op, query.api_version, query.kind, query.namespace, query.name);
        let mut answer = self.runtime.block_on(asking).map_err(|error| error.to_string())?;
        if let Some(Json::Array(items)) = answer.get_mut("items").filter(|_| query.name.is_empty()) {
            items.retain(|item| self.sees(item));
        }
        let answer = Some(answer)
            .filter(|answer| answer.as_object().is_some_and(|fields| !fields.is_empty()) && self.sees(answer));
        lock(&self.answers).insert(key, answer.clone());
        Ok(answer)
    }
}

/// The host of one render.
pub struct View {
    world: Arc<World>,
    chance: Chance,
    disguises_secrets: bool,
    drew: AtomicBool,
    certificates: Mutex<Vec<Certificate>>,
}

impl View {
    pub fn new(world: Arc<World>, chance: Chance, disguises_secrets: bool) -> Self {
        Self { world, chance, disguises_secrets, drew: AtomicBool::new(false), certificates: Mutex::default() }
    }

    /// Whether the render asked for a random value or the time.
    pub fn drew_on_chance(&self) -> bool {
        self.drew.load(Ordering::Relaxed)
    }

    pub fn certificates(&self) -> Vec<Certificate> {
        lock(&self.certificates).clone()
    }

    fn draw(&self) -> Chance {
        self.drew.store(true, Ordering::Relaxed);
        self.chance
    }
}

impl Host for View {
    fn lookup(&self, query: Lookup<'_>) -> Result<Option<Json>, String> {
        let mut answer = self.world.lookup(query)?;
        if let Some(secrets) = answer.as_mut().filter(|_| self.disguises_secrets && query.kind == "Secret") {
            looked_up::disguise(secrets);
        }
        Ok(answer)
    }

    fn fetch_schema(&self, url: &str) -> Result<Vec<u8>, String> {
        let World { context, op, runtime, .. } = &*self.world;
        let download = op.run("fetching a values schema", context.sources.download(url, &|_| ()));
        let fetched = runtime.block_on(download).map_err(|error| error.to_string())?;
        fetched.map(Vec::from).map_err(|error| error.to_string())
    }

    fn is_cancelled(&self) -> bool {
        self.world.op.cancellation().is_cancelled() || self.world.op.remaining().is_zero()
    }
}

impl Environment for View {
    fn now(&self) -> Timestamp {
        self.draw().now
    }

    fn time_zone(&self) -> TimeZone {
        if self.chance.in_local_zone { TimeZone::system() } else { TimeZone::UTC }
    }

    fn seed(&self) -> [u8; 32] {
        self.draw().seed
    }

    fn certificate_generated(&self, common_name: &str, expires: Timestamp) {
        lock(&self.certificates).push(Certificate { common_name: common_name.to_owned(), expires });
    }
}
