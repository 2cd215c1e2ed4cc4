#![no_main]

// It is private to its crate, and needs nothing else of it.
#[path = "../../provider/crates/release/src/record/gzip.rs"]
mod gzip;

use gzip::Piece;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let _ = gzip::expand(input);

    // A sound file of two pieces, with the input's first bytes saying where to damage it and how.
    let Some(([at, mask], text)) = input.split_first_chunk() else { return };
    let (first, second) = text.split_at(text.len() / 2);
    let piece = |text| Piece::compress(flate2::Compression::fast(), usize::MAX, |out| out.write_all(text)).unwrap();
    let mut file = gzip::join(&[&piece(first), &piece(second)]);
    assert_eq!(gzip::expand(&file).unwrap(), text);

    let at = usize::from(*at) % file.len();
    file[at] ^= mask;
    let mut read = Vec::new();
    let pieces = gzip::split::<2>(&file.into());
    if pieces.is_some_and(|pieces| pieces.iter().all(|piece| piece.expand_into(&mut read).is_ok())) {
        assert_eq!(read, text);
    }
});
