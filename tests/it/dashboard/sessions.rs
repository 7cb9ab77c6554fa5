//! Signing in and out, and what protects a session.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use chacha20poly1305::{
    KeyInit, XChaCha20Poly1305,
    aead::{Aead, Payload},
};
use chrono::{DateTime, TimeDelta, Utc};
use hmac::{Hmac, Mac};
use reqwest::Method;
use sha2::Sha256;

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
    app.db.execute("UPDATE outhook.api_keys SET expires_at = now()").await;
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

#[tokio::test]
async fn a_key_that_is_revoked_on_one_node_stops_working_on_the_others() {
    let app = TestApp::start().await;
    let other = app.another_node().await;
    let key = app.post("/v1/keys", json!({"role": "manager"})).await.expect(201);
    let program = other.with_key(&key.text("key"));
    program.get("/v1/endpoints").await.expect(200);
    let mut person = Visitor::with_key(&other, &key.text("key")).await;

    app.delete(&format!("/v1/keys/{}", key.text("id"))).await.expect(204);

    eventually("the other node refuses it", async || program.get("/v1/endpoints").await.status == 401).await;
    person.get("/").await.shows("Your session has ended");
}

/// Moves the end that a session's cookie holds, as if time had passed.
fn aged(cookie: &str, by: TimeDelta) -> String {
    let (name, value) = cookie.split(';').next().unwrap().split_once('=').unwrap();
    let key = Hmac::<Sha256>::new_from_slice(ENCRYPTION_KEY.as_bytes()).unwrap().chain_update("outhook encryption");
    let cipher = XChaCha20Poly1305::new(&<[u8; 32]>::from(key.finalize().into_bytes()).into());
    let sealed = URL_SAFE_NO_PAD.decode(value).unwrap();
    let (head, msg) = sealed.split_at(28);
    let (nonce, aad) = (<[u8; 24]>::try_from(&head[4..]).unwrap().into(), name.as_bytes());

    let plain = cipher.decrypt(&nonce, Payload { msg, aad }).unwrap();
    let (end, session): (DateTime<Utc>, Value) = serde_json::from_slice(&plain).unwrap();
    let msg = &serde_json::to_vec(&(end - by, session)).unwrap();
    let sealed = [head, &cipher.encrypt(&nonce, Payload { msg, aad }).unwrap()].concat();
    format!("{name}={}", URL_SAFE_NO_PAD.encode(sealed))
}

#[tokio::test]
async fn a_session_ends_after_twelve_hours_even_if_the_browser_keeps_its_cookie() {
    let app = TestApp::start().await;
    let entered = app.anonymous().get(&format!("/enter?key={ADMIN_KEY}")).await;

    for (minutes, status) in [(11 * 60 + 50, 200), (12 * 60, 303)] {
        let cookie = aged(entered.header("set-cookie"), TimeDelta::minutes(minutes));
        let page = Response::of(app.anonymous().request(Method::GET, "/").header("cookie", cookie)).await;
        assert_eq!(page.status, status, "after {minutes} minutes");
    }
}

#[tokio::test]
async fn the_path_of_a_further_portal_gives_no_right_to_its_tenant() {
    let app = TestApp::start().await;
    let receiver = Receiver::start().await;
    let theirs = app.endpoint("initech", &receiver).set("description", "not yours").create().await;
    let mut visitor = Visitor::new(&app);
    for tenant in ["acme", "auth0|a+b"] {
        visitor.get(portal_link(&app, tenant, 600).await.text("url").trim_start_matches(&app.url)).await.shows(tenant);
    }

    // Unlike a browser, the visitor sends its cookies to every path.
    assert!(visitor.get("/portal/for/initech").await.url.ends_with("/portal/for/initech/"));
    visitor.get("/portal/for/initech/endpoints").await.shows("auth0|a+b").hides("not yours");
    assert_eq!(visitor.get(&format!("/portal/for/initech{}", page_of(&theirs.path))).await.status, 404);
    assert!(!Visitor::admin(&app).await.is_signed_in("/portal/for/initech/").await);
}
