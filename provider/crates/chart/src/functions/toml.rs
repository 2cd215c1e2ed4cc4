//! Values to and from TOML.

use keelson_gotemplate::limits::{Walk, check_text};
use keelson_gotemplate::{Composite, Element, Error, ErrorKind, Functions, List, Map, Result, Str, Value, fmt};
use keelson_limits::{budget, footprint};

use super::convert::to_list;
use super::dates::{Time, Zone};
use super::marshal::error_map;

const TABLES: &Composite = &Composite::plain("[]map[string]interface {}", Element::Other);
/// The zones that mark a time as having none in TOML, and the layout of each.
const LOCAL_TIMES: [(&str, &str); 3] = [
    ("datetime-local", "2006-01-02T15:04:05.999999999"),
    ("date-local", "2006-01-02"),
    ("time-local", "15:04:05.999999999"),
];

pub(super) fn register(functions: &mut Functions) {
    functions.add("mustToToml", |value: Value| write(&value));
    functions.add("toToml", |value: Value| match write(&value) {
        Err(error) if error.kind() == ErrorKind::Execution && !value.is_nil() => Ok(error.message().into()),
        result => result,
    });
    functions.add("fromToml", |text: Str| read(&text));
}

fn read(text: &Str) -> Result<Value> {
    // The parser lists every token first, and each byte may be one. Then it builds two trees.
    let tables = memchr::memchr3_iter(b'.', b'{', b'[', text).count();
    budget::check(text.len() * footprint::VALUE + tables * budget::COPIES * footprint::MAP)?;
    Ok(match toml::from_str(&text.to_str_lossy()) {
        Ok(table) => convert(toml::Value::Table(table)),
        Err(error) => error_map(format_args!("toml: {}", error.message())),
    })
}

fn convert(value: toml::Value) -> Value {
    match value {
        toml::Value::String(text) => text.into(),
        toml::Value::Integer(number) => Value::Int64(number),
        toml::Value::Float(number) => number.into(),
        toml::Value::Boolean(truth) => truth.into(),
        toml::Value::Datetime(time) => convert_time(time.to_string().as_bytes()).map_or(Value::Nil, Value::from),
        toml::Value::Array(items) => {
            let are_tables = !items.is_empty() && items.iter().all(toml::Value::is_table);
            List::of_type(if are_tables { TABLES } else { Composite::LIST }, items.into_iter().map(convert).collect())
                .into()
        }
        toml::Value::Table(table) => {
            table.into_iter().map(|(key, value)| (key, convert(value))).collect::<Map>().into()
        }
    }
}

fn convert_time(text: &[u8]) -> Option<Time> {
    let local = |(zone, layout): &(&str, &str)| Time::parse(layout.as_bytes(), text, Zone::Fixed(0, (*zone).into()));
    Time::parse(Time::RFC_3339, text, Zone::UTC).or_else(|| LOCAL_TIMES.iter().find_map(local))
}

fn write(value: &Value) -> Result<Vec<u8>> {
    if value.is_nil() {
        return Err(Error::new("the value to write is not set"));
    }
    let mut writer = Writer::default();
    match place(value)? {
        Place::Table(entries) => writer.entries(entries, &mut Walk::default())?,
        Place::Tables(_) => return Err(Error::new("toml: top-level values must be Go maps or structs")),
        Place::Nowhere if value.as_map().is_some() => {}
        Place::Nowhere | Place::Inline => writer.inline(value, &mut Walk::default())?,
    }
    Ok(writer.output)
}

/// Where in its table a value is written.
enum Place {
    Nowhere,
    Inline,
    Table(Vec<(Str, Value)>),
    Tables(List),
}

fn is_table(value: &Value) -> bool {
    match value {
        Value::Object(object) => !object.fields().is_empty(),
        _ => value.as_map().is_some(),
    }
}

fn is_nil(value: &Value) -> bool {
    value.is_nil() || value.as_map().is_some_and(Map::is_nil) || value.as_list().is_some_and(List::is_nil)
}

fn place(value: &Value) -> Result<Place> {
    Ok(match value {
        _ if is_nil(value) => Place::Nowhere,
        Value::Map(map) => Place::Table(map.sorted_entries()),
        Value::Object(object) if is_table(value) => {
            Place::Table(object.fields().into_iter().map(|(name, value)| (name.into(), value)).collect())
        }
        Value::List(list) if list.iter().any(is_nil) => {
            return Err(Error::new("toml: cannot encode array with nil element"));
        }
        Value::List(list) if !list.is_empty() && list.iter().all(is_table) => Place::Tables(list.clone()),
        _ => Place::Inline,
    })
}

