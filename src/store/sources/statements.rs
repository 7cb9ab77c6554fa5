//! The SQL for one outbox table, written from its layout and its shape.

use super::{
    MAX_COUNT, Place,
    clauses::equals,
    quote::{self, literal, literals},
    shape::{Attribute, Kind, Shape},
};
use crate::domain::source::{Done, Source, States};

/// A batch ends with the row that takes it past this.
pub const BATCH_BYTES: usize = 4 << 20;
pub const PRUNE_ROWS: u64 = 1000;

/// Stands for one version of one row, whether or not ids are unique, indexed or NULL. A `ctid`
/// alone would not do: partitions repeat it, and vacuum hands it on.
fn version(id: &str) -> String {
    format!("concat(ctid, tableoid, ':', {})", quote::name(id))
}

pub struct Statements<'a> {
    pub source: &'a Source,
    pub shape: &'a Shape,
}

impl Statements<'_> {
    /// Reads the next rows by their state.
    pub fn read(&self, limit: usize) -> String {
        let mut order = self.order();
        let rows = format!("({}) next", self.next_rows(limit));
        if order.is_empty() {
            return self.batch("outhook_version", &rows);
        }
        // Rows of one transaction tie on a timestamp, but lie in the order of their insertion.
        order.push("outhook_ctid".into());
        self.batch("outhook_version", &format!("{rows} ORDER BY {}", order.join(", ")))
    }

    /// Reads the next rows of outhook's own table. The first row, which is there even if the
    /// batch is empty, ends with the snapshot that it was read by.
    pub fn follow(&self) -> String {
        // If all was taken and no transaction has ended since, the table is not even looked at.
        let rows = format!(
            "outhook.read_outbox($1, $2::text::pg_snapshot, $3)
             WHERE $1 < {} OR $2::text <> pg_current_snapshot()::text",
            i64::MAX
        );
        format!(
            "SELECT batch.*, CASE WHEN bytes_before IS NULL THEN pg_current_snapshot()::text END
             FROM (SELECT) once LEFT JOIN ({}) batch ON true",
            self.batch("seq::text", &rows)
        )
    }

    pub fn next_rows(&self, limit: usize) -> String {
        format!(
            "SELECT *, ctid AS outhook_ctid, {} AS outhook_version FROM {} WHERE {} {} LIMIT {limit}",
            version(&self.source.layout.columns.id),
            self.shape.table,
            self.due(),
            self.order_by(),
        )
    }

    /// Selects a row's place, then each of its columns, for as many rows as fit a batch.
    fn batch(&self, place: &str, rows: &str) -> String {
        let (values, sizes): (Vec<_>, Vec<_>) = (self.shape.columns.iter().enumerate())
            .map(|(n, column)| (format!("{} AS c{n}", as_text(column)), format!("coalesce(octet_length(c{n}), 0)")))
            .unzip();
        format!(
            "SELECT * FROM (
                 SELECT *, sum(0::bigint + {}) OVER (ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS bytes_before
                 FROM (SELECT {place} AS place, {} FROM {rows} OFFSET 0) converted
             ) sized
             WHERE coalesce(bytes_before, 0) < {BATCH_BYTES}",
            sizes.join(" + "),
            values.join(", "),
        )
    }

    pub fn mark_done(&self, places: &[&Place]) -> String {
        let (table, rows) = (&self.shape.table, self.rows_at(places));
        let changes = match &self.source.layout.done {
            Done::Delete => return format!("DELETE FROM {table} WHERE {rows}"),
            Done::Timestamp(column) => format!("{} = now()", quote::name(column)),
            Done::Flag(column) => format!("{} = true", quote::name(column)),
            Done::State(states) => self.set_state(states, &states.done, (&states.done_at, "now()")),
        };
        format!("UPDATE {table} SET {changes} WHERE {rows}")
    }

    /// Marks rows failed with their reasons, or done where the layout has no word for that.
    pub fn mark_failed(&self, rows: &[(&Place, &str)]) -> String {
        let places: Vec<_> = rows.iter().map(|(place, _)| *place).collect();
        let Done::State(states @ States { failed: Some(failed), .. }) = &self.source.layout.done else {
            return self.mark_done(&places);
        };
        let cases: String =
            rows.iter().map(|(place, why)| format!(" WHEN {} THEN {}", literal(&place.0), literal(why))).collect();
        let reason = format!("CASE {}{cases} END", version(&self.source.layout.columns.id));
        let changes = self.set_state(states, failed, (&states.error, &reason));
        format!("UPDATE {} SET {changes} WHERE {}", self.shape.table, self.rows_at(&places))
    }

    fn set_state(&self, states: &States, state: &str, also: (&Option<String>, &str)) -> String {
        let mut changes = format!("{} = {}", quote::name(&states.column), literal(state));
        for (column, value) in [also, (&states.updated_at, "now()")] {
            if let Some(column) = self.present(column) {
                changes += &format!(", {} = {value}", quote::name(&column.name));
            }
        }
        changes
    }

    /// The columns that marking a row writes to.
    pub fn updated_columns(&self) -> Vec<&Attribute> {
        let done = &self.source.layout.done;
        let mut columns: Vec<_> = done.column().and_then(|name| self.shape.column(name)).into_iter().collect();
        if let Done::State(States { done_at, updated_at, error, .. }) = done {
            columns.extend([done_at, updated_at, error].into_iter().filter_map(|name| self.present(name)));
        }
        columns
    }

    fn rows_at(&self, places: &[&Place]) -> String {
        let all = literals(places.iter().map(|place| place.0.as_str()));
        if self.source.follows_commits() {
            return format!("seq IN ({all})");
        }
        let ctids = literals(places.iter().filter_map(|place| place.0.split_inclusive(')').next()));
        format!("ctid IN ({ctids}) AND {} IN ({all})", version(&self.source.layout.columns.id))
    }

    /// Counts the due rows up to a bound, and says since when the next of them has been waiting.
    pub fn backlog(&self, from_seq: Option<i64>) -> String {
        let columns = &self.source.layout.columns;
        let times = columns.available_at.iter().chain(&columns.order).map(String::as_str);
        let since = self.times(times.chain(["created_at"]).chain(columns.occurred_at.as_deref()));
        let from = from_seq.map(|seq| format!("AND seq >= {seq}")).unwrap_or_default();
        let rows = format!("FROM {} WHERE {} {from}", self.shape.table, self.due());
        format!(
            "SELECT (SELECT count(*) FROM (SELECT {rows} LIMIT {MAX_COUNT}) counted),
                    (SELECT least(greatest(since, 'epoch'), now())
                     FROM (SELECT {}::timestamptz {rows} {} LIMIT 1) next (since) WHERE since IS NOT NULL)",
            since.as_deref().unwrap_or("NULL"),
            self.order_by(),
        )
    }

    pub fn count_by_type(&self) -> String {
        let event_type = quote::name(&self.source.layout.columns.event_type);
        format!(
            "SELECT {event_type}::text, count(*) FROM {} WHERE {} GROUP BY 1 ORDER BY 1",
            self.shape.table,
            self.due()
        )
    }

    pub fn count_in_state(&self, column: &str, state: &str) -> String {
        format!("SELECT count(*) FROM {} WHERE {}", self.shape.table, self.among_ours(equals(column, state)))
    }

    /// `None` unless there is a retention, and a column by which to tell a done row's age.
    pub fn prune(&self) -> Option<String> {
        let (seconds, table) = (self.source.retention?.as_secs_f64(), &self.shape.table);
        let old = format!("{} AND {} < now() - interval '{seconds} seconds'", self.done(), self.done_at()?);
        Some(format!(
            "DELETE FROM {table} WHERE ctid = ANY (ARRAY(SELECT ctid FROM {table} WHERE {old} LIMIT {PRUNE_ROWS}))
             AND coalesce({old}, false)"
        ))
    }

    /// The index that keeps a poll from reading rows that it does not want, if any is needed.
    pub fn poll_index(&self) -> Option<String> {
        let (mut keys, pending) = (self.order(), self.pending());
        if keys.is_empty() && pending == "true" {
            return None;
        }
        if keys.is_empty() {
            keys.push(quote::name(&self.source.layout.columns.id));
        }
        Some(self.index(&keys.join(", "), &pending))
    }

    pub fn prune_index(&self) -> Option<String> {
        Some(self.index(&self.done_at()?, &self.done()))
    }

    fn index(&self, keys: &str, rows: &str) -> String {
        let concurrently = if self.shape.is_partitioned { "" } else { " CONCURRENTLY" };
        let partial = if rows == "true" { String::new() } else { format!(" WHERE {rows}") };
        format!("CREATE INDEX{concurrently} ON {} ({keys}){partial};", self.shape.table)
    }
}

/// JSON is cast and never taken apart here: PostgreSQL's operators raise on `\u0000`.
fn as_text(column: &Attribute) -> String {
    let name = quote::name(&column.name);
    match column.kind {
        Kind::Bytes => format!("{name}::bytea"),
        Kind::Time => format!("to_json({name}::timestamptz) #>> '{{}}'"),
        Kind::Number | Kind::Boolean | Kind::Array => format!("to_json({name})::text"),
        Kind::Text | Kind::Json | Kind::Other => format!("{name}::text"),
    }
}
