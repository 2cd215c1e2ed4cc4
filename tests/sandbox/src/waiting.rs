//! Waiting in tests, which may run on a very busy machine.

use std::time::{Duration, Instant};

/// How long a test waits for anything before it calls that a hang.
pub const PATIENCE: Duration = Duration::from_secs(180);

/// Asks until the condition holds.
///
/// # Panics
/// If it does not within [`PATIENCE`]. `what` then says what was expected.
pub async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let start = Instant::now();
    while !holds().await {
        assert!(start.elapsed() < PATIENCE, "gave up waiting until {what}");
        tokio::time::sleep((start.elapsed() / 4).clamp(Duration::from_millis(20), Duration::from_millis(500))).await;
    }
}
