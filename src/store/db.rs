//! The connection pool.
//!
//! sqlx's own pool pings each connection after each statement, with no deadline. That doubles the
//! round trips, and a network that goes silent drains the pool for good. Here a connection goes
//! back only after a complete answer, and is closed otherwise.

use std::{borrow::Cow, io, sync::Arc, time::Duration};

use anyhow::Context;
use deadpool::managed::{Manager, Metrics, Object, Pool, PoolError, RecycleResult};
use futures_util::{
    FutureExt, StreamExt, TryFutureExt, TryStreamExt,
    future::BoxFuture,
    stream::{self, BoxStream},
};
use sqlx::{
    ConnectOptions, Either, Execute, Executor, PgConnection, Postgres, Row, SqlStr,
    postgres::{PgConnectOptions, PgDatabaseError, PgQueryResult, PgRow, PgStatement, PgTypeInfo},
};
use tokio::{sync::Semaphore, time::timeout};

const CONNECT_WITHIN: Duration = Duration::from_secs(3);
const ANSWER_WITHIN: Duration = Duration::from_secs(15);
const ISOLATION: &str = "default_transaction_isolation";

/// A pool whose every statement has a deadline. `&Db` is an sqlx executor.
#[derive(Clone)]
pub struct Db {
    pool: Pool<Connector>,
    turns: Arc<Semaphore>,
    deadline: Duration,
}

struct Connector(PgConnectOptions);

impl Manager for Connector {
    type Type = PgConnection;
    type Error = sqlx::Error;

    async fn create(&self) -> sqlx::Result<PgConnection> {
        let mut connection = self.0.connect().await?;
        if !reads_committed(&mut connection).await? {
            connection = self.connect_reading_committed().await?;
        }
        // A session that waits for a lock would otherwise outlive its closed connection, and those
        // would pile up. Behind a pooler this reaches only some sessions, and harms none.
        let watch = sqlx::raw_sql("SET client_connection_check_interval = '2s'");
        match connection.execute(watch).await {
            // Not every operating system has it.
            Ok(_) | Err(sqlx::Error::Database(_)) => Ok(connection),
            Err(error) => Err(error),
        }
    }

    async fn recycle(&self, _: &mut PgConnection, _: &Metrics) -> RecycleResult<sqlx::Error> {
        Ok(())
    }
}

impl Connector {
    /// Not with `SET`, which behind a pooler would change the application's sessions instead.
    async fn connect_reading_committed(&self) -> sqlx::Result<PgConnection> {
        let options = self.0.clone().options([(ISOLATION, "read committed")]);
        match options.connect().await {
            Ok(mut connection) => {
                if reads_committed(&mut connection).await? {
                    return Ok(connection);
                }
            }
            Err(error) if sqlstate(&error).as_deref() != Some("08P01") => return Err(error),
            Err(_) => {}
        }
        let remedy = format!(
            "outhook cannot choose its isolation level through a pooler: \
             run ALTER ROLE <its role> SET {ISOLATION} = 'read committed'"
        );
        Err(sqlx::Error::Configuration(remedy.into()))
    }
}

/// The schema's functions take a lock and then look. At a stricter level they would not see what
/// the lock's last holder wrote.
async fn reads_committed(connection: &mut PgConnection) -> sqlx::Result<bool> {
    let level = sqlx::raw_sql("SHOW default_transaction_isolation");
    Ok(connection.fetch_one(level).await?.try_get::<&str, _>(0)? == "read committed")
}

impl Db {
    /// Connects when first used.
    pub fn new(url: &str, max_connections: usize) -> anyhow::Result<Self> {
        anyhow::ensure!(
            url.starts_with("postgres://") || url.starts_with("postgresql://"),
            "it must start with postgres://"
        );
        let mut options: PgConnectOptions = url.parse().context("it is not a PostgreSQL URL")?;
        if options.get_application_name().is_none() {
            options = options.application_name("outhook");
        }
        // PgBouncer refuses `extra_float_digits` as a start-up parameter.
        let options = options.extra_float_digits(None).disable_statement_logging();
        let pool = Pool::builder(Connector(options)).max_size(max_connections).build()?;
        Ok(Self { pool, turns: Arc::new(Semaphore::new(Semaphore::MAX_PERMITS)), deadline: ANSWER_WITHIN })
    }

    /// The same pool, for users who together may take only some of its connections.
    pub fn limited_to(&self, connections: usize) -> Self {
        Self { turns: Arc::new(Semaphore::new(connections)), ..self.clone() }
    }

