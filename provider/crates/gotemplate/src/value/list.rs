//! Go's slices, which templates cannot change.

use std::ops::Deref;
use std::rc::Rc;

use keelson_limits::budget::Charge;

use super::{Composite, Value, release};

/// An immutable list that is cheap to clone.
#[derive(Clone)]
pub struct List {
    items: Option<Rc<Items>>,
    go_type: &'static Composite,
}

struct Items {
    values: Vec<Value>,
    _charge: Charge,
}

impl List {
    /// A list of the given Go type.
    pub fn of_type(go_type: &'static Composite, values: Vec<Value>) -> Self {
        let charge = Charge::new(size_of::<Items>() + values.capacity() * size_of::<Value>());
        Self { items: Some(Rc::new(Items { values, _charge: charge })), go_type }
    }

    /// A `[]string`.
    pub fn of_strings<T: Into<super::Str>>(strings: impl IntoIterator<Item = T>) -> Self {
        Self::of_type(Composite::STRINGS, strings.into_iter().map(|text| Value::String(text.into())).collect())
    }

    /// A nil slice: empty, but `null` in JSON.
    pub fn nil(go_type: &'static Composite) -> Self {
        Self { items: None, go_type }
    }

    /// Whether this is a nil slice.
    pub fn is_nil(&self) -> bool {
        self.items.is_none()
    }

    /// The Go type.
    pub fn go_type(&self) -> &'static Composite {
        self.go_type
    }
}

impl Deref for List {
    type Target = [Value];

    #[inline]
    fn deref(&self) -> &[Value] {
        self.items.as_ref().map_or(&[], |items| &items.values)
    }
}

/// Makes a `[]interface {}`.
impl From<Vec<Value>> for List {
    fn from(values: Vec<Value>) -> Self {
        Self::of_type(Composite::LIST, values)
    }
}

impl<T: Into<Value>> FromIterator<T> for List {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        values.into_iter().map(Into::into).collect::<Vec<_>>().into()
    }
}

impl Drop for Items {
    fn drop(&mut self) {
        release(self.values.drain(..));
    }
}
