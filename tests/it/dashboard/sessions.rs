//! Signing in and out, and what protects a session.

use super::visitor::{Visitor, page_of, portal_link};
use crate::support::*;

#[tokio::test]
async fn a_link_leaves_its_key_behind_and_sets_a_guarded_cookie() {
    let app = TestApp::builder().env("OUTHOOK_PUBLIC_URL", "https://hooks.example.com").start().await;
    let tenant_key = app.key("tenant", Some("acme")).await;

    for (base, key) in [("", ADMIN_KEY), ("/portal", &tenant_key)] {
        let entered = app.anonymous().get(&format!("{base}/enter?key={key}")).await;
        let cookie = entered.header("set-cookie");
        assert_eq!(entered.header("location"), format!("{base}/"));
        assert_eq!(entered.header("referrer-policy"), "no-referrer");
        for attribute in ["HttpOnly", "SameSite=Lax", "Secure", &format!("Path={base}/")] {
            assert!(cookie.split("; ").any(|part| part == attribute), "{cookie}");
        }
        assert!(!cookie.contains(key));
    }
    let refused = Visitor::new(&app).get("/portal/enter?key=mistyped").await;
    refused.shows("This link has expired");
    assert!(!refused.url.contains("mistyped"));
}

#[tokio::test]
async fn signing_in_leads_to_the_page_that_was_asked_for_and_never_to_another_site() {
    let app = TestApp::start().await;
    let mut visitor = Visitor::new(&app);
    let asked = visitor.get("/deliveries?state=parked").await;
    assert_eq!(asked.between(r#"name="next" value=""#, "\"").unwrap(), "/deliveries?state=parked");

    for (next, landing) in [
        ("/events?type=a", "/events?type=a"),
        ("//example.com", "/"),
        ("/\\example.com", "/"),
        ("/\t/example.com", "/"),
        ("https://example.com", "/"),
    ] {
        let signed_in = Response::of(visitor.form("/sign-in", &[("key", ADMIN_KEY), ("next", next)])).await;
        assert_eq!(signed_in.header("location"), landing);
    }
}

#[tokio::test]
async fn a_session_works_on_every_node_until_it_is_signed_out() {
    let app = TestApp::start().await;
    let other = app.another_node().await;
    let mut visitor = Visitor::admin(&app).await;

    visitor.api = other.anonymous();
    assert!(visitor.is_signed_in("/").await);
    visitor.post("/sign-out", &[]).await.shows("Sign in");
    assert!(!visitor.is_signed_in("/").await);
}

#[tokio::test]
async fn a_session_ends_with_its_key() {
    let mut app = TestApp::start().await;
    let key = app.post("/v1/keys", json!({"role": "manager"})).await.expect(201);
    let mut manager = Visitor::with_key(&app, &key.text("key")).await;
    let mut admin = Visitor::admin(&app).await;
    let mut tenant = Visitor::new(&app);
    tenant
        .get(portal_link(&app, "acme", 600).await.text("url").trim_start_matches(&app.url))
        .await
        .shows("Tenant access");

    app.delete(&format!("/v1/keys/{}", key.text("id"))).await.expect(204);
    app.db.execute("UPDATE outhook.keys SET expires_at = now()").await;
    eventually("the revoked key's session ends", async || !manager.is_signed_in("/").await).await;
    eventually("the expired link's session ends", async || !tenant.is_signed_in("/portal/").await).await;

    app.restart().await;
    admin.api = app.anonymous();
    assert!(admin.is_signed_in("/").await);
    app.settings.set("OUTHOOK_ADMIN_KEY", "another-admin-key-of-the-test-suite");
    app.restart().await;
    admin.api = app.anonymous();
    assert!(!admin.is_signed_in("/").await);
}

#[tokio::test]
async fn a_change_needs_a_post_from_this_site_with_the_sessions_own_token() {
    let app = TestApp::start().await;
    let endpoint = app.endpoint("acme", &Receiver::start().await).create().await;
    let pause = format!("{}/pause", page_of(&endpoint.path));
    let mut visitor = Visitor::admin(&app).await;

    assert_eq!(visitor.get(&pause).await.status, 405);
    for csrf in [String::new(), Visitor::admin(&app).await.csrf] {
        let mut forger = visitor.clone();
        forger.csrf = csrf;
        assert_eq!(forger.post(&pause, &[]).await.status, 403);
    }
    for path in [&pause, "/sign-in"] {
        let foreign = visitor.form(path, &[("key", ADMIN_KEY)]).header("sec-fetch-site", "cross-site");
        assert_eq!(visitor.send(foreign).await.status, 403);
    }
    assert_eq!(app.get(&endpoint.path).await.json()["status"], "active");

    let page = visitor.post(&pause, &[]).await;
    assert_eq!(app.get(&endpoint.path).await.json()["status"], "paused");
    assert!(page.header("content-security-policy").starts_with("default-src 'none'; script-src 'self';"));
    assert_eq!(page.header("cache-control"), "no-store");
}
