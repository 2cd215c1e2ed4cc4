//! The table of functions. A function is an ordinary Rust one: its parameters' types give its Go signature.

use foldhash::HashMap;

use crate::{Composite, Element, Engine, Error, List, Map, Result, Str, Value};

/// The Go type of a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    /// `interface {}`
    Any,
    /// `bool`
    Bool,
    /// `int`
    Int,
    /// `uint32`, which only a literal can be.
    Uint32,
    /// `float64`
    Float,
    /// `string`
    String,
    /// `[]interface {}`
    List,
    /// `map[string]interface {}`, or a named type of that shape.
    Dict,
    /// The named integer type with this name. A literal can be one too.
    Integer(&'static str),
    /// The [`Object`](crate::Object) with this type name.
    Object(&'static str),
}

impl Type {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Any => "interface {}",
            Self::Bool => "bool",
            Self::Int => "int",
            Self::Uint32 => "uint32",
            Self::Float => "float64",
            Self::String => "string",
            Self::List => Composite::LIST.name,
            Self::Dict => Composite::DICT.name,
            Self::Integer(name) | Self::Object(name) => name,
        }
    }

    #[inline]
    pub(crate) fn accepts(self, value: &Value) -> bool {
        match (self, value) {
            (Self::Any, _)
            | (Self::Bool, Value::Bool(_))
            | (Self::Int, Value::Int(_))
            | (Self::Float, Value::Float(..))
            | (Self::String, Value::String(_)) => true,
            (Self::List, Value::List(list)) => list.go_type().element == Element::Any,
            (Self::Dict, Value::Map(map)) => map.go_type().element == Element::Any,
            (Self::Integer(name) | Self::Object(name), Value::Object(object)) => {
                name.trim_start_matches('*') == object.type_name().trim_start_matches('*')
            }
            _ => false,
        }
    }

    /// What `nil` becomes as an argument of this type, if it can be one.
    pub(crate) fn nil(self) -> Option<Value> {
        match self {
            Self::Any => Some(Value::Nil),
            Self::List => Some(List::nil(Composite::LIST).into()),
            Self::Dict => Some(Map::nil(Composite::DICT).into()),
            _ => None,
        }
    }
}

/// A Rust type that a function can take.
pub trait Parameter: Sized {
    /// The Go type, against which the engine checks the argument.
    const TYPE: Type;
    /// Whether the parameter takes all remaining arguments.
    const VARIADIC: bool = false;

    /// Takes this parameter's share of the arguments.
    fn take(arguments: &mut impl Iterator<Item = Value>) -> Option<Self>;
}

/// The remaining arguments of a variadic function. It must be the last parameter.
pub struct Rest<T>(pub Vec<T>);

impl<T: Parameter> Parameter for Rest<T> {
    const TYPE: Type = T::TYPE;
    const VARIADIC: bool = true;

    fn take(arguments: &mut impl Iterator<Item = Value>) -> Option<Self> {
        let mut rest = Vec::with_capacity(arguments.size_hint().0);
        rest.extend(std::iter::from_fn(|| T::take(arguments)));
        Some(Self(rest))
    }
}

macro_rules! parameters {
    ($($rust:ty: $go:ident, $pattern:pat => $result:expr;)*) => {$(
        impl Parameter for $rust {
            const TYPE: Type = Type::$go;

            #[inline]
            fn take(arguments: &mut impl Iterator<Item = Value>) -> Option<Self> {
                if let Some($pattern) = arguments.next() { Some($result) } else { None }
            }
        }
    )*};
}

parameters! {
    Value: Any, value => value;
    bool: Bool, Value::Bool(truth) => truth;
    i64: Int, Value::Int(number) => number;
    u32: Uint32, Value::Uint64(number) => number as u32;
    f64: Float, Value::Float(number, _) => number;
    Str: String, Value::String(text) => text;
    List: List, Value::List(list) => list;
    Map: Dict, Value::Map(map) => map.with_type(Composite::DICT);
}

/// What a function can return: anything that converts to a [`Value`], or a [`Result`] of that.
pub trait Outcome {
    /// Converts the return value.
    fn into_result(self) -> Result<Value>;
}

impl<T: Into<Value>> Outcome for T {
    #[inline]
    fn into_result(self) -> Result<Value> {
        Ok(self.into())
    }
}

impl<T: Into<Value>> Outcome for Result<T> {
    #[inline]
    fn into_result(self) -> Result<Value> {
        self.map(Into::into)
    }
}

