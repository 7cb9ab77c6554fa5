//! What the catalog says of an outbox table, and whether that fits its configuration.

use super::{Fault, quote};
use crate::{
    domain::source::{Done, Source},
    store::Db,
};

#[derive(sqlx::FromRow)]
pub struct Shape {
    /// With its schema, and quoted where SQL needs it.
    pub table: String,
    pub user: String,
    pub is_partitioned: bool,
    pub hides_rows: bool,
    pub may_select: bool,
    pub may_delete: bool,
    is_table: bool,
    #[sqlx(json)]
    pub columns: Vec<Attribute>,
}

#[derive(serde::Deserialize)]
pub struct Attribute {
    pub name: String,
    pub kind: Kind,
    pub nullable: bool,
    pub may_update: bool,
    type_name: String,
}

#[derive(Clone, Copy, PartialEq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Text,
    Json,
    Bytes,
    Time,
    Number,
    Boolean,
    Array,
    Other,
}

impl Shape {
    pub async fn of(db: &Db, source: &Source) -> Result<Self, Fault> {
        let shape: Option<Self> = sqlx::query_as(
            "SELECT format('%s.%I', c.relnamespace::regnamespace, c.relname) AS table,
                    quote_ident(current_user) AS user,
                    c.relkind IN ('r', 'p') AS is_table,
                    c.relkind = 'p' AS is_partitioned,
                    row_security_active(c.oid) AS hides_rows,
                    has_table_privilege(c.oid, 'SELECT') AS may_select,
                    has_table_privilege(c.oid, 'DELETE') AS may_delete,
                    (SELECT coalesce(jsonb_agg(jsonb_build_object(
                         'name', a.attname,
                         'type_name', format_type(a.atttypid, NULL),
                         'nullable', NOT a.attnotnull,
                         'may_update', has_column_privilege(c.oid, a.attnum, 'UPDATE'),
                         'kind', CASE
                             WHEN base.typname IN ('json', 'jsonb') THEN 'json'
                             WHEN base.typname = 'bytea' THEN 'bytes'
                             WHEN base.typname IN ('timestamptz', 'timestamp', 'date') THEN 'time'
                             WHEN base.typcategory = 'S' THEN 'text'
                             WHEN base.typcategory = 'N' THEN 'number'
                             WHEN base.typcategory = 'B' THEN 'boolean'
                             WHEN base.typcategory = 'A' THEN 'array'
                             ELSE 'other'
                         END) ORDER BY a.attnum), '[]')
                     FROM pg_attribute a
                     JOIN pg_type own ON own.oid = a.atttypid
                     JOIN pg_type base ON base.oid = coalesce(nullif(own.typbasetype, 0), own.oid)
                     WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped) AS columns
             FROM pg_class c
             WHERE c.oid = coalesce(to_regclass($1), to_regclass($2))",
        )
        // ORMs keep a name's capitals, and SQL typed by hand folds them.
        .bind(quote::table(&source.table))
        .bind(quote::table(&source.table.to_lowercase()))
        .fetch_optional(db)
        .await?;

        let shape = shape.ok_or_else(|| {
            let remedy = match source.follows_commits() {
                true => "create it with the SQL that `outhook source sql` prints",
                false => "set table in the configuration, with its schema if that is not on the search path",
            };
            Fault::Unfit(format!("table {} does not exist\n  {remedy}", source.table))
        })?;
        shape.fits(source).map_err(|misfit| Fault::Unfit(format!("table {} {misfit}", shape.table)))?;
        Ok(shape)
    }

    pub fn column(&self, name: &str) -> Option<&Attribute> {
        self.columns.iter().find(|column| column.name == name)
    }

    fn fits(&self, source: &Source) -> Result<(), String> {
        if !self.is_table {
            return Err("is a view or the like\n  set table in the configuration to the table behind it".into());
        }
        for (setting, name) in source.required_columns() {
            let remedy = format!("set {setting} in the configuration");
            let Some(column) = self.column(name) else {
                let names: Vec<_> = self.columns.iter().map(|column| column.name.as_str()).collect();
                return Err(format!("has no column {name:?}\n  its columns are: {}\n  {remedy}", names.join(", ")));
            };
            let (kinds, wanted): (&[Kind], _) = match (setting, &source.layout.done) {
                ("columns.payload", _) => (&[Kind::Json, Kind::Text, Kind::Bytes], "json, jsonb, text or bytea"),
                ("columns.occurred_at" | "columns.available_at", _) | ("done", Done::Timestamp(_)) => {
                    (&[Kind::Time], "a timestamp")
                }
                ("done", Done::Flag(_)) => (&[Kind::Boolean], "a boolean"),
                _ => continue,
            };
            if !kinds.contains(&column.kind) {
                return Err(format!("has {name:?} as {}, where {wanted} is needed\n  {remedy}", column.type_name));
            }
        }
        Ok(())
    }
}
