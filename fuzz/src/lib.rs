//! What the targets share. A target passes if nothing panics, hangs or exhausts memory, and its assertions hold.

use std::cell::Cell;

use jiff::Timestamp;
use keelson_chart::functions::{self, Environment};
use keelson_gotemplate::{Engine, Functions, Map, Result, Str, Value};

/// A template may loop for as long as it likes, so it is cancelled after this many checks.
const CANCEL_CHECKS: u32 = 20;

struct Fixed;

impl Environment for Fixed {
    fn now(&self) -> Timestamp {
        Timestamp::UNIX_EPOCH
    }

    fn seed(&self) -> [u8; 32] {
        [0; 32]
    }
}

thread_local! {
    static FUNCTIONS: Functions<'static> = {
        let mut table = Functions::new();
        functions::register(&mut table, &Fixed);
        table.add("include", |engine: &mut Engine, name: Str, data: Value| engine.execute(&name, data));
        table.add("tpl", |engine: &mut Engine, text: Str, data: Value| engine.execute_text("tpl", &text, data));
        table
    };
}

/// Executes `template` with the first three lines of `input` as `.a`, `.b` and `.c`, and all of it as `.all`.
pub fn execute(template: impl AsRef<[u8]>, input: &[u8]) -> Result<Str> {
    let lines = input.splitn(3, |&byte| byte == b'\n').chain(std::iter::repeat(&b""[..]));
    let data: Map = ["a", "b", "c"].into_iter().zip(lines).chain([("all", input)]).collect();
    let checks = Cell::new(0);
    let is_cancelled = || checks.replace(checks.get() + 1) > CANCEL_CHECKS;
    FUNCTIONS.with(|functions| {
        let mut engine = Engine::new(functions, &is_cancelled);
        engine.parse("input", template.as_ref())?;
        engine.execute("input", data.into())
    })
}

/// Asserts that `template` prints `true`, unless it refuses the input.
pub fn holds(template: &str, input: &[u8]) {
    if let Ok(output) = execute(template, input) {
        assert_eq!(output, "true");
    }
}
