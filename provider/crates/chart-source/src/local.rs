//! Charts on this machine: loaded once, and again only when their files change.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use keelson_chart::{Chart, list_directory};
use keelson_limits::read::{self, MAX_FILE_BYTES};

use crate::digest::Digest;
use crate::http::MAX_DOCUMENT;
use crate::memo::{Memo, blocking};
use crate::package::shared;
use crate::provenance::{self, Claim};
use crate::{Error, Keyring, ProvenanceError};

#[derive(Default)]
pub(crate) struct LocalCharts {
    snapshots: Memo<(PathBuf, Option<Keyring>), Arc<Snapshot>>,
}

impl LocalCharts {
    pub async fn load(&self, path: &Path, keyring: Option<&Keyring>) -> Result<Arc<Chart>, Error> {
        let asked = Instant::now();
        let path = std::path::absolute(path).map_err(|reason| Error::read(path, reason))?;
        let key = (path, keyring.cloned());
        let (path, keyring) = key.clone();
        let is_current = |snapshot: Arc<Snapshot>| async move {
            snapshot.begun > asked || blocking(move || snapshot.is_current()).await
        };
        let take = |previous: Option<Arc<Snapshot>>| {
            blocking(move || Snapshot::take(path, keyring.as_ref(), previous.as_deref()).map(Arc::new))
        };
        Ok(Arc::clone(&self.snapshots.get_if(key, is_current, take).await?.chart))
    }
}

struct Snapshot {
    path: PathBuf,
    chart: Arc<Chart>,
    begun: Instant,
    /// Nothing if a file was so new that its next change might not move its time.
    stamps: Option<Vec<Stamp>>,
}

impl Snapshot {
    fn take(path: PathBuf, keyring: Option<&Keyring>, previous: Option<&Self>) -> Result<Self, Error> {
        let (begun, now) = (Instant::now(), SystemTime::now());
        let stamps = stamps(&path).filter(|stamps| stamps.iter().all(|stamp| stamp.is_settled(now)));
        let chart = shared(read(&path, keyring)?);
        let same = previous.map(|previous| &previous.chart).filter(|old| old.digest() == chart.digest());
        Ok(Self { path, chart: same.cloned().unwrap_or(chart), begun, stamps })
    }

    fn is_current(&self) -> bool {
        self.stamps.is_some() && self.stamps == stamps(&self.path)
    }
}

fn read(path: &Path, keyring: Option<&Keyring>) -> Result<Chart, Error> {
    let metadata = fs::metadata(path).map_err(|reason| match reason.kind() {
        ErrorKind::NotFound => Error::NoSuchPath(path.to_owned()),
        _ => Error::read(path, reason),
    })?;
    let chart = match keyring {
        Some(_) if !metadata.is_file() => return Err(ProvenanceError::Unpacked.of(path.display())),
        Some(keyring) => Chart::from_archive(&read_verified(path, keyring)?),
        None => Chart::load(path),
    };
    chart.map_err(|reason| Error::load(path.display(), reason))
}

fn read_verified(path: &Path, keyring: &Keyring) -> Result<Vec<u8>, Error> {
    let provenance_path = path.with_added_extension("prov");
    let provenance = read::file(&provenance_path, MAX_DOCUMENT).map_err(|reason| match reason.kind() {
        ErrorKind::NotFound => ProvenanceError::Unsigned.of(path.display()),
        _ => Error::read(&provenance_path, reason),
    })?;
    let archive = read::file(path, MAX_FILE_BYTES).map_err(|reason| Error::read(path, reason))?;
    let file_name = path.file_name().map(|name| name.to_string_lossy().into_owned());
    let claim = Claim { file_name, digest: Digest::of(&archive) };
    provenance::verify(&claim, &provenance, keyring).map_err(|reason| reason.of(path.display()))?;
    Ok(archive)
}

/// Of an archive, or of each file that counts in a directory.
fn stamps(path: &Path) -> Option<Vec<Stamp>> {
    let stamp =
        |name, metadata: &fs::Metadata| Some(Stamp { name, length: metadata.len(), changed: changed(metadata)? });
    if path.join("Chart.yaml").exists() {
        list_directory(path).ok()?.into_iter().map(|file| stamp(file.name, &file.metadata)).collect()
    } else {
        Some(vec![stamp(String::new(), &fs::metadata(path).ok()?)?])
    }
}

#[derive(PartialEq)]
struct Stamp {
    name: String,
    length: u64,
    changed: SystemTime,
}

impl Stamp {
    /// Whether the file system's clock had ticked between the file's last change and `now`.
    fn is_settled(&self, now: SystemTime) -> bool {
        let whole_seconds = self.changed.duration_since(UNIX_EPOCH).is_ok_and(|time| time.subsec_nanos() == 0);
        let tick = Duration::from_millis(if whole_seconds { 2000 } else { 20 });
        now.duration_since(self.changed).is_ok_and(|age| age > tick)
    }
}

/// Unlike the time of modification, this one cannot be set back by a tool that copies or unpacks.
#[cfg(unix)]
fn changed(metadata: &fs::Metadata) -> Option<SystemTime> {
    use std::os::unix::fs::MetadataExt;
    UNIX_EPOCH.checked_add(Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?))
}

#[cfg(not(unix))]
fn changed(metadata: &fs::Metadata) -> Option<SystemTime> {
    metadata.modified().ok()
}
