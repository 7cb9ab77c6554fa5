//! Publishing over HTTP.

use futures_util::future::join_all;
use reqwest::Method;

use crate::support::*;

const EVENTS: &str = "/v1/tenants/acme/events";

async fn post_once(app: &TestApp, path: &str, key: &str, body: &Value) -> Response {
    Response::of(app.request(Method::POST, path).header("idempotency-key", key).json(body)).await
}

#[tokio::test]
async fn an_event_is_kept_and_shown_with_all_its_fields() {
    let app = TestApp::start().await;
    let event = json!({
        "type": "invoice.paid", "payload": {"total": 7}, "subject": "invoice/123", "ordering_key": "'; --",
        "channels": ["eu", "{a,\"b\"}"], "correlation_id": "c-1", "causation_id": "c-0", "metadata": {"note": "\0"},
        "occurred_at": "2024-05-06T07:08:09Z", "deliver_at": "2024-05-07T00:00:00Z",
        "retry": {"delays_seconds": [1.5]}, "dedupe": {"key": "k", "scope": "global"},
    });

    let published = app.publish_event("acme", &event).await;

    assert_eq!(uuid::Uuid::parse_str(&published.id).unwrap().get_version_num(), 7);
    assert_fields(&published.answer, json!({"tenant": "acme", "type": "invoice.paid", "delivery_count": 0}));
    let shown = app.get(&format!("{EVENTS}/{}", published.id)).await.expect(200);
    assert_fields(&shown, event);
    assert_eq!(shown["created_at"], published.answer["created_at"]);
}

#[tokio::test]
async fn a_repeat_sends_nothing_and_other_content_under_its_id_is_a_conflict() {
    let app = TestApp::start().await;
    let receiver = Receiver::start().await;
    app.endpoint("acme", &receiver).create().await;
    let event = json!({"id": "order:42", "type": "a", "payload": 1});
    let first = app.publish_event("acme", &event).await;
    app.delivered("acme").await;

    assert_eq!(app.post(EVENTS, &event).await.expect(200), first.answer);
    for other in
        [json!({"id": "order:42", "type": "b", "payload": 1}), json!({"id": "order:42", "type": "a", "payload": 2})]
    {
        assert!(app.post(EVENTS, other).await.problem(409).contains("id"));
    }

    app.drained("acme").await;
    receiver.assert_got_once(&[first.id]);
}

#[tokio::test]
async fn of_publishes_that_race_with_one_id_one_is_stored_and_bystanders_are_unharmed() {
    let app = TestApp::start().await;
    let nodes = [&app.node, &app.another_node().await];

    for round in 0..10 {
        let events = [("id", 1), ("id", 1), ("id", 2), ("id", 2), ("a", 1), ("b", 1)];
        let racing = events.iter().zip(nodes.iter().cycle());
        let racing = racing.map(|((id, payload), node)| {
            node.post(EVENTS, json!({"id": format!("{id}{round}"), "type": "a", "payload": payload}))
        });
        let mut statuses: Vec<_> = join_all(racing).await.iter().map(|answer| answer.status).collect();
        statuses[..4].sort();
        assert_eq!(statuses, [200, 202, 409, 409, 202, 202]);
    }
}

#[tokio::test]
async fn an_idempotency_key_stands_in_for_the_id() {
    let app = TestApp::start().await;
    let event = json!({"type": "a", "payload": 1});

    let id = post_once(&app, EVENTS, "try me/1", &event).await.expect(202).text("id");
    assert_eq!(uuid::Uuid::parse_str(&id).unwrap().get_version_num(), 5);
    assert_eq!(post_once(&app, EVENTS, "try me/1", &event).await.expect(200)["id"], id);
    assert_ne!(post_once(&app, "/v1/tenants/other/events", "try me/1", &event).await.expect(202)["id"], id);

    let batch = json!({"events": vec![json!({"tenant": "acme", "type": "a", "payload": 1}); 2]});
    let first = post_once(&app, "/v1/events", "batch", &batch).await.expect(202);
    assert_eq!(post_once(&app, "/v1/events", "batch", &batch).await.json(), first);
    assert_eq!(app.list(EVENTS).await.len(), 3);
}

