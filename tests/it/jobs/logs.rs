//! What goes to standard error.

use super::pruning_at_once;
use crate::support::*;

/// Has a job fail with an error that tries to forge a line, and returns the log.
async fn log_of_a_forgery(settings: Settings) -> String {
    let mut app = settings.start().await;
    app.db
        .execute(
            r"CREATE OR REPLACE FUNCTION outhook.prune_leftovers(cutoff timestamptz) RETURNS boolean
              LANGUAGE plpgsql AS $$ BEGIN RAISE E'oops\nFORGED \x1b[2J'; END $$",
        )
        .await;
    app.process.logged("FORGED").await;
    app.process.terminate().await;
    app.process.log()
}

#[tokio::test]
async fn text_from_outside_stays_on_its_line() {
    let log = log_of_a_forgery(pruning_at_once()).await;

    assert!(log.contains(r"oops\nFORGED \u{1b}[2J"), "{log}");
    assert!(!log.contains('\u{1b}'));
}

#[tokio::test]
async fn json_logs_are_one_object_a_line_at_the_level_asked_for() {
    let settings = pruning_at_once().env("OUTHOOK_LOG_FORMAT", "json").env("RUST_LOG", "warn");
    let log = log_of_a_forgery(settings).await;

    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(lines.iter().all(|line| line["level"] != "INFO" && line["timestamp"].is_string()), "{log}");
    let failure = lines.iter().find(|line| line["message"] == "a job failed").unwrap();
    assert_eq!(failure["job"], "prune");
    assert!(failure.text("error").contains("oops\nFORGED"));
}

#[tokio::test]
async fn a_bad_level_stops_start_up() {
    let error = TestApp::builder().env("RUST_LOG", "outhook=loud").cli(&["serve"]).run().await.failure();

    assert!(error.contains("RUST_LOG"), "{error}");
}
