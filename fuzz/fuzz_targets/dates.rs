#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let template = "{{ $time := toDate .a .b | dateModify .c }}{{ $time }}{{ date .a $time }}{{ date .a (int .b) }}\
                    {{ ago $time }}{{ durationRound .c }}{{ duration .c }}{{ $time.AddDate (int .a) (int .b) (int .c) }}";
    let _ = keelson_fuzz::execute(template, input);
});
