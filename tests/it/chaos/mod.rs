//! Faults at random.