/// A function or closure over up to six [`Parameter`]s, optionally after a `&mut Engine`, with an [`Outcome`].
pub trait Callable<Shape> {
    #[doc(hidden)]
    const PARAMETERS: &'static [Type];
    #[doc(hidden)]
    const VARIADIC: bool;
    #[doc(hidden)]
    fn invoke(&self, engine: &mut Engine, first_argument: usize) -> Result<Value>;
}

/// Tells the [`Callable`]s that take the engine from those that do not.
#[doc(hidden)]
pub struct WithEngine;

macro_rules! callable {
    ($($name:ident: $type:ident),*) => {
        callable!(@impl ($($type,)*), (), engine, (), $($name: $type),*);
        callable!(@impl (WithEngine, $($type,)*), (&mut Engine,), engine, (engine,), $($name: $type),*);
    };
    (@impl $shape:ty, ($($lead_type:ty,)?), $engine:ident, ($($lead:ident,)?), $($name:ident: $type:ident),*) => {
        impl<Function, Return, $($type: Parameter),*> Callable<$shape> for Function
        where
            Function: Fn($($lead_type,)? $($type),*) -> Return,
            Return: Outcome,
        {
            const PARAMETERS: &'static [Type] = &[$($type::TYPE),*];
            const VARIADIC: bool = false $(|| $type::VARIADIC)*;

            fn invoke(&self, $engine: &mut Engine, first_argument: usize) -> Result<Value> {
                #[allow(unused_mut, reason = "a function may have no parameters")]
                let mut arguments = $engine.take_arguments(first_argument);
                $(let $name = $type::take(&mut arguments).ok_or_else(unfit_argument)?;)*
                drop(arguments);
                self($($lead,)? $($name),*).into_result()
            }
        }
    };
}

callable!();
callable!(a: A);
callable!(a: A, b: B);
callable!(a: A, b: B, c: C);
callable!(a: A, b: B, c: C, d: D);
callable!(a: A, b: B, c: C, d: D, e: E);
callable!(a: A, b: B, c: C, d: D, e: E, f: F);

fn unfit_argument() -> Error {
    Error::new("an argument does not fit its parameter")
}

#[derive(Clone, Copy)]
pub(crate) struct Signature {
    pub(crate) name: &'static str,
    pub(crate) parameters: &'static [Type],
    pub(crate) variadic: bool,
}

type Body<'host> = Box<dyn Fn(&mut Engine, usize) -> Result<Value> + 'host>;

pub(crate) struct Function<'host> {
    pub(crate) signature: Signature,
    pub(crate) body: Body<'host>,
}

/// The functions that templates may call. They may borrow from the host.
pub struct Functions<'host> {
    functions: Vec<Function<'host>>,
    by_name: HashMap<&'static [u8], u32>,
}

impl<'host> Functions<'host> {
    /// Go's built-in functions.
    pub fn new() -> Self {
        const USUAL_COUNT: usize = 256;
        let by_name = HashMap::with_capacity_and_hasher(USUAL_COUNT, Default::default());
        let mut functions = Self { functions: Vec::with_capacity(USUAL_COUNT), by_name };
        crate::builtins::register(&mut functions);
        functions
    }

    /// Adds a function, in place of any other of that name. `and` and `or` are syntax, and cannot be replaced.
    pub fn add<Shape, F: Callable<Shape> + 'host>(&mut self, name: &'static str, function: F) {
        let signature = Signature { name, parameters: F::PARAMETERS, variadic: F::VARIADIC };
        self.insert(signature, Box::new(move |engine, first_argument| function.invoke(engine, first_argument)));
    }

    fn insert(&mut self, signature: Signature, body: Body<'host>) {
        self.by_name.insert(signature.name.as_bytes(), self.functions.len() as u32);
        self.functions.push(Function { signature, body });
    }

    /// Each function's name and parameters, and whether the last parameter repeats.
    pub fn signatures(&self) -> impl Iterator<Item = (&'static str, &'static [Type], bool)> {
        let signatures = self.by_name.values().map(|index| self.get(*index).signature);
        signatures.map(|signature| (signature.name, signature.parameters, signature.variadic))
    }

    /// The name of the function that a parsed call refers to.
    pub fn name(&self, index: u32) -> &'static str {
        self.get(index).signature.name
    }

    pub(crate) fn find(&self, name: &[u8]) -> Option<u32> {
        self.by_name.get(name).copied()
    }

    pub(crate) fn get(&self, index: u32) -> &Function<'host> {
        &self.functions[index as usize]
    }
}

impl Default for Functions<'_> {
    fn default() -> Self {
        Self::new()
    }
}
