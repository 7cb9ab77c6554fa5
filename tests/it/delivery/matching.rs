//! Which endpoints an event goes to.

use crate::support::*;

/// The payloads that each path of the receiver got, as `{"/hook/a": [0, 2]}`.
fn by_path(receiver: &Receiver) -> Value {
    let mut payloads = std::collections::BTreeMap::<_, Vec<_>>::new();
    for request in receiver.received() {
        payloads.entry(request.path.clone()).or_default().push(request.json().as_u64());
    }
    payloads.values_mut().for_each(|payloads| payloads.sort());
    json!(payloads)
}

#[tokio::test]
async fn types_match_exactly_or_by_prefix() {
    let app = TestApp::start().await;
    let receiver = Receiver::start().await;
    for (path, types) in [
        ("all", json!(null)),
        ("exact", json!(["invoice.paid", "a_b%"])),
        ("prefix", json!(["invoice.*", "invoice.paid"])),
    ] {
        app.endpoint_at("acme", &format!("{}/{path}", receiver.url)).set("event_types", types).create().await;
    }

    let mut counts = Vec::new();
    for (n, name) in ["invoice.paid", "invoice.line.added", "invoice", "invoices.x", "Invoice.paid", "a_b%", "axby"]
        .iter()
        .enumerate()
    {
        counts.push(app.publish("acme", name, &n.to_string()).await.answer);
    }

    app.drained("acme").await;
    assert_eq!(field(&counts, "delivery_count"), json!([3, 2, 1, 1, 1, 2, 1]));
    assert_eq!(
        by_path(&receiver),
        json!({"/hook/all": [0, 1, 2, 3, 4, 5, 6], "/hook/exact": [0, 5], "/hook/prefix": [0, 1]})
    );
}

#[tokio::test]
async fn an_endpoint_with_channels_gets_only_events_that_name_one() {
    let app = TestApp::start().await;
    let receiver = Receiver::start().await;
    app.endpoint_at("acme", &format!("{}/all", receiver.url)).create().await;
    app.endpoint_at("acme", &format!("{}/eu", receiver.url)).set("channels", ["de", "fr"]).create().await;

    for (n, channels) in [json!(null), json!(["us"]), json!(["us", "fr"]), json!(["de", "fr"])].iter().enumerate() {
        app.publish_event("acme", json!({"type": "a", "payload": n, "channels": channels})).await;
    }

    app.drained("acme").await;
    assert_eq!(by_path(&receiver), json!({"/hook/all": [0, 1, 2, 3], "/hook/eu": [2, 3]}));
}

#[tokio::test]
async fn an_event_reaches_only_its_own_tenant() {
    let app = TestApp::start().await;
    let receiver = Receiver::start().await;
    let tenants = ["acme", "Acme", "acme2"];
    for tenant in tenants {
        app.endpoint_at(tenant, &format!("{}/{tenant}", receiver.url)).create().await;
    }

    app.publish_all((0..3).map(|n| json!({"tenant": tenants[n], "id": "same", "type": "a", "payload": n}))).await;

    for tenant in tenants {
        app.drained(tenant).await;
    }
    assert_eq!(by_path(&receiver), json!({"/hook/acme": [0], "/hook/Acme": [1], "/hook/acme2": [2]}));
}

#[tokio::test]
async fn the_match_is_made_when_the_event_is_accepted() {
    let app = TestApp::start().await;
    let receiver = Receiver::start().await;
    assert_eq!(app.publish("acme", "a", "0").await.answer["delivery_count"], 0);
    let endpoint = app.endpoint("acme", &receiver).set("status", "paused").create().await;
    app.publish("acme", "a", "1").await;

    app.patch(&endpoint.path, json!({"event_types": ["b"], "status": "active"})).await.expect(200);
    app.publish("acme", "a", "2").await;
    app.publish("acme", "b", "3").await;

    app.drained("acme").await;
    assert_eq!(by_path(&receiver), json!({"/hook": [1, 3]}));
}

#[tokio::test]
async fn what_is_committed_is_sent_and_what_is_rolled_back_is_not() {
    let app = TestApp::start().await;
    let receiver = Receiver::start().await;
    app.endpoint("acme", &receiver).create().await;

    app.db.execute("BEGIN; SELECT outhook.publish('acme', 'a', '0'); ROLLBACK").await;
    let id: String = app.db.scalar("SELECT outhook.publish('acme', 'a', '1')").await;

    assert_eq!(app.delivered("acme").await["event_id"], id);
    assert_eq!(app.list("/v1/events").await.len(), 1);
    assert_eq!(by_path(&receiver), json!({"/hook": [1]}));
}

#[tokio::test]
async fn without_a_fault_each_endpoint_gets_each_event_once() {
    let app = TestApp::start().await;
    let receivers = [Receiver::start().await, Receiver::start().await];
    for (receiver, concurrency) in receivers.iter().zip([3, 256]) {
        app.endpoint("acme", receiver).set("max_concurrency", concurrency).create().await;
    }

    let publishers = (0..40).map(async |client| {
        let mut ids = Vec::new();
        for _ in 0..5 {
            ids.extend(app.publish_many("acme", 1 + client % 8).await);
        }
        ids
    });
    let ids = futures_util::future::join_all(publishers).await.concat();

    app.drained("acme").await;
    for receiver in receivers {
        receiver.assert_got_once(&ids);
    }
}
