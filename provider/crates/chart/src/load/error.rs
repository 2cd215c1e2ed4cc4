//! Why a chart cannot be read.

use std::io;
use std::path::PathBuf;

use crate::limits::{MAX_CHART_BYTES, MAX_CHART_FILES, MAX_SUBCHART_DEPTH};

/// A chart that cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("{} is neither a file nor a directory; remove it or list it in .helmignore", .0.display())]
    Irregular(PathBuf),
    #[error("{} links to a directory that contains it; remove it or list it in .helmignore", .0.display())]
    LinkLoop(PathBuf),
    #[error("not a chart archive: {0}; give a .tgz file or a chart's directory")]
    NotAnArchive(&'static str),
    #[error("the chart archive is damaged: {0}")]
    DamagedArchive(io::Error),
    #[error("the archive's entry {0:?} is outside the chart's directory")]
    EntryOutsideChart(String),
    #[error("the chart is larger than the limit of {} MiB once unpacked", MAX_CHART_BYTES >> 20)]
    TooLarge,
    #[error("the chart has more than the limit of {MAX_CHART_FILES} files")]
    TooManyFiles,
    #[error("subcharts are nested deeper than the limit of {MAX_SUBCHART_DEPTH} levels")]
    TooDeep,
    #[error("Chart.yaml file is missing")]
    NoChartFile,
    #[error("cannot load {file}: {problem}")]
    Invalid { file: String, problem: String },
    #[error("in the subchart charts/{name}: {cause}")]
    Subchart { name: String, cause: Box<LoadError> },
}

impl LoadError {
    pub(super) fn invalid(file: &str, problem: impl ToString) -> Self {
        Self::Invalid { file: file.to_owned(), problem: problem.to_string() }
    }

    pub(super) fn unreadable(path: &std::path::Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Unreadable { path: path.to_owned(), cause }
    }
}
