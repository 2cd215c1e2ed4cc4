//! One watch for the many objects of a kind and namespace that are awaited at once.
//!
//! It may lag behind what a waiter knows, so it carries only versions: they tell a waiter when to read its object again.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use keelson_objects::{Object, ObjectRef};
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use crate::watch::{Event, Watcher};
use crate::{Cluster, ListQuery, Operation};

/// So many objects of one kind and namespace have a watch each.
const OWN_WATCHES: usize = 16;
/// A kind that is not listed in this time is not shared. One broken object can fail every list of it.
const LIST_TIME: Duration = Duration::from_secs(3);

/// By API version, kind and namespace.
#[derive(Default)]
pub(crate) struct SharedWatches(Mutex<HashMap<ObjectRef, Weak<Group>>>);

/// Those who follow an object of one kind and namespace. Each holds it, and the watch ends with the last.
#[derive(Default)]
pub(crate) struct Group {
    signals: Arc<Mutex<Signals>>,
    watcher: OnceLock<AbortOnDropHandle<()>>,
}

/// The version of an object that the watch saw last, if it knows one.
pub(crate) type Signal = watch::Receiver<Option<String>>;

#[derive(Default)]
struct Signals {
    by_name: HashMap<String, watch::Sender<Option<String>>>,
    is_listed: bool,
    is_refused: bool,
}

impl Signals {
    /// Until the list comes, which signals every object, the follower's own `version` stands.
    fn subscribe(&mut self, name: &str, version: Option<&str>) -> Option<Signal> {
        let first = || watch::Sender::new(version.filter(|_| !self.is_listed).map(str::to_owned));
        (!self.is_refused).then(|| self.by_name.entry(name.to_owned()).or_insert_with(first).subscribe())
    }

    fn take(&mut self, event: Event) {
        match event {
            // A gateway may leave out of a list what it lets be read, so the signals of the others close.
            Event::Listed(listed) => {
                let mut before = std::mem::take(&mut self.by_name);
                self.by_name.extend(listed.iter().filter_map(|live| before.remove_entry(live.name())));
                listed.iter().for_each(|live| self.send(live));
                self.is_listed = true;
            }
            Event::Changed(live) => self.send(&live),
            Event::Deleted(last) => {
                if self.by_name.get(last.name()).is_some_and(|signal| signal.send(None).is_err()) {
                    self.by_name.remove(last.name());
                }
            }
        }
    }

    fn send(&mut self, live: &Object) {
        let signal = self.by_name.entry(live.name().to_owned()).or_insert_with(|| watch::Sender::new(None));
        signal.send_replace(live.resource_version().map(str::to_owned));
    }
}

impl Cluster {
    /// Counts the caller among the followers of the object's kind, for as long as it holds the group. If it is to share a
    /// watch, it also gets a signal for each change of the object from now on, which closes if the watch cannot serve it.
    pub(crate) fn join_watch(
        &self,
        op: &Operation,
        object: &ObjectRef,
        version: Option<&str>,
    ) -> (Arc<Group>, Option<Signal>) {
        let kind = ObjectRef { name: String::new(), ..object.clone() };
        let mut groups = self.watches.0.lock();
        let known = groups.entry(kind.clone()).or_default();
        let group = known.upgrade().unwrap_or_default();
        *known = Arc::downgrade(&group);
        // Pods and Secrets are watched only by selector, and a Job that removes itself needs its last state.
        if Arc::strong_count(&group) <= OWN_WATCHES || object.traits().runs_once() || object.is("", "Secret") {
            return (group, None);
        }
        let signal = group.signals.lock().subscribe(&object.name, version);
        group.watcher.get_or_init(|| {
            AbortOnDropHandle::new(tokio::spawn(signal_changes(
                self.clone(),
                op.renewed(Duration::MAX),
                kind,
                group.signals.clone(),
            )))
        });
        (group, signal)
    }
}

async fn signal_changes(cluster: Cluster, op: Operation, kind: ObjectRef, signals: Arc<Mutex<Signals>>) {
    let (api_version, kind, namespace) = (&*kind.api_version, &*kind.kind, kind.namespace.as_deref());
    let query = ListQuery { api_version, kind, namespace, metadata_only: true, ..ListQuery::default() };
    let mut watcher = Watcher::new(&cluster, &op, query, None);
    let mut next = tokio::time::timeout(LIST_TIME, watcher.next()).await.ok().and_then(Result::ok);
    while let Some(event) = next {
        signals.lock().take(event);
        next = watcher.next().await.ok();
    }
    *signals.lock() = Signals { is_refused: true, ..Signals::default() };
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn at(name: &str, version: &str) -> Object {
        Object::new(json!({"metadata": {"name": name, "resourceVersion": version}}))
    }

    #[test]
    fn a_signal_has_the_version_of_its_follower_only_while_no_other_can_have_been_missed() {
        let mut signals = Signals::default();
        let [early, unlisted] = ["early", "unlisted"].map(|name| signals.subscribe(name, Some("1")).unwrap());
        assert_eq!(early.borrow().as_deref(), Some("1"));

        signals.take(Event::Listed(vec![at("early", "2"), at("late", "3")]));
        let [late, new] = ["late", "new"].map(|name| signals.subscribe(name, Some("1")).unwrap());
        assert_eq!([&early, &late, &new].map(|it| it.borrow().clone()), [Some("2".into()), Some("3".into()), None]);
        assert!(unlisted.has_changed().is_err());

        signals.take(Event::Changed(at("new", "4")));
        signals.take(Event::Deleted(at("early", "5")));
        assert_eq!([&early, &new].map(|it| it.borrow().clone()), [None, Some("4".into())]);
    }
}
