//! Unpacks a `.tgz` file in memory. All its files share one buffer.

use std::io::{self, Read};

use bytes::Bytes;
use flate2::bufread::GzDecoder;

use super::{Budget, LoadError};
use crate::File;

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
/// Deflate cannot shrink anything further than this.
const BEST_RATIO: usize = 1032;

pub(super) fn unpack(archive: &[u8], budget: &mut Budget) -> Result<Vec<File>, LoadError> {
    let tar = Bytes::from(decompress(archive, budget)?);
    let mut reader = tar::Archive::new(io::Cursor::new(&tar[..]));
    let mut files = Vec::new();
    for entry in reader.entries_with_seek().map_err(LoadError::DamagedArchive)? {
        let entry = entry.map_err(LoadError::DamagedArchive)?;
        budget.take_file()?;
        let (kind, path) = (entry.header().entry_type(), entry.path_bytes());
        if kind.is_dir() || kind.is_pax_global_extensions() || path.ends_with(b"/") {
            continue;
        }
        let start = entry.raw_file_position() as usize;
        let end = start.checked_add(entry.size() as usize).filter(|&end| end <= tar.len() && !kind.is_gnu_sparse());
        let end = end.ok_or_else(|| LoadError::DamagedArchive(io::ErrorKind::UnexpectedEof.into()))?;
        files.push(File { name: name_in_chart(&String::from_utf8_lossy(&path))?, data: tar.slice(start..end) });
    }
    Ok(files)
}

fn decompress(mut archive: &[u8], budget: &mut Budget) -> Result<Vec<u8>, LoadError> {
    if !archive.starts_with(&GZIP_MAGIC) {
        return Err(LoadError::NotAnArchive(describe(archive)));
    }
    // A gzip file ends with its unpacked size. It is only a hint: anything may follow the compressed data.
    let stated = archive.last_chunk().map_or(0, |size| u32::from_le_bytes(*size) as usize);
    let mut tar = Vec::with_capacity(stated.min(archive.len().saturating_mul(BEST_RATIO)).min(budget.bytes) + 1);
    while archive.starts_with(&GZIP_MAGIC) && tar.len() <= budget.bytes {
        let room = budget.bytes + 1 - tar.len();
        GzDecoder::new(&mut archive).take(room as u64).read_to_end(&mut tar).map_err(LoadError::DamagedArchive)?;
    }
    budget.take_bytes(tar.len() as u64)?;
    Ok(tar)
}

fn describe(content: &[u8]) -> &'static str {
    match content.trim_ascii_start() {
        [] => "it is empty",
        [b'<', ..] => "it is a web page",
        [b'P', b'K', 3, 4, ..] => "it is a zip file",
        text if text.starts_with(b"version https://git-lfs") => {
            "it is a Git LFS pointer, whose content was not fetched"
        }
        _ if content.get(257..262) == Some(b"ustar") => "it is a tar file that is not compressed",
        _ => "it is not compressed with gzip",
    }
}

/// An entry's path without the chart's own directory, which it may not leave.
fn name_in_chart(path: &str) -> Result<String, LoadError> {
    let outside = || LoadError::EntryOutsideChart(path.to_owned());
    let (_, below) = path.split_once(['/', '\\']).ok_or_else(outside)?;
    let has_drive = matches!(below.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic());
    if below.starts_with(['/', '\\']) || has_drive {
        return Err(outside());
    }
    let mut parts = Vec::new();
    for part in below.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop().ok_or_else(outside)?),
            name => parts.push(name),
        }
    }
    if parts.is_empty() { Err(outside()) } else { Ok(parts.join("/")) }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn no_path_leads_out_of_the_chart(path in r"a([/\\]{1,2}(a|c:|\.{0,3})){0,5}") {
            if let Ok(name) = name_in_chart(&path) {
                prop_assert!(name.split(['/', '\\']).all(|part| !matches!(part, "" | "." | "..")), "{}", name);
            }
        }
    }
}
