//! The generated reference. `UPDATE_SNAPSHOTS=1 cargo test reference` rewrites its files.

use super::project_file;
use crate::support::*;

#[track_caller]
fn assert_current(name: &str, actual: &str) {
    let path = project_file(name);
    if std::env::var("UPDATE_SNAPSHOTS").is_ok_and(|value| value == "1") {
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, actual).unwrap();
    }
    let stored = std::fs::read_to_string(path).unwrap_or_default();
    let same = stored.lines().zip(actual.lines()).take_while(|(stored, actual)| stored == actual).count();
    assert!(
        stored.lines().eq(actual.lines()),
        "{name} is stale from line {}: run `UPDATE_SNAPSHOTS=1 cargo test reference`",
        same + 1
    );
}

#[tokio::test]
async fn the_openapi_file_is_current() {
    assert_current("openapi/openapi.json", &outhook(["openapi"]).run().await.success());
}

#[tokio::test]
async fn the_schema_file_is_current() {
    let db = Database::create().await;
    outhook(["migrate"]).env("DATABASE_URL", &db.url).run().await.success();

    let dump = db.dump(&["--schema-only", "--no-owner", "--no-privileges", "--no-toast-compression"]).await;

    let title =
        "-- outhook's schema, for reading. Generated from migrations/ by `UPDATE_SNAPSHOTS=1 cargo test reference`.";
    assert_current("docs/schema.sql", &format!("{title}\n\n{}\n", normalise(&dump)));
}

/// Leaves out what differs between versions of `pg_dump`: its banners and session settings, and
/// the table's name before a view's columns, which version 16 stopped printing.
fn normalise(dump: &str) -> String {
    let noise = ["--", "SET ", "SELECT pg_catalog.set_config", "\\restrict", "\\unrestrict"];
    let lines: Vec<_> = dump.lines().filter(|line| !noise.iter().any(|start| line.starts_with(start))).collect();
    let lines = lines.join("\n");
    let statements = lines.split("\n\n").map(|part| part.trim_matches('\n')).filter(|part| !part.is_empty());
    let statements =
        statements.map(|part| if part.starts_with("CREATE VIEW") { unqualified(part) } else { part.into() });
    statements.collect::<Vec<_>>().join("\n\n")
}

fn unqualified(view: &str) -> String {
    let tables = view
        .split("FROM outhook.")
        .skip(1)
        .filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '_').next());
    tables.fold(view.into(), |view: String, table| view.replace(&format!("{table}."), ""))
}

#[tokio::test]
async fn the_server_shows_the_document_with_nothing_from_another_host() {
    let app = TestApp::start().await;
    let visitor = app.anonymous();
    let printed: Value = serde_json::from_str(&outhook(["openapi"]).run().await.success()).unwrap();
    assert_eq!(visitor.get("/openapi.json").await.expect(200), printed);

    let mut page = visitor.get("/docs").await;
    if page.status != 200 {
        page = visitor.get(page.header("location")).await;
    }
    assert!(page.header("content-type").starts_with("text/html"));

    let base = url::Url::parse(&page.url).unwrap();
    let links = ["src=\"", "href=\""].iter().flat_map(|attribute| page.text.split(attribute).skip(1));

    for link in links.map(|rest| base.join(rest.split('"').next().unwrap()).unwrap()) {
        if link.scheme() == "data" {
            continue;
        }
        assert_eq!(link.origin(), base.origin(), "{link}");
        let asset = visitor.get(link.path()).await;
        assert_eq!(asset.status, 200, "{link}");
    }
    assert!(page.text.contains("/openapi.json\""));
    // Left to itself, Swagger UI sends the document's address to an online validator.
    assert!(page.text.contains("validatorUrl: null"));
}
