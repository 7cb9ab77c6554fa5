//! The one way in for events, from the API and the relay alike.

use std::time::Instant;

use tokio::sync::{mpsc, oneshot};

use crate::{
    dispatch::{Fresh, Lanes},
    domain::{NewEvent, Timestamp},
    error::{Error, Result},
    store::{
        self, Db,
        ingest::{Fact, Row},
        lanes::Job,
    },
    telemetry::Metrics,
};

/// Publishes that may wait for a commit. One more is refused.
const MAX_WAITING: usize = 2048;
const BATCH_EVENTS: usize = 512;
const BATCH_BYTES: usize = 4 << 20;

/// What became of one event.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Stored(Receipt),
    /// The same event was there already.
    Repeated(Receipt),
    /// Its id belongs to an event with another type or payload.
    Conflict,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Receipt {
    pub created_at: Timestamp,
    pub delivery_count: usize,
    pub deduplicated: bool,
}

#[derive(Clone)]
pub struct Ingest {
    db: Db,
    lanes: Lanes,
    metrics: Metrics,
}

impl Ingest {
    pub fn new(db: Db, lanes: Lanes, metrics: Metrics) -> Self {
        Self { db, lanes, metrics }
    }

    /// Commits the events in order. One that conflicts is left out.
    pub async fn store(&self, events: &[NewEvent]) -> Result<Vec<Outcome>> {
        Ok(self.commit(events, false).await?)
    }

    /// Commits all of the events or, if one conflicts, none.
    pub async fn store_all(&self, events: &[NewEvent]) -> Result<Vec<Outcome>> {
        self.commit(events, true).await.map_err(|error| match store::ingest::conflicting_index(&error) {
            Some(index) => conflict(&format!("events[{index}].id")),
            None => error.into(),
        })
    }

    async fn commit(&self, events: &[NewEvent], all_or_nothing: bool) -> sqlx::Result<Vec<Outcome>> {
        if events.is_empty() {
            return Ok(vec![]);
        }
        let asked = Instant::now();
        let rows = store::ingest::ingest(&self.db, events, all_or_nothing, self.lanes.process()).await?;
        let now = rows.iter().find(|row| row.outcome == Fact::Now).and_then(|row| row.at).unwrap_or_default();

        let mut receipts = vec![(None, Receipt { created_at: now, ..Receipt::default() }); events.len()];
        let mut fresh = Vec::with_capacity(rows.len());
        for row in rows {
            let Some(index) = row.ordinal.map(|ordinal| ordinal as usize - 1) else { continue };
            let (taken, receipt) = &mut receipts[index];
            match row.outcome {
                Fact::Ready | Fact::InLine | Fact::Parked | Fact::Existing => receipt.delivery_count += 1,
                Fact::Skipped => receipt.deduplicated = true,
                Fact::Repeated | Fact::Conflict => {
                    (*taken, receipt.created_at) = (Some(row.outcome), row.at.unwrap_or(now))
                }
                Fact::Now => {}
            }
            if let Row {
                outcome: Fact::Ready | Fact::InLine,
                event: Some(event),
                endpoint: Some(endpoint),
                at: Some(due_at),
                ..
            } = row
            {
                fresh.push(Fresh { endpoint, event, due_at, job: (row.outcome == Fact::Ready).then_some(index) });
            }
        }
        self.lanes.offer(fresh, || events.iter().map(|event| Job::first(event, now)).collect(), asked, now);
        self.metrics.published(receipts.iter().filter(|(taken, _)| taken.is_none()).count());

        let outcome = |(taken, receipt)| match taken {
            None => Outcome::Stored(receipt),
            Some(Fact::Repeated) => Outcome::Repeated(receipt),
            Some(_) => Outcome::Conflict,
        };
        Ok(receipts.into_iter().map(outcome).collect())
    }
}

pub fn conflict(field: &str) -> Error {
    Error::conflict(
        "event_id_conflict",
        format!("{field}: the tenant has an event with this id and another type or payload"),
    )
}

type Reply = oneshot::Sender<Result<Outcome>>;

/// Lets concurrent publishes share one statement and one commit.
#[derive(Clone)]
pub struct GroupCommit(mpsc::Sender<(NewEvent, Reply)>);

impl GroupCommit {
    /// Its task ends when the last handle is dropped.
    pub fn start(ingest: Ingest) -> Self {
        let (queue, waiting) = mpsc::channel(MAX_WAITING);
        tokio::spawn(commit_groups(ingest, waiting));
        Self(queue)
    }

    pub async fn store(&self, event: NewEvent) -> Result<Outcome> {
        let (reply, outcome) = oneshot::channel();
        self.0.try_send((event, reply)).map_err(|_| Error::Overloaded)?;
        outcome.await.map_err(|_| Error::Overloaded)?
    }
}

/// Takes what is waiting, and never waits to fill a batch.
async fn commit_groups(ingest: Ingest, mut waiting: mpsc::Receiver<(NewEvent, Reply)>) {
    while let Some(first) = waiting.recv().await {
        let mut bytes = first.0.payload.bytes().len();
        let mut group = vec![first];
        while group.len() < BATCH_EVENTS
            && bytes < BATCH_BYTES
            && let Ok(next) = waiting.try_recv()
        {
            bytes += next.0.payload.bytes().len();
            group.push(next);
        }

        let (events, replies): (Vec<_>, Vec<_>) = group.into_iter().unzip();
        match ingest.commit(&events, false).await {
            Ok(outcomes) => replies.into_iter().zip(outcomes).for_each(|(reply, outcome)| _ = reply.send(Ok(outcome))),
            Err(error) if store::is_transient(&error) => {
                // Those still waiting would only sit through the same time-out in their turn.
                let behind = std::iter::from_fn(|| waiting.try_recv().ok()).map(|(_, reply)| reply);
                replies
                    .into_iter()
                    .chain(behind)
                    .for_each(|reply| _ = reply.send(Err(sqlx::Error::PoolTimedOut.into())));
            }
            // One bad member must not fail the others.
            Err(_) => {
                for (event, reply) in events.into_iter().zip(replies) {
                    let _ = reply.send(ingest.store(&[event]).await.map(|outcomes| outcomes[0]));
                }
            }
        }
    }
}
