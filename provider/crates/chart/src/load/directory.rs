//! Reads an unpacked chart.

use std::fs;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use super::ignore::{self, Rules};
use super::{Budget, LoadError};
use crate::File;
use crate::limits::MAX_CHART_BYTES;

/// A file of a chart's directory that has not been read.
#[derive(Debug, Clone)]
pub struct ListedFile {
    /// The path below the chart's directory, with forward slashes.
    pub name: String,
    pub path: PathBuf,
    /// Of the file itself, where `path` is a link.
    pub metadata: fs::Metadata,
}

/// The files of a chart's directory that its `.helmignore` lets through, in Helm's order. Links are followed.
pub fn list_directory(directory: &Path) -> Result<Vec<ListedFile>, LoadError> {
    let rules = match read_file(&directory.join(ignore::FILE_NAME)) {
        Err(LoadError::Unreadable { cause, .. }) if cause.kind() == ErrorKind::NotFound => Vec::new(),
        other => other?,
    };
    let mut walk =
        Walk { rules: Rules::parse(&rules)?, budget: Budget::default(), followed: Vec::new(), files: Vec::new() };
    walk.directory(directory, "")?;
    Ok(walk.files)
}

/// Reads the files that [`list_directory`] finds.
pub fn read_directory(directory: &Path) -> Result<Vec<File>, LoadError> {
    // A wrong path, such as a home directory, should not be read whole before it is refused.
    fs::read_dir(directory).map_err(LoadError::unreadable(directory))?;
    if !directory.join("Chart.yaml").exists() {
        return Err(LoadError::NoChartFile);
    }
    let read = |ListedFile { name, path, .. }| Ok(File { name, data: read_file(&path)?.into() });
    list_directory(directory)?.into_iter().map(read).collect()
}

/// Reads a file of at most a chart's size. Opening a pipe would wait for ever, so only regular files are opened.
pub(super) fn read_file(path: &Path) -> Result<Vec<u8>, LoadError> {
    let metadata = fs::metadata(path).map_err(LoadError::unreadable(path))?;
    if !metadata.is_file() {
        return Err(LoadError::Irregular(path.to_owned()));
    }
    Budget::default().take_bytes(metadata.len())?;
    let mut data = Vec::with_capacity(metadata.len() as usize + 1);
    let file = fs::File::open(path).map_err(LoadError::unreadable(path))?;
    file.take(MAX_CHART_BYTES as u64).read_to_end(&mut data).map_err(LoadError::unreadable(path))?;
    Ok(data)
}

struct Walk {
    rules: Rules,
    budget: Budget,
    /// Where the links lead that the walk is inside.
    followed: Vec<PathBuf>,
    files: Vec<ListedFile>,
}

impl Walk {
    fn directory(&mut self, directory: &Path, prefix: &str) -> Result<(), LoadError> {
        let entries = fs::read_dir(directory).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let mut entries = entries.map_err(LoadError::unreadable(directory))?;
        entries.sort_by_cached_key(fs::DirEntry::file_name);
        for entry in entries {
            let (name, path) = (format!("{prefix}{}", entry.file_name().to_string_lossy()), entry.path());
            let metadata = fs::metadata(&path);
            if self.rules.ignores(&name, metadata.as_ref().is_ok_and(fs::Metadata::is_dir)) {
                continue;
            }
            let metadata = metadata.map_err(LoadError::unreadable(&path))?;
            self.budget.take_file()?;
            if metadata.is_file() {
                self.budget.take_bytes(metadata.len())?;
                self.files.push(ListedFile { name, path, metadata });
            } else if !metadata.is_dir() {
                return Err(LoadError::Irregular(path));
            } else if entry.file_type().is_ok_and(|kind| kind.is_symlink()) {
                self.linked_directory(path, &(name + "/"))?;
            } else {
                self.directory(&path, &(name + "/"))?;
            }
        }
        Ok(())
    }

    fn linked_directory(&mut self, link: PathBuf, prefix: &str) -> Result<(), LoadError> {
        let target = link.canonicalize().map_err(LoadError::unreadable(&link))?;
        if self.followed.contains(&target) {
            return Err(LoadError::LinkLoop(link));
        }
        self.followed.push(target);
        self.directory(&link, prefix)?;
        self.followed.pop();
        Ok(())
    }
}
