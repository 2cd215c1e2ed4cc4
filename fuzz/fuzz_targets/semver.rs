#![no_main]

use keelson_chart::semver::{Range, Version};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (range, version) = input.split_once('\n').unwrap_or((input, "1.2.3"));
    let _ = Version::parse_strict(version);
    let Ok(version) = Version::parse(version) else { return };
    assert!(Version::parse(version.original()).is_ok_and(|again| again == version));
    if let Ok(range) = Range::parse(range) {
        range.matches(&version);
    }
});
