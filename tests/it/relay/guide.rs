//! The steps of `docs/sources.md`, as they are written there.

use super::*;

/// The first block of code in a language that holds `marker`.
fn snippet(language: &str, marker: &str) -> &'static str {
    let blocks = include_str!("../../../docs/sources.md").split("```").skip(1).step_by(2);
    blocks.filter_map(|block| block.strip_prefix(language)).find(|code| code.contains(marker)).unwrap().trim_start()
}

#[tokio::test]
async fn the_guide_leads_from_a_table_to_the_first_webhook() {
    let db = database_with(snippet("sql", "CREATE TABLE")).await;
    let role = format!("{}_relay", db.name);
    db.execute(&snippet("sql", "CREATE ROLE").replace("outhook_relay", &role)).await;
    db.execute("INSERT INTO billing_events (name, body, customer_id) VALUES ('InvoicePaid', '7', 'acme')").await;

    let (mut app, receiver) = (TestApp::start().await, Receiver::start().await);
    let url = db.url.replace("postgres@", &format!("{role}@"));
    app.settings = app.settings.clone().env("BILLING_DATABASE_URL", url).config(snippet("toml", "billing"));
    assert!(app.cli(&["source", "check"]).run().await.success().contains("1 would be sent"));

    let folder = scratch_dir();
    let endpoints = snippet("text", "acme").replace("https://hooks.acme.example/orders", &receiver.url);
    std::fs::write(folder.path().join("endpoints.txt"), endpoints).unwrap();
    let import = async || {
        let mut shell = command("sh");
        shell.args(["-c", snippet("sh", "endpoints.txt")]).current_dir(&folder);
        shell.env("OUTHOOK_URL", &app.url).env("OUTHOOK_ADMIN_KEY", ADMIN_KEY);
        Process::spawn(shell).finish().await.success();
        app.get("/v1/tenants/acme/endpoints/orders/secret").await.expect(200).text("secret")
    };
    let secret = import().await;
    assert_eq!(import().await, secret);

    app.restart().await;
    let request = receiver.first().await;
    assert_eq!(
        [&request.id(), request.header("outhook-event-type"), &request.body],
        ["billing:1", "invoice.paid", "7"]
    );
    assert!(request.is_signed_by(&secret));
}
