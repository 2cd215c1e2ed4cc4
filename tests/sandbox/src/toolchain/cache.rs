//! Directories that are filled once, by whichever process gets there first.

use std::env::var_os;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

const COMPLETE: &str = ".complete";

/// Where programs are installed: `KEELSON_TOOLS`, or `keelson-tools` in the user's cache directory.
pub fn cache_directory() -> Result<PathBuf> {
    let set = |name| var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let user_cache = || set("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
    let directory = set("KEELSON_TOOLS").or_else(|| Some(user_cache()?.join("keelson-tools")));
    Ok(std::path::absolute(directory.context("there is no home directory: set KEELSON_TOOLS to a cache directory")?)?)
}

/// The directory that `fill` makes for this `name` and `recipe`. `fill` runs only if no call has completed before.
pub fn cached(name: &str, recipe: impl Hash, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    cached_in(&cache_directory()?, name, recipe, fill)
}

fn cached_in(root: &Path, name: &str, recipe: impl Hash, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    recipe.hash(&mut hasher);
    let words: Vec<_> =
        name.split(|c: char| !c.is_ascii_alphanumeric() && c != '.').filter(|w| !w.is_empty()).collect();
    let entry = format!("{}-{:08x}", words.join("-"), hasher.finish() as u32);
    let directory = root.join(&entry);
    if directory.join(COMPLETE).exists() {
        return Ok(directory);
    }

    fs::create_dir_all(root).with_context(|| format!("cannot create {}: set KEELSON_TOOLS", root.display()))?;
    let lock = File::create(root.join(format!("{entry}.lock")))?;
    lock.lock()?;
    if !directory.join(COMPLETE).exists() {
        // Written past the test runner's capture, so that a long first run explains itself.
        writeln!(std::io::stderr(), "Installing {name} into {}", directory.display())?;
        // Filled in place, since environments record their own path.
        if directory.exists() {
            fs::remove_dir_all(&directory)?;
        }
        fs::create_dir(&directory)?;
        fill(&directory).with_context(|| format!("cannot install {name}"))?;
        File::create(directory.join(COMPLETE))?;
    }
    Ok(directory)
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn racing_callers_fill_once() {
        let root = tempfile::tempdir().unwrap();
        let fills = AtomicUsize::new(0);
        let fill =
            |directory: &Path| Ok(fs::write(directory.join("n"), fills.fetch_add(1, Ordering::SeqCst).to_string())?);
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| assert!(cached_in(root.path(), "raced", 1, fill).unwrap().join("n").exists()));
            }
        });
        assert_eq!(fills.into_inner(), 1);
    }

    #[test]
    fn a_failed_install_starts_again_from_nothing() {
        let root = tempfile::tempdir().unwrap();
        let failed = cached_in(root.path(), "retried", 1, |directory| {
            fs::write(directory.join("half"), "")?;
            anyhow::bail!("the network went away")
        });
        assert!(failed.is_err());
        assert!(!cached_in(root.path(), "retried", 1, |_| Ok(())).unwrap().join("half").exists());
    }
}
