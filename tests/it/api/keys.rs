//! Keys, and what a role does not see or may not set on a route that it may call.

use crate::support::*;

#[tokio::test]
async fn a_key_is_shown_once_and_works_until_it_is_revoked() {
    let app = TestApp::start().await;
    let made = app.post("/v1/keys", json!({"role": "viewer", "name": "on call"})).await.expect(201);
    let viewer = app.with_key(&made.text("key"));
    viewer.get("/v1/tenants").await.expect(200);

    let listed = app.list("/v1/keys").await;
    assert_fields(&listed[0], json!({"id": made["id"], "role": "viewer", "name": "on call", "tenant": null}));
    assert!(!json!(listed).to_string().contains(&made.text("key")));

    let path = format!("/v1/keys/{}", made.text("id"));
    app.delete(&path).await.expect(204);
    viewer.get("/v1/tenants").await.problem(401);
    app.delete(&path).await.problem(404);
}

#[tokio::test]
async fn a_locked_out_operator_makes_a_key_on_the_command_line() {
    let app = TestApp::start().await;

    let key = app.cli(&["key", "create", "--role", "admin"]).without("OUTHOOK_ADMIN_KEY").run().await.success();

    assert_eq!(field(&app.with_key(key.trim()).list("/v1/keys").await, "role"), json!(["admin"]));
}

#[tokio::test]
async fn a_portal_link_is_listed_as_a_tenant_key_that_expires() {
    let app = TestApp::builder().env("OUTHOOK_PUBLIC_URL", "https://hooks.example.com").start().await;

    let link = app.post("/v1/tenants/acme/portal-links", json!({})).await.expect(201);

    assert!(link.text("url").starts_with("https://hooks.example.com/portal/"), "{link}");
    let key = app.list("/v1/keys").await.remove(0);
    assert_fields(&key, json!({"id": link["id"], "role": "tenant", "tenant": "acme"}));
    assert!((59..=60).contains(&(key.time("expires_at") - key.time("created_at")).num_minutes()));
    assert!(app.post("/v1/tenants/_system/portal-links", json!({})).await.problem(422).contains("_system"));
}

#[tokio::test]
async fn a_viewer_sees_no_response_body_and_a_tenant_no_event_metadata() {
    let app = TestApp::start().await;
    let receiver = Receiver::answering([Answer::status(200).body("private")]).await;
    app.endpoint("acme", &receiver).set("event_types", ["a"]).create().await;
    let event = app.publish_event("acme", json!({"type": "a", "payload": 1, "metadata": {"cost": 3}})).await;
    let internal = app.publish("acme", "internal", "1").await;
    let delivery = app.delivered("acme").await;
    let viewer = app.with_key(&app.key("viewer", None).await);
    let tenant = app.with_key(&app.key("tenant", Some("acme")).await);

    assert_fields(&viewer.attempts(&delivery).await[0], json!({"status_code": 200, "response_body": null}));
    assert_eq!(tenant.attempts(&delivery).await[0]["response_body"], "private");

    let path = format!("/v1/tenants/acme/events/{}", event.id);
    assert_eq!(viewer.get(&path).await.expect(200)["metadata"], json!({"cost": 3}));
    assert_eq!(tenant.get(&path).await.expect(200)["metadata"], Value::Null);
    for list in ["/v1/events", "/v1/tenants/acme/events"] {
        let [listed] = tenant.list(list).await.try_into().unwrap();
        assert_eq!((&listed["id"], &listed["metadata"]), (&json!(event.id), &Value::Null));
    }
    tenant.get(&format!("/v1/tenants/acme/events/{}", internal.id)).await.problem(404);
}

#[tokio::test]
async fn a_tenant_cannot_widen_its_channels_or_raise_its_limits() {
    let app = TestApp::start().await;
    let receiver = Receiver::start().await;
    let endpoint = app.endpoint("acme", &receiver).set("channels", ["eu"]).set("max_concurrency", 100).create().await;
    let tenant = app.with_key(&app.key("tenant", Some("acme")).await);

    for (name, value) in [("channels", json!(["us"])), ("max_concurrency", json!(101)), ("timeout_seconds", json!(16))]
    {
        assert!(tenant.patch(&endpoint.path, json!({name: value})).await.problem(403).contains(name));
        let new = json!({"url": receiver.url, name: value});
        assert!(tenant.post("/v1/tenants/acme/endpoints", new).await.problem(403).contains(name));
    }
    tenant.patch(&endpoint.path, json!({"channels": null})).await.problem(403);

    let changed = tenant.patch(&endpoint.path, json!({"timeout_seconds": 5})).await.expect(200);
    assert_fields(&changed, json!({"channels": ["eu"], "max_concurrency": 100}));
    tenant.put(&endpoint.path, json!({"url": receiver.url})).await;
    assert_eq!(app.get(&endpoint.path).await.expect(200)["channels"], json!(["eu"]));
}
