//! The snippets of `docs/publishing.md`.

use super::{blocks, read};
use crate::support::*;

#[tokio::test]
async fn every_snippet_publishes_with_just_the_rights_that_are_named() {
    let app = TestApp::start().await;
    let receiver = Receiver::start().await;
    app.endpoint("acme", &receiver).create().await;
    let guide = read("docs/publishing.md");

    let [function, insert, grants] = blocks(&guide, "sql").try_into().unwrap();
    // Roles belong to the server, which other tests share.
    let role = &app.db.name;
    app.db
        .execute(&format!(
            "CREATE ROLE {role}; CREATE TABLE orders (id int, customer text); GRANT INSERT ON orders TO {role}"
        ))
        .await;
    app.db.execute(&grants.replace("shop", role)).await;
    app.db.execute(&format!("SET ROLE {role}; {function} {insert} RESET ROLE")).await;

    let mut shell = command("sh");
    let script = blocks(&guide, "sh").concat().replace("127.0.0.1:8080", app.addr());
    shell.args(["-ec", &script]).env("KEY", app.key("publisher", None).await);
    Process::spawn(shell).finish().await.success();

    let requests = receiver.requests(4).await;
    let mut types: Vec<_> = requests.iter().map(|request| request.header("outhook-event-type")).collect();
    types.sort();
    assert_eq!(types, ["order.paid", "order.placed", "order.returned", "order.shipped"]);
}
