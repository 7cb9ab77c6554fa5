//! Waiting for a condition instead of for a time.

use std::time::{Duration, Instant};

/// Long enough for a busy CI machine. Only a failing test waits it out.
pub const PATIENCE: Duration = Duration::from_secs(40);

/// What a check may return: `true`, or `Some` with the value that was waited for.
pub trait Check {
    type Value;
    fn passed(self) -> Option<Self::Value>;
}

impl Check for bool {
    type Value = ();
    fn passed(self) -> Option<()> {
        self.then_some(())
    }
}

impl<T> Check for Option<T> {
    type Value = T;
    fn passed(self) -> Option<T> {
        self
    }
}

/// Repeats a check until it passes: `eventually("it is parked", async || …).await`.
pub async fn eventually<C: Check>(what: &str, check: impl AsyncFnMut() -> C) -> C::Value {
    eventually_within(PATIENCE, what, check).await
}

pub async fn eventually_within<C: Check>(limit: Duration, what: &str, mut check: impl AsyncFnMut() -> C) -> C::Value {
    let started = Instant::now();
    loop {
        if let Some(value) = check().await.passed() {
            return value;
        }
        let waited = started.elapsed();
        assert!(waited < limit, "gave up after {limit:?} waiting until {what}");
        let pause = (waited / 8).clamp(Duration::from_millis(5), Duration::from_millis(200));
        tokio::time::sleep(pause).await;
    }
}
