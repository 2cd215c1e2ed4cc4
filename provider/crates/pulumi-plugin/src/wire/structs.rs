//! `google.protobuf.Struct`, read into and written from property values directly, in linear time.

use keelson_limits::budget::Charge;
use keelson_limits::footprint;
use prost::bytes::{Buf, Bytes};
use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, encode_key, encode_varint, skip_field};

use super::special::{self, ASSET, SECRET, SIGNATURE_KEY, UNKNOWN};
use crate::{Error, MAX_DEPTH, Map, Result, Value};

/// The only field of a Struct and of a ListValue.
const ITEM: u32 = 1;
const ENTRY_KEY: u32 = 1;
const ENTRY_VALUE: u32 = 2;
const NULL: u32 = 1;
const NUMBER: u32 = 2;
const STRING: u32 = 3;
const BOOL: u32 = 4;
const STRUCT: u32 = 5;
const LIST: u32 = 6;

pub(crate) fn decode(bytes: &[u8]) -> Result<Map> {
    read_struct(bytes, 1, &mut Charge::default())
}

/// An absent Struct reads as an empty one.
pub(crate) fn decode_optional(bytes: Option<Bytes>) -> Result<Map> {
    decode(&bytes.unwrap_or_default())
}

pub(crate) fn encode(map: &Map) -> Bytes {
    let mut writer = ReverseWriter::default();
    writer.entries(map);
    writer.reversed.reverse();
    writer.reversed.into()
}

enum Field<'a> {
    Varint(u64),
    Double(f64),
    Nested(&'a [u8]),
    Other,
}

fn malformed<E>(_: E) -> Error {
    Error::new("a property value is not valid protobuf")
}

fn next_field<'a>(input: &mut &'a [u8]) -> Result<Option<(u32, Field<'a>)>> {
    if input.is_empty() {
        return Ok(None);
    }
    let (tag, wire_type) = decode_key(input).map_err(malformed)?;
    let field = match wire_type {
        WireType::Varint => Field::Varint(decode_varint(input).map_err(malformed)?),
        WireType::SixtyFourBit => Field::Double(input.try_get_f64_le().map_err(malformed)?),
        WireType::LengthDelimited => {
            let length = usize::try_from(decode_varint(input).map_err(malformed)?).map_err(malformed)?;
            Field::Nested(input.split_off(..length).ok_or(()).map_err(malformed)?)
        }
        _ => skip_field(wire_type, tag, input, DecodeContext::default()).map(|()| Field::Other).map_err(malformed)?,
    };
    Ok(Some((tag, field)))
}

fn read_items<T, C: Default + Extend<T>>(
    mut input: &[u8],
    depth: usize,
    charge: &mut Charge,
    read_item: fn(&[u8], usize, &mut Charge) -> Result<T>,
) -> Result<C> {
    if depth > MAX_DEPTH {
        return Err(Error::new(format_args!("a property value is nested more than {MAX_DEPTH} levels deep")));
    }
    let mut items = C::default();
    while let Some(field) = next_field(&mut input)? {
        if let (ITEM, Field::Nested(item)) = field {
            charge.add(footprint::VALUE).map_err(Error::new)?;
            items.extend([read_item(item, depth, charge)?]);
        }
    }
    Ok(items)
}

fn read_struct(input: &[u8], depth: usize, charge: &mut Charge) -> Result<Map> {
    charge.add(footprint::MAP).map_err(Error::new)?;
    read_items(input, depth, charge, read_entry)
}

fn read_entry(mut input: &[u8], depth: usize, charge: &mut Charge) -> Result<(String, Value)> {
    let mut entry = (String::new(), Value::Null);
    while let Some(field) = next_field(&mut input)? {
        match field {
            (ENTRY_KEY, Field::Nested(key)) => entry.0 = read_string(key)?,
            (ENTRY_VALUE, Field::Nested(value)) => entry.1 = read_value(value, depth, charge)?,
            _ => {}
        }
    }
    Ok(entry)
}

fn read_value(mut input: &[u8], depth: usize, charge: &mut Charge) -> Result<Value> {
    let mut value = Value::Null;
    while let Some(field) = next_field(&mut input)? {
        value = match field {
            (NULL, _) => Value::Null,
            (NUMBER, Field::Double(number)) => Value::Number(number),
            (STRING, Field::Nested(text)) => special::from_string(read_string(text)?),
            (BOOL, Field::Varint(flag)) => Value::Bool(flag != 0),
            (STRUCT, Field::Nested(fields)) => special::from_object(read_struct(fields, depth + 1, charge)?),
            (LIST, Field::Nested(items)) => Value::Array(read_items(items, depth + 1, charge, read_value)?),
            _ => continue,
        };
    }
    Ok(value)
}

