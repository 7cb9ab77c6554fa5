//! The commands that do one thing and exit.

use crate::support::*;

#[tokio::test]
async fn completions_complete_a_subcommand() {
    let script = outhook(["completions", "bash"]).run().await.success();
    let ask = "COMP_WORDS=(outhook ser) COMP_CWORD=1; _outhook outhook ser outhook; echo $COMPREPLY";
    let mut bash = command("bash");
    bash.args(["-c", &format!("{script}\n{ask}")]);

    assert_eq!(Process::spawn(bash).finish().await.success(), "serve\n");
    for shell in ["zsh", "fish"] {
        let script = outhook(["completions", shell]).run().await.success();
        assert!(script.contains("migrate"), "{shell}");
    }
}

#[tokio::test]
async fn once_relays_delivers_and_counts() {
    let mut app = TestApp::start().await;
    let (good, bad) = (Receiver::start().await, Receiver::answering([500]).await);
    app.endpoint("acme", &good).create().await;
    app.endpoint("acme", &bad).delays(&[3600.0]).create().await;
    app.endpoint("acme", &bad).max_attempts(1).create().await;
    app.process.terminate().await;
    let id: String = app.db.scalar("SELECT outhook.publish('acme', 'a.b', '1')").await;
    let once = async || serde_json::from_str::<Value>(&app.cli(&["once"]).run().await.success()).unwrap();

    assert_eq!(once().await, json!({"claimed": 3, "delivered": 1, "retried": 1, "parked": 1}));
    assert_eq!(once().await, json!({"claimed": 0, "delivered": 0, "retried": 0, "parked": 0}));
    assert_eq!(good.ids(1).await, [id]);
}

#[tokio::test]
async fn key_create_lets_a_locked_out_operator_in() {
    let app = TestApp::start().await;
    let create = async |options: &[&str]| {
        let run = app.cli(&[&["key", "create"], options].concat());
        run.without("OUTHOOK_ADMIN_KEY").run().await
    };

    let admin = create(&[]).await.success();
    let tenant = create(&["--role", "tenant", "--tenant", "acme"]).await.success();
    let refusal = create(&["--role", "tenant"]).await.failure();

    app.with_key(admin.trim()).get("/v1/keys").await.expect(200);
    let tenant = app.with_key(tenant.trim());
    tenant.get("/v1/tenants/acme/endpoints").await.expect(200);
    tenant.get("/v1/tenants/globex/endpoints").await.expect(404);
    assert!(refusal.contains("tenant"), "{refusal}");
    assert!(!app.db.dump(&["--data-only"]).await.contains(admin.trim()));
}

#[tokio::test]
async fn printed_migrations_make_a_database_that_serves() {
    let db = Database::create().await;
    let unmigrated = TestApp::builder().env("OUTHOOK_MIGRATE", "false").database(&db);
    let refusal = unmigrated.cli(&["serve"]).run().await.failure();
    assert!(refusal.contains("migrate"), "{refusal}");

    let script = scratch_dir();
    let sql = outhook(["migrate", "--print"]).run().await.success();
    std::fs::write(script.path().join("outhook.sql"), sql).unwrap();
    let mut psql = postgres_tool("psql");
    psql.args(["-X", "-v", "ON_ERROR_STOP=1", "-f", "outhook.sql", &db.url]);
    psql.current_dir(&script);
    Process::spawn(psql).finish().await.success();

    unmigrated.cli(&["migrate"]).run().await.success();
    let app = unmigrated.start_on(db).await;
    let receiver = Receiver::start().await;
    app.endpoint("acme", &receiver).create().await;
    let event = app.publish("acme", "a.b", "1").await;
    assert_eq!(receiver.ids(1).await, [event.id]);
}

#[tokio::test]
async fn help_shows_no_secret() {
    let names = ["DATABASE_URL", "OUTHOOK_ADMIN_KEY", "OUTHOOK_ENCRYPTION_KEY", "OUTHOOK_PROXY", "OUTHOOK_SECRET"];
    for command in ["serve", "demo", "listen", "migrate", "once", "bench"] {
        let run = names.iter().fold(outhook([command, "--help"]), |run, name| run.env(name, "hunter2"));

        let help = run.run().await.success();

        assert!(help.contains("Usage") && !help.contains("hunter2"), "{help}");
    }
}
