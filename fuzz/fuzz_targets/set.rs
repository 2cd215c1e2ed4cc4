#![no_main]

use keelson_chart::Values;

libfuzzer_sys::fuzz_target!(|input: &str| {
    for set in [Values::set, Values::set_string, Values::set_json, Values::set_literal] {
        let mut values = Values::new();
        if input.lines().all(|line| set(&mut values, line).is_ok()) {
            assert!(values.to_json().is_object());
        }
    }
});
