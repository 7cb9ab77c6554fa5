//! Slow transactions, crashes, several nodes, and sources that are away.

use std::collections::BTreeSet;

use super::*;

fn numbers(range: std::ops::RangeInclusive<usize>) -> BTreeSet<String> {
    range.map(|n| n.to_string()).collect()
}

async fn failing(api: &Api, cause: &str) -> Value {
    api.source("shop", |source| source["healthy"] == false && source.text("last_error").contains(cause)).await
}

async fn healed(api: &Api) {
    let source = api.source("shop", |source| source["healthy"] == true && source["backlog"] == 0).await;
    assert_has(&source, json!({"failing_since": null, "lag_seconds": 0.0}));
}

#[tokio::test]
async fn a_row_that_commits_after_a_later_one_is_sent() {
    let shop = Shop::open(EVENTS, EVENTS_SOURCE).await;
    let mut slow = shop.db.pool.begin().await.unwrap();
    sqlx::query("INSERT INTO events DEFAULT VALUES").execute(&mut *slow).await.unwrap();
    shop.db.execute("INSERT INTO events DEFAULT VALUES").await;
    shop.has_no("events WHERE sent_at IS NULL").await;

    slow.commit().await.unwrap();

    assert_eq!(shop.receiver.ids(2).await, ["shop:2", "shop:1"]);
}

#[tokio::test]
async fn rows_with_one_timestamp_are_all_sent_once() {
    let shop = Shop::open(EVENTS, &format!("{EVENTS_SOURCE}columns.order = \"created_at\"")).await;
    shop.app.endpoint("globex", &shop.receiver).create().await;

    // More than a batch, so that the tie spans two.
    shop.db.execute("INSERT INTO events (tenant, payload) SELECT 'globex', generate_series(1, 1200)").await;

    assert_eq!(BTreeSet::from_iter(shop.bodies(1200).await), numbers(1..=1200));
}

#[tokio::test]
async fn a_kill_between_the_event_and_the_mark_sends_it_once() {
    // The mark waits for a lock that the test holds, and then fails.
    let hold = "CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS $$
                BEGIN PERFORM pg_advisory_xact_lock(1); RAISE 'cut off'; END $$;
                CREATE TRIGGER hold BEFORE UPDATE ON events EXECUTE FUNCTION hold()";
    let db = database_with(&format!("{EVENTS}; {hold}")).await;
    let mut shop = Shop::with(shop_settings(&db, EVENTS_SOURCE).env("OUTHOOK_LEASE", "3s"), db).await;
    let mut holder = shop.db.pool.begin().await.unwrap();
    sqlx::query("SELECT pg_advisory_xact_lock(1)").execute(&mut *holder).await.unwrap();

    shop.db.execute("INSERT INTO events (payload) VALUES ('1')").await;
    shop.app.delivered("acme").await;
    shop.app.process.kill();
    holder.rollback().await.unwrap();
    shop.db.execute("DROP TRIGGER hold ON events").await;
    assert_eq!(shop.db.count("events WHERE sent_at IS NULL").await, 1);

    shop.app.restart().await;
    shop.has_no("events WHERE sent_at IS NULL").await;
    assert_eq!(shop.bodies(1).await, ["1"]);
    shop.app.rejected(0).await;
}

#[tokio::test]
async fn two_nodes_relay_each_row_once() {
    let log = "CREATE TABLE marks (id bigint, node text);
               CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$
               BEGIN INSERT INTO marks VALUES (NEW.id, pg_backend_pid()); RETURN NEW; END $$;
               CREATE TRIGGER note AFTER UPDATE ON events FOR EACH ROW EXECUTE FUNCTION note()";
    let mut shop = Shop::open(&format!("{EVENTS}; {log}"), EVENTS_SOURCE).await;
    let second = shop.app.another_node().await;
    shop.app.balanced(2).await;

    for n in 1..=50 {
        shop.db.execute(&format!("INSERT INTO events (payload) VALUES ('{n}')")).await;
    }
    shop.has_no("events WHERE sent_at IS NULL").await;
    assert_eq!(shop.db.count("(SELECT DISTINCT node FROM marks) nodes").await, 1);

    shop.db.execute("INSERT INTO events (payload) SELECT generate_series(51, 100)").await;
    shop.app.process.terminate().await;
    shop.app.node = second;
    shop.db.execute("INSERT INTO events (payload) SELECT generate_series(101, 150)").await;

    assert_eq!(shop.bodies(150).await, Vec::from_iter((1..=150).map(|n| n.to_string())));
    shop.has_no("events WHERE sent_at IS NULL").await;
    assert_eq!(shop.db.count("marks").await, 150);
}

