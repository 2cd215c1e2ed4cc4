//! A stack's state.

use keelson_pulumi_plugin::{Map, Urn};

/// A resource in state.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Resource {
    pub urn: Urn,
    pub id: String,
    /// False for a component.
    pub custom: bool,
    pub inputs: Map,
    pub outputs: Map,
    /// The reasons of a partial failure, which make the next `up` call Update.
    pub init_errors: Vec<String>,
    /// Its dependencies and its parent, which are deleted after it.
    pub needs: Vec<Urn>,
    pub retain_on_delete: bool,
    /// It has a replacement, and is still to be deleted.
    pub replaced: bool,
    /// An index into the state's providers.
    pub(super) provider: usize,
}

impl Resource {
    fn is(&self, other: &Self) -> bool {
        (&self.urn, &self.id, self.replaced, self.provider) == (&other.urn, &other.id, other.replaced, other.provider)
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct State {
    /// The inputs of the provider, and before them those of each that it replaced.
    pub providers: Vec<Map>,
    pub resources: Vec<Resource>,
}

impl State {
    pub fn current(&mut self, urn: &Urn) -> Option<&mut Resource> {
        self.resources.iter_mut().find(|resource| resource.urn == *urn && !resource.replaced)
    }

    /// Stores a resource in place of its former self.
    pub fn put(&mut self, resource: Resource) {
        match self
            .resources
            .iter_mut()
            .find(|stored| stored.urn == resource.urn && stored.replaced == resource.replaced)
        {
            Some(stored) => *stored = resource,
            None => self.resources.push(resource),
        }
    }

    pub fn remove(&mut self, resource: &Resource) {
        if let Some(index) = self.resources.iter().position(|stored| stored.is(resource)) {
            self.resources.remove(index);
        }
    }
}
