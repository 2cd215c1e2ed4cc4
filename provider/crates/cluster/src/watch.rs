//! Watches that survive broken connections and expired versions.

use std::time::Duration;

use jiff::Timestamp;
use keelson_objects::{Object, ObjectRef};
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::time::Instant;

use crate::backoff::Backoff;
use crate::client::{JSON, Lines, METADATA, parse_status};
use crate::{Cluster, Error, ListQuery, Operation, Result, heavy};

/// The server ends a watch after this long, and we end one that outlives it: a dead connection may look idle.
const WATCH_LIFE: Duration = Duration::from_secs(120);
/// A watch that ends sooner than this is not opened again at once.
const HEALTHY_LIFE: Duration = Duration::from_secs(2);
/// How many refusals in a row, after the client's own retries, end a watch.
const MAX_REFUSALS: u32 = 3;

pub(crate) enum Event {
    /// Everything there is now.
    Listed(Vec<Object>),
    Changed(Object),
    /// An object that is gone, in its last state.
    Deleted(Object),
}

/// One line of a watch, with its object unparsed.
#[derive(Deserialize)]
pub(crate) struct RawEvent<'a> {
    #[serde(rename = "type")]
    pub kind: &'a str,
    #[serde(borrow)]
    pub object: &'a RawValue,
}

/// The changes to the objects that a query selects.
pub(crate) struct Watcher<'a> {
    cluster: &'a Cluster,
    op: &'a Operation,
    query: ListQuery<'a>,
    /// The version to go on from. Without one, the objects are listed first.
    version: Option<String>,
    open: Option<(Instant, Lines)>,
    /// Set after a setback, and cleared by a watch that lasts.
    backoff: Option<Backoff>,
    refusals: u32,
    listed_at: Option<Timestamp>,
}

impl<'a> Watcher<'a> {
    pub fn new(cluster: &'a Cluster, op: &'a Operation, query: ListQuery<'a>, version: Option<&str>) -> Self {
        let version = version.map(str::to_owned);
        Self { cluster, op, query, version, open: None, backoff: None, refusals: 0, listed_at: None }
    }

    /// The server's time at the last [`Event::Listed`], if it gave it.
    pub fn listed_at(&self) -> Option<Timestamp> {
        self.listed_at
    }

    /// The next event. An outage is sat out until the operation ends; a lasting refusal is an error.
    pub async fn next(&mut self) -> Result<Event> {
        loop {
            match self.step().await {
                Ok(Some(event)) => return Ok(event),
                Ok(None) => {}
                Err(error) if error.http_code() == Some(410) => self.version = None,
                Err(error) if error.is_unreachable() || error.http_code().is_some_and(|code| code >= 429) => {
                    self.op.status(&format!("trying again: {error}"));
                    self.backoff.get_or_insert_default();
                }
                Err(error) if error.http_code().is_some() && self.refusals < MAX_REFUSALS => {
                    self.refusals += 1;
                    self.backoff.get_or_insert_default();
                }
                Err(error) => return Err(error),
            }
        }
    }

    async fn step(&mut self) -> Result<Option<Event>> {
        let Some((opened, lines)) = &mut self.open else { return Box::pin(self.connect()).await };
        let line = tokio::time::timeout_at(*opened + WATCH_LIFE + HEALTHY_LIFE, lines.next());
        let line = self.op.run(Watching(self.query.kind), line).await?;
        let lasted = opened.elapsed() >= HEALTHY_LIFE;
        if let Some(event) = line.ok().flatten().and_then(|line| self.decode(&line)) {
            self.refusals = 0;
            return Ok(event);
        }
        self.open = None;
        self.backoff = if lasted { None } else { Some(self.backoff.take().unwrap_or_default()) };
        Ok(None)
    }

    async fn connect(&mut self) -> Result<Option<Event>> {
        if let Some(backoff) = &mut self.backoff {
            self.op.run(Watching(self.query.kind), backoff.pause()).await?;
        }
        let Some(version) = &self.version else {
            let page = self.cluster.list_whole(self.op, self.query).await?;
            self.version = Some(page.metadata.resource_version);
            self.listed_at = page.date;
            return Ok(Some(Event::Listed(page.items.unwrap_or_default())));
        };
        self.open = Some((Instant::now(), self.cluster.open_watch(self.op, self.query, version).await?));
        Ok(None)
    }

    /// The event on a line, if it has one; or nothing at all if the watch cannot go on.
    fn decode(&mut self, line: &[u8]) -> Option<Option<Event>> {
        let event: RawEvent = serde_json::from_slice(line).ok()?;
        let text = event.object.get().as_bytes();
        let object = heavy::parse::<Object>(text).filter(|_| event.kind != "ERROR");
        let Some(object) = object else {
            if parse_status(text).is_none_or(|status| status.code != 429) {
                self.version = None;
            }
            return None;
        };
        self.version = object.resource_version().map(str::to_owned);
        let object = object.typed(self.query.api_version, self.query.kind);
        Some(match event.kind {
            "BOOKMARK" => None,
            "DELETED" => Some(Event::Deleted(object)),
            _ => Some(Event::Changed(object)),
        })
    }
}

