//! The request that a receiver gets.

use reqwest::Method;

use crate::support::*;

/// Any trip through a JSON parser would change it.
const FRAGILE: &str = r#"{"z":1, "a":12345678901234567890123.10,"s":"\u0000", "é":[ 1E3,-0 ],"z":2}"#;

#[tokio::test]
async fn the_body_is_the_payload_byte_for_byte() {
    let app = TestApp::start().await;
    let receiver = Receiver::start().await;
    let endpoint = app.endpoint("acme", &receiver).set("ordered", true).create().await;

    let payloads = [FRAGILE, "null", "1.10", r#""\ud83d\ude00""#, "[\r\n\t]"];
    for payload in payloads {
        let event = app.publish("acme", "order.placed", payload).await;
        let shown = app.get(&format!("/v1/tenants/acme/events/{}", event.id)).await;
        assert!(shown.text.contains(&format!(r#""payload":{payload}"#)), "{}", shown.text);
    }
    let batch = format!(r#"{{"events":[{{"tenant":"acme","type":"a","payload":{FRAGILE}}}]}}"#);
    app.post("/v1/events", batch).await.expect(202);
    app.db.execute(&format!("SELECT outhook.publish('acme', 'a', '{FRAGILE}')")).await;

    let requests = receiver.requests(7).await;
    let bodies: Vec<_> = requests.iter().map(|request| &*request.body).collect();
    assert_eq!(bodies, [&payloads[..], &[FRAGILE, FRAGILE]].concat());
    assert!(requests.iter().all(|request| request.is_signed_by(&endpoint.secret)));
}

#[tokio::test]
async fn the_headers_say_what_was_sent_and_why() {
    let app = TestApp::start().await;
    let receiver = Receiver::start().await;
    app.endpoint_at("acme", &format!("{}?team=a%20b", receiver.url)).create().await;

    let id = app.publish("acme", "order.placed", "{}").await.id;
    let plain = receiver.first().await;
    assert_eq!((&*plain.method, &*plain.path), ("POST", "/hook?team=a%20b"));
    for (name, value) in [
        ("webhook-id", &*id),
        ("idempotency-key", &id),
        ("outhook-correlation-id", &id),
        ("outhook-event-type", "order.placed"),
        ("outhook-tenant", "acme"),
        ("outhook-attempt", "1"),
        ("content-type", "application/json"),
        ("user-agent", concat!("outhook/", env!("CARGO_PKG_VERSION"))),
    ] {
        assert_eq!(plain.header(name), value, "{name}");
    }
    assert!(!plain.headers.contains_key("outhook-causation-id"));

    let event = json!({"type": "café 100%", "payload": 1, "correlation_id": "checkout-7", "causation_id": "é"});
    app.publish_event("acme", event).await;
    let traced = &receiver.requests(2).await[1];
    assert_eq!(traced.header("outhook-event-type"), "caf%C3%A9%20100%25");
    assert_eq!(traced.header("outhook-correlation-id"), "checkout-7");
    assert_eq!(traced.header("outhook-causation-id"), "%C3%A9");
}

#[tokio::test]
async fn the_publishers_trace_is_continued() {
    let app = TestApp::start().await;
    let receiver = Receiver::start().await;
    app.endpoint("acme", &receiver).create().await;
    let trace = "00-0af7651916cd43dd8448eb211c80319c-";

    let publish = app
        .request(Method::POST, "/v1/tenants/acme/events")
        .header("traceparent", format!("{trace}b7ad6b7169203331-01"));
    Response::of(publish.json(&json!({"type": "a", "payload": 1}))).await.expect(202);

    let traceparent = receiver.first().await.header("traceparent").to_owned();
    assert!(traceparent.starts_with(trace) && traceparent.len() == 55, "{traceparent}");
    assert!(!traceparent.contains("b7ad6b7169203331"), "the attempt has a span of its own");
}

#[tokio::test]
async fn an_envelope_wraps_the_untouched_payload() {
    let app = TestApp::start().await;
    let receiver = Receiver::start().await;
    let endpoint = app.endpoint("acme", &receiver).set("body", "envelope").create().await;

    let event = format!(r#"{{"type":"say \"hi\"","occurred_at":"2024-05-06T09:08:09+02:00","payload":{FRAGILE}}}"#);
    app.publish_event("acme", event).await;
    let request = receiver.first().await;
    assert!(request.is_signed_by(&endpoint.secret));
    assert!(request.body.ends_with(&format!(r#""data":{FRAGILE}}}"#)), "{}", request.body);
    assert_eq!(request.json()["type"], "say \"hi\"");
    assert_eq!(request.json().time("timestamp").to_rfc3339(), "2024-05-06T07:08:09+00:00");

    let event = app.publish("acme", "a", "1").await;
    assert_eq!(receiver.requests(2).await[1].json().time("timestamp"), event.answer.time("created_at"));
}

#[tokio::test]
async fn own_headers_and_url_credentials_are_sent_but_never_shown() {
    let app = TestApp::start().await;
    let receiver = Receiver::answering([500]).await;
    let url = receiver.url.replace("://", "://ann:open%40sesame@");
    let headers = json!({"X-Token": "sesame-token", "User-Agent": "shop/2"});
    let endpoint = app.endpoint_at("acme", &url).set("headers", headers).max_attempts(1).create().await;

    let shown = app.get(&endpoint.path).await.expect(200);
    let masks = json!({"url": shown["url"], "headers": shown["headers"]});
    app.patch(&endpoint.path, masks).await.expect(200);
    app.publish("acme", "a", "1").await;

    let request = receiver.first().await;
    assert_eq!(request.header("authorization"), "Basic YW5uOm9wZW5Ac2VzYW1l");
    assert_eq!((request.header("x-token"), request.header("user-agent")), ("sesame-token", "shop/2"));
    let attempts = app.attempts(&app.parked("acme").await).await;
    let visible = format!("{shown}{attempts:?}{}", app.process.log());
    assert!(!visible.contains("sesame"), "{visible}");
}

#[tokio::test]
async fn write_only_values_do_not_follow_the_url_to_another_origin() {
    let app = TestApp::start().await;
    let (old, new) = (Receiver::start().await, Receiver::start().await);
    let endpoint = app.endpoint("acme", &old).set("headers", json!({"x-token": "sesame"})).create().await;

    app.patch(&endpoint.path, json!({"url": format!("{}/v2", old.url)})).await.expect(200);
    app.publish("acme", "a", "1").await;
    assert_eq!(old.first().await.header("x-token"), "sesame");

    app.patch(&endpoint.path, json!({"url": new.url})).await.expect(200);
    app.publish("acme", "a", "2").await;
    assert_eq!(new.first().await.header("x-token"), "");
}

#[tokio::test]
async fn a_test_event_is_sent_at_once_and_answered_with_its_attempt() {
    let app = TestApp::start().await;
    let receiver = Receiver::answering([Answer::status(418).body("teapot")]).await;
    let endpoint = app.endpoint("acme", &receiver).set("event_types", ["order.*"]).create().await;

    let attempt = app.post(&format!("{}/test", endpoint.path), "").await.expect(200);

    assert_eq!((&attempt["status_code"], &attempt["response_body"]), (&json!(418), &json!("teapot")));
    let request = &receiver.received()[0];
    assert_eq!(request.header("outhook-event-type"), "outhook.test");
    assert!(request.is_signed_by(&endpoint.secret));
}
