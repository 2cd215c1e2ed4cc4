//! Reads charts from directories and archives.

use std::path::Path;

use crate::{Chart, File};

/// A chart that cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct LoadError(String);

impl Chart {
    /// Reads a directory or a `.tgz` file.
    pub fn load(_path: &Path) -> Result<Self, LoadError> {
        todo!()
    }

    /// Reads the bytes of a `.tgz` file.
    pub fn from_archive(_archive: &[u8]) -> Result<Self, LoadError> {
        todo!()
    }

    /// Builds a chart from its files. Subcharts are directories or archives under `charts/`.
    pub fn from_files(_files: Vec<File>) -> Result<Self, LoadError> {
        todo!()
    }

    /// The same chart with other subcharts, as after a dependency update.
    #[must_use]
    pub fn with_subcharts(self, subcharts: Vec<std::sync::Arc<Chart>>) -> Self {
        Self { subcharts, digest: std::sync::OnceLock::new(), ..self }
    }
}

/// The files of a chart's directory that its `.helmignore` lets through.
pub fn read_directory(_directory: &Path) -> Result<Vec<File>, LoadError> {
    todo!()
}
