//! One ordinary gzip member, assembled from pieces that were compressed apart.
//!
//! A record is rewritten whenever its status changes, but only its last few hundred bytes differ. So the large pieces
//! are compressed once, and the header's extra field, which other readers skip, says where each of them ends.

use std::io::{self, BufWriter, Read, Write};

use bytes::{Buf, BufMut, Bytes};
use crc32fast::Hasher;
use flate2::Compression;
use flate2::bufread::{DeflateDecoder, MultiGzDecoder};
use flate2::write::DeflateEncoder;

const MAGIC: [u8; 3] = [0x1f, 0x8b, 8];
/// The fixed header: deflate, an extra field, no time, an unknown system.
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 4, 0, 0, 0, 0, 0, 255];
/// The name of our subfield. Its second byte is the version of the layout.
const INDEX_ID: [u8; 2] = *b"K1";
const INDEX_ENTRY_BYTES: usize = 12;
const FINAL_EMPTY_BLOCK: [u8; 2] = [3, 0];

/// How far a record may expand. Helm's own limit on a chart is 100 MiB, before base64.
pub const MAX_EXPANDED_BYTES: u64 = 256 << 20;

/// Deflate blocks that refer to nothing before them and end on a byte, so that they can follow any others.
#[derive(Clone, Debug)]
pub struct Piece {
    blocks: Bytes,
    crc: u32,
    expanded: u32,
}

impl Piece {
    /// Compresses what `write` writes, or gives `None` as soon as that takes more than `limit` bytes.
    pub fn compress(
        level: Compression,
        limit: usize,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Option<Self> {
        let mut sink = Sink { encoder: DeflateEncoder::new(Vec::new(), level), crc: Hasher::new(), limit };
        let mut buffered = BufWriter::with_capacity(32 << 10, &mut sink);
        write(&mut buffered).and_then(|()| buffered.flush()).ok()?;
        drop(buffered);
        let expanded = u32::try_from(sink.encoder.total_in()).ok()?;
        let blocks = Bytes::from(std::mem::take(sink.encoder.get_mut()));
        (blocks.len() <= limit).then(|| Self { blocks, crc: sink.crc.finalize(), expanded })
    }

    /// The compressed size.
    pub fn size(&self) -> usize {
        self.blocks.len()
    }

    /// Appends the piece's text to `out`.
    pub fn expand_into(&self, out: &mut Vec<u8>) -> io::Result<()> {
        let start = out.len();
        let expected = u64::from(self.expanded).min(MAX_EXPANDED_BYTES);
        let blocks = Read::chain(&self.blocks[..], &FINAL_EMPTY_BLOCK[..]);
        DeflateDecoder::new(blocks).take(expected).read_to_end(out)?;
        if crc32fast::hash(&out[start..]) != self.crc {
            return Err(io::Error::other("the checksum does not match"));
        }
        Ok(())
    }
}

struct Sink {
    encoder: DeflateEncoder<Vec<u8>>,
    crc: Hasher,
    limit: usize,
}

impl Write for Sink {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        if self.encoder.get_ref().len() > self.limit {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let written = self.encoder.write(text)?;
        self.crc.update(&text[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.encoder.flush()
    }
}

/// The gzip file of the pieces' texts, one after another.
pub fn join(pieces: &[&Piece]) -> Vec<u8> {
    let index_bytes = (pieces.len() * INDEX_ENTRY_BYTES) as u16;
    let mut file = Vec::with_capacity(pieces.iter().map(|piece| piece.size()).sum::<usize>() + 128);
    file.put_slice(&HEADER);
    file.put_u16_le(index_bytes + 4);
    file.put_slice(&INDEX_ID);
    file.put_u16_le(index_bytes);
    for piece in pieces {
        file.put_u32_le(piece.size() as u32);
        file.put_u32_le(piece.crc);
        file.put_u32_le(piece.expanded);
    }
    let (mut crc, mut expanded) = (Hasher::new(), 0u32);
    for piece in pieces {
        file.put_slice(&piece.blocks);
        crc.combine(&Hasher::new_with_initial_len(piece.crc, piece.expanded.into()));
        expanded = expanded.wrapping_add(piece.expanded);
    }
    file.put_slice(&FINAL_EMPTY_BLOCK);
    file.put_u32_le(crc.finalize());
    file.put_u32_le(expanded);
    file
}

/// The pieces of a file that [`join`] made, or `None` for any other.
pub fn split<const N: usize>(file: &Bytes) -> Option<[Piece; N]> {
    let (id, rest) = file.strip_prefix(&HEADER)?.get(2..)?.split_at_checked(2)?;
    let (mut index, mut blocks) = rest.get(2..)?.split_at_checked(N * INDEX_ENTRY_BYTES)?;
    if id != INDEX_ID {
        return None;
    }
    let mut pieces = Vec::with_capacity(N);
    while index.has_remaining() {
        let (own, after) = blocks.split_at_checked(index.get_u32_le() as usize)?;
        pieces.push(Piece { blocks: file.slice_ref(own), crc: index.get_u32_le(), expanded: index.get_u32_le() });
        blocks = after;
    }
    pieces.try_into().ok()
}

/// The text of any gzip file. Like Helm, this takes what is not gzip to be the text itself.
pub fn expand(file: &[u8]) -> io::Result<Vec<u8>> {
    if !file.starts_with(&MAGIC) {
        return Ok(file.to_vec());
    }
    let mut text = Vec::new();
    MultiGzDecoder::new(file).take(MAX_EXPANDED_BYTES + 1).read_to_end(&mut text)?;
    if text.len() as u64 > MAX_EXPANDED_BYTES {
        return Err(io::Error::other(format!("it expands to more than {} MiB", MAX_EXPANDED_BYTES >> 20)));
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use flate2::read::GzDecoder;
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn piece(text: &[u8]) -> Piece {
        Piece::compress(Compression::fast(), usize::MAX, |out| out.write_all(text)).unwrap()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn joined_pieces_are_one_gzip_member_and_come_apart_again(a in vec(0..4u8, 0..3000), b in any::<Vec<u8>>()) {
            let file = Bytes::from(join(&[&piece(&a), &piece(&b)]));
            let mut whole = Vec::new();
            GzDecoder::new(&file[..]).read_to_end(&mut whole).unwrap();
            prop_assert_eq!(whole, [&a[..], &b[..]].concat());

            let [_, second] = split(&file).unwrap();
            let mut text = Vec::new();
            second.expand_into(&mut text).unwrap();
            prop_assert_eq!(text, b);
        }

        #[test]
        fn a_damaged_file_never_yields_other_text(text in any::<Vec<u8>>(), at: usize, byte: u8) {
            let mut file = join(&[&piece(&text)]);
            let at = at % file.len();
            file[at] = byte;
            let mut read = Vec::new();
            if let Some([only]) = split(&file.into()) && only.expand_into(&mut read).is_ok() {
                prop_assert_eq!(read, text);
            }
        }
    }
}
