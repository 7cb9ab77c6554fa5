//! The one way in for events, from the API and the relay alike.

use tokio::sync::{mpsc, oneshot};

use crate::{
    dispatch::Lanes,
    domain::{NewEvent, Timestamp},
    error::{Error, Result},
    store::{self, Db, ingest::Fact, lanes::Wakeup},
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
        let rows = store::ingest::ingest(&self.db, events, all_or_nothing, self.lanes.process()).await?;

        let mut facts = vec![(Fact::Conflict, Receipt::default()); events.len()];
        let (mut wakeups, mut now) = (Vec::with_capacity(rows.len()), None);
        for row in rows {
            let (fact, receipt) = &mut facts[row.ordinal as usize - 1];
            match row.outcome {
                Fact::Stored | Fact::Repeated | Fact::Conflict => {
                    (*fact, receipt.created_at) = (row.outcome, row.at.unwrap_or_default())
                }
                Fact::Queued | Fact::Existing => receipt.delivery_count += 1,
                Fact::Skipped => receipt.deduplicated = true,
            }
            match (row.outcome, row.endpoint) {
                (Fact::Stored, _) => now = row.at,
                (Fact::Queued, Some(endpoint)) => wakeups.push(Wakeup { endpoint, due_at: row.at }),
                _ => {}
            }
        }
        self.lanes.wake(wakeups, now);
        self.metrics.published(facts.iter().filter(|(fact, _)| *fact == Fact::Stored).count());

        let outcome = |(fact, receipt)| match fact {
            Fact::Stored => Outcome::Stored(receipt),
            Fact::Repeated => Outcome::Repeated(receipt),
            _ => Outcome::Conflict,
        };
        Ok(facts.into_iter().map(outcome).collect())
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
