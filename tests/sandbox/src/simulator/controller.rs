//! Calls a function for an object whenever the object changes, or when the function asked to be called again.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use futures::StreamExt;
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::time::sleep;
use tokio_util::task::AbortOnDropHandle;

use super::text;
use crate::{Api, ApiError, background};

const RETRY: Duration = Duration::from_millis(200);

/// When to look at the object again, even if it does not change.
pub(super) type Wake = Option<Duration>;

/// One look at one object.
pub(super) struct Turn {
    pub api: Api,
    pub path: String,
    pub object: Arc<Value>,
    /// How long ago the object was first seen.
    pub age: Duration,
}

impl Turn {
    pub fn metadata(&self, field: &str) -> &str {
        text(&self.object["metadata"][field])
    }

    /// Replaces the status, unless the object has changed meanwhile.
    pub async fn set_status(&self, status: Value) -> Result<()> {
        let mut object = Value::clone(&self.object);
        object["status"] = status;
        object["metadata"]["managedFields"] = json!(null);
        self.api.replace(&format!("{}/status", self.path), &object).await.map(drop)
    }
}

/// Follows every object of a kind, for ever.
pub(super) async fn control<F>(api: Api, prefix: &str, plural: &str, reconcile: fn(Turn) -> F)
where
    F: Future<Output = Result<Wake>> + Send + 'static,
{
    let mut followed: HashMap<String, (watch::Sender<Arc<Value>>, AbortOnDropHandle<()>)> = HashMap::new();
    loop {
        if let Ok(mut events) = api.watch(&format!("{prefix}/{plural}")).await {
            while let Some(Ok(mut event)) = events.next().await {
                let object = Arc::new(event["object"].take());
                let Some(uid) = object["metadata"]["uid"].as_str().map(str::to_owned) else { break };
                if event["type"] == "DELETED" {
                    followed.remove(&uid);
                } else if let Some((versions, _)) = followed.get(&uid) {
                    versions.send_replace(object);
                } else {
                    let path = path_of(prefix, plural, &object["metadata"]);
                    let (versions, receiver) = watch::channel(object);
                    followed.insert(uid, (versions, background::spawn(follow(api.clone(), path, receiver, reconcile))));
                }
            }
        }
        sleep(RETRY).await;
    }
}

async fn follow<F>(api: Api, path: String, mut versions: watch::Receiver<Arc<Value>>, reconcile: fn(Turn) -> F)
where
    F: Future<Output = Result<Wake>>,
{
    let first_seen = Instant::now();
    loop {
        let object = versions.borrow_and_update().clone();
        let wake =
            match reconcile(Turn { api: api.clone(), path: path.clone(), object, age: first_seen.elapsed() }).await {
                Ok(wake) => wake,
                Err(error) => match ApiError::code_of(&error) {
                    // The object has changed or gone, and the watch is about to say so.
                    Some(404 | 409) => None,
                    Some(400 | 422) => {
                        eprintln!("the sandbox's simulator was refused: {error}");
                        None
                    }
                    _ => Some(RETRY),
                },
            };
        tokio::select! {
            changed = versions.changed() => if changed.is_err() { return },
            () = sleep(wake.unwrap_or_default()), if wake.is_some() => {}
        }
    }
}

fn path_of(prefix: &str, plural: &str, metadata: &Value) -> String {
    let name = text(&metadata["name"]);
    match metadata["namespace"].as_str() {
        Some(namespace) => format!("{prefix}/namespaces/{namespace}/{plural}/{name}"),
        None => format!("{prefix}/{plural}/{name}"),
    }
}
