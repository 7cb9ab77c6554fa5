//! No endpoint and no tenant holds up another.

use crate::support::*;

#[tokio::test]
async fn a_healthy_endpoint_gets_everything_beside_fifty_that_never_answer() {
    let app = TestApp::builder().env("OUTHOOK_MAX_IN_FLIGHT", 512).start().await;
    let (stalled, healthy) = (Receiver::answering([Answer::stall()]).await, Receiver::start().await);
    for n in 0..50 {
        let endpoint = app.endpoint(&format!("tenant-{}", n % 5), &stalled).set("event_types", ["order.placed"]);
        endpoint.set("timeout_seconds", 60).create().await;
    }
    for n in 0..5 {
        app.publish_many(&format!("tenant-{n}"), 2000).await;
    }
    assert_eq!(app.db.count("outhook.queue").await, 100_000);
    stalled.requests(200).await;

    let mut ids = Vec::new();
    for tenant in ["newcomer", "tenant-0"] {
        app.endpoint(tenant, &healthy).create().await;
        ids.extend(app.publish_all(vec![json!({"tenant": tenant, "type": "ping", "payload": {}}); 200]).await);
    }

    healthy.requests(ids.len()).await;
    healthy.assert_got_once(&ids);
    assert_eq!(stalled.open(), stalled.count(), "no stalled request had to end first");
    assert!(stalled.most_open() < 512);
}

#[tokio::test]
async fn a_saturated_node_is_shared_by_weight_and_still_serves_a_newcomer() {
    let app = TestApp::builder().env("OUTHOOK_MAX_IN_FLIGHT", 64).start().await;
    let receiver = Receiver::answering([Answer::status(200).after(Duration::from_millis(60))]).await;
    app.put("/v1/tenants/heavy", json!({"weight": 3})).await.json();
    app.endpoint("heavy", &receiver).set("max_concurrency", 256).create().await;
    // More endpoints and a longer backlog earn the light tenant nothing.
    for tenant in ["light", "light", "light", "light", "newcomer"] {
        app.endpoint(tenant, &receiver).create().await;
    }
    app.publish_many("light", 3000).await;
    app.publish_many("heavy", 3000).await;

    let from = receiver.count() + 100;
    let served = receiver.requests(from + 800).await;
    let count = |tenant| served[from..].iter().filter(|request| request.header("outhook-tenant") == tenant).count();
    let ratio = count("heavy") as f64 / count("light") as f64;
    assert!((2.2..4.0).contains(&ratio), "{ratio:.1} to 1");

    let event = app.publish("newcomer", "a", "1").await;
    let published_at = receiver.count();
    let arrived_at =
        eventually("it arrives", async || receiver.received().iter().position(|request| request.id() == event.id))
            .await;
    assert!(arrived_at < published_at + 200, "{} went first", arrived_at - published_at);
    assert!(receiver.most_open() <= 64);
}

#[tokio::test]
async fn stalled_endpoints_cannot_fill_the_memory_with_payloads() {
    let app = TestApp::start().await;
    let (stalled, healthy) = (Receiver::answering([Answer::stall()]).await, Receiver::start().await);
    for _ in 0..50 {
        app.endpoint("stalled", &stalled).set("timeout_seconds", 60).create().await;
    }
    app.endpoint("healthy", &healthy).create().await;
    let mebibyte = format!("\"{}\"", "x".repeat((1 << 20) - 2));
    for _ in 0..4 {
        app.publish("stalled", "a", &mebibyte).await;
    }
    stalled.requests(20).await;

    for _ in 0..4 {
        app.publish("healthy", "a", &mebibyte).await;
    }

    app.deliveries("healthy", "delivered", 4).await;
    assert_eq!(stalled.open(), stalled.count());
    assert!(stalled.open() <= 64, "{} MiB of 200 are in flight", stalled.open());
}

/// A node whose shell has run `ulimit` with these options, and 320 requests that would stall.
async fn stalling_under(ulimit: &str, db: &Database) -> (Node, Receiver) {
    let serve = TestApp::builder().database(db).cli(&[]).command;
    let mut shell = command("sh");
    shell.args(["-c", &format!(r#"ulimit {ulimit} && exec "$0" serve"#)]).arg(serve.get_program());
    shell.envs(serve.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let node = Node::ready(Process::spawn(shell)).await;

    let stalled = Receiver::answering([Answer::stall()]).await;
    for _ in 0..10 {
        node.endpoint("stalled", &stalled).set("timeout_seconds", 60).create().await;
    }
    node.publish_many("stalled", 32).await;
    (node, stalled)
}

#[tokio::test]
async fn the_limit_on_open_files_is_raised() {
    let db = Database::create().await;

    let (_node, stalled) = stalling_under("-S -n 200", &db).await;

    eventually("all requests are open at once", async || stalled.open() == 320).await;
}

#[tokio::test]
async fn a_limit_on_open_files_that_cannot_be_raised_is_respected() {
    let db = Database::create().await;
    let (node, stalled) = stalling_under("-n 200", &db).await;
    stalled.requests(20).await;

    let healthy = Receiver::start().await;
    node.endpoint("healthy", &healthy).max_attempts(1).create().await;
    node.publish_many("healthy", 50).await;

    node.deliveries("healthy", "delivered", 50).await;
    assert_eq!(db.count("outhook.attempts WHERE error IS NOT NULL").await, 0);
}
