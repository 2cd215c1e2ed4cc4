//! Locking what the calls of one process share.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A call that panics with the lock held fails alone.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
