//! A hook, as a release's record and a Chart's state store it.

use jiff::Timestamp;
use keelson_chart::HookEvent;
use keelson_objects::json::nullable;
use keelson_objects::{Object, ObjectRef};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// A hook, with the outcome of its last run. It serializes as Helm's does.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Hook {
    pub name: String,
    pub kind: String,
    /// The template it came from.
    pub path: String,
    pub manifest: String,
    #[serde(deserialize_with = "nullable")]
    pub events: Vec<String>,
    pub weight: i64,
    #[serde(deserialize_with = "nullable", skip_serializing_if = "Vec::is_empty")]
    pub delete_policies: Vec<String>,
    #[serde(deserialize_with = "nullable", skip_serializing_if = "Vec::is_empty")]
    pub output_log_policies: Vec<String>,
    /// A Chart's `lookup` has passed over its object. A release's record never says so.
    #[serde(rename = "unseen", skip_serializing_if = "std::ops::Not::not")]
    pub is_unseen: bool,
    #[serde(deserialize_with = "nullable")]
    last_run: LastRun,
    /// The fields of a later Helm, which a record that is rewritten keeps.
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct LastRun {
    #[serde(deserialize_with = "nullable", skip_serializing_if = "String::is_empty")]
    started_at: String,
    #[serde(deserialize_with = "nullable", skip_serializing_if = "String::is_empty")]
    completed_at: String,
    phase: String,
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

impl From<keelson_chart::Hook> for Hook {
    fn from(hook: keelson_chart::Hook) -> Self {
        Self {
            name: hook.document.name,
            kind: hook.document.kind,
            path: hook.document.source,
            manifest: hook.document.body,
            events: hook.events.iter().map(|event| event.as_str().to_owned()).collect(),
            weight: hook.weight,
            delete_policies: hook.delete_policies,
            output_log_policies: hook.output_log_policies,
            ..Self::default()
        }
    }
}

impl Hook {
    /// Whether the hook runs at this event.
    pub fn runs_at(&self, event: HookEvent) -> bool {
        self.events.iter().any(|name| name == event.as_str())
    }

    /// Whether it runs a program at this event.
    pub fn may_cure_at(&self, event: HookEvent) -> bool {
        self.runs_at(event) && matches!(self.kind.as_str(), "Job" | "Pod")
    }

    /// Its objects, as its document names them.
    pub fn objects(&self) -> impl Iterator<Item = ObjectRef> {
        Object::parse_all(&self.path, &self.manifest).flatten().map(|object| object.reference())
    }

    pub(crate) fn note_start(&mut self) {
        self.last_run =
            LastRun { started_at: Timestamp::now().to_string(), phase: "Running".to_owned(), ..LastRun::default() };
    }

    pub(crate) fn note_end(&mut self, succeeded: bool) {
        self.last_run.completed_at = Timestamp::now().to_string();
        self.last_run.phase = if succeeded { "Succeeded" } else { "Failed" }.to_owned();
    }
}

impl std::fmt::Display for Hook {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        // A hook with a `generateName` has no name until it runs.
        write!(f, "{} {}", self.kind, if self.name.is_empty() { &self.path } else { &self.name })
    }
}

/// Whether a resolved object is among those that hooks name. `namespace` is for those that name none.
pub fn is_among_hooks(object: &ObjectRef, hook_objects: &[ObjectRef], namespace: &str) -> bool {
    hook_objects.iter().any(|named| {
        named.name == object.name
            && named.is(object.group(), &object.kind)
            && object.namespace.as_deref().is_none_or(|own| own == named.namespace.as_deref().unwrap_or(namespace))
    })
}

/// The positions of the hooks that run at `event`, in their order: by weight, then name, then as given.
pub(crate) fn due(hooks: &[Hook], event: HookEvent) -> Vec<usize> {
    let mut due: Vec<_> = (0..hooks.len()).filter(|&index| hooks[index].runs_at(event)).collect();
    due.sort_by_key(|&index| (hooks[index].weight, &hooks[index].name));
    due
}
