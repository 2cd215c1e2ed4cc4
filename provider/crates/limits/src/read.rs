//! Reads files and streams, of which some never end.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

/// The most bytes in values, a manifest, an asset, a keyring or a chart's archive.
pub const MAX_FILE_BYTES: usize = 128 << 20;
/// The most bytes in a kubeconfig, a list of repositories or logins, a certificate, a key or a token.
pub const MAX_SETTINGS_BYTES: usize = 16 << 20;

/// The contents of a file. One that is known to be too large is not read.
pub fn file(path: impl AsRef<Path>, limit: usize) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let stated = usize::try_from(file.metadata()?.len()).unwrap_or(usize::MAX);
    check(stated, limit)?;
    fill(Vec::with_capacity(stated), file, limit)
}

/// All that a stream gives.
pub fn stream(input: impl Read, limit: usize) -> io::Result<Vec<u8>> {
    fill(Vec::new(), input, limit)
}

/// Refuses a length above the limit, which is a number of whole MiB.
pub fn check(length: usize, limit: usize) -> io::Result<()> {
    if length > limit {
        let problem = format!("it is larger than the limit of {} MiB", limit >> 20);
        return Err(io::Error::new(ErrorKind::FileTooLarge, problem));
    }
    Ok(())
}

fn fill(mut contents: Vec<u8>, input: impl Read, limit: usize) -> io::Result<Vec<u8>> {
    check(input.take(limit as u64 + 1).read_to_end(&mut contents)?, limit)?;
    Ok(contents)
}
