//! `[source.map]`, `tenant` and `unmapped`.

use super::*;

const MAPPED: &str = r#"
table = "events"
done = { timestamp = "sent_at" }
"#;

#[tokio::test]
async fn a_part_of_the_payload_is_sent_with_its_bytes_unchanged() {
    let source = r#"
        tenant = { payload = "/org", template = "org:{}" }
        map.OrderPlaced = { type = "order.placed", payload = "/orders/0" }"#;
    let shop = Shop::open(EVENTS, &[MAPPED, source].concat()).await;
    shop.app.endpoint("org:7", &shop.receiver).create().await;

    let order = r#"{"z":1, "a":12345678901234567890123.10,"s":"\u0000"}"#;
    shop.db
        .execute(&format!(
            r#"INSERT INTO events (type, payload) VALUES
               ('OrderPlaced', '{{"org": 7, "orders": [ {order} ]}}'), ('OrderPlaced', '{{"org": 7, "orders": []}}')"#
        ))
        .await;

    let request = shop.receiver.first().await;
    assert_eq!([&request.id(), request.header("outhook-event-type"), &request.body], ["shop:1", "order.placed", order]);
    assert_eq!(shop.app.rejected(1).await[0]["reason"], "payload: the row's payload has nothing at /orders/0");
}

#[tokio::test]
async fn a_tenant_is_required_unless_the_type_says_optional() {
    let source = r#"
        tenant = { column = "tenant" }
        map.Reindex = { tenant = "optional" }
        map.Placed = {}"#;
    let shop = Shop::open(EVENTS, &[MAPPED, source].concat()).await;
    let rows = "(NULL, 'Reindex'), ('acme', 'Reindex'), (NULL, 'Placed'), ('_system', 'Placed'), ('a b', 'Reindex')";
    shop.db.execute(&format!("INSERT INTO events (tenant, type) VALUES {rows}")).await;

    assert_eq!(shop.app.relayed_event("_system", "shop:1").await["type"], "Reindex");
    assert_eq!(shop.receiver.ids(1).await, ["shop:2"]);
    for (rejection, cause) in
        shop.app.rejected(3).await.iter().zip(["NULL or empty", "may not start with _", "\"a b\" must be"])
    {
        let reason = rejection.text("reason");
        assert!(reason.starts_with("tenant: ") && reason.contains(cause), "{reason}");
    }
}

#[tokio::test]
async fn a_type_has_its_own_retry_and_dedupe() {
    let source = r#"
        tenant = { fixed = "globex" }
        columns = { ordering_key = "tenant" }
        map.Report = { dedupe = { key = "report:{ordering_key}" }, retry = { max_attempts = 2, base_seconds = 0.01 } }"#;
    let shop = Shop::open(EVENTS, &[MAPPED, source].concat()).await;
    let failing = Receiver::answering([500]).await;
    shop.app.endpoint("globex", &failing).create().await;

    shop.db.execute("INSERT INTO events (type, tenant) SELECT 'Report', unnest(ARRAY['may', 'may', NULL, NULL])").await;

    for delivery in shop.app.deliveries("globex", "parked", 3).await {
        assert_eq!(delivery["attempt_count"], 2);
    }
    let expected = json!({"deduplicated": true, "dedupe": {"key": "report:may", "scope": "tenant"}});
    assert_has(&shop.app.relayed_event("globex", "shop:2").await, expected);
    assert_eq!(shop.app.relayed_event("globex", "shop:4").await["dedupe"]["key"], "report:shop:4");
}

#[tokio::test]
async fn an_ignored_type_is_marked_done_and_never_sent() {
    let source = "tenant = { column = \"tenant\" }\nunmapped = \"ignore\"\nmap.Placed = {}";
    let shop = Shop::open(EVENTS, &[MAPPED, source].concat()).await;
    shop.db.execute("INSERT INTO events (type, payload) VALUES ('Internal', 'not JSON'), ('Placed', '1')").await;

    shop.has_no("events WHERE sent_at IS NULL").await;
    assert_eq!(shop.bodies(1).await, ["1"]);
    shop.app.rejected(0).await;
}
