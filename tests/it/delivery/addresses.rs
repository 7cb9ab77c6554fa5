//! The address guard, tried against the tests' own loopback receiver.

use crate::support::*;

#[tokio::test]
async fn loopback_is_refused_in_every_spelling() {
    let app = TestApp::builder().without("OUTHOOK_ALLOW_NETWORKS").start().await;
    let receiver = Receiver::start().await;

    for host in ["127.0.0.1", "localhost", "LOCALHOST", "127.1", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"] {
        let url = format!("http://{host}:{}/", receiver.addr.port());
        let refusal = app.post("/v1/tenants/acme/endpoints", json!({"url": url})).await;
        assert!(refusal.problem(422).contains("OUTHOOK_ALLOW_NETWORKS"), "{}", refusal.text);
        assert_eq!(refusal.json()["code"], "address_not_allowed");
        app.put("/v1/tenants/acme/endpoints/mine", json!({"url": url})).await.problem(422);
    }
    assert_eq!(receiver.connections(), 0);
}

#[tokio::test]
async fn an_endpoint_cannot_be_moved_outside_the_allowed_networks() {
    let app = TestApp::builder().env("OUTHOOK_ALLOW_NETWORKS", "127.0.0.2/32").start().await;
    let receiver = Receiver::start().await;
    let never_sent_to = app.endpoint_at("acme", "http://127.0.0.2/").set("status", "paused").create().await;

    let refusal = app.patch(&never_sent_to.path, json!({"url": receiver.url})).await;

    assert_eq!(refusal.expect(422)["code"], "address_not_allowed");
}

#[tokio::test]
async fn the_address_is_checked_again_for_each_attempt() {
    let mut app = TestApp::builder().env("OUTHOOK_ALLOW_NETWORKS", "127.0.0.0/8,::1/128").start().await;
    let receiver = Receiver::start().await;
    let by_address = app.endpoint("acme", &receiver).max_attempts(1).create().await;
    app.endpoint_at("acme", &receiver.url.replace("127.0.0.1", "localhost")).max_attempts(1).create().await;

    app.settings = app.settings.clone().without("OUTHOOK_ALLOW_NETWORKS");
    app.restart().await;
    app.publish("acme", "order.placed", "{}").await;

    for delivery in app.deliveries("acme", "parked", 2).await {
        assert!(delivery.text("last_error").contains("OUTHOOK_ALLOW_NETWORKS"), "{delivery}");
    }
    let test = app.post(&format!("{}/test", by_address.path), "").await.expect(200);
    assert!(test.text("error").contains("OUTHOOK_ALLOW_NETWORKS"), "{test}");
    assert_eq!(receiver.connections(), 0);
}

#[tokio::test]
async fn proxy_variables_are_ignored() {
    let (proxy, receiver) = (Receiver::start().await, Receiver::start().await);
    let variables = ["HTTP_PROXY", "http_proxy", "ALL_PROXY"].into_iter();
    let settings =
        variables.fold(TestApp::builder(), |settings, name| settings.env(name, format!("http://{}", proxy.addr)));
    let app = settings.env("no_proxy", "").env("NO_PROXY", "").start().await;
    app.endpoint("acme", &receiver).create().await;

    app.publish("acme", "order.placed", "{}").await;

    app.delivered("acme").await;
    assert_eq!((receiver.count(), proxy.connections()), (1, 0));
}