fn read_string(bytes: &[u8]) -> Result<String> {
    str::from_utf8(bytes).map(str::to_owned).map_err(malformed)
}

/// Writes back to front, so that each message's length is known by the time its prefix is due.
#[derive(Default)]
struct ReverseWriter {
    reversed: Vec<u8>,
}

impl ReverseWriter {
    fn forwards(&mut self, write: impl FnOnce(&mut Vec<u8>)) {
        let start = self.reversed.len();
        write(&mut self.reversed);
        self.reversed[start..].reverse();
    }

    fn scalar(&mut self, tag: u32, wire_type: WireType, bytes: &[u8]) {
        self.forwards(|out| {
            encode_key(tag, wire_type, out);
            out.extend_from_slice(bytes);
        });
    }

    fn nested(&mut self, tag: u32, write_body: impl FnOnce(&mut Self)) {
        let start = self.reversed.len();
        write_body(self);
        let length = self.reversed.len() - start;
        self.forwards(|out| {
            encode_key(tag, WireType::LengthDelimited, out);
            encode_varint(length as u64, out);
        });
    }

    fn string(&mut self, tag: u32, text: &str) {
        self.nested(tag, |body| body.forwards(|out| out.extend_from_slice(text.as_bytes())));
    }

    fn entry(&mut self, key: &str, value: &Value) {
        self.nested(ITEM, |entry| {
            entry.nested(ENTRY_VALUE, |body| body.value(value));
            entry.string(ENTRY_KEY, key);
        });
    }

    fn entries(&mut self, map: &Map) {
        map.iter().rev().for_each(|(key, value)| self.entry(key, value));
    }

    fn signed(&mut self, signature: &str, write_entries: impl FnOnce(&mut Self)) {
        self.nested(STRUCT, |body| {
            write_entries(body);
            body.entry(SIGNATURE_KEY, &signature.into());
        });
    }

    fn value(&mut self, value: &Value) {
        match value {
            Value::Null => self.scalar(NULL, WireType::Varint, &[0]),
            Value::Bool(flag) => self.scalar(BOOL, WireType::Varint, &[u8::from(*flag)]),
            Value::Number(number) => self.scalar(NUMBER, WireType::SixtyFourBit, &number.to_le_bytes()),
            Value::String(text) => self.string(STRING, text),
            Value::Unknown => self.string(STRING, UNKNOWN),
            Value::Array(items) => {
                self.nested(LIST, |list| {
                    items.iter().rev().for_each(|item| list.nested(ITEM, |body| body.value(item)))
                });
            }
            Value::Object(map) | Value::Archive(map) => self.nested(STRUCT, |body| body.entries(map)),
            Value::Secret(inner) => self.signed(SECRET, |body| body.entry("value", inner)),
            Value::Asset(asset) => self.signed(ASSET, |body| body.entries(&asset.fields())),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use prost::Message;

    use super::*;
    use crate::{Asset, AssetSource};

    fn values() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![
            Just(Value::Null),
            Just(Value::Unknown),
            any::<bool>().prop_map(Value::Bool),
            (-1e300..1e300).prop_map(Value::Number),
            ".{0,200}".prop_map(Value::String),
            ".{0,9}".prop_map(|text| Asset { hash: None, source: AssetSource::Text(text) }.into()),
            ".{1,9}".prop_map(|path| Asset { hash: Some("00".into()), source: AssetSource::Path(path) }.into()),
        ];
        leaf.prop_recursive(5, 40, 5, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..5).prop_map(Value::Array),
                prop::collection::btree_map(".{0,4}", inner.clone(), 0..5).prop_map(Value::Object),
                inner.prop_map(Value::secret),
            ]
        })
    }

    fn nested(depth: usize) -> Map {
        (1..depth).fold(Map::new(), |inner, _| Map::from([("k".to_owned(), inner.into())]))
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn values_survive_a_trip_through_the_standard_codec(value in values()) {
            let map = Map::from([("value".to_owned(), value)]);
            let standard = prost_types::Struct::decode(encode(&map)).unwrap();
            prop_assert_eq!(decode(&standard.encode_to_vec()).unwrap(), map);
        }

        #[test]
        fn a_message_cut_short_is_an_error(value in values(), cut in any::<prop::sample::Index>()) {
            let bytes = encode(&Map::from([("value".to_owned(), value)]));
            prop_assert!(decode(&bytes[..1 + cut.index(bytes.len() - 1)]).is_err());
        }
    }

    #[test]
    fn nesting_is_accepted_up_to_the_limit_and_refused_past_it() {
        assert_eq!(decode(&encode(&nested(MAX_DEPTH))).unwrap(), nested(MAX_DEPTH));
        let error = decode(&encode(&nested(MAX_DEPTH + 1))).unwrap_err();
        assert!(error.to_string().contains("nested more than 256"), "{error}");
    }
}
