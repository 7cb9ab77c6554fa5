//! A form saves only what was changed in it, and reads what people type.

use super::{
    browser::browse,
    visitor::{Visitor, page_of},
};
use crate::support::*;

#[tokio::test]
async fn a_form_that_was_left_open_undoes_nothing_and_brings_no_tenant_back() {
    let (app, receiver) = (TestApp::start().await, Receiver::start().await);
    let endpoint = app.endpoint("acme", &receiver).create().await;
    app.put("/v1/tenants/globex", json!({})).await.expect(201);

    browse(&app, "stale_forms", json!({"endpoint": page_of(&endpoint.path), "receiver": receiver.url})).await;

    app.get("/v1/tenants/globex").await.problem(404);
}

#[tokio::test]
async fn lists_and_lines_are_read_as_typed_and_headers_are_asked_for_before_a_move() {
    let (app, old, new) = (TestApp::start().await, Receiver::start().await, Receiver::start().await);
    let endpoint = app.endpoint("acme", &old).set("description", "\n First\r\n\r\nsecond\rthird ");
    let endpoint = endpoint.set("event_types", ["Order, \"placed\""]).set("headers", json!({"X-Token": "hunter2"}));
    let endpoint = endpoint.create().await;

    browse(&app, "typing", json!({"endpoint": page_of(&endpoint.path), "newUrl": new.url})).await;

    app.publish("acme", "order.paid", "{}").await;
    assert_eq!(new.first().await.header("x-token"), "typed again");
}

#[tokio::test]
async fn rotating_an_ed25519_key_hands_over_the_public_key_and_shows_the_overlap() {
    let (app, receiver) = (TestApp::start().await, Receiver::start().await);
    let endpoint = app.endpoint("acme", &receiver).set("secret", format!("whsk_{}=", "A".repeat(43))).create().await;

    browse(&app, "rotation", json!({"endpoint": page_of(&endpoint.path)})).await;
}

#[tokio::test]
async fn an_overlap_is_shown_until_the_old_secret_stops_signing() {
    let (app, receiver) = (TestApp::start().await, Receiver::start().await);
    let endpoint = app.endpoint("acme", &receiver).create().await;
    let mut viewer = Visitor::with_key(&app, &app.key("viewer", None).await).await;
    let rotate = async |seconds: u32| {
        app.post(&format!("{}/secret/rotate", endpoint.path), json!({"overlap_seconds": seconds})).await.expect(200)
    };

    rotate(3600).await;
    viewer.get(page_of(&endpoint.path)).await.shows("The previous secret also signs").shows("in 59 min");
    let current = rotate(1).await.text("secret");
    eventually("the overlap ends", async || !viewer.get(page_of(&endpoint.path)).await.text.contains("also signs"))
        .await;

    app.publish("acme", "order.placed", "{}").await;
    let request = receiver.first().await;
    assert!(request.is_signed_by(&current) && !request.header("webhook-signature").contains(' '));
}

#[tokio::test]
async fn delays_are_read_with_any_separator_and_as_they_are_shown() {
    let (app, receiver) = (TestApp::start().await, Receiver::start().await);
    let endpoint = app.endpoint("acme", &receiver).create().await;
    let mut admin = Visitor::admin(&app).await;
    let edit = format!("{}/edit", page_of(&endpoint.path));

    for (typed, seconds) in [
        ("5s 5m 30m", json!([5, 300, 1800])),
        ("5s 5m, 30m;1h", json!([5, 300, 1800, 3600])),
        ("5 30 0.5", json!([5, 30, 0.5])),
        ("10m 10m 5m", json!([600, 600, 300])),
        ("30 sec 5 Minutes 1.5h", json!([30, 300, 5400])),
        ("5s 1h 30m 1h30m", json!([5, 5400, 5400])),
        ("1day 2h 3s 500ms, 0s", json!([93603.5, 0])),
        ("None", json!([])),
    ] {
        admin.post(&edit, &[("url", &receiver.url), ("retry", typed)]).await.shows("Changes saved");
        assert_eq!(app.get(&endpoint.path).await.json()["retry"]["delays_seconds"], seconds, "{typed}");
    }
}

#[tokio::test]
async fn a_new_endpoint_asks_before_it_creates_a_tenant_that_looks_like_a_slip() {
    let (app, receiver) = (TestApp::start().await, Receiver::start().await);
    app.endpoint("acme", &receiver).create().await;

    browse(&app, "slips", json!({"url": receiver.url})).await;

    let mut tenants = Vec::from_iter(app.list("/v1/tenants").await.iter().map(|tenant| tenant.text("id")));
    tenants.retain(|id| id != "_system");
    assert_eq!(tenants, ["globex", "acne", "acme"]);
}
