//! The generated files: the types in `schema/` give `schema.json`, which gives the SDKs and the reference.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use keelson_sandbox::toolchain::workspace;
use keelson_sdk_gen::Package;

pub const NODEJS: &str = "sdks/nodejs";
pub const PYTHON: &str = "sdks/python";

/// Writes the files that are out of date, and removes from `sdks/` those that are no longer generated.
pub fn run() -> Result<()> {
    let files = files()?;
    for path in stale(workspace(), &files)? {
        let target = workspace().join(&path);
        match files.get(&path) {
            Some(text) => target.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&target, text)),
            None => fs::remove_file(&target),
        }
        .with_context(|| format!("cannot update {}", target.display()))?;
        println!("{}", path.display());
    }
    Ok(())
}

/// Fails if a generated file is out of date.
pub fn check() -> Result<()> {
    let stale = stale(workspace(), &files()?)?;
    ensure!(stale.is_empty(), "run `cargo xtask generate`, and commit these: {stale:#?}");
    Ok(())
}

/// Every generated file, by its path in the checkout.
fn files() -> Result<BTreeMap<PathBuf, String>> {
    let schema = keelson_schema::pulumi::generate()?;
    let package = Package::parse(&schema)?;
    let mut files = BTreeMap::from([
        ("schema/schema.json".into(), schema),
        ("docs/reference.md".into(), package.reference()?),
        ("package.json".into(), package.nodejs_root_manifest(NODEJS)?),
    ]);
    for (directory, sdk) in [(NODEJS, package.nodejs()?), (PYTHON, package.python()?)] {
        files.extend(sdk.into_iter().map(|file| (Path::new(directory).join(file.path), file.text)));
    }
    Ok(files)
}

/// The paths under `root` that differ from `files`, or that are in an SDK and should not be.
fn stale(root: &Path, files: &BTreeMap<PathBuf, String>) -> Result<Vec<PathBuf>> {
    let is_current = |path: &Path, text: &str| {
        fs::read_to_string(root.join(path)).is_ok_and(|found| found.replace("\r\n", "\n") == text)
    };
    let mut stale: Vec<PathBuf> =
        files.iter().filter(|(path, text)| !is_current(path, text)).map(|(path, _)| path.clone()).collect();
    let mut directories: Vec<&Path> =
        files.keys().filter(|path| path.starts_with("sdks")).flat_map(|path| path.parent()).collect();
    directories.sort();
    directories.dedup();
    for directory in directories.into_iter().filter(|directory| root.join(directory).is_dir()) {
        for entry in fs::read_dir(root.join(directory))? {
            let path = directory.join(entry?.file_name());
            if is_source(&path) && !files.contains_key(&path) {
                stale.push(path);
            }
        }
    }
    Ok(stale)
}

/// Anything else in an SDK's directory was left by a package manager, and is not ours to remove.
fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|extension| ["js", "ts", "py"].iter().any(|source| extension == *source))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_committed_files_are_current() {
        check().unwrap();
    }

    #[test]
    fn an_edited_a_missing_and_a_leftover_file_are_each_stale() {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir_all(root.path().join("sdks/a")).unwrap();
        for (name, text) in [("same.py", "1"), ("edited.py", "2"), ("leftover.py", "1"), ("package-lock.json", "1")] {
            fs::write(root.path().join("sdks/a").join(name), text).unwrap();
        }
        let path = |name: &str| Path::new("sdks/a").join(name);
        let files = ["same.py", "edited.py", "missing.py"].map(|name| (path(name), "1".to_owned()));
        assert_eq!(stale(root.path(), &files.into()).unwrap(), ["edited.py", "missing.py", "leftover.py"].map(path));
    }
}
