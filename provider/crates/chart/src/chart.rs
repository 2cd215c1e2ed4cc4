//! A loaded chart.

use std::sync::{Arc, OnceLock};

use aws_lc_rs::digest::{Context, SHA256};
use bytes::Bytes;

use crate::{Dependency, Lock, Metadata, Values, ValuesError};

/// A file of a chart.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct File {
    /// The path below the chart's directory, with forward slashes.
    pub name: String,
    pub data: Bytes,
}

/// A chart with its subcharts. It never changes, so one can serve any number of renders at once.
#[derive(Debug, Clone, Default)]
pub struct Chart {
    pub(crate) metadata: Metadata,
    /// Whether there is a list of dependencies, even an empty one. Helm looks at those of subcharts only then.
    pub(crate) declares_dependencies: bool,
    pub(crate) lock: Option<Lock>,
    pub(crate) values_file: Option<Bytes>,
    pub(crate) schema: Option<Bytes>,
    pub(crate) templates: Vec<File>,
    pub(crate) files: Vec<File>,
    pub(crate) subcharts: Vec<Arc<Chart>>,
    /// `Chart.yaml` and the other files that were parsed into the fields above.
    pub(crate) descriptors: Vec<File>,
    pub(crate) digest: OnceLock<String>,
}

impl Chart {
    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    pub fn lock(&self) -> Option<&Lock> {
        self.lock.as_ref()
    }

    /// `values.yaml` as it is written, with its comments.
    pub fn values_file(&self) -> Option<&Bytes> {
        self.values_file.as_ref()
    }

    /// Parses `values.yaml`. Subcharts have their own.
    pub fn defaults(&self) -> Result<Values, ValuesError> {
        Values::of_chart(&format!("{}/values.yaml", self.metadata.name), self.values_file.as_deref().unwrap_or(&[]))
    }

    /// `values.schema.json` as it is written.
    pub fn schema(&self) -> Option<&Bytes> {
        self.schema.as_ref()
    }

    /// Everything under `templates/`.
    pub fn templates(&self) -> &[File] {
        &self.templates
    }

    /// What templates see as `.Files`: the README, `crds/` and so on.
    pub fn files(&self) -> &[File] {
        &self.files
    }

    /// The charts under `charts/`, whether or not they are listed or enabled.
    pub fn subcharts(&self) -> &[Arc<Chart>] {
        &self.subcharts
    }

    /// The same chart with other subcharts, as after a dependency update.
    #[must_use]
    pub fn with_subcharts(&self, subcharts: Vec<Arc<Chart>>) -> Self {
        Self { subcharts, digest: OnceLock::new(), ..self.clone() }
    }

    /// The listed dependencies that are not under `charts/`. A chart with any cannot be rendered.
    pub fn missing_dependencies(&self) -> impl Iterator<Item = &Dependency> {
        let is_present = |name: &str| self.subcharts.iter().any(|subchart| subchart.metadata.name == name);
        self.metadata.dependencies.iter().filter(move |dependency| !is_present(&dependency.name))
    }

    /// The bytes that the chart and its subcharts hold in memory.
    pub fn size(&self) -> usize {
        let own: usize = self.contents().map(|(_, data)| data.len()).sum();
        own + self.subcharts.iter().map(|subchart| subchart.size()).sum::<usize>()
    }

    /// `sha256:` and a hash of every file's name and content, subcharts included.
    ///
    /// It ignores times, the order of files, where the chart is and how it was packed. It is kept in users' state, so
    /// its derivation must never change.
    pub fn digest(&self) -> &str {
        self.digest.get_or_init(|| {
            let mut own: Vec<_> = self.contents().collect();
            own.sort_unstable();
            let mut subcharts: Vec<_> =
                self.subcharts.iter().map(|chart| ("charts/", chart.digest().as_bytes())).collect();
            subcharts.sort_unstable();
            let mut hash = Context::new(&SHA256);
            for part in own.into_iter().chain(subcharts).flat_map(|(name, data)| [name.as_bytes(), data]) {
                hash.update(&(part.len() as u64).to_be_bytes());
                hash.update(part);
            }
            format!("sha256:{}", hex::encode(hash.finish()))
        })
    }

    fn contents(&self) -> impl Iterator<Item = (&str, &[u8])> {
        let files = self.descriptors.iter().chain(&self.templates).chain(&self.files);
        let values = self.values_file.as_deref().map(|data| ("values.yaml", data));
        let schema = self.schema.as_deref().map(|data| ("values.schema.json", data));
        files.map(|file| (file.name.as_str(), &*file.data)).chain(values).chain(schema)
    }
}
