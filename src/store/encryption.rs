//! What the database knows about the encryption key.

use super::Db;

/// The purpose that the value in `encryption_check` is sealed for.
pub const CHECK: &str = "encryption check";

/// The fingerprints of the keys that stored values need. The first node ever to start leaves
/// `proof`, so that a wrong key is noticed before there is any secret to lose.
pub async fn fingerprints_in_use(db: &Db, proof: &[u8]) -> sqlx::Result<Vec<Vec<u8>>> {
    sqlx::query("INSERT INTO outhook.encryption_check (sealed) VALUES ($1) ON CONFLICT DO NOTHING")
        .bind(proof)
        .execute(db)
        .await?;
    sqlx::query_scalar(
        "SELECT substring(sealed FOR 4) FROM outhook.encryption_check
         UNION
         SELECT substring(sealed FOR 4) FROM outhook.endpoints WHERE sealed IS NOT NULL",
    )
    .fetch_all(db)
    .await
}
