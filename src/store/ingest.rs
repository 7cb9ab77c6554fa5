//! Stores events and queues their deliveries.

use uuid::Uuid;

use super::{Db, sqlstate};
use crate::domain::{NewEvent, Timestamp};

/// One fact about a batch; see `outhook.ingest`.
#[derive(sqlx::FromRow)]
pub struct Row {
    /// Of the event that it is about, counting from 1.
    pub ordinal: Option<i32>,
    pub outcome: Fact,
    pub event: Option<i64>,
    pub endpoint: Option<i64>,
    pub at: Option<Timestamp>,
}

#[derive(Clone, Copy, PartialEq, sqlx::Type)]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum Fact {
    Now,
    Ready,
    InLine,
    Parked,
    Skipped,
    Repeated,
    Conflict,
    Existing,
}

pub async fn ingest(db: &Db, events: &[NewEvent], all_or_nothing: bool, process: Uuid) -> sqlx::Result<Vec<Row>> {
    sqlx::query_as("SELECT * FROM outhook.ingest($1, $2, $3)")
        .bind(events)
        .bind(all_or_nothing)
        .bind(process)
        .fetch_all(db)
        .await
}

/// The index of the event that made an all-or-nothing batch fail, if that is what happened.
pub fn conflicting_index(error: &sqlx::Error) -> Option<usize> {
    let ordinal: usize = error.as_database_error()?.message().parse().ok()?;
    (sqlstate(error)? == "OH409").then_some(ordinal - 1)
}
