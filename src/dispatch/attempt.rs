//! The task of one attempt: send, and decide what follows.

use std::{sync::Arc, time::Instant};

use super::{
    recorder::Finished,
    route::Destination,
    tasks::{Report, Tasks},
};
use crate::{domain::RetryPolicy, store::lanes::Job};

pub async fn attempt(tasks: Tasks, destination: Arc<Destination>, endpoint: i64, event: i64, job: Job) {
    // The process may have been frozen since this task was spawned.
    if !tasks.term.is_valid() {
        return;
    }
    let (started, number) = (Instant::now(), job.attempt_count + 1);
    let attempt = tasks.services.sender.send(&destination.target, &job.message, number).await;
    tasks.services.metrics.attempt(attempt.succeeded(), started.elapsed());

    let policy = destination.retry.as_ref().or(job.retry.as_deref()).unwrap_or(RetryPolicy::standard());
    let next = attempt.next(policy, (number - job.attempt_base) as u32, rand::random());
    let own = job.message.event_type.is_reserved();
    tasks.report(Report::Finished(Box::new(Finished {
        endpoint,
        event,
        version: job.version,
        in_line: job.in_line,
        own,
        attempt,
        next,
    })));
}
