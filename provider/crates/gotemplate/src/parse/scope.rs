//! Gives each variable of a template its slot.

use foldhash::HashMap;

/// The variables that the text being parsed can name. A variable's slot is its index.
pub(super) struct Scope<'a> {
    variables: Vec<Variable<'a>>,
    /// The innermost variable of each name, apart from the first `$`.
    innermost: HashMap<&'a [u8], u32>,
    slot_count: usize,
}

struct Variable<'a> {
    name: &'a [u8],
    /// The slot of the variable of the same name that this one hides.
    hides: Option<u32>,
    /// Go's parser accepts more than its interpreter: a variable in its own initialiser, one from the `if` side of an
    /// `else`, and one that was assigned without being declared. Those have a name but no value.
    has_value: bool,
}

impl<'a> Scope<'a> {
    pub(super) fn new() -> Self {
        let root = Variable { name: b"$", hides: None, has_value: true };
        Self { variables: vec![root], innermost: HashMap::default(), slot_count: 1 }
    }

    pub(super) fn slot_count(&self) -> usize {
        self.slot_count
    }

    /// Makes the name known, and returns a slot that is not yet in use.
    pub(super) fn reserve(&mut self, name: &'a [u8]) -> u32 {
        let slot = self.variables.len() as u32;
        self.variables.push(Variable { name, hides: self.innermost(name), has_value: false });
        self.innermost.insert(name, slot);
        self.slot_count = self.slot_count.max(self.variables.len());
        slot
    }

    pub(super) fn initialize(&mut self, slot: u32) {
        self.variables[slot as usize].has_value = true;
    }

    pub(super) fn knows(&self, name: &[u8]) -> bool {
        self.innermost(name).is_some()
    }

    fn innermost(&self, name: &[u8]) -> Option<u32> {
        self.innermost.get(name).copied().or((name == b"$").then_some(0))
    }

    pub(super) fn slot(&self, name: &[u8]) -> Option<u32> {
        let mut namesakes = std::iter::successors(self.innermost(name), |&slot| self.variables[slot as usize].hides);
        namesakes.find(|&slot| self.variables[slot as usize].has_value)
    }

    pub(super) fn mark(&self) -> usize {
        self.variables.len()
    }

    /// Enters an `else`, in which the variables declared since `mark` were never set.
    pub(super) fn skip_since(&mut self, mark: usize) {
        self.variables[mark..].iter_mut().for_each(|variable| variable.has_value = false);
    }

    pub(super) fn forget_since(&mut self, mark: usize) {
        for Variable { name, hides, .. } in self.variables.drain(mark..).rev() {
            match hides {
                Some(slot) => self.innermost.insert(name, slot),
                None => self.innermost.remove(name),
            };
        }
    }
}
