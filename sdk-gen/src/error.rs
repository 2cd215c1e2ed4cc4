use std::collections::HashMap;

/// Why no SDK can be generated.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The schema is wrong, or uses a construct that the generator does not support.
    #[error("{place}: {problem}")]
    Schema { place: String, problem: String },
    #[error("a template failed: {0}")]
    Template(#[from] tera::Error),
}

impl Error {
    pub(crate) fn at(place: &str, problem: impl Into<String>) -> Self {
        Self::Schema { place: place.to_owned(), problem: problem.into() }
    }
}

/// Fails if two of the (identifier, place in the schema) pairs, which share a scope, have the same identifier.
pub(crate) fn ensure_distinct(language: &str, names: impl IntoIterator<Item = (String, String)>) -> Result<(), Error> {
    let mut places = HashMap::new();
    for (name, place) in names {
        if let Some(first) = places.insert(name.clone(), place.clone()) {
            return Err(Error::at(&place, format!("its {language} name `{name}` is also that of {first}; rename one")));
        }
    }
    Ok(())
}