struct Watching<'a>(&'a str);

impl std::fmt::Display for Watching<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "watching a {}", self.0)
    }
}

/// One state of one object.
pub(crate) enum Sighting {
    Present(Object),
    /// It is gone, and this was its last state if that was seen.
    Gone(Option<Object>),
}

impl Cluster {
    pub(crate) async fn open_watch(&self, op: &Operation, query: ListQuery<'_>, version: &str) -> Result<Lines> {
        let resource = self.discovery.resource(op, query.api_version, query.kind).await?;
        let request = query
            .request(&resource, "watch")?
            .accept(if query.metadata_only { METADATA } else { JSON })
            .query("watch", "true")
            .query("allowWatchBookmarks", "true")
            .query("resourceVersion", version)
            .query("timeoutSeconds", WATCH_LIFE.as_secs().to_string().as_str());
        self.client.stream(op, &request).await
    }

    /// Shows `judge` each state of an object after `version`, or from now on, until it gives a verdict. Among many of
    /// its kind, it may miss the states that pass quickly.
    pub(crate) async fn follow<T>(
        &self,
        op: &Operation,
        object: &ObjectRef,
        version: Option<&str>,
        metadata_only: bool,
        mut judge: impl FnMut(Sighting) -> Option<T>,
    ) -> Result<T> {
        let (_group, mut shared) = self.join_watch(op, object, version);
        let mut version = version.map(str::to_owned);
        while let Some(signal) = &mut shared {
            if *signal.borrow_and_update() != version || version.is_none() {
                let live = match Box::pin(self.get_as(op, object, if metadata_only { METADATA } else { JSON })).await {
                    Err(error) if error.ends_operation() => return Err(error),
                    // A watch of its own sits an outage out.
                    Err(_) => break,
                    Ok(live) => live,
                };
                version = live.as_ref().and_then(Object::resource_version).map(str::to_owned);
                if let Some(verdict) = judge(live.map_or(Sighting::Gone(None), Sighting::Present)) {
                    return Ok(verdict);
                }
            }
            if op.run(Watching(&object.kind), signal.changed()).await?.is_err() {
                break;
            }
        }
        let version = version.filter(|_| shared.is_none());
        Box::pin(self.follow_alone(op, object, version.as_deref(), metadata_only, judge)).await
    }

    async fn follow_alone<T>(
        &self,
        op: &Operation,
        object: &ObjectRef,
        version: Option<&str>,
        metadata_only: bool,
        mut judge: impl FnMut(Sighting) -> Option<T>,
    ) -> Result<T> {
        let name = object.name.replace('\\', r"\\").replace(',', r"\,").replace('=', r"\=");
        let fields = format!("metadata.name={name}");
        let (api_version, kind, namespace) = (&*object.api_version, &*object.kind, object.namespace.as_deref());
        let query = ListQuery { api_version, kind, namespace, labels: None, fields: Some(&fields), metadata_only };
        let mut watcher = Watcher::new(self, op, query, version);
        loop {
            let sighting = match watcher.next().await {
                // A gateway may ignore the selector, or leave out of a list what it lets be read.
                Ok(Event::Listed(all)) => match all.into_iter().find(|live| live.name() == object.name) {
                    Some(live) => Sighting::Present(live),
                    None => match Box::pin(self.get_metadata(op, object)).await? {
                        Some(_) => return Box::pin(self.poll(op, object, judge)).await,
                        None => Sighting::Gone(None),
                    },
                },
                Ok(Event::Changed(other) | Event::Deleted(other)) if other.name() != object.name => continue,
                Ok(Event::Changed(live)) => Sighting::Present(live),
                Ok(Event::Deleted(last)) => Sighting::Gone(Some(last)),
                Err(error) if error.ends_operation() => return Err(error),
                Err(_) => return Box::pin(self.poll(op, object, judge)).await,
            };
            if let Some(verdict) = judge(sighting) {
                return Ok(verdict);
            }
        }
    }

    /// Stands in for a watch that the user may not open, or whose API version has gone.
    async fn poll<T>(
        &self,
        op: &Operation,
        object: &ObjectRef,
        mut judge: impl FnMut(Sighting) -> Option<T>,
    ) -> Result<T, Error> {
        let mut backoff = Backoff::default();
        loop {
            if let Some(verdict) = judge(self.get(op, object).await?.map_or(Sighting::Gone(None), Sighting::Present)) {
                return Ok(verdict);
            }
            op.run(Watching(&object.kind), backoff.pause()).await?;
        }
    }
}