#[tokio::test]
async fn a_batch_is_all_or_nothing() {
    let app = TestApp::start().await;
    let event = |tenant, id, payload| json!({"tenant": tenant, "id": id, "type": "a", "payload": payload});
    app.publish_all([event("acme", "taken", 1)]).await;

    for (status, last) in
        [(409, event("acme", "taken", 2)), (409, event("new", "fine", 2)), (422, event("acme", "not fine", 1))]
    {
        let refusal = app.post("/v1/events", json!({"events": [event("new", "fine", 1), last]})).await;
        assert!(refusal.problem(status).contains("events[1]"), "{}", refusal.text);
    }
    assert_eq!(app.list("/v1/events").await.len(), 1);
    app.get("/v1/tenants/new").await.problem(404);

    assert_eq!(app.publish_all([event("new", "fine", 1), event("acme", "taken", 1)]).await, ["fine", "taken"]);
}

#[tokio::test]
async fn deleting_an_event_erases_its_deliveries_and_frees_its_id() {
    let app = TestApp::start().await;
    let receiver = Receiver::answering([500]).await;
    app.endpoint("acme", &receiver).delays(&[3600.0]).create().await;
    app.publish_event("acme", json!({"id": "oops", "type": "a", "payload": "personal"})).await;
    let delivery = app.failed_once("acme").await;

    app.delete(&format!("{EVENTS}/oops")).await.expect(204);

    app.get(&format!("{EVENTS}/oops")).await.problem(404);
    app.get(&path_of(&delivery)).await.problem(404);
    assert_eq!(app.db.count("outhook.attempts").await, 0);
    app.publish_event("acme", json!({"id": "oops", "type": "a", "payload": "redacted"})).await;
}

#[tokio::test]
async fn the_limits_are_inclusive_and_named_when_passed() {
    let app = TestApp::start().await;
    let receiver = Receiver::start().await;
    app.endpoint("big", &receiver).create().await;
    let sized = |bytes: usize| json!({"tenant": "acme", "type": "a", "payload": "x".repeat(bytes - 2)});
    let nested = |depth| format!(r#"{{"type":"a","payload":{}{}}}"#, "[".repeat(depth), "]".repeat(depth));

    assert!(
        app.post("/v1/events", json!({"events": [sized((1 << 20) + 1)]}))
            .await
            .problem(413)
            .contains("OUTHOOK_MAX_PAYLOAD")
    );
    for depth in [129, 100_000] {
        assert!(app.post(EVENTS, nested(depth)).await.problem(422).contains("128"));
    }
    let too_many = app.post("/v1/events", json!({"events": vec![sized(2); 1001]})).await;
    assert!(
        matches!(too_many.status, 413 | 422) && too_many.text.replace(',', "").contains("1000"),
        "{}",
        too_many.text
    );
    let too_large = format!(r#"{{"events":[]}}{}"#, " ".repeat(16 << 20));
    assert!(app.post("/v1/events", too_large).await.problem(413).contains("16 MiB"));
    assert_eq!(app.db.count("outhook.events").await, 0);

    app.publish_event("acme", nested(128)).await;
    app.publish_many("acme", 1000).await;
    app.publish("big", &"t".repeat(255), &sized(1 << 20)["payload"].to_string()).await;
    assert_eq!(receiver.first().await.body.len(), 1 << 20);
}

#[tokio::test]
async fn a_body_saved_on_windows_is_accepted() {
    let app = TestApp::start().await;

    let event = app.publish_event("acme", "\u{feff}{\r\n\"type\": \"a\",\r\n\"payload\": 1\r\n}\r\n").await;

    assert_eq!(app.get(&format!("{EVENTS}/{}", event.id)).await.expect(200)["payload"], 1);
}
