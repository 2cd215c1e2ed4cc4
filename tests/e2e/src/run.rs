//! The outcome of one `preview`, `up`, `refresh` or `destroy`.

use std::fmt;

use keelson_pulumi_plugin::Urn;

use crate::{LogEntry, Severity};

/// What a step does to a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Same,
    Create,
    Update,
    Replace,
    Delete,
    Import,
}

/// A step that succeeded. In a refresh, `Update` is drift and `Delete` is a resource that is gone.
#[derive(Clone, Debug)]
pub struct Step {
    pub op: Op,
    pub urn: Urn,
    /// The property paths that the diff names.
    pub paths: Vec<String>,
}

/// What a run did and said. The methods that assert return the run, and print it whole when they fail.
#[derive(Clone, Debug, Default)]
#[must_use = "say whether the run succeeds or fails"]
pub struct Run {
    pub steps: Vec<Step>,
    /// Empty if and only if the run succeeded.
    pub errors: Vec<String>,
    pub logs: Vec<LogEntry>,
    /// What `pulumi` printed; under a driver, the plugin's standard error.
    pub output: String,
}

impl Run {
    pub fn is_success(&self) -> bool {
        self.errors.is_empty()
    }

    #[track_caller]
    pub fn succeeds(&self) -> &Self {
        assert!(self.is_success(), "the run failed:\n{self}");
        self
    }

    /// Asserts that the run failed, and returns its errors.
    #[track_caller]
    pub fn fails(&self) -> String {
        assert!(!self.is_success(), "the run did not fail:\n{self}");
        self.errors.join("\n")
    }

    /// Asserts that the run failed with errors that contain each of `words`.
    #[track_caller]
    pub fn fails_with(&self, words: impl IntoIterator<Item = impl AsRef<str>>) -> &Self {
        self.assert_has("errors", &self.fails(), words)
    }

    /// Asserts that the warnings contain each of `words`.
    #[track_caller]
    pub fn warns(&self, words: impl IntoIterator<Item = impl AsRef<str>>) -> &Self {
        self.assert_has("warnings", &self.messages(Severity::Warning).join("\n"), words)
    }

    /// Asserts that the [`text`](Self::text) contains each of `words`.
    #[track_caller]
    pub fn says(&self, words: impl IntoIterator<Item = impl AsRef<str>>) -> &Self {
        self.assert_has("messages", &self.text(), words)
    }

    /// Asserts that the run succeeded and that every step was `Same`.
    #[track_caller]
    pub fn changes_nothing(&self) -> &Self {
        assert!(self.succeeds().changes().is_empty(), "the run has changes:\n{self}");
        self
    }

    /// Asserts that the run succeeded and did `op` to the resource `name`.
    #[track_caller]
    pub fn does(&self, op: Op, name: &str) -> &Self {
        let done = self.succeeds().steps.iter().any(|step| step.op == op && step.urn.name() == name);
        assert!(done, "the run does not {op:?} {name}:\n{self}");
        self
    }

    /// The steps that are not `Same`, with their resources' names.
    pub fn changes(&self) -> Vec<(Op, &str)> {
        self.steps.iter().filter(|step| step.op != Op::Same).map(|step| (step.op, step.urn.name())).collect()
    }

    /// The first step of the resource `name`.
    #[track_caller]
    pub fn step(&self, name: &str) -> &Step {
        let step = self.steps.iter().find(|step| step.urn.name() == name);
        step.unwrap_or_else(|| panic!("the run has no step for {name}:\n{self}"))
    }

    pub fn messages(&self, severity: Severity) -> Vec<&str> {
        self.logs.iter().filter(|entry| entry.severity == severity).map(|entry| entry.message.as_str()).collect()
    }

    /// All that the user could have seen: errors, logs and output.
    pub fn text(&self) -> String {
        let logs = self.logs.iter().map(|entry| &entry.message);
        self.errors.iter().chain(logs).chain([&self.output]).flat_map(|text| [text, "\n"]).collect()
    }

    /// No run may panic, whatever else is expected of it.
    pub(crate) fn without_panic(self) -> Self {
        assert!(!self.text().contains("panicked"), "the plugin panicked:\n{self}");
        self
    }

    #[track_caller]
    fn assert_has(&self, what: &str, text: &str, words: impl IntoIterator<Item = impl AsRef<str>>) -> &Self {
        for word in words {
            assert!(text.contains(word.as_ref()), "the {what} lack {:?}:\n{self}", word.as_ref());
        }
        self
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.steps.iter().try_for_each(|step| writeln!(f, "  {:?} {} {:?}", step.op, step.urn.name(), step.paths))?;
        self.logs.iter().try_for_each(|entry| writeln!(f, "  {:?}: {}", entry.severity, entry.message))?;
        self.errors.iter().try_for_each(|error| writeln!(f, "  failure: {error}"))?;
        f.write_str(&self.output)
    }
}
