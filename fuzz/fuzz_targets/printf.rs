#![no_main]

use keelson_gotemplate::{List, Map, Value, fmt};

libfuzzer_sys::fuzz_target!(|input: (u8, i64, f64, &[u8])| {
    let (first, integer, float, format) = input;
    let mut arguments = [
        Value::Int(integer),
        float.into(),
        format.into(),
        Value::Nil,
        Value::Bytes(format.into()),
        Value::Complex(float, -float),
        List::from_iter([Value::Uint64(integer as u64), true.into()]).into(),
        Map::from_iter([("key", float)]).into(),
    ];
    arguments.rotate_left(usize::from(first % 8));
    let _ = fmt::sprintf(format, &arguments);
});
