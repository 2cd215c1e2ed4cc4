//! Hooks, and the annotations that make them.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::Document;

pub(super) const ANNOTATION_PREFIX: &str = "helm.sh/hook";
const EVENTS: &str = "helm.sh/hook";
const WEIGHT: &str = "helm.sh/hook-weight";
const DELETE_POLICY: &str = "helm.sh/hook-delete-policy";
const OUTPUT_LOG_POLICY: &str = "helm.sh/hook-output-log-policy";

/// A moment in a release's life at which hooks run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum HookEvent {
    PreInstall,
    PostInstall,
    PreUpgrade,
    PostUpgrade,
    PreRollback,
    PostRollback,
    PreDelete,
    PostDelete,
    #[serde(alias = "test-success")]
    Test,
}

impl HookEvent {
    const ALL: [Self; 9] = [
        Self::PreInstall,
        Self::PostInstall,
        Self::PreUpgrade,
        Self::PostUpgrade,
        Self::PreRollback,
        Self::PostRollback,
        Self::PreDelete,
        Self::PostDelete,
        Self::Test,
    ];

    /// The name in the `helm.sh/hook` annotation.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::PreInstall => "pre-install",
            Self::PostInstall => "post-install",
            Self::PreUpgrade => "pre-upgrade",
            Self::PostUpgrade => "post-upgrade",
            Self::PreRollback => "pre-rollback",
            Self::PostRollback => "post-rollback",
            Self::PreDelete => "pre-delete",
            Self::PostDelete => "post-delete",
            Self::Test => "test",
        }
    }

    fn parse(name: &str) -> Option<Self> {
        let name = if name == "test-success" { "test" } else { name };
        Self::ALL.into_iter().find(|event| event.as_str() == name)
    }
}

impl fmt::Display for HookEvent {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}

/// A document that runs at an event instead of belonging to the release.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hook {
    pub document: Document,
    pub events: Vec<HookEvent>,
    pub weight: i64,
    /// As annotated, trimmed and in lower case. Helm stores unknown ones too, and they switch its default off.
    pub delete_policies: Vec<String>,
    /// As annotated, trimmed and in lower case.
    pub output_log_policies: Vec<String>,
}

/// What its annotations make of a document.
pub(super) enum Role {
    Object(Document),
    Hook(Hook),
    /// It names an event that Helm does not know, and Helm drops it.
    Dropped {
        document: Document,
        event: String,
    },
}

pub(super) fn classify(document: Document, annotations: &BTreeMap<String, String>) -> Role {
    let list = |key: &str| -> Vec<String> {
        annotations
            .get(key)
            .into_iter()
            .flat_map(|list| list.split(','))
            .map(|item| item.trim().to_lowercase())
            .collect()
    };
    let events: Result<Vec<_>, _> = list(EVENTS).into_iter().map(|name| HookEvent::parse(&name).ok_or(name)).collect();
    match events {
        Err(event) => Role::Dropped { document, event },
        Ok(events) if events.is_empty() => Role::Object(document),
        Ok(events) => Role::Hook(Hook {
            document,
            events,
            weight: annotations.get(WEIGHT).and_then(|weight| weight.parse().ok()).unwrap_or(0),
            delete_policies: list(DELETE_POLICY),
            output_log_policies: list(OUTPUT_LOG_POLICY),
        }),
    }
}
