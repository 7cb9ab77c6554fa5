//! The knobs of the seeded tests.

/// A number from the environment.
pub fn knob(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

/// `SEED`, or 1. It fixes what a test chooses, though not how processes are scheduled.
pub fn seed() -> u64 {
    knob("SEED", 1)
}
