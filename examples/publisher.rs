//! An application that publishes in its own transaction: the order and its webhook both happen, or
//! neither does.
//!
//! With `outhook serve` running on the same database:
//!
//! ```sh
//! DATABASE_URL=postgres://… cargo run --example publisher
//! ```

use anyhow::Context;
use serde_json::json;
use sqlx::PgPool;

pub const SCHEMA: &str = "CREATE TABLE IF NOT EXISTS orders (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    customer    text NOT NULL,
    total_cents integer NOT NULL
)";

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let db = PgPool::connect(&std::env::var("DATABASE_URL").context("set DATABASE_URL")?).await?;
    sqlx::raw_sql(SCHEMA).execute(&db).await?;
    println!("published {}", place_order(&db, "acme", 4200).await?);
    Ok(())
}

/// Returns the event's id, which the customer will see as `webhook-id`.
pub async fn place_order(db: &PgPool, customer: &str, total_cents: i32) -> sqlx::Result<String> {
    let mut transaction = db.begin().await?;

    let order: i64 = sqlx::query_scalar("INSERT INTO orders (customer, total_cents) VALUES ($1, $2) RETURNING id")
        .bind(customer)
        .bind(total_cents)
        .fetch_one(&mut *transaction)
        .await?;

    let event = sqlx::query_scalar("SELECT outhook.publish($1, 'order.placed', $2, subject => $3)")
        .bind(customer)
        .bind(json!({"order": order, "total_cents": total_cents}))
        .bind(format!("order/{order}"))
        .fetch_one(&mut *transaction)
        .await?;

    transaction.commit().await?;
    Ok(event)
}
