//! `dedupe`: at most one pending delivery for a key.

use crate::support::*;

fn event(key: &str, scope: &str) -> Value {
    json!({"type": "report.ready", "payload": {}, "dedupe": {"key": key, "scope": scope}})
}

#[tokio::test]
async fn an_event_skips_the_endpoints_where_its_key_is_pending() {
    let app = TestApp::start().await;
    let (behind, current) = (Receiver::start().await, Receiver::start().await);
    let paused = app.endpoint("acme", &behind).set("status", "paused").create().await;
    app.endpoint("acme", &current).create().await;
    let first = app.publish_event("acme", event("report", "tenant")).await;
    app.delivered("acme").await;

    let second = app.publish_event("acme", event("report", "tenant")).await;
    let other = app.publish_event("acme", event("other", "tenant")).await;

    assert_fields(&second.answer, json!({"deduplicated": true, "delivery_count": 1}));
    assert_eq!(app.get(&format!("/v1/tenants/acme/events/{}", second.id)).await.expect(200)["deduplicated"], true);
    app.set_status(&paused, "active").await;
    app.drained("acme").await;
    behind.assert_got_once(&[first.id.clone(), other.id.clone()]);
    current.assert_got_once(&[first.id, second.id, other.id]);
    assert_eq!(app.publish_event("acme", event("report", "tenant")).await.answer["delivery_count"], 2);
}

#[tokio::test]
async fn only_a_global_key_reaches_across_tenants() {
    let app = TestApp::start().await;
    let receiver = Receiver::start().await;
    for tenant in ["a", "b", "c"] {
        app.endpoint(tenant, &receiver).set("status", "paused").create().await;
    }

    app.publish_event("a", event("reindex", "global")).await;

    assert_eq!(app.publish_event("b", event("reindex", "tenant")).await.answer["delivery_count"], 1);
    assert_fields(
        &app.publish_event("c", event("reindex", "global")).await.answer,
        json!({"deduplicated": true, "delivery_count": 0}),
    );
}

#[tokio::test]
async fn of_events_that_race_or_share_a_batch_one_gets_through() {
    let app = TestApp::start().await;
    let nodes = [&app.node, &app.another_node().await];
    let receiver = Receiver::start().await;
    app.endpoint("acme", &receiver).set("status", "paused").create().await;

    for round in 0..20 {
        let mut event = event(&format!("round-{round}"), "tenant");
        event["tenant"] = "acme".into();
        futures_util::future::join_all(nodes.map(|node| node.publish_all(vec![event.clone(); 3]))).await;
    }

    assert_eq!(app.list("/v1/deliveries").await.len(), 20);
    assert_eq!(app.list("/v1/events").await.len(), 120);
}
