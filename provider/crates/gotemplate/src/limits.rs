//! The bounds on what a template may use, and the checks that functions call to respect them.

use keelson_limits::budget::{self, OverBudget};

use crate::{Error, ErrorKind, Result, Value};

/// The longest string, and the longest output of one template, in bytes.
pub const MAX_TEXT_BYTES: usize = 64 << 20;
/// The most items in a list that a template builds.
pub const MAX_LIST_ITEMS: usize = 4_000_000;
/// The deepest nesting of lists and maps that is printed, copied or compared.
pub const MAX_VALUE_DEPTH: usize = 1000;
/// The most lists and maps visited to print, copy or compare one value. A shared one counts each time it is reached.
pub const MAX_VALUE_VISITS: usize = 4_000_000;
/// The deepest nesting of blocks and parentheses in the text of one template.
pub const MAX_SYNTAX_DEPTH: usize = 500;
/// The longest chain of templates that call one another.
pub const MAX_CALL_DEPTH: usize = 2000;
/// The most blocks, parentheses and calls that may be open at once, over the whole chain of templates.
pub const MAX_OPEN_BLOCKS: usize = 20_000;

/// Refuses a string of `bytes` bytes if it is too long. Call it before allocating.
#[inline]
pub fn check_text(bytes: usize) -> Result<()> {
    if bytes > MAX_TEXT_BYTES {
        return Err(exceeded(format_args!("the text would be longer than the limit of {} MiB", MAX_TEXT_BYTES >> 20)));
    }
    Ok(())
}

/// Refuses a list of `items` items if it is too long. Call it before allocating.
#[inline]
pub fn check_list(items: usize) -> Result<()> {
    if items > MAX_LIST_ITEMS {
        return Err(exceeded(format_args!("the list would be longer than the limit of {MAX_LIST_ITEMS} items")));
    }
    Ok(budget::check(items * size_of::<Value>())?)
}

/// The error for a limit, which `message` names. No function may pass over it.
#[cold]
pub fn exceeded(message: std::fmt::Arguments) -> Error {
    Error::of_kind(ErrorKind::Limit, message)
}

/// Runs one level of a recursion, on a new stack segment if this one is nearly used up.
#[inline]
pub fn with_stack<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 2 << 20, level)
}

/// Bounds a recursive walk over a value, which may contain itself or share its parts many times over.
#[derive(Debug, Default)]
pub struct Walk {
    depth: usize,
    visits: usize,
}

impl Walk {
    /// The number of lists and maps that the walk is inside.
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// Runs `visit` on the inside of a list or a map.
    pub fn descend<T, E: From<Error>>(&mut self, visit: impl FnOnce(&mut Self) -> Result<T, E>) -> Result<T, E> {
        self.admit()?;
        self.depth += 1;
        let result = with_stack(|| visit(self));
        self.depth -= 1;
        result
    }

    fn admit(&mut self) -> Result<()> {
        self.visits += 1;
        if self.depth >= MAX_VALUE_DEPTH {
            return Err(exceeded(format_args!(
                "the value contains itself, or is nested deeper than the limit of {MAX_VALUE_DEPTH} levels"
            )));
        }
        if self.visits > MAX_VALUE_VISITS {
            return Err(exceeded(format_args!(
                "the value has more than the limit of {MAX_VALUE_VISITS} lists and maps"
            )));
        }
        Ok(budget::check(0)?)
    }
}

impl From<OverBudget> for Error {
    #[cold]
    fn from(refusal: OverBudget) -> Self {
        Self::of_kind(ErrorKind::Limit, refusal)
    }
}
