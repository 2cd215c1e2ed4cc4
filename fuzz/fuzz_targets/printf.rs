#![no_main]

use keelson_gotemplate::{List, Map, Value, fmt};

libfuzzer_sys::fuzz_target!(|input: (u8, i64, f64, &[u8])| {
    let (first, integer, float, format) = input;
    // A width of thousands to millions only pads, and each such run would cost as much as a thousand others.
    let length = |digits: &[u8]| digits.iter().skip_while(|&&digit| digit == b'0').count();
    let is_wide = format.split(|byte| !byte.is_ascii_digit()).any(|digits| (4..=8).contains(&length(digits)));
    if is_wide || (format.contains(&b'*') && (1_000..=1_000_000).contains(&integer.unsigned_abs())) {
        return;
    }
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