    pub fn with_deadline(&self, deadline: Duration) -> Self {
        Self { deadline, ..self.clone() }
    }

    /// A connection outside the pool.
    pub async fn connect(&self) -> sqlx::Result<PgConnection> {
        timeout(ANSWER_WITHIN, self.pool.manager().create()).await.map_err(|_| no_answer())?
    }

    async fn run<'q, E>(self, query: E) -> sqlx::Result<Vec<Either<PgQueryResult, PgRow>>>
    where
        E: Execute<'q, Postgres> + 'q,
    {
        let acquire = async { (self.turns.acquire().await, self.pool.get().await) };
        let (_turn, connection) = timeout(CONNECT_WITHIN, acquire).await.map_err(|_| sqlx::Error::PoolTimedOut)?;
        let connection = connection.map_err(|error| match error {
            PoolError::Backend(error) => error,
            _ => sqlx::Error::PoolClosed,
        })?;

        let mut in_use = InUse(Some(connection));
        let connection: &mut PgConnection = in_use.0.as_mut().expect("just set");
        let answer = timeout(self.deadline, connection.fetch_many(query).try_collect()).await;
        let answer = answer.unwrap_or_else(|_| Err(no_answer()));
        if answer.as_ref().is_err_and(|error| is_outage(error) || is_outdated(error)) {
            // The idle connections are no better.
            self.pool.retain(|_, _| false);
        } else {
            in_use.0.take();
        }
        answer
    }
}

/// Closes its connection when dropped, unless that was taken out first.
struct InUse(Option<Object<Connector>>);

impl Drop for InUse {
    fn drop(&mut self) {
        self.0.take().map(Object::take);
    }
}

fn no_answer() -> sqlx::Error {
    io::Error::new(io::ErrorKind::TimedOut, "the database did not answer in time").into()
}

pub fn sqlstate(error: &sqlx::Error) -> Option<Cow<'_, str>> {
    error.as_database_error()?.code()
}

/// The server is gone, going, or read-only, as the old primary is after a fail-over.
fn is_outage(error: &sqlx::Error) -> bool {
    match sqlstate(error) {
        Some(code) => code.starts_with("08") || code.starts_with("57P") || code == "25006",
        None => matches!(error, sqlx::Error::Io(_) | sqlx::Error::Tls(_) | sqlx::Error::Protocol(_)),
    }
}

/// A migration has added a column to what the connection's prepared statement returns.
fn is_outdated(error: &sqlx::Error) -> bool {
    let error = error.as_database_error().and_then(|error| error.try_downcast_ref());
    error.and_then(PgDatabaseError::routine) == Some("RevalidateCachedQuery")
}

/// Whether the same statement may well succeed later.
pub fn is_transient(error: &sqlx::Error) -> bool {
    // Rolled back; out of resources; not ready or locked; cancelled; refused at the door.
    let classes = ["40", "53", "55", "57", "28", "3D"];
    is_outage(error)
        || is_outdated(error)
        || matches!(error, sqlx::Error::PoolTimedOut | sqlx::Error::PoolClosed)
        || sqlstate(error).is_some_and(|code| classes.iter().any(|class| code.starts_with(class)))
}

impl std::fmt::Debug for Db {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Db")
    }
}

impl<'c> Executor<'c> for &'_ Db {
    type Database = Postgres;

    fn fetch_many<'e, 'q: 'e, E>(self, query: E) -> BoxStream<'e, sqlx::Result<Either<PgQueryResult, PgRow>>>
    where
        'c: 'e,
        E: 'q + Execute<'q, Postgres>,
    {
        self.clone().run(query).map_ok(|steps| stream::iter(steps).map(Ok)).try_flatten_stream().boxed()
    }

    fn fetch_optional<'e, 'q: 'e, E>(self, query: E) -> BoxFuture<'e, sqlx::Result<Option<PgRow>>>
    where
        'c: 'e,
        E: 'q + Execute<'q, Postgres>,
    {
        self.clone().run(query).map_ok(|steps| steps.into_iter().find_map(Either::right)).boxed()
    }

    fn prepare_with<'e>(self, sql: SqlStr, parameters: &'e [PgTypeInfo]) -> BoxFuture<'e, sqlx::Result<PgStatement>>
    where
        'c: 'e,
    {
        let db = self.clone();
        async move { db.connect().await?.prepare_with(sql, parameters).await }.boxed()
    }
}
