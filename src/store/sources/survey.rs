//! What `outhook source check` asks of a table. Nothing here changes it.

use sqlx::Row as _;

use super::{Fault, Outbox, Place, outbox::afresh};
use crate::domain::source::{Done, States};

pub struct Survey {
    pub table: String,
    /// The due rows of each type.
    pub due: Vec<(Option<String>, i64)>,
    /// Rows that the old poller claimed and never finished.
    pub claimed: i64,
    pub missing_indexes: Vec<String>,
    pub is_ordered: bool,
    /// Row-level security applies to outhook's role.
    pub hides_rows: bool,
}

impl Outbox<'_> {
    pub async fn survey(&self) -> Result<Survey, Fault> {
        let (sql, done) = (self.sql(), &self.source.layout.done);
        self.check_grants(self.source.retention.is_some())?;
        // Planning alone finds a state that the column's type cannot hold.
        let nowhere = Place(if self.source.follows_commits() { "0" } else { "(0,0)" }.into());
        self.plan(&sql.mark_done(&[&nowhere])).await?;
        self.plan(&sql.mark_failed(&[(&nowhere, "")])).await?;

        let mut missing_indexes = Vec::new();
        let filters_done_rows =
            |step: &str| step.starts_with("Filter:") && done.column().is_some_and(|c| step.contains(c));
        let poll = self.plan(&sql.next_rows(1000)).await?;
        if poll.iter().any(|step| scans(step) || step.starts_with("Sort ") || filters_done_rows(step)) {
            missing_indexes.extend(sql.poll_index());
        }
        if self.source.retention.is_some() && self.plan(&self.prune_statement()?).await?.iter().any(|step| scans(step))
        {
            missing_indexes.extend(sql.prune_index());
        }

        let claimed = match done {
            Done::State(States { column, claimed: Some(state), .. }) => {
                afresh(&sql.count_in_state(column, state)).fetch_one(&self.db).await?.try_get(0)?
            }
            _ => 0,
        };
        let due = afresh(&sql.count_by_type()).fetch_all(&self.db).await?;
        Ok(Survey {
            table: self.shape.table.clone(),
            due: due.iter().map(sqlx::FromRow::from_row).collect::<Result<_, _>>()?,
            claimed,
            missing_indexes,
            is_ordered: !sql.order().is_empty(),
            hides_rows: self.shape.hides_rows,
        })
    }

    /// The steps of a plan that scans or sorts only if no index can spare it, however small the table.
    async fn plan(&self, statement: &str) -> sqlx::Result<Vec<String>> {
        let explain = format!("SET LOCAL enable_sort = off; EXPLAIN {statement}");
        let lines = afresh(&explain).fetch_all(&self.db).await?;
        lines
            .iter()
            .map(|line| Ok(line.try_get::<&str, _>(0)?.trim_start_matches([' ', '-', '>']).to_owned()))
            .collect()
    }
}

fn scans(step: &str) -> bool {
    step.contains("Seq Scan")
}
