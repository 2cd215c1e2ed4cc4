//! Gives each variable of a template its slot.

/// The variables that the text being parsed can name. A variable's slot is its index.
pub(super) struct Scope<'a> {
    variables: Vec<Variable<'a>>,
    slot_count: usize,
}

struct Variable<'a> {
    name: &'a [u8],
    /// Go's parser accepts more than its interpreter: a variable in its own initialiser, one from the `if` side of an
    /// `else`, and one that was assigned without being declared. Those have a name but no value.
    has_value: bool,
}

impl<'a> Scope<'a> {
    pub(super) fn new() -> Self {
        Self { variables: vec![Variable { name: b"$", has_value: true }], slot_count: 1 }
    }

    pub(super) fn slot_count(&self) -> usize {
        self.slot_count
    }

    /// Makes the name known, and returns a slot that is not yet in use.
    pub(super) fn reserve(&mut self, name: &'a [u8]) -> u32 {
        self.variables.push(Variable { name, has_value: false });
        self.slot_count = self.slot_count.max(self.variables.len());
        self.variables.len() as u32 - 1
    }

    pub(super) fn initialize(&mut self, slot: u32) {
        self.variables[slot as usize].has_value = true;
    }

    pub(super) fn knows(&self, name: &[u8]) -> bool {
        self.variables.iter().any(|variable| variable.name == name)
    }

    pub(super) fn slot(&self, name: &[u8]) -> Option<u32> {
        self.variables.iter().rposition(|variable| variable.has_value && variable.name == name).map(|slot| slot as u32)
    }

    pub(super) fn mark(&self) -> usize {
        self.variables.len()
    }

    /// Enters an `else`, in which the variables declared since `mark` were never set.
    pub(super) fn skip_since(&mut self, mark: usize) {
        self.variables[mark..].iter_mut().for_each(|variable| variable.has_value = false);
    }

    pub(super) fn forget_since(&mut self, mark: usize) {
        self.variables.truncate(mark);
    }
}
