#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Ok(text) = keelson_yaml::decode_text(input) else { return };
    for document in keelson_yaml::documents(&text) {
        match document.to_json() {
            Ok(value) => assert_eq!(keelson_yaml::to_json(&keelson_yaml::from_json(&value)), Ok(value)),
            Err(error) => drop(error.excerpt(&text)),
        }
    }
});
