//! Writes results in batches, one batch at a time.

use std::{
    collections::HashMap,
    mem::take,
    time::{Duration, Instant},
};

use super::{
    Tally,
    route::Route,
    tasks::{Report, Tasks},
};
use crate::{
    domain::{Attempt, Next},
    store::{
        self,
        lanes::{AttemptResult, Wakeup},
    },
};

/// A result that nothing waits for lingers this long, to share its commit with others.
const LINGER: Duration = Duration::from_millis(20);
const WORTH_A_COMMIT: usize = 512;
/// Reading stops at this many unrecorded results, which bounds what a crash can repeat.
const MAX_WAITING: usize = 2048;

pub struct Finished {
    pub endpoint: i64,
    pub event: i64,
    pub version: i32,
    pub in_line: bool,
    /// One of outhook's own events.
    pub own: bool,
    pub attempt: Attempt,
    pub next: Next,
}

#[derive(Clone, Copy)]
pub struct Recorded {
    pub endpoint: i64,
    pub event: i64,
    pub next: Next,
}

#[derive(Default)]
pub struct Recorder {
    results: Vec<AttemptResult>,
    waiting: Vec<Recorded>,
    write_at: Option<Instant>,
    writing: Vec<Recorded>,
    pub tally: Tally,
}

impl Recorder {
    pub fn push(&mut self, Finished { endpoint, event, version, in_line, attempt, next, .. }: Finished, now: Instant) {
        let urgent = in_line || next != Next::Delivered || self.results.len() >= WORTH_A_COMMIT;
        self.write_at = Some(if urgent { now } else { self.write_at.unwrap_or(now + LINGER) });
        self.results.push(AttemptResult::new(endpoint, event, version, attempt, next));
        self.waiting.push(Recorded { endpoint, event, next });
    }

    pub fn wake_at(&self) -> Option<Instant> {
        self.write_at.filter(|_| self.writing.is_empty())
    }

    pub fn is_behind(&self) -> bool {
        self.waiting.len() >= MAX_WAITING
    }

    pub fn is_idle(&self) -> bool {
        self.waiting.is_empty() && self.writing.is_empty()
    }

    pub fn write_if_due(&mut self, routes: &mut HashMap<i64, Route>, tasks: &Tasks, now: Instant) {
        if self.wake_at().is_none_or(|at| at > now) {
            return;
        }
        (self.write_at, self.writing) = (None, take(&mut self.waiting));
        let results = take(&mut self.results);
        let health: Vec<_> =
            results.iter().filter_map(|result| routes.get_mut(&result.endpoint)?.health.take()).collect();

        tasks.spawn(move |tasks| async move {
            let (db, node) = (&tasks.services.db, tasks.term.node);
            let (mut wakeups, repeated) = tasks.insist(|| store::lanes::record(db, &results, node)).await;
            if repeated {
                // An earlier try may have committed, and its answer been lost.
                wakeups.extend(results.iter().map(|result| Wakeup { endpoint: result.endpoint, due_at: None }));
            }
            if !health.is_empty() {
                tasks.insist(|| store::lanes::record_health(db, &health, node)).await;
            }
            tasks.report(Report::Recorded(wakeups));
        });
    }

    /// The batch that was being written is committed.
    pub fn committed(&mut self) -> Vec<Recorded> {
        for recorded in &self.writing {
            self.tally.claimed += 1;
            match recorded.next {
                Next::Delivered => self.tally.delivered += 1,
                Next::RetryIn(_) => self.tally.retried += 1,
                Next::Park(_) => self.tally.parked += 1,
            }
        }
        take(&mut self.writing)
    }
}
