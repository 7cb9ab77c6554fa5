//! What each role sees and may do.

use super::visitor::{Visitor, page_of, park};
use crate::support::*;

/// The pages about one tenant's things, and the changes that can be posted to them.
async fn pages_and_changes(app: &TestApp, tenant: &str, receiver: &Receiver) -> (Vec<String>, Vec<String>) {
    let (endpoint, delivery) = park(app, tenant, &format!("{tenant}.only"), receiver).await;
    let event = format!("/tenants/{tenant}/events/{}", delivery.text("event_id"));
    let (endpoint, delivery) = (page_of(&endpoint.path).to_owned(), page_of(&path_of(&delivery)).to_owned());
    let changes =
        ["edit", "pause", "resume", "recover", "rotate", "test", "delete"].map(|verb| format!("{endpoint}/{verb}"));
    let changes = changes.into_iter().chain(["replay", "discard"].map(|verb| format!("{delivery}/{verb}")));
    (vec![format!("{endpoint}?reveal=secret"), event, delivery.clone()], changes.collect())
}

const LISTS: [&str; 4] = ["/", "/deliveries", "/events", "/endpoints"];
const OPERATOR_PAGES: [&str; 4] = ["/tenants", "/tenants/acme", "/sources", "/jobs"];
const OPERATOR_CHANGES: [&str; 3] = ["/tenants/acme", "/tenants/acme/portal-link", "/rejections/retry"];
const ADMIN_CHANGES: [&str; 3] = ["/keys", "/keys/key_1/revoke", "/tenants/acme/delete"];

#[tokio::test]
async fn a_viewer_sees_no_secret_no_response_and_no_button_that_changes_anything() {
    let app = TestApp::start().await;
    let receiver = Receiver::answering([Answer::status(500).body("a private answer")]).await;
    let (pages, changes) = pages_and_changes(&app, "acme", &receiver).await;
    let mut viewer = Visitor::with_key(&app, &app.key("viewer", None).await).await;

    for path in pages.iter().map(String::as_str).chain(LISTS).chain(OPERATOR_PAGES) {
        let page = viewer.get(path).await;
        assert_eq!(page.status, 200, "{path}");
        assert_eq!(page.text.matches(r#"method="post""#).count(), 1, "{path} has only the form to sign out");
        for hidden in ["whsec_", "a private answer", "v1,", "/edit", "/new", "/replay", "/keys"] {
            page.hides(hidden);
        }
    }
    let everywhere = ["/endpoints/new", "/deliveries/replay", "/deliveries/discard", "/deliveries/selected/replay"];
    for path in changes.iter().map(String::as_str).chain(everywhere).chain(OPERATOR_CHANGES).chain(ADMIN_CHANGES) {
        assert_eq!(viewer.post(path, &[]).await.status, 403, "{path}");
    }
    for path in [&changes[0], "/endpoints/new", "/deliveries/replay"] {
        assert_eq!(viewer.get(path).await.status, 403, "{path}");
    }
}

#[tokio::test]
async fn a_manager_cannot_touch_keys_or_delete_a_tenant() {
    let app = TestApp::start().await;
    app.publish("acme", "order.placed", "{}").await;
    let mut manager = Visitor::with_key(&app, &app.key("manager", None).await).await;

    manager.get("/tenants/acme").await.shows("Create portal link").hides("Delete tenant");
    assert_eq!(manager.get("/keys").await.status, 403);
    for path in ADMIN_CHANGES {
        assert_eq!(manager.post(path, &[("role", "admin")]).await.status, 403, "{path}");
    }
}

#[tokio::test]
async fn a_key_with_a_tenant_is_confined_to_it() {
    let app = TestApp::start().await;
    let receiver = Receiver::answering([500]).await;
    let (ours, _) = pages_and_changes(&app, "acme", &receiver).await;
    let (theirs, changes) = pages_and_changes(&app, "globex", &receiver).await;
    let their_bulk = Visitor::admin(&app).await.post("/deliveries/replay?tenant=globex&state=delivered", &[]).await.url;

    for (base, role) in [("", "manager"), ("/portal", "tenant")] {
        let mut visitor = Visitor::with_key(&app, &app.key(role, Some("acme")).await).await;
        for path in ours.iter().map(String::as_str).chain(LISTS) {
            visitor.get(&format!("{base}{path}")).await.shows("Skip to content").hides("globex");
        }
        let filtered =
            ["/deliveries", "/events", "/endpoints", "/deliveries/replay"].map(|list| format!("{list}?tenant=globex"));
        for path in theirs.iter().chain(&filtered).map(String::as_str).chain([their_bulk.trim_start_matches(&app.url)])
        {
            assert_eq!(visitor.get(&format!("{base}{path}")).await.status, 404, "{base}{path}");
        }
        for path in changes.iter().chain(&filtered[3..]) {
            assert_eq!(visitor.post(&format!("{base}{path}"), &[]).await.status, 404, "{base}{path}");
        }
        for path in OPERATOR_PAGES.into_iter().chain(["/keys"]) {
            assert!([403, 404].contains(&visitor.get(&format!("{base}{path}")).await.status), "{base}{path}");
        }
        visitor.post(&format!("{base}/deliveries/discard"), &[]).await.shows("Discarded");
    }
    app.deliveries("acme", "discarded", 1).await;
    assert_eq!(app.parked("globex").await["attempt_count"], 1);
}

#[tokio::test]
async fn a_tenant_sees_neither_metadata_nor_events_that_were_not_sent_to_it() {
    let app = TestApp::start().await;
    let receiver = Receiver::start().await;
    app.endpoint("acme", &receiver).set("event_types", ["order.*"]).create().await;
    let sent = app
        .publish_event("acme", json!({"type": "order.placed", "payload": {}, "metadata": {"risk": "suspect"}}))
        .await;
    let unsent = app.publish("acme", "internal.audit", "{}").await;
    let mut tenant = Visitor::with_key(&app, &app.key("tenant", Some("acme")).await).await;

    let page = format!("/tenants/acme/events/{}", sent.id);
    Visitor::admin(&app).await.get(&page).await.shows("suspect");
    tenant.get(&format!("/portal{page}")).await.shows("order.placed").hides("suspect");
    for path in
        ["/events".into(), format!("/deliveries?q={}", unsent.id), format!("/tenants/acme/events/{}", unsent.id)]
    {
        tenant.get(&format!("/portal{path}")).await.hides("internal.audit");
    }
}

#[tokio::test]
async fn only_a_tenant_key_opens_the_portal_and_a_publisher_opens_nothing() {
    let app = TestApp::start().await;
    let publisher = app.key("publisher", None).await;
    let mut visitor = Visitor::new(&app);

    visitor.post("/sign-in", &[("key", &publisher)]).await.shows("cannot be used here");
    visitor.post("/portal/sign-in", &[("key", ADMIN_KEY)]).await.shows("cannot be used here");
    assert!(!visitor.is_signed_in("/").await && !visitor.is_signed_in("/portal/").await);
}
