//! Where the value of an expression may come from.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

pub type Key = Rc<str>;

/// The keys that lead to a value.
pub type Path = Vec<Key>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Origin {
    /// Anything but the chart's values and a literal. The top context is such a thing.
    Unknown,
    Text(Key),
    Position(usize),
    Values(Path),
    /// A map that a template made.
    Dict(BTreeMap<Key, Flow>),
    /// A list that a template made.
    List(Vec<Flow>),
}

/// Any of several origins. Clones are cheap.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Flow {
    /// The number of origins, nested ones included.
    weight: usize,
    origins: Rc<BTreeSet<Origin>>,
}

impl Flow {
    pub fn unknown() -> Self {
        Origin::Unknown.into()
    }

    pub fn any_of<'a>(flows: impl IntoIterator<Item = &'a Self>) -> Self {
        flows.into_iter().flat_map(Self::origins).cloned().collect()
    }

    pub fn origins(&self) -> impl Iterator<Item = &Origin> {
        self.origins.iter()
    }

    pub fn weight(&self) -> usize {
        self.weight
    }

    /// The places in the values that it may be.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.origins().filter_map(|origin| if let Origin::Values(path) = origin { Some(path) } else { None })
    }

    /// The texts that it may be, unless it may be anything else too.
    pub fn texts(&self) -> Option<Vec<Key>> {
        let text = |origin: &Origin| if let Origin::Text(text) = origin { Some(text.clone()) } else { None };
        self.origins().map(text).collect::<Option<Vec<_>>>().filter(|texts| !texts.is_empty())
    }

    pub fn position(&self) -> Option<usize> {
        if let (Some(Origin::Position(position)), 1) = (self.origins.first(), self.weight) {
            Some(*position)
        } else {
            None
        }
    }
}

impl Origin {
    /// What a template put into it.
    pub fn members(&self) -> Vec<&Flow> {
        match self {
            Self::Dict(entries) => entries.values().collect(),
            Self::List(items) => items.iter().collect(),
            _ => Vec::new(),
        }
    }
}

impl From<Origin> for Flow {
    fn from(origin: Origin) -> Self {
        Self::from_iter([origin])
    }
}

impl FromIterator<Origin> for Flow {
    fn from_iter<I: IntoIterator<Item = Origin>>(origins: I) -> Self {
        let origins: BTreeSet<_> = origins.into_iter().collect();
        let nested: usize = origins.iter().flat_map(Origin::members).map(Flow::weight).sum();
        Self { weight: origins.len() + nested, origins: Rc::new(origins) }
    }
}
