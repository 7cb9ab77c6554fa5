//! Stopping a node, kindly or not.

use crate::support::*;

#[tokio::test]
async fn sigterm_finishes_and_records_what_is_in_flight() {
    let mut app = TestApp::start().await;
    let gate = Gate::default();
    let receiver = Receiver::answering([Answer::status(200).behind(&gate)]).await;
    app.endpoint("acme", &receiver).set("max_concurrency", 4).create().await;
    let ids = app.publish_many("acme", 20).await;
    receiver.requests(4).await;

    app.process.signal(Signal::SIGTERM);
    eventually("it stops taking work", async || app.db.count("outhook.nodes WHERE working").await == 0).await;
    assert!(app.process.exited().is_none());
    gate.open();
    app.process.finish().await.success();
    assert_eq!(app.db.count("outhook.attempts").await, receiver.count() as i64);
    assert!(receiver.count() < 20);

    app.restart().await;
    app.drained("acme").await;
    receiver.assert_got_once(&ids);
}

#[tokio::test]
async fn an_attempt_that_outlasts_the_grace_is_sent_again() {
    let mut app = TestApp::builder().env("OUTHOOK_SHUTDOWN_GRACE", "200ms").start().await;
    let receiver = Receiver::answering([Answer::stall(), 200.into()]).await;
    app.endpoint("acme", &receiver).set("timeout_seconds", 60).max_attempts(1).create().await;
    let event = app.publish("acme", "order.placed", "{}").await;
    receiver.first().await;

    app.restart().await;

    app.delivered("acme").await;
    assert_eq!(receiver.ids(2).await, [event.id.clone(), event.id]);
}

#[tokio::test]
async fn after_kill_9_everything_that_was_accepted_is_sent() {
    let mut app = TestApp::builder().env("OUTHOOK_LEASE", "2s").start().await;
    let receiver = Receiver::answering([Answer::stall()]).await;
    app.endpoint("acme", &receiver).max_attempts(1).create().await;
    let mut ids = app.publish_many("acme", 200).await;
    receiver.requests(32).await;
    ids.push(app.publish("acme", "order.placed", "{}").await.id);

    app.process.kill();
    ids.push(app.db.scalar("SELECT outhook.publish('acme', 'order.placed', '{}')").await);
    receiver.answer(200);
    app.restart().await;

    app.deliveries("acme", "delivered", ids.len()).await;
    assert_eq!(receiver.accepted(), ids.into_iter().collect());
}

#[tokio::test]
async fn a_retry_keeps_its_time_and_its_count_over_a_restart() {
    let mut app = TestApp::start().await;
    let receiver = Receiver::answering([500]).await;
    app.endpoint("acme", &receiver).delays(&[1.5]).create().await;
    app.publish("acme", "order.placed", "{}").await;
    receiver.first().await;

    app.restart().await;

    assert_eq!(app.parked("acme").await["attempt_count"], 2);
    let [first, second] = receiver.received().try_into().unwrap();
    assert!(second.at - first.at >= Duration::from_millis(1500));
}
