//! A real PgBouncer in transaction mode, set up as the manual says.

use super::{documented, everything_works, listening};
use crate::{cli::tools::program, support::*};

/// Returns it with the URL that leads through it. Its few server connections change hands often.
async fn pgbouncer(db: &Database) -> (Process, String) {
    let (folder, port) = (scratch_dir(), free_port());
    let config = format!(
        "[databases]\n* = host=127.0.0.1 port={} user=postgres\n\
         [pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n\
         auth_type = any\ndefault_pool_size = 3\nserver_round_robin = 1\n{}",
        db.addr.port(),
        documented("pool_mode"),
    );
    std::fs::write(folder.path().join("pgbouncer.ini"), config).unwrap();
    let mut pgbouncer = command(program("pgbouncer", "pgbouncer 1.21 or later"));
    unprivileged(pgbouncer.arg("pgbouncer.ini"), folder.path());
    let process = Process::spawn(pgbouncer);
    listening(port).await;
    (process, db.url_via(([127, 0, 0, 1], port).into()))
}

#[tokio::test]
async fn two_nodes_migrate_and_work_through_it() {
    let db = Database::create().await;
    let (_pgbouncer, url) = pgbouncer(&db).await;
    let settings = TestApp::builder().env("DATABASE_URL", url);

    let (app, other) = tokio::join!(settings.clone().start_on(db), settings.node());
    app.balanced(2).await;

    everything_works(&app).await;
    assert!(!other.process.log().contains("ERROR"));
}

#[tokio::test]
async fn an_isolation_level_that_cannot_be_changed_through_it_stops_start_up() {
    let db = Database::create().await;
    let name = &db.name;
    db.execute(&format!("ALTER DATABASE {name} SET default_transaction_isolation = serializable")).await;
    let (_pgbouncer, url) = pgbouncer(&db).await;

    let serve = TestApp::builder().env("DATABASE_URL", url).cli(&["serve"]);
    let refusal = serve.run().await.failure();

    assert!(refusal.contains("SET default_transaction_isolation = 'read committed'"), "{refusal}");
}
