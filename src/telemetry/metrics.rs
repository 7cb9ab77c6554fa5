//! What this node has done since it started, for Prometheus. No label names a tenant or an
//! endpoint, so the number of series does not grow with them.

use std::{sync::Arc, time::Duration};

use prometheus_client::{
    encoding::text::encode_registry,
    metrics::{counter::Counter, family::Family, histogram::Histogram},
    registry::Registry,
};

const SECONDS: [f64; 15] = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 15.0, 60.0, 600.0];

type Labels<const N: usize> = [(&'static str, String); N];

#[derive(Clone)]
pub struct Metrics(Arc<Instruments>);

struct Instruments {
    registry: Registry,
    published: Counter,
    succeeded: Counter,
    failed: Counter,
    attempt_duration: Histogram,
    lag: Histogram,
    job_runs: Family<Labels<2>, Counter>,
    job_duration: Family<Labels<1>, Histogram>,
}

impl Metrics {
    pub fn new() -> Self {
        let attempts = Family::<Labels<1>, Counter>::default();
        let mut it = Instruments {
            registry: Registry::with_prefix("outhook"),
            published: Counter::default(),
            succeeded: attempts.get_or_create_owned(&[outcome(true)]),
            failed: attempts.get_or_create_owned(&[outcome(false)]),
            attempt_duration: Histogram::new(SECONDS),
            lag: Histogram::new(SECONDS),
            job_runs: Family::default(),
            job_duration: Family::new_with_constructor(|| Histogram::new(SECONDS)),
        };
        let registry = &mut it.registry;
        registry.register("events_published", "Events stored", it.published.clone());
        registry.register("attempts", "Requests to endpoints", attempts);
        registry.register("attempt_duration_seconds", "How long attempts took", it.attempt_duration.clone());
        registry.register("delivery_lag_seconds", "From when a delivery was due to its attempt", it.lag.clone());
        registry.register("job_runs", "Runs of scheduled jobs", it.job_runs.clone());
        registry.register("job_duration_seconds", "How long jobs took", it.job_duration.clone());
        Self(Arc::new(it))
    }

    pub fn published(&self, events: usize) {
        self.0.published.inc_by(events as u64);
    }

    pub fn attempt(&self, succeeded: bool, duration: Duration) {
        let counter = if succeeded { &self.0.succeeded } else { &self.0.failed };
        counter.inc();
        self.0.attempt_duration.observe(duration.as_secs_f64());
    }

    pub fn lag(&self, lag: Duration) {
        self.0.lag.observe(lag.as_secs_f64());
    }

    /// Starts a job's series at zero, or Prometheus would not see its first run as an increase.
    pub fn expect_job(&self, name: &str) {
        let name = ("name", name.to_owned());
        for succeeded in [true, false] {
            self.0.job_runs.get_or_create_owned(&[name.clone(), outcome(succeeded)]);
        }
        self.0.job_duration.get_or_create_owned(&[name]);
    }

    pub fn job(&self, name: &str, succeeded: bool, duration: Duration) {
        let name = ("name", name.to_owned());
        self.0.job_runs.get_or_create(&[name.clone(), outcome(succeeded)]).inc();
        self.0.job_duration.get_or_create(&[name]).observe(duration.as_secs_f64());
    }

    /// Appends them in the OpenMetrics text format, without its end marker.
    pub fn encode(&self, text: &mut String) -> std::fmt::Result {
        encode_registry(text, &self.0.registry)
    }
}

fn outcome(succeeded: bool) -> (&'static str, String) {
    ("outcome", if succeeded { "success" } else { "failure" }.into())
}
