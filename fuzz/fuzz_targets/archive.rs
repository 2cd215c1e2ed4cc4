#![no_main]

use std::io::Read;

use flate2::Compression;
use flate2::read::GzEncoder;

// The input is the tar file: hardly any change to a compressed one gets past its checksum.
libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut archive = Vec::new();
    GzEncoder::new(input, Compression::none()).read_to_end(&mut archive).unwrap();
    let _ = keelson_chart::Chart::from_archive(&archive);
});
