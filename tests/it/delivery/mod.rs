//! What reaches a receiver, and when.
