#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Err(error) = keelson_fuzz::execute(input, b"one\n2\n{{ .a }}") {
        assert!(!error.to_string().is_empty());
    }
});
