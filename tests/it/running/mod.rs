//! Running in production.
