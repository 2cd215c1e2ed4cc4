//! Chooses how a value prints under a verb, and prints lists, maps and structs.

use super::Printer;
use crate::limits::{Walk, check_text};
use crate::{List, Map, Object, Result, Value};

/// What `%p` prints. A real address would make output differ from run to run.
const ADDRESS: &str = "0xc000000000";

impl Printer<'_> {
    /// Prints a whole argument, as opposed to a part of one.
    pub(super) fn argument(&mut self, value: &Value, verb: char, walk: &mut Walk) -> Result<()> {
        match (value, verb) {
            (Value::Nil, 'v' | 'T') => self.pad(b"<nil>"),
            (_, 'T') => self.pad(self.truncated(value.type_name().as_bytes())),
            (_, 'p') if matches!(value.kind_name(), "map" | "slice" | "ptr") => self.pad(ADDRESS.as_bytes()),
            (Value::Nil, _) | (_, 'p' | 'w') => self.bad_verb(value, verb, walk)?,
            _ => self.value(value, verb, walk)?,
        }
        check_text(self.output.len())
    }

    /// Prints `type=value`.
    pub(super) fn typed(&mut self, value: &Value, walk: &mut Walk) -> Result<()> {
        self.write(value.type_name());
        if value.is_nil() {
            return Ok(());
        }
        self.write("=");
        self.value(value, 'v', walk)
    }

    fn bad_verb(&mut self, value: &Value, verb: char, walk: &mut Walk) -> Result<()> {
        self.write(format!("%!{verb}("));
        self.typed(value, walk)?;
        self.write(")");
        Ok(())
    }

    fn value(&mut self, value: &Value, verb: char, walk: &mut Walk) -> Result<()> {
        match value {
            Value::Nil => self.write(if self.style.go_syntax { "interface {}(nil)" } else { "<nil>" }),
            Value::List(list) => walk.descend(|walk| self.list(list, verb, walk))?,
            Value::Map(map) => walk.descend(|walk| self.map(map, verb, walk))?,
            Value::Object(object) => walk.descend(|walk| self.object(value, &**object, verb, walk))?,
            Value::Bytes(bytes) if !matches!(verb, 's' | 'q' | 'x' | 'X') => {
                let items = bytes.iter().map(|byte| Value::Uint8(*byte));
                self.sequence("[]byte", items, verb, walk)?;
            }
            _ if self.scalar(value, verb) => {}
            _ => self.bad_verb(value, verb, walk)?,
        }
        check_text(self.output.len())
    }

    fn list(&mut self, list: &List, verb: char, walk: &mut Walk) -> Result<()> {
        if self.style.go_syntax && list.is_nil() {
            self.write(format!("{}(nil)", list.go_type().name));
            return Ok(());
        }
        self.sequence(list.go_type().name, list.iter().cloned(), verb, walk)
    }

    fn sequence(&mut self, name: &str, items: impl Iterator<Item = Value>, verb: char, walk: &mut Walk) -> Result<()> {
        self.enclose(name, ("[", "]"), items, |printer, item| printer.value(&item, verb, walk))
    }

    fn map(&mut self, map: &Map, verb: char, walk: &mut Walk) -> Result<()> {
        if self.style.go_syntax && map.is_nil() {
            self.write(format!("{}(nil)", map.go_type().name));
            return Ok(());
        }
        self.enclose(map.go_type().name, ("map[", "]"), map.sorted_entries(), |printer, (key, value)| {
            printer.value(&key.into(), verb, walk)?;
            printer.write(":");
            printer.value(&value, verb, walk)
        })
    }

    fn object(&mut self, value: &Value, object: &dyn Object, verb: char, walk: &mut Walk) -> Result<()> {
        let wants_text = !self.style.go_syntax && matches!(verb, 'v' | 's' | 'q' | 'x' | 'X');
        if let Some(text) = object.string().filter(|_| wants_text) {
            return self.value(&text.into(), verb, walk);
        }
        if let Some(number) = object.integer() {
            return if self.scalar(&Value::Int(number), verb) { Ok(()) } else { self.bad_verb(value, verb, walk) };
        }
        let name = object.type_name().trim_start_matches('*');
        if name != object.type_name() {
            self.write("&");
        }
        self.enclose(name, ("{", "}"), object.fields(), |printer, (field, value)| {
            if printer.style.field_names || printer.style.go_syntax {
                printer.write(field);
                printer.write(":");
            }
            printer.value(&value, verb, walk)
        })
    }

    /// Prints items between `brackets`, or as a composite literal of the named type under `%#v`.
    fn enclose<T>(
        &mut self,
        type_name: &str,
        brackets: (&str, &str),
        items: impl IntoIterator<Item = T>,
        mut print: impl FnMut(&mut Self, T) -> Result<()>,
    ) -> Result<()> {
        let (name, open, separator, close) =
            if self.style.go_syntax { (type_name, "{", ", ", "}") } else { ("", brackets.0, " ", brackets.1) };
        self.write(name);
        self.write(open);
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.write(separator);
            }
            print(self, item)?;
        }
        self.write(close);
        Ok(())
    }
}
