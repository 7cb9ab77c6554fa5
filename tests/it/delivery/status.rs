//! Pausing, disabling and deleting an endpoint.

use crate::support::*;

#[tokio::test]
async fn a_paused_endpoints_deliveries_wait_for_it() {
    let app = TestApp::start().await;
    let (paused, witness) = (Receiver::start().await, Receiver::start().await);
    let endpoint = app.endpoint("acme", &paused).create().await;
    app.endpoint("acme", &witness).create().await;
    app.publish("acme", "a", "0").await;
    paused.first().await;

    app.set_status(&endpoint, "paused").await;
    app.publish_many("acme", 5).await;
    witness.requests(6).await;
    app.deliveries("acme", "pending", 5).await;
    assert_eq!(paused.count(), 1);

    app.set_status(&endpoint, "active").await;
    app.drained("acme").await;
    assert_eq!(paused.count(), 6);
}

#[tokio::test]
async fn a_disabled_endpoints_deliveries_park_until_they_are_replayed() {
    let app = TestApp::start().await;
    let receiver = Receiver::start().await;
    let endpoint = app.endpoint("acme", &receiver).set("status", "paused").create().await;
    app.publish("acme", "a", r#""before""#).await;

    app.set_status(&endpoint, "disabled").await;
    app.publish("acme", "a", r#""after""#).await;
    let parked = app.deliveries("acme", "parked", 2).await;
    assert_eq!(field(&parked, "parked_reason"), json!(["endpoint_disabled", "endpoint_disabled"]));
    app.post(&format!("{}/replay", path_of(&parked[0])), "").await.problem(409);

    app.set_status(&endpoint, "active").await;
    app.replay(&parked[0]).await;
    app.delivered("acme").await;
    assert_eq!(app.parked("acme").await["id"], parked[1]["id"]);
    assert_eq!(receiver.ids(1).await, [parked[0].text("event_id")]);
}

#[tokio::test]
async fn a_410_disables_the_endpoint() {
    let app = TestApp::start().await;
    let receiver = Receiver::answering([410]).await;
    let endpoint = app.endpoint("acme", &receiver).max_attempts(5).create().await;

    app.publish("acme", "a", "1").await;
    assert_eq!(app.parked("acme").await["parked_reason"], "endpoint_disabled");
    assert_fields(&app.get(&endpoint.path).await.expect(200), json!({"status": "disabled", "disabled_reason": "gone"}));
    app.publish("acme", "a", "2").await;
    app.deliveries("acme", "parked", 2).await;
    assert_eq!(receiver.count(), 1);

    let resumed = app.patch(&endpoint.path, json!({"status": "active"})).await.expect(200);
    assert_fields(&resumed, json!({"disabled_reason": null, "failing_since": null}));
}

#[tokio::test]
async fn deleting_an_endpoint_discards_what_it_had_not_received() {
    let app = TestApp::start().await;
    let receiver = Receiver::answering([200, 500]).await;
    let endpoint = app.endpoint("acme", &receiver).max_attempts(1).create().await;
    app.publish("acme", "a", "1").await;
    app.delivered("acme").await;
    app.publish("acme", "a", "2").await;
    app.parked("acme").await;
    app.set_status(&endpoint, "paused").await;
    app.publish("acme", "a", "3").await;

    app.delete(&endpoint.path).await.expect(204);

    let discarded = app.deliveries("acme", "discarded", 2).await;
    app.delivered("acme").await;
    app.get(&endpoint.path).await.problem(404);
    app.post(&format!("{}/replay", path_of(&discarded[0])), "").await.problem(409);
    assert_eq!(app.publish("acme", "a", "4").await.answer["delivery_count"], 0);
}

#[tokio::test]
async fn a_replay_goes_to_the_mended_url() {
    let app = TestApp::start().await;
    let (wrong, right) = (ClosedPort::reserve(), Receiver::start().await);
    let endpoint = app.endpoint_at("acme", &wrong.url).max_attempts(1).create().await;
    app.publish("acme", "a", "1").await;
    let parked = app.parked("acme").await;

    app.patch(&endpoint.path, json!({"url": right.url})).await.expect(200);
    app.replay(&parked).await;

    assert_eq!(field(&app.attempts(&app.delivered("acme").await).await, "url"), json!([wrong.url, right.url]));
}
