//! A receiver that verifies each webhook and acts on it once, however often it arrives.
//!
//! ```sh
//! DATABASE_URL=postgres://… WEBHOOK_SECRET=whsec_… cargo run --example receiver
//! ```

use std::{env, sync::Arc};

use anyhow::Context;
use axum::{
    Router,
    extract::State,
    http::{HeaderMap, StatusCode},
    routing::post,
};
use sqlx::PgPool;
use standardwebhooks::Webhook;
use tokio::net::TcpListener;

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let secret = env::var("WEBHOOK_SECRET").context("set WEBHOOK_SECRET to the endpoint's secret")?;
    let db = PgPool::connect(&env::var("DATABASE_URL").context("set DATABASE_URL")?).await?;
    let listener = TcpListener::bind("127.0.0.1:9000").await?;
    println!("receiving on http://{}", listener.local_addr()?);
    serve(listener, db, &secret).await
}

struct App {
    webhook: Webhook,
    db: PgPool,
}

pub async fn serve(listener: TcpListener, db: PgPool, secret: &str) -> anyhow::Result<()> {
    sqlx::raw_sql(
        "CREATE TABLE IF NOT EXISTS seen_webhooks (id text PRIMARY KEY, seen_at timestamptz DEFAULT now());
         CREATE TABLE IF NOT EXISTS shipments (placed_order json NOT NULL)",
    )
    .execute(&db)
    .await?;
    let app = Arc::new(App { webhook: Webhook::new(secret)?, db });
    let router = Router::new().route("/", post(receive)).with_state(app);
    Ok(axum::serve(listener, router).await?)
}

async fn receive(State(app): State<Arc<App>>, headers: HeaderMap, body: String) -> StatusCode {
    if app.webhook.verify(body.as_bytes(), &headers).is_err() {
        return StatusCode::UNAUTHORIZED;
    }
    let id = String::from_utf8_lossy(headers["webhook-id"].as_bytes());
    match ship_once(&app.db, &id, &body).await {
        Ok(()) => StatusCode::NO_CONTENT,
        Err(error) => {
            eprintln!("{id} will be retried: {error}");
            StatusCode::INTERNAL_SERVER_ERROR
        }
    }
}

/// The id and the work commit together, so a crash between them can neither lose nor repeat it.
async fn ship_once(db: &PgPool, id: &str, order: &str) -> sqlx::Result<()> {
    let mut transaction = db.begin().await?;
    let seen = sqlx::query("INSERT INTO seen_webhooks (id) VALUES ($1) ON CONFLICT DO NOTHING")
        .bind(id)
        .execute(&mut *transaction)
        .await?;
    if seen.rows_affected() == 1 {
        sqlx::query("INSERT INTO shipments VALUES ($1::json)").bind(order).execute(&mut *transaction).await?;
    }
    transaction.commit().await
}
