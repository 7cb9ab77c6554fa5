//! The loop of one source: read a batch, commit its events, mark its rows.

use std::time::{Duration, Instant};

use tokio::time::sleep;

use super::health::Health;
use crate::{
    app::{App, sources::Fate},
    domain::source::Source,
    error::Error,
    store::{
        Db,
        sources::{self, Batch, Cursor, Fault, Outbox, rejections},
    },
};

const MAX_ROWS: usize = 1000;
/// Polls are quick for this long after a row was seen.
const LIVELY_FOR: Duration = Duration::from_secs(5);
const LIVELY_REST: Duration = Duration::from_millis(10);
const IDLE_REST: Duration = Duration::from_millis(100);
const LONGEST_REST: Duration = Duration::from_secs(5);
const REST_AFTER_FAULT: Duration = Duration::from_secs(1);
const SWEEP_EVERY: Duration = Duration::from_secs(30);
const PRUNE_EVERY: Duration = Duration::from_secs(600);

pub struct Relay<'a> {
    app: &'a App,
    source: &'a Source,
    db: Option<Db>,
    outbox: Option<Outbox<'a>>,
    cursor: Cursor,
    /// Follows the size of the rows, so that few are read in vain for not fitting a batch.
    limit: usize,
    marked_nothing: bool,
    /// When to look at the table's shape again, and to read it without the cursor.
    sweep_at: Instant,
    prune_at: Instant,
    prune_fault: Option<Fault>,
    health: Health<'a>,
}

struct Pass {
    rows: usize,
    is_behind: bool,
    read_took: Duration,
}

impl<'a> Relay<'a> {
    pub fn new(app: &'a App, source: &'a Source) -> Self {
        Self {
            app,
            source,
            db: None,
            outbox: None,
            cursor: Cursor::default(),
            limit: MAX_ROWS,
            marked_nothing: false,
            sweep_at: Instant::now(),
            prune_at: Instant::now(),
            prune_fault: None,
            health: Health::new(&app.db, &source.name),
        }
    }

    pub async fn run(mut self) {
        let mut lively_until = Instant::now();
        loop {
            let Some(pass) = self.step().await else {
                sleep(REST_AFTER_FAULT).await;
                continue;
            };
            if pass.rows > 0 {
                lively_until = Instant::now() + LIVELY_FOR;
            }
            if !pass.is_behind {
                let rest = if Instant::now() < lively_until { LIVELY_REST } else { IDLE_REST };
                // A table without the right index is asked less often, to spare its database.
                let spared = if self.source.follows_commits() { rest } else { pass.read_took * 10 };
                sleep(spared.clamp(rest, LONGEST_REST)).await;
            }
        }
    }

    /// Relays until nothing is due or something fails, and counts the rows.
    pub async fn drain(mut self) -> u64 {
        let mut rows = 0;
        while let Some(pass) = self.step().await {
            rows += pass.rows as u64;
            if !pass.is_behind {
                break;
            }
        }
        rows
    }

    /// One pass, and the health that follows from it. `None` if it failed.
    async fn step(&mut self) -> Option<Pass> {
        let pass = self.pass().await;
        let keeps_up = pass.as_ref().is_ok_and(|pass| !pass.is_behind);
        let fault = pass.as_ref().err().or(self.prune_fault.as_ref());
        self.health.note(keeps_up, fault, self.outbox.as_ref(), &self.cursor).await;
        if pass.is_err() {
            self.sweep_at = Instant::now();
        }
        pass.ok()
    }

    async fn pass(&mut self) -> Result<Pass, Fault> {
        let sweeps = Instant::now() >= self.sweep_at;
        if sweeps {
            self.reopen().await?;
        }
        let outbox = self.outbox.as_ref().expect("opened by the first sweep");

        let started = Instant::now();
        let batch = outbox.read(&self.cursor, self.limit).await?;
        let (rows, read_took) = (batch.rows.len(), started.elapsed());
        if sweeps {
            self.sweep_at = started + SWEEP_EVERY.max(read_took * 500);
        }
        if batch.is_full {
            self.limit = MAX_ROWS.min(rows * 2);
        }

        let marked = if rows == 0 { 0 } else { self.relay(outbox, &batch).await? };
        // A row that changed meanwhile is read again. One that can never be marked must not spin.
        let marked_nothing = rows > 0 && marked == 0;
        if std::mem::replace(&mut self.marked_nothing, marked_nothing) && marked_nothing {
            return Err(Fault::Unfit(format!(
                "rows of table {} cannot be marked done\n  look for a trigger or a row-level policy that prevents it",
                self.source.table
            )));
        }
        let missed = marked < rows;
        self.cursor = if missed { Cursor::default() } else { batch.cursor };

        self.prune().await;
        Ok(Pass { rows, is_behind: batch.is_full || missed, read_took })
    }

    async fn reopen(&mut self) -> Result<(), Fault> {
        (self.outbox, self.cursor) = (None, Cursor::default());
        let db = match &self.db {
            Some(db) => db,
            None => self.db.insert(sources::database(self.source)?.unwrap_or_else(|| self.app.db.clone())),
        };
        self.outbox.insert(Outbox::open(db, self.source).await?).check_grants(false)
    }

    /// Returns how many rows it marked.
    async fn relay(&self, outbox: &Outbox<'_>, batch: &Batch) -> Result<usize, Fault> {
        let (db, source) = (&self.app.db, self.source);
        let fates = self.app.accept_rows(source, &batch.rows).await.map_err(|error| match error {
            Error::Database(error) => Fault::Database(error),
            other => Fault::Unfit(other.to_string()),
        })?;

        let (mut done, mut failed, mut rejected, mut relayed_ids) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for ((row, place), fate) in batch.rows.iter().zip(&batch.places).zip(&fates) {
            if let Fate::Rejected(reason) = fate {
                rejected.push((row, reason.as_str()));
                failed.push((place, reason.as_str()));
                continue;
            }
            done.push(place);
            // Only a row that was marked failed can have been set back to pending.
            if source.layout.done.can_fail() {
                relayed_ids.extend(source.row_id(row).map(String::from));
            }
        }
        if !relayed_ids.is_empty() {
            rejections::forget(db, &source.name, &relayed_ids).await?;
        }
        if !rejected.is_empty() {
            rejections::insert(db, source, &rejected).await?;
        }
        Ok(outbox.mark(&done, &failed).await? as usize)
    }

    /// One batch between two polls. A failure shows in the health, but relaying goes on.
    async fn prune(&mut self) {
        let (Some(retention), Some(outbox)) = (self.source.retention, &self.outbox) else {
            return;
        };
        if Instant::now() < self.prune_at {
            return;
        }
        let pruned = outbox.prune().await;
        let usual = retention.clamp(REST_AFTER_FAULT, PRUNE_EVERY);
        self.prune_at = Instant::now()
            + match pruned {
                Ok(true) => Duration::ZERO,
                Ok(false) => usual,
                Err(_) => usual.min(SWEEP_EVERY),
            };
        self.prune_fault = pruned.err().map(|fault| Fault::Unfit(format!("done rows cannot be pruned: {fault}")));
    }
}
