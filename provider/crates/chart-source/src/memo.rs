//! Doing a piece of work once, however many tasks ask for it at the same time.

use std::collections::HashMap;
use std::future::ready;
use std::hash::Hash;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use crate::Error;

/// Results by key. A failure goes to those who were waiting for it, and a later caller tries again.
/// If the task that does the work is dropped, the next in line takes over.
pub(crate) struct Memo<K, V> {
    slots: Mutex<HashMap<K, Slot<V>>>,
}

type Slot<V> = Arc<tokio::sync::Mutex<Option<Finished<V>>>>;

struct Finished<V> {
    at: Instant,
    result: Result<V, Error>,
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self { slots: Mutex::default() }
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    pub async fn get<F>(&self, key: K, work: impl FnOnce() -> F) -> Result<V, Error>
    where
        F: Future<Output = Result<V, Error>>,
    {
        self.get_if(key, |_| ready(true), |_| work()).await
    }

    /// Like `get`, but does the work again, with the kept value at hand, if that is no longer `usable`.
    pub async fn get_if<U, F>(
        &self,
        key: K,
        usable: impl FnOnce(V) -> U,
        work: impl FnOnce(Option<V>) -> F,
    ) -> Result<V, Error>
    where
        U: Future<Output = bool>,
        F: Future<Output = Result<V, Error>>,
    {
        let asked = Instant::now();
        let slot = Arc::clone(self.slots.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default());
        let mut slot = slot.lock().await;
        let kept = match &*slot {
            Some(Finished { result: Ok(value), .. }) => Some(value.clone()),
            Some(Finished { result: Err(error), at }) if *at > asked => return Err(error.clone()),
            _ => None,
        };
        if let Some(value) = &kept
            && usable(value.clone()).await
        {
            return Ok(value.clone());
        }
        // Boxed, so that the many callers who only wait do not each carry the state of a download.
        let result = Box::pin(work(kept)).await;
        *slot = Some(Finished { at: Instant::now(), result: result.clone() });
        result
    }
}

/// Runs file or CPU work off the async threads.
pub(crate) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(value) => value,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and is about to drop this task too.
        Err(Err(_)) => std::future::pending().await,
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};
    use std::time::Duration;

    use futures::future::join_all;
    use tokio::time::{sleep, timeout};

    use super::*;

    #[tokio::test]
    async fn waiters_share_one_failure_and_a_later_caller_tries_again() {
        let (memo, runs) = (Memo::<(), ()>::default(), AtomicUsize::new(0));
        let fail = || async {
            runs.fetch_add(1, Ordering::Relaxed);
            sleep(Duration::from_millis(5)).await;
            Err(Error::NoChartGiven)
        };
        assert!(join_all((0..10).map(|_| memo.get((), fail))).await.iter().all(Result::is_err));
        assert_eq!(runs.load(Ordering::Relaxed), 1);
        assert!(memo.get((), || async { Ok(()) }).await.is_ok());
    }

    #[tokio::test(start_paused = true)]
    async fn a_waiter_takes_over_from_a_cancelled_worker() {
        let memo = Memo::<(), u8>::default();
        let cancelled = timeout(Duration::from_secs(1), memo.get((), std::future::pending));
        let (first, second) = tokio::join!(biased; cancelled, memo.get((), || async { Ok(7) }));
        assert!(first.is_err());
        assert_eq!(second.unwrap(), 7);
    }
}
