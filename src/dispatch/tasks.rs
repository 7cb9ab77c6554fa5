//! The scheduler's errands. Each ends with the term, and reports back by message.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::{Services, recorder::Finished};
use crate::{
    cluster::Term,
    domain::Timestamp,
    store::{
        self,
        lanes::{LaneEndpoint, Poll, Queued, Wakeup},
    },
};

pub enum Report {
    Polled { asked: Instant, poll: Poll },
    Swept(Vec<Wakeup>),
    Loaded(Vec<LaneEndpoint>),
    Read { asked: Instant, rows: Vec<Queued>, now: Option<Timestamp> },
    Finished(Box<Finished>),
    Recorded(Vec<Wakeup>),
    Tidied { endpoint: i64, more: bool },
}

#[derive(Clone)]
pub struct Tasks(Arc<Shared>);

pub struct Shared {
    pub services: Arc<Services>,
    pub term: Arc<Term>,
    reports: mpsc::UnboundedSender<Report>,
    pub cancel: CancellationToken,
}

impl std::ops::Deref for Tasks {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl Tasks {
    pub fn new(services: Arc<Services>, term: Arc<Term>) -> (Self, mpsc::UnboundedReceiver<Report>) {
        let (reports, inbox) = mpsc::unbounded_channel();
        (Self(Arc::new(Shared { services, cancel: term.ended.child_token(), term, reports })), inbox)
    }

    /// The future is made in place. Passed to `run_until_cancelled`, it would take three times the room.
    pub fn spawn<F: Future<Output = ()> + Send>(&self, task: impl FnOnce(Self) -> F + Send + 'static) {
        let tasks = self.clone();
        tokio::spawn(async move {
            tokio::select! {
                biased;
                () = tasks.cancel.cancelled() => {}
                () = task(tasks.clone()) => {}
            }
        });
    }

    pub fn report(&self, report: Report) {
        // The scheduler is gone only when the term is over.
        let _ = self.reports.send(report);
    }

    /// Repeats a statement until it succeeds. Says with its answer whether it had to.
    pub async fn insist<T, F: Future<Output = sqlx::Result<T>>>(&self, statement: impl Fn() -> F) -> (T, bool) {
        let mut pause = Duration::ZERO;
        loop {
            match statement().await {
                Ok(answer) => return (answer, !pause.is_zero()),
                Err(error) if store::lanes::is_fenced_off(&error) => self.term.ended.cancel(),
                Err(error) if pause.is_zero() && !store::is_transient(&error) => {
                    tracing::error!(%error, "delivery is held up by a failing statement")
                }
                Err(_) => {}
            }
            pause = (pause * 2).clamp(Duration::from_millis(20), Duration::from_millis(500));
            tokio::time::sleep(pause).await;
        }
    }
}
