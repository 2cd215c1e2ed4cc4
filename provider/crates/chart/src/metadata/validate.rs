//! Helm's rules for `Chart.yaml`.

use std::collections::HashSet;

use super::{Dependency, Maintainer, Metadata, MetadataError};
use crate::semver::Version;

impl Metadata {
    /// Removes what could not be printed from the texts, and refuses what Helm would not load.
    pub fn validate(&mut self) -> Result<(), MetadataError> {
        self.sanitize();
        self.problem().or_else(|| self.dependency_problem()).map_or(Ok(()), |problem| Err(MetadataError(problem)))
    }

    fn problem(&self) -> Option<String> {
        let Self { name, version, chart_type, .. } = self;
        Some(if name.is_empty() {
            "`name` is required".to_owned()
        } else if name == "." || name == ".." || name.contains('/') {
            format!("the name {name:?} is invalid: it must not be a path")
        } else if version.is_empty() {
            "`version` is required".to_owned()
        } else if Version::parse(version).is_err() {
            format!("the version {version:?} is invalid: write it like 1.2.3")
        } else if !matches!(chart_type.as_str(), "" | "application" | "library") {
            format!("`type` must be application or library, not {chart_type:?}")
        } else {
            return None;
        })
    }

    fn dependency_problem(&self) -> Option<String> {
        let mut seen = HashSet::new();
        self.dependencies.iter().find_map(|Dependency { name, alias, .. }| {
            let key = if alias.is_empty() { name } else { alias };
            if !alias.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-') {
                return Some(format!("the alias {alias:?} of {name:?} may only hold letters, digits, - and _"));
            }
            (!seen.insert(key)).then(|| format!("more than one dependency with name or alias {key:?}"))
        })
    }

    fn sanitize(&mut self) {
        let Self { name, description, home, icon, condition, tags, app_version, kube_version, .. } = self;
        [name, description, home, icon, condition, tags, app_version, kube_version].into_iter().for_each(sanitize);
        self.sources.iter_mut().chain(&mut self.keywords).for_each(sanitize);
        for Maintainer { name, email, url } in &mut self.maintainers {
            [name, email, url].into_iter().for_each(sanitize);
        }
        for Dependency { name, version, repository, condition, tags, .. } in &mut self.dependencies {
            [name, version, repository, condition].into_iter().chain(tags).for_each(sanitize);
        }
    }
}

fn sanitize(text: &mut String) {
    let is_invisible = |character: &char| {
        character.is_control()
            || matches!(character, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}')
            || matches!(character, '\u{e000}'..='\u{f8ff}' | '\u{feff}')
    };
    if !text.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
        *text = text.chars().map(|c| if c.is_whitespace() { ' ' } else { c }).filter(|c| !is_invisible(c)).collect();
    }
}
