#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    keelson_fuzz::holds(
        r#"{{ $_ := list (regexReplaceAll .a .b .c) (regexSplit .a .b -1) }}{{ eq .b (regexReplaceAll .a .b "${0}") }}"#,
        input,
    );
});
