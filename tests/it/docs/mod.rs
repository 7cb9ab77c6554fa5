//! The documentation, run.
