//! API keys. Only their hashes are stored.

use serde::Serialize;
use utoipa::ToSchema;

use super::Db;
use crate::domain::{Cursor, Label, Page, Paging, Role, TenantId, Timestamp};

#[derive(Debug, Serialize, ToSchema, sqlx::FromRow)]
pub struct Key {
    #[schema(example = "key_5f0c1e9a7b3d4c62a8e1d07f94b3c2a6")]
    pub id: String,
    pub role: Role,
    pub tenant: Option<TenantId>,
    #[schema(example = "checkout service")]
    pub name: Option<String>,
    /// Set on the key of a portal link.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub expires_at: Option<Timestamp>,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Timestamp,
    #[serde(skip)]
    pub seq: i64,
}

pub struct NewKey<'a> {
    pub hash: [u8; 32],
    pub role: Role,
    pub tenant: Option<&'a TenantId>,
    pub name: Option<&'a Label>,
    pub lifetime_seconds: Option<u32>,
}

pub async fn insert(db: &Db, key: NewKey<'_>) -> sqlx::Result<Key> {
    sqlx::query_as(
        "WITH tenant AS (INSERT INTO outhook.tenants (id) SELECT $3 WHERE $3::text IS NOT NULL ON CONFLICT DO NOTHING)
         INSERT INTO outhook.keys (id, hash, role, tenant, name, expires_at)
         VALUES ('key_' || replace(gen_random_uuid()::text, '-', ''), $1, $2, $3, $4, now() + make_interval(secs => $5))
         RETURNING *",
    )
    .bind(key.hash)
    .bind(key.role)
    .bind(key.tenant)
    .bind(key.name)
    .bind(key.lifetime_seconds.map(f64::from))
    .fetch_one(db)
    .await
}

pub async fn find(db: &Db, hash: [u8; 32]) -> sqlx::Result<Option<Key>> {
    sqlx::query_as("SELECT * FROM outhook.keys WHERE hash = $1 AND coalesce(expires_at > now(), true)")
        .bind(hash)
        .fetch_optional(db)
        .await
}

pub async fn list(db: &Db, paging: Paging) -> sqlx::Result<Page<Key>> {
    let rows = sqlx::query_as(
        "SELECT * FROM outhook.keys WHERE seq < $1 AND coalesce(expires_at > now(), true) ORDER BY seq DESC LIMIT $2",
    )
    .bind(paging.before.0)
    .bind(paging.rows_to_fetch())
    .fetch_all(db)
    .await?;
    Ok(paging.page(rows, |key: &Key| Cursor(key.seq, 0)))
}

pub async fn delete(db: &Db, id: &Label) -> sqlx::Result<bool> {
    let deleted = sqlx::query("DELETE FROM outhook.keys WHERE id = $1").bind(id).execute(db).await?;
    Ok(deleted.rows_affected() > 0)
}
