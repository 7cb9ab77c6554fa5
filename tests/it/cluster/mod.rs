//! Several nodes on one database.

mod failover;
mod ordering;
mod sharing;
