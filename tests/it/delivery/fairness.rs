//! No endpoint and no tenant holds up another.

use crate::support::*;

#[tokio::test]
async fn a_healthy_endpoint_gets_everything_beside_fifty_that_never_answer() {
    let app = TestApp::builder()
        .env("OUTHOOK_MAX_IN_FLIGHT", 512)
        .start()
        .await;
    let (stalled, healthy) = (
        Receiver::answering([Answer::stall()]).await,
        Receiver::start().await,
    );
    for n in 0..50 {
        let endpoint = app
            .endpoint(&format!("tenant-{}", n % 5), &stalled)
            .set("event_types", ["order.placed"]);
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
        ids.extend(
            app.publish_all(vec![
                json!({"tenant": tenant, "type": "ping", "payload": {}});
                200
            ])
            .await,
        );
    }

    healthy.requests(ids.len()).await;
    healthy.assert_got_once(&ids);
    assert_eq!(
        stalled.open(),
        stalled.count(),
        "no stalled request had to end first"
    );
    assert!(stalled.most_open() < 512);
}

#[tokio::test]
async fn a_saturated_node_is_shared_by_weight_and_still_serves_a_newcomer() {
    let app = TestApp::builder()
        .env("OUTHOOK_MAX_IN_FLIGHT", 64)
        .start()
        .await;
    let receiver =
        Receiver::answering([Answer::status(200).after(Duration::from_millis(60))]).await;
    app.put("/v1/tenants/heavy", json!({"weight": 3}))
        .await
        .json();
    app.endpoint("heavy", &receiver)
        .set("max_concurrency", 256)
        .create()
        .await;
    // More endpoints and a longer backlog earn the light tenant nothing.
    for tenant in ["light", "light", "light", "light", "newcomer"] {
        app.endpoint(tenant, &receiver).create().await;
    }
    app.publish_many("light", 3000).await;
    app.publish_many("heavy", 3000).await;

    let from = receiver.count() + 100;
    let served = receiver.requests(from + 800).await;
    let count = |tenant| {
        served[from..]
            .iter()
            .filter(|request| request.header("outhook-tenant") == tenant)
            .count()
    };
    let ratio = count("heavy") as f64 / count("light") as f64;
    assert!((2.2..4.0).contains(&ratio), "{ratio:.1} to 1");

    let event = app.publish("newcomer", "a", "1").await;
    let published_at = receiver.count();
    let arrived_at = eventually("it arrives", async || {
        receiver
            .received()
            .iter()
            .position(|request| request.id() == event.id)
    })
    .await;
    assert!(
        arrived_at < published_at + 200,
        "{} went first",
        arrived_at - published_at
    );
    assert!(receiver.most_open() <= 64);
}
