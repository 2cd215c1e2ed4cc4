//! The lock on a kubeconfig file. As for kubectl, it is held while `FILE.lock` exists.
//!
//! Ours also holds a mark, and the operating system's lock, by which one that a killed process left is known.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

const MARK: &str = "keelson\n";

pub(super) struct Lock {
    path: PathBuf,
    file: File,
}

impl Lock {
    pub fn path_for(kubeconfig: &Path) -> PathBuf {
        kubeconfig.with_added_extension("lock")
    }

    /// The lock, unless another program holds it.
    pub fn try_take(path: &Path) -> io::Result<Option<Self>> {
        let file = match File::create_new(path) {
            Ok(mut file) => {
                // Where files cannot be locked, it stays unmarked, and is never taken for abandoned.
                let _ = file.lock().and_then(|()| file.write_all(MARK.as_bytes()));
                Some(file)
            }
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => abandoned(path),
            Err(error) => return Err(error),
        };
        Ok(file.map(|file| Self { path: path.to_owned(), file }))
    }
}

fn abandoned(path: &Path) -> Option<File> {
    let mut file = File::options().read(true).write(true).open(path).ok()?;
    file.try_lock().ok()?;
    let mut text = String::new();
    file.read_to_string(&mut text).ok()?;
    (text == MARK).then_some(file)
}

impl Drop for Lock {
    fn drop(&mut self) {
        // A process that opened the file before its removal must not find the mark.
        let _ = fs::remove_file(&self.path).and_then(|()| self.file.set_len(0));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_lock_that_a_killed_keelson_left_is_taken_over() {
        let directory = tempfile::tempdir().unwrap();
        let path = Lock::path_for(&directory.path().join("config"));
        let is_free = || Lock::try_take(&path).unwrap().is_some();

        let held = Lock::try_take(&path).unwrap();
        assert!(held.is_some() && !is_free());
        drop(held);
        assert!(!path.exists());

        fs::write(&path, "").unwrap();
        assert!(!is_free());
        fs::write(&path, MARK).unwrap();
        assert!(is_free() && !path.exists());
    }
}
