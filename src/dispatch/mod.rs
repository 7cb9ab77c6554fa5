//! Sends what is due.
//!
//! Each endpoint has a [lane](lane), which reads its own range of the queue. One task, the
//! [`Scheduler`], owns all lanes of this node, so their limits need no locks. Whatever takes time
//! runs in a task of its own and reports back to it.

mod attempt;
mod breaker;
mod clock;
mod handover;
mod lane;
mod lookout;
mod reader;
mod recorder;
mod route;
mod scheduler;
mod shares;
mod tasks;
mod upkeep;

use std::{sync::Arc, time::Duration};

use serde::Serialize;
pub use shares::Load;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use self::scheduler::Scheduler;
use crate::{
    cluster::Cluster,
    domain::{Timestamp, keyring::Keyring},
    outbound::Sender,
    store::{Db, lanes::Wakeup},
    telemetry::Metrics,
};

/// Tells this node's dispatcher what it would otherwise learn from the database a moment later.
#[derive(Clone)]
pub struct Lanes {
    process: Uuid,
    hints: mpsc::UnboundedSender<Hint>,
}

struct Hint {
    wakeups: Vec<Wakeup>,
    /// A time that the database's clock has reached.
    now: Option<Timestamp>,
}

impl Lanes {
    /// The endpoint, or any of its deliveries, has changed.
    pub fn changed(&self, endpoint: i64) {
        self.wake(vec![Wakeup { endpoint, due_at: None }], None);
    }

    pub fn wake(&self, wakeups: Vec<Wakeup>, now: Option<Timestamp>) {
        if !wakeups.is_empty() {
            // Nobody listens once the node is stopping.
            let _ = self.hints.send(Hint { wakeups, now });
        }
    }

    /// Marks the wake-ups that this process has been told of already.
    pub fn process(&self) -> Uuid {
        self.process
    }
}

pub struct Services {
    pub db: Db,
    pub keyring: Arc<Keyring>,
    pub sender: Arc<Sender>,
    pub metrics: Metrics,
    /// What all lanes together may hold in memory.
    pub capacity: Load,
}

/// What a dispatcher has done.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Tally {
    pub claimed: u64,
    pub delivered: u64,
    pub retried: u64,
    pub parked: u64,
}

pub struct Dispatcher {
    services: Arc<Services>,
    process: Uuid,
    hints: mpsc::UnboundedReceiver<Hint>,
}

impl Dispatcher {
    pub fn new(services: Services) -> (Self, Lanes) {
        let (process, (sender, hints)) = (Uuid::new_v4(), mpsc::unbounded_channel());
        (Self { services: Arc::new(services), process, hints }, Lanes { process, hints: sender })
    }

    /// Delivers, term after term, until `stop`. Open attempts then have `grace` to be recorded.
    pub async fn run(mut self, cluster: Cluster, stop: CancellationToken, grace: Duration) {
        while !stop.is_cancelled()
            && let Some(term) = stop.run_until_cancelled(cluster.term()).await
        {
            let scheduler = Scheduler::new(self.services.clone(), term, false);
            lookout::watch(scheduler.tasks(), self.process);
            scheduler.run(&mut self.hints, &stop, grace).await;
        }
    }

    /// Attempts each due delivery once, in the slots that no other node holds.
    pub async fn once(mut self, cluster: &Cluster, stop: &CancellationToken, grace: Duration) -> Tally {
        let Some(term) = stop.run_until_cancelled(cluster.term()).await else {
            return Tally::default();
        };
        let scheduler = Scheduler::new(self.services.clone(), term, true);
        lookout::look_once(scheduler.tasks(), self.process);
        scheduler.run(&mut self.hints, stop, grace).await
    }
}
