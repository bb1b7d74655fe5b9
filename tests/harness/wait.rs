//! Polling with a deadline.

use std::time::{Duration, Instant};

/// Generous, because it only runs out in a test that fails anyway.
pub const PATIENCE: Duration = Duration::from_secs(90);

/// Polls until `done`, and panics with `what` if that never comes.
#[track_caller]
pub fn wait_for(what: &str, done: impl FnMut() -> bool) {
    wait_within(PATIENCE, what, done);
}

/// Polls until `look` finds something, and returns it.
#[track_caller]
pub fn wait_for_some<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let mut found = None;
    wait_for(what, || {
        found = look();
        found.is_some()
    });
    found.unwrap()
}

#[track_caller]
pub fn wait_within(limit: Duration, what: &str, mut done: impl FnMut() -> bool) {
    let began = Instant::now();
    loop {
        let asked = Instant::now();
        if done() {
            return;
        }
        assert!(
            began.elapsed() < limit,
            "waited {limit:?} in vain for: {what}"
        );
        // A costly look, such as a list of 1000 pods, must not starve what it waits for.
        std::thread::sleep(
            asked
                .elapsed()
                .clamp(Duration::from_millis(25), Duration::from_secs(1)),
        );
    }
}
