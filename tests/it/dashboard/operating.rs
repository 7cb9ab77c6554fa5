//! The operator's own pages: tenants, keys, sources and jobs.

use super::visitor::Visitor;
use crate::support::*;

#[tokio::test]
async fn a_key_is_shown_once_and_can_be_revoked() {
    let app = TestApp::start().await;
    let mut admin = Visitor::admin(&app).await;

    admin.post("/keys", &[("role", "admin"), ("tenant", "acme")]).await.shows("Nothing was saved");
    let created = admin.post("/keys", &[("role", "viewer"), ("name", "wall screen")]).await;
    let key = created.between(r#"data-copy=""#, "\"").unwrap();
    app.with_key(&key).get("/v1/endpoints").await.expect(200);
    admin.get("/keys").await.shows("wall screen").hides(&key);

    let id = app.list("/v1/keys").await[0].text("id");
    admin.post(&format!("/keys/{id}/revoke"), &[]).await.shows("No keys yet");
}

#[tokio::test]
async fn a_tenant_is_named_given_a_portal_link_and_deleted() {
    let app = TestApp::start().await;
    app.publish("auth0|a+b", "order.placed", "{}").await;
    let mut admin = Visitor::admin(&app).await;
    let path = admin.get("/tenants?q=auth0%7Ca%2Bb").await.between(r#"class="row-link" href=""#, "\"").unwrap();

    admin.post(&path, &[("name", "Acme"), ("weight", "0")]).await.shows("Weight must be");
    admin.post(&path, &[("name", "Acme"), ("weight", "3")]).await.shows("Changes saved");
    let saved = app.list("/v1/tenants").await.remove(0);
    assert_eq!((&saved["name"], &saved["weight"]), (&json!("Acme"), &json!(3)));

    let link = admin.post(&format!("{path}/portal-link"), &[]).await.between(r#"data-copy=""#, "\"").unwrap();
    Visitor::new(&app).get(link.trim_start_matches(&app.url)).await.shows("auth0|a+b").shows("Tenant access");

    admin.post(&format!("{path}/delete"), &[]).await.shows("Deleted");
    assert_eq!(admin.get(&path).await.status, 404);
}

#[tokio::test]
async fn rejections_are_read_retried_singly_or_all_at_once_and_discarded() {
    let mut app = TestApp::builder().env("OUTHOOK_MAX_PAYLOAD", 1024).start().await;
    let receiver = Receiver::start().await;
    app.endpoint("acme", &receiver).create().await;
    app.db
        .execute(
            "SELECT outhook.publish('acme', 'report.ready', to_json(repeat('x', 2000))) FROM generate_series(1, 4)",
        )
        .await;
    let rejections = eventually("the rows are rejected", async || {
        Some(app.list("/v1/rejections").await).filter(|all| all.len() == 4)
    })
    .await;
    let path = |index: usize| format!("/rejections/{}", rejections[index].text("id"));
    let mut admin = Visitor::admin(&app).await;

    admin.get("/sources").await.shows("Healthy").shows("OUTHOOK_MAX_PAYLOAD");
    admin.get(&path(0)).await.shows("report.ready");
    admin.post(&format!("{}/retry", path(0)), &[]).await.shows("OUTHOOK_MAX_PAYLOAD");
    admin.post(&format!("{}/discard", path(0)), &[]).await.shows("Row discarded");

    app.settings.set("OUTHOOK_MAX_PAYLOAD", 4096);
    app.restart().await;
    admin.api = app.anonymous();
    admin.post(&format!("{}/retry", path(1)), &[]).await.shows("1 row became an event");
    admin.post("/rejections/retry", &[]).await.shows("2 rows became events").shows("No rejected rows");
    app.deliveries("acme", "delivered", 3).await;
}

#[tokio::test]
async fn a_job_shows_its_last_and_next_run() {
    let app = TestApp::builder().env("OUTHOOK_PRUNE_CRON", "* * * * * *").start().await;
    let mut admin = Visitor::admin(&app).await;

    eventually("pruning has run", async || admin.get("/jobs").await.words().contains("Succeeded")).await;

    admin.get("/jobs").await.shows("prune").shows("* * * * * *");
}
