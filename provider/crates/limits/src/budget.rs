//! The one budget for all that a render, or a Manifest, parses and builds.
//!
//! Such work stays on one thread, so each thread has an account. What is carried to another thread remembers its
//! cost, and is charged again there.

use std::cell::Cell;
use std::marker::PhantomData;

/// The size of the budget.
pub const MAX_BYTES: usize = 512 << 20;

/// How often a render's values, and the document that is being worked on, are in memory at once.
pub const COPIES: usize = 4;

/// The budget does not allow it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error(
    "the memory budget is used up: there is a limit of {} MiB on all that one render or Manifest parses and builds",
    MAX_BYTES >> 20
)]
pub struct OverBudget;

thread_local! {
    static CHARGED: Cell<usize> = const { Cell::new(0) };
}

/// Fails unless there is room for `bytes` beside all that is charged. Call it before allocating them.
#[inline]
pub fn check(bytes: usize) -> Result<(), OverBudget> {
    if CHARGED.get().saturating_add(bytes) > MAX_BYTES { Err(OverBudget) } else { Ok(()) }
}

/// Memory that counts towards the budget until this is dropped.
#[derive(Debug, Default)]
pub struct Charge {
    bytes: usize,
    stays_on_its_thread: PhantomData<*const ()>,
}

impl Charge {
    /// For memory that is taken already. The next [`check`] notices if it is too much.
    #[inline]
    pub fn new(bytes: usize) -> Self {
        CHARGED.set(CHARGED.get() + bytes);
        Self { bytes, stays_on_its_thread: PhantomData }
    }

    /// For memory that is about to be taken.
    pub fn reserve(bytes: usize) -> Result<Self, OverBudget> {
        check(bytes).map(|()| Self::new(bytes))
    }

    /// Reserves more.
    #[inline]
    pub fn add(&mut self, bytes: usize) -> Result<(), OverBudget> {
        check(bytes).map(|()| self.set(self.bytes + bytes))
    }

    /// Changes the amount, unchecked.
    #[inline]
    pub fn set(&mut self, bytes: usize) {
        CHARGED.set(CHARGED.get() - self.bytes + bytes);
        self.bytes = bytes;
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

impl Drop for Charge {
    #[inline]
    fn drop(&mut self) {
        self.set(0);
    }
}
