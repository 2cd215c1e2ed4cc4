//! What the walk has seen done with the values.

use std::collections::{BTreeMap, BTreeSet};

use super::flow::{Flow, Key, Origin, Path};
use crate::MAX_DEPTH;
use crate::evidence::Evidence;

/// How many origins are told apart in one value.
const MAX_WEIGHT: usize = 256;
/// How many keys one map passes on to another that is merged into it.
const MAX_INHERITED: usize = 1000;

#[derive(Default)]
pub struct Notes {
    /// Each value that is mentioned, and whether it is taken whole.
    uses: BTreeMap<Path, bool>,
    /// Pairs of a map that is changed in place and the map that is merged into it.
    merges: BTreeSet<(Path, Path)>,
}

impl Notes {
    /// Notes that whatever is in `flow` is accepted.
    pub fn take(&mut self, flow: &Flow) {
        self.uses.extend(flow.paths().filter(|path| !path.is_empty()).map(|path| (path.clone(), true)));
        flow.origins().flat_map(Origin::members).for_each(|member| self.take(member));
    }

    /// Gives up on a flow that has grown too large to follow.
    pub fn bounded(&mut self, flow: Flow) -> Flow {
        if flow.weight() <= MAX_WEIGHT {
            return flow;
        }
        self.take(&flow);
        Flow::unknown()
    }

    /// The entry of a map.
    pub fn entry(&mut self, map: &Flow, key: &Key) -> Flow {
        let entry = |origin: &Origin| match origin {
            Origin::Dict(entries) if entries.contains_key(key) => entries[key].clone(),
            // Whatever has a field `Values` is the top context, by whichever name it was passed.
            _ if &**key == "Values" => Origin::Values(Path::new()).into(),
            Origin::Values(path) if &**key == "AsMap" => Origin::Values(path.clone()).into(),
            Origin::Values(path) if path.len() <= MAX_DEPTH => {
                let path: Path = path.iter().chain([key]).cloned().collect();
                self.uses.entry(path.clone()).or_default();
                Origin::Values(path).into()
            }
            _ => Flow::unknown(),
        };
        let entries: Vec<_> = map.origins().map(entry).collect();
        self.bounded(Flow::any_of(&entries))
    }

    /// Any entry of a map, or item of a list.
    pub fn any_member(&mut self, flow: &Flow) -> Flow {
        let members = |origin: &Origin| match origin {
            Origin::Dict(_) | Origin::List(_) => Flow::any_of(origin.members()),
            other => {
                self.take(&other.clone().into());
                Flow::unknown()
            }
        };
        Flow::any_of(&flow.origins().map(members).collect::<Vec<_>>())
    }

    /// The member that `key` names, or any if that is computed.
    pub fn member(&mut self, flow: &Flow, key: &Flow) -> Flow {
        let members: Vec<_> = match key.texts() {
            Some(keys) => keys.iter().map(|key| self.entry(flow, key)).collect(),
            None => {
                let item = |origin: &Origin| match (origin, key.position()) {
                    (Origin::List(items), Some(position)) if position < items.len() => items[position].clone(),
                    _ => self.any_member(&origin.clone().into()),
                };
                flow.origins().map(item).collect()
            }
        };
        self.bounded(Flow::any_of(&members))
    }

    /// Notes that `source` is merged into `target` itself, so that what is read of one is read of the other.
    pub fn merge(&mut self, target: &Flow, source: &Flow) {
        for target in target.paths() {
            self.merges.extend(source.paths().map(|source| (target.clone(), source.clone())));
        }
    }

    pub fn add_to(self, root: &mut Evidence) {
        for (path, is_taken) in &self.uses {
            root.at(path).is_taken_whole |= is_taken;
        }
        for (target, source) in self.merges.iter().filter(|(_, source)| !source.is_empty()) {
            let source = root.at(source);
            let mut below = self.uses.range(target.clone()..).take_while(|(path, _)| path.starts_with(target));
            for (path, is_taken) in below.by_ref().take(MAX_INHERITED) {
                source.at(&path[target.len()..]).is_taken_whole |= is_taken;
            }
            let is_inside_taken = (1..target.len()).any(|length| self.uses.get(&target[..length]) == Some(&true));
            source.is_taken_whole |= is_inside_taken || below.next().is_some();
        }
    }
}
