#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    keelson_fuzz::holds(
        "{{ $value := mustFromJson .all }}{{ $_ := toToml (dict 1 $value) }}\
         {{ toPrettyJson $value | mustFromJson | deepEqual $value }}",
        input,
    );
});
