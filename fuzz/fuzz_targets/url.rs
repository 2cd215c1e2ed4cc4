#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let _ = keelson_fuzz::execute(r#"{{ urlParse .a | urlJoin }}{{ urlJoin (dict "userinfo" .b "path" .c) }}"#, input);
});
