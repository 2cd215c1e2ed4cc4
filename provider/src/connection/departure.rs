//! Word from a provider that has moved to another cluster, for the one that it replaces.
//!
//! The engine deletes the old resources through a second process, which has only the old configuration and so cannot
//! see `onClusterChange`. The new provider leaves it a note, under a name that holds for this one run of the engine.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use keelson_cluster::Identity;
use keelson_pulumi_plugin::Host;
use keelson_schema::{ClusterChange, ProviderConfig};
use serde::{Deserialize, Serialize};

use super::record::Record;
use crate::resources::stored::digest;
use crate::source;

/// No run lasts this long, and a later one may be given the same port.
const LIFE: Duration = Duration::from_secs(6 * 3600);
const DIRECTORY: &str = "departures-v1";

#[derive(Serialize, Deserialize)]
struct Note {
    change: ClusterChange,
    destination: Identity,
}

/// Where the providers of one run exchange notes.
pub(super) struct Departures {
    directory: PathBuf,
    run: String,
}

impl Departures {
    pub fn of(host: &Host) -> Self {
        // Not the configured cache, on which the old and the new configuration may disagree.
        let cache = source::settings(&ProviderConfig::default()).cache_dir;
        let directory = cache.unwrap_or_else(|| std::env::temp_dir().join("keelson")).join(DIRECTORY);
        Self { directory, run: host.engine.address().unwrap_or_default().to_owned() }
    }

    fn path(&self, provider: &str) -> PathBuf {
        self.directory.join(digest([self.run.as_str(), provider]))
    }

    /// Says that in this run the provider of that name leads to `destination`.
    pub fn announce(&self, provider: &str, change: ClusterChange, destination: &Identity) -> Result<()> {
        for entry in
            fs::read_dir(&self.directory).into_iter().flatten().flatten().filter(|entry| !is_recent(&entry.path()))
        {
            // Another process may have removed it first.
            let _ = fs::remove_file(entry.path());
        }
        let note = serde_json::to_vec(&Note { change, destination: destination.clone() })?;
        fs::create_dir_all(&self.directory)
            .and_then(|()| fs::write(self.path(provider), note))
            .with_context(|| format!("`onClusterChange` needs to write to {}", self.directory.display()))
    }

    /// How this run leaves the cluster of `record`, if it does.
    pub fn from(&self, record: &Record) -> Option<ClusterChange> {
        let path = Some(self.path(&record.provider)).filter(|path| is_recent(path))?;
        let note: Note = serde_json::from_slice(&fs::read(path).ok()?).ok()?;
        record.differs_from(&note.destination).then_some(note.change)
    }
}

fn is_recent(path: &std::path::Path) -> bool {
    fs::metadata(path).and_then(|file| file.modified()).is_ok_and(|time| time.elapsed().unwrap_or_default() < LIFE)
}
