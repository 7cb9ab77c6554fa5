//! The two examples, working together.

use crate::support::*;

#[expect(dead_code, reason = "its main")]
#[path = "../../../examples/publisher.rs"]
mod publisher;
#[expect(dead_code, reason = "its main")]
#[path = "../../../examples/receiver.rs"]
mod receiver;

#[tokio::test]
async fn an_order_is_shipped_once_and_a_forgery_never() {
    let app = TestApp::start().await;
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    let secret = app.endpoint_at("acme", &url).create().await.secret;
    app.endpoint_at("forger", &url).max_attempts(1).create().await;
    let db = app.db.pool.clone();
    tokio::spawn(async move { receiver::serve(listener, db, &secret).await.unwrap() });
    app.db.execute(publisher::SCHEMA).await;

    let id = publisher::place_order(&app.db.pool, "acme", 4200).await.unwrap();
    publisher::place_order(&app.db.pool, "forger", 1).await.unwrap();
    publisher::place_order(&app.db.pool, "not a tenant", 1).await.unwrap_err();
    let delivery = app.delivered("acme").await;
    app.replay(&delivery).await;

    assert_fields(&app.delivered("acme").await, json!({"event_id": id, "attempt_count": 2}));
    assert_eq!(app.parked("forger").await["last_status_code"], 401);
    assert_eq!(app.db.column::<Value>("SELECT * FROM shipments").await, [json!({"order": 1, "total_cents": 4200})]);
    assert_eq!(app.db.count("orders").await, 2);
}
