//! Finding deliveries, and reading why they are where they are.

use super::visitor::{Visitor, page_of, park};
use crate::support::*;

#[tokio::test]
async fn each_filter_in_the_url_narrows_the_list() {
    let app = TestApp::start().await;
    let (failing, healthy) = (Receiver::answering([500]).await, Receiver::start().await);
    park(&app, "acme", "order.placed", &failing).await;
    let endpoint = app.endpoint("globex", &healthy).create().await;
    let invoice = json!({"type": "invoice.paid", "payload": {}, "id": "evt-1", "subject": "invoice/123", "correlation_id": "checkout 7"});
    app.publish_event("globex", invoice).await;
    app.delivered("globex").await;
    let mut visitor = Visitor::admin(&app).await;

    let by_endpoint = format!("endpoint={}", endpoint.id);
    for filter in [
        "state=delivered",
        "tenant=globex",
        &by_endpoint,
        "type=invoice.paid",
        "q=evt-1",
        "q=+invoice/123+&type=",
        "q=checkout+7",
    ] {
        visitor.get(&format!("/deliveries?{filter}")).await.shows("invoice.paid").hides("order.placed");
    }
    visitor
        .get("/deliveries?since=2020-01-31T09:00&until=2080-01-01T00:00:00Z")
        .await
        .shows("invoice.paid")
        .shows("order.placed");
    for filter in ["since=2080-01-31T09:00", "until=2020-01-31T09:00", "q=invoice/124"] {
        visitor.get(&format!("/deliveries?{filter}")).await.shows("No deliveries match");
    }
    for filter in ["since=yesterday", "state=lost", "tenant=a+b", "cursor=1", "q=%00", "type=*"] {
        assert_eq!(visitor.get(&format!("/deliveries?{filter}")).await.status, 422, "{filter}");
    }
}

#[tokio::test]
async fn older_pages_keep_the_filters() {
    let app = TestApp::start().await;
    let oldest = app.publish_many("acme", 1).await.remove(0);
    let foreign = app.publish("globex", "order.placed", "{}").await;
    app.publish_many("acme", 50).await;
    let mut visitor = Visitor::admin(&app).await;

    let first = visitor.get("/events?tenant=acme").await;
    let cursor = first.hides(&oldest).between("tenant=acme&#38;cursor=", "\"").unwrap();
    visitor.get(&format!("/events?tenant=acme&cursor={cursor}")).await.shows(&oldest).hides(&foreign.id).hides("Older");
}

#[tokio::test]
async fn a_pending_delivery_says_what_went_wrong_and_when_it_is_tried_next() {
    let app = TestApp::start().await;
    let closed = ClosedPort::reserve();
    app.endpoint_at("acme", &closed.url).delays(&[7_500.0]).create().await;
    app.publish("acme", "order.placed", "{}").await;
    let delivery = app.deliveries("acme", "pending", 1).await.remove(0);
    eventually("it has been tried", async || app.attempts(&delivery).await.len() == 1).await;

    let page = Visitor::admin(&app).await.get(page_of(&path_of(&delivery))).await;

    page.shows("Connection refused").shows("Next attempt in 2 h").shows("Retry now");
}

#[tokio::test]
async fn an_ordered_delivery_says_who_holds_its_key_and_how_many_wait() {
    let app = TestApp::start().await;
    let receiver = Receiver::answering([Answer::status(500).body([0x00, 0xff, 0xfe])]).await;
    app.endpoint("acme", &receiver).set("ordered", true).max_attempts(1).create().await;
    app.publish_many("acme", 3).await;
    let holder = app.parked("acme").await;
    let waiting = app.deliveries("acme", "pending", 2).await.remove(0);
    let mut visitor = Visitor::admin(&app).await;

    visitor.get(page_of(&path_of(&holder))).await.shows("2 deliveries waiting behind it").shows("\u{fffd}\u{fffd}");
    visitor.get(page_of(&path_of(&waiting))).await.shows(&format!("{} holds this ordering key", holder.text("id")));
}

#[tokio::test]
async fn replaying_a_selection_says_what_it_had_to_leave_out() {
    let app = TestApp::start().await;
    let receiver = Receiver::answering([500, 410, 200]).await;
    let (_, replayable) = park(&app, "acme", "order.placed", &receiver).await;
    let (_, disabled) = park(&app, "globex", "order.placed", &receiver).await;
    let selection =
        [&disabled, &replayable].map(|delivery| format!("{}/{}", delivery.text("tenant"), delivery.text("id")));
    let mut visitor = Visitor::admin(&app).await;

    let page =
        visitor.post("/deliveries/selected/replay", &[("delivery", &selection[0]), ("delivery", &selection[1])]).await;

    page.shows("Replayed 1 delivery. Left out 1").shows("disabled");
    app.delivered("acme").await;
}