#[tokio::test]
async fn a_dropped_table_shows_on_every_node_stops_nothing_else_and_heals() {
    let shop = Shop::open(EVENTS, EVENTS_SOURCE).await;
    let second = shop.app.another_node().await;
    shop.db.execute("DROP TABLE events").await;

    assert_eq!(failing(&second, "table events does not exist").await["backlog"], Value::Null);
    failing(&shop.app, "table events does not exist").await;
    shop.app.db.execute("SELECT outhook.publish('acme', 'a', '1')").await;
    assert_eq!(shop.bodies(1).await, ["1"]);

    shop.db.execute(&format!("{EVENTS}; INSERT INTO events (payload) VALUES ('2')")).await;
    assert_eq!(shop.bodies(2).await, ["1", "2"]);
    healed(&second).await;
}

#[tokio::test]
async fn an_unreachable_source_heals_and_its_url_reaches_no_log() {
    let db = database_with(EVENTS).await;
    let proxy = Proxy::to(db.addr).await;
    proxy.go_silent();
    let url = db.url_via(proxy.addr).replace("postgres@", "postgres:hunter2@");
    let shop = Shop::with(shop_settings(&db, EVENTS_SOURCE).env("SHOP_URL", url), db).await;
    shop.db.execute("INSERT INTO events (payload) VALUES ('1')").await;

    let source = failing(&shop.app, "no connection").await;
    proxy.resume();

    assert_eq!(shop.bodies(1).await, ["1"]);
    healed(&shop.app).await;
    assert!(!format!("{source}{}", shop.app.process.log()).contains("hunter2"));
}

#[tokio::test]
async fn a_missing_grant_is_named_and_the_backlog_waits_for_it() {
    let db = database_with(EVENTS).await;
    let role = format!("{}_relay", db.name);
    db.execute(&format!(
        "CREATE ROLE {role} LOGIN; GRANT SELECT ON events TO {role};
         INSERT INTO events (created_at) VALUES (now() - interval '1 hour'), (now())"
    ))
    .await;
    let url = db.url.replace("postgres@", &format!("{role}@"));
    let shop = Shop::with(shop_settings(&db, EVENTS_SOURCE).env("SHOP_URL", url), db).await;

    let source = failing(&shop.app, "GRANT").await;
    assert_eq!(source["backlog"], 2);
    assert!(source["lag_seconds"].as_f64().unwrap() >= 3600.0, "{source}");
    assert_eq!(shop.receiver.count(), 0);

    shop.db.execute(source.text("last_error").lines().last().unwrap()).await;
    assert_eq!(shop.receiver.ids(2).await, ["shop:1", "shop:2"]);
    healed(&shop.app).await;
}

#[tokio::test]
async fn a_database_error_is_retried_and_logged_once_and_rejects_nothing() {
    let shop = Shop::open(EVENTS, EVENTS_SOURCE).await;
    let refuse = "CREATE SEQUENCE tries; ALTER TABLE outhook.events ADD CONSTRAINT refuse CHECK (nextval('tries') < 0)";
    shop.app.db.execute(refuse).await;
    shop.db.execute("INSERT INTO events (payload) VALUES ('1')").await;

    failing(&shop.app, "refuse").await;
    eventually("it is tried again", async || shop.app.db.scalar::<i64>("SELECT last_value FROM tries").await >= 3)
        .await;
    assert_eq!(shop.db.count("events WHERE sent_at IS NULL").await, 1);
    shop.app.db.execute("ALTER TABLE outhook.events DROP CONSTRAINT refuse").await;

    assert_eq!(shop.bodies(1).await, ["1"]);
    shop.app.rejected(0).await;
    assert_eq!(shop.app.process.log().matches("a source is failing").count(), 1);
}

#[tokio::test]
async fn a_row_that_cannot_be_marked_is_sent_once_and_shows_as_a_fault() {
    let swallow = "CREATE FUNCTION swallow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
                   CREATE TRIGGER swallow BEFORE UPDATE ON events FOR EACH ROW EXECUTE FUNCTION swallow()";
    let shop = Shop::open(&format!("{EVENTS}; {swallow}"), EVENTS_SOURCE).await;
    shop.db.execute("INSERT INTO events (payload) VALUES ('1')").await;

    failing(&shop.app, "cannot be marked done").await;
    assert_eq!(shop.bodies(1).await, ["1"]);
}

#[tokio::test]
async fn once_relays_every_source_that_works() {
    let mut shop = Shop::open(EVENTS, EVENTS_SOURCE).await;
    shop.app.process.terminate().await;
    let broken = format!("[[source]]\nname = \"broken\"\n{EVENTS_SOURCE}");
    let settings = shop.app.settings.clone().config(broken + &shop_config(EVENTS_SOURCE));
    shop.db.execute("INSERT INTO events (payload) VALUES ('2')").await;
    shop.app.db.execute("SELECT outhook.publish('acme', 'a', '1')").await;

    let output = settings.cli(&["once"]).run().await;

    assert!(output.stderr.contains("table events does not exist"), "{output:?}");
    output.success();
    assert_eq!(shop.receiver.count(), 2);
}
