//! The names by which the engine knows resources.

use std::fmt;

const PREFIX: &str = "urn:pulumi:";
const STACK_TYPE: &str = "pulumi:pulumi:Stack";

/// `urn:pulumi:STACK::PROJECT::PARENT_TYPE$TYPE::NAME`. The parts that a malformed one lacks are empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Urn(String);

impl Urn {
    /// The URN that the engine gives a resource.
    pub fn new(stack: &str, project: &str, parent: Option<&Urn>, type_token: &str, name: &str) -> Urn {
        match parent.map(Urn::qualified_type).filter(|parent| *parent != STACK_TYPE) {
            Some(parent) => Urn(format!("{PREFIX}{stack}::{project}::{parent}${type_token}::{name}")),
            None => Urn(format!("{PREFIX}{stack}::{project}::{type_token}::{name}")),
        }
    }

    /// The URN of a child of this resource.
    pub fn child(&self, type_token: &str, name: &str) -> Urn {
        Urn::new(self.stack(), self.project(), Some(self), type_token, name)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn stack(&self) -> &str {
        self.part(0)
    }

    pub fn project(&self) -> &str {
        self.part(1)
    }

    /// The types of the resource's ancestors and its own, joined by `$`.
    pub fn qualified_type(&self) -> &str {
        self.part(2)
    }

    /// The resource's own type, such as `keelson:index:Release`.
    pub fn type_token(&self) -> &str {
        self.qualified_type().rsplit('$').next().unwrap_or_default()
    }

    pub fn name(&self) -> &str {
        self.part(3)
    }

    fn part(&self, index: usize) -> &str {
        self.0.strip_prefix(PREFIX).and_then(|parts| parts.splitn(4, "::").nth(index)).unwrap_or_default()
    }
}

impl fmt::Display for Urn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl From<String> for Urn {
    fn from(text: String) -> Urn {
        Urn(text)
    }
}

impl From<&str> for Urn {
    fn from(text: &str) -> Urn {
        Urn(text.to_owned())
    }
}

impl From<Urn> for String {
    fn from(urn: Urn) -> String {
        urn.0
    }
}