/// Puts the entries that are tables last.
fn arrange(entries: Vec<(Str, Value)>) -> Result<Vec<(Str, Value, Place)>> {
    let placed = entries.into_iter().map(|(key, value)| place(&value).map(|place| (key, value, place)));
    let mut placed = placed.collect::<Result<Vec<_>>>()?;
    placed.sort_by_key(|(_, _, place)| matches!(place, Place::Table(_) | Place::Tables(_)));
    Ok(placed)
}

#[derive(Default)]
struct Writer {
    output: Vec<u8>,
    path: Vec<Str>,
}

impl Writer {
    fn text(&mut self, text: impl AsRef<[u8]>) {
        self.output.extend_from_slice(text.as_ref());
    }

    fn indent(&mut self) {
        self.output.resize(self.output.len() + 2 * (self.path.len() - 1), b' ');
    }

    fn entries(&mut self, entries: Vec<(Str, Value)>, walk: &mut Walk) -> Result<()> {
        for (key, value, place) in arrange(entries)? {
            self.path.push(key.clone());
            match place {
                Place::Nowhere => {}
                Place::Inline => {
                    self.indent();
                    self.pair(&key, &value, walk)?;
                    self.text("\n");
                }
                Place::Table(entries) => self.table(("[", "]\n"), self.path.len() == 1, entries, walk)?,
                Place::Tables(list) => {
                    for item in list.iter() {
                        if let Place::Table(entries) = self::place(item)? {
                            self.table(("[[", "]]\n"), true, entries, walk)?;
                        }
                    }
                }
            }
            self.path.pop();
        }
        Ok(())
    }

    fn table(
        &mut self,
        brackets: (&str, &str),
        set_apart: bool,
        entries: Vec<(Str, Value)>,
        walk: &mut Walk,
    ) -> Result<()> {
        if set_apart && !self.output.is_empty() {
            self.text("\n");
        }
        self.indent();
        for (index, key) in self.path.clone().iter().enumerate() {
            self.text(if index == 0 { brackets.0 } else { "." });
            self.key(key)?;
        }
        self.text(brackets.1);
        walk.descend(|walk| self.entries(entries, walk))
    }

    fn pair(&mut self, key: &[u8], value: &Value, walk: &mut Walk) -> Result<()> {
        self.key(key)?;
        self.text(" = ");
        self.inline(value, walk)
    }

    fn key(&mut self, key: &[u8]) -> Result<()> {
        if !key.is_empty() && key.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(byte)) {
            self.text(key);
        } else {
            self.string(key);
        }
        check_text(self.output.len())
    }

    fn inline(&mut self, value: &Value, walk: &mut Walk) -> Result<()> {
        if let Place::Table(entries) = place(value)? {
            walk.descend(|walk| self.inline_table(entries, walk))?;
        } else if let Some(list) = to_list(value)? {
            self.text("[");
            for (index, item) in list.iter().enumerate() {
                self.text(if index > 0 { ", " } else { "" });
                walk.descend(|walk| self.inline(item, walk))?;
            }
            self.text("]");
        } else {
            self.scalar(value)?;
        }
        check_text(self.output.len())
    }

    fn inline_table(&mut self, entries: Vec<(Str, Value)>, walk: &mut Walk) -> Result<()> {
        let entries = arrange(entries)?;
        self.text("{");
        for (index, (key, value, _)) in entries.iter().enumerate().filter(|(_, (_, value, _))| !is_nil(value)) {
            self.pair(key, value, walk)?;
            self.text(if index + 1 < entries.len() { ", " } else { "" });
        }
        self.text("}");
        Ok(())
    }

    fn scalar(&mut self, value: &Value) -> Result<()> {
        let text = fmt::to_text(value)?;
        match (value, value.downcast::<Time>()) {
            (_, Some(time)) => {
                let local =
                    LOCAL_TIMES.iter().find(|(zone, _)| time.fixed_zone_name().is_some_and(|name| name == zone));
                self.text(time.format(local.map_or(Time::RFC_3339, |(_, layout)| layout.as_bytes())));
            }
            (Value::Float(number, _), _) if !number.is_finite() => self.text(number.to_string().to_lowercase()),
            (Value::Float(..), _) if !text.contains(&b'.') && !text.contains(&b'e') => {
                self.text([&text, &b".0"[..]].concat())
            }
            (Value::String(_) | Value::Object(_), _) => self.string(&text),
            (Value::Complex(..), _) => return Err(Error::new("unsupported type: complex128")),
            _ => self.text(text),
        }
        Ok(())
    }

    fn string(&mut self, text: &[u8]) {
        self.output.push(b'"');
        for &byte in text {
            match b"\"\\\x08\t\n\x0c\r".iter().position(|&escaped| escaped == byte) {
                Some(index) => self.text([b'\\', b"\"\\btnfr"[index]]),
                None if byte.is_ascii_control() => self.text(format!("\\u{byte:04x}")),
                None => self.output.push(byte),
            }
        }
        self.output.push(b'"');
    }
}
