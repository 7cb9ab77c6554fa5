//! The connection pool.
//!
//! sqlx's own pool pings each connection after each statement, with no deadline. That doubles the
//! round trips, and a network that goes silent drains the pool for good. Here a connection goes
//! back only after a complete answer, and is closed otherwise.

use std::{borrow::Cow, io, sync::Arc, time::Duration};

use anyhow::Context;
use deadpool::managed::{self, Metrics, Object, Pool, PoolError, RecycleResult};
use futures_util::{
    FutureExt, StreamExt, TryFutureExt, TryStreamExt,
    future::BoxFuture,
    stream::{self, BoxStream},
};
use sqlx::{
    ConnectOptions, Either, Execute, Executor, PgConnection, Postgres, SqlStr,
    postgres::{PgConnectOptions, PgQueryResult, PgRow, PgStatement, PgTypeInfo},
};
use tokio::{sync::Semaphore, time::timeout};

const CONNECT_WITHIN: Duration = Duration::from_secs(3);
const ANSWER_WITHIN: Duration = Duration::from_secs(15);

/// A pool whose every statement has a deadline. `&Db` is an sqlx executor.
#[derive(Clone)]
pub struct Db {
    pool: Pool<Connector>,
    turns: Arc<Semaphore>,
    deadline: Duration,
}

struct Connector(PgConnectOptions);

impl managed::Manager for Connector {
    type Type = PgConnection;
    type Error = sqlx::Error;

    async fn create(&self) -> sqlx::Result<PgConnection> {
        self.0.connect().await
    }

    async fn recycle(&self, _: &mut PgConnection, _: &Metrics) -> RecycleResult<sqlx::Error> {
        Ok(())
    }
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
        let pool = Pool::builder(Connector(options))
            .max_size(max_connections)
            .build()?;
        Ok(Self {
            pool,
            turns: Arc::new(Semaphore::new(Semaphore::MAX_PERMITS)),
            deadline: ANSWER_WITHIN,
        })
    }

    /// The same pool, for users who together may take only some of its connections.
    pub fn limited_to(&self, connections: usize) -> Self {
        Self {
            turns: Arc::new(Semaphore::new(connections)),
            ..self.clone()
        }
    }

    pub fn with_deadline(&self, deadline: Duration) -> Self {
        Self {
            deadline,
            ..self.clone()
        }
    }

    /// A connection outside the pool.
    pub async fn connect(&self) -> sqlx::Result<PgConnection> {
        timeout(ANSWER_WITHIN, self.pool.manager().0.connect())
            .await
            .map_err(|_| no_answer())?
    }

    async fn run<'q, E>(self, query: E) -> sqlx::Result<Vec<Either<PgQueryResult, PgRow>>>
    where
        E: Execute<'q, Postgres> + 'q,
    {
        let acquire = async { (self.turns.acquire().await, self.pool.get().await) };
        let (_turn, connection) = timeout(CONNECT_WITHIN, acquire)
            .await
            .map_err(|_| sqlx::Error::PoolTimedOut)?;
        let connection = connection.map_err(|error| match error {
            PoolError::Backend(error) => error,
            _ => sqlx::Error::PoolClosed,
        })?;

        let mut in_use = InUse(Some(connection));
        let connection: &mut PgConnection = in_use.0.as_mut().expect("just set");
        let answer = timeout(self.deadline, connection.fetch_many(query).try_collect()).await;
        let answer = answer.unwrap_or_else(|_| Err(no_answer()));
        if answer.as_ref().is_err_and(is_outage) {
            // The idle connections lead to the same place.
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
    io::Error::new(
        io::ErrorKind::TimedOut,
        "the database did not answer in time",
    )
    .into()
}

pub fn sqlstate(error: &sqlx::Error) -> Option<Cow<'_, str>> {
    error.as_database_error()?.code()
}

/// The server is gone, going, or read-only, as the old primary is after a fail-over.
fn is_outage(error: &sqlx::Error) -> bool {
    match sqlstate(error) {
        Some(code) => code.starts_with("08") || code.starts_with("57P") || code == "25006",
        None => matches!(
            error,
            sqlx::Error::Io(_) | sqlx::Error::Tls(_) | sqlx::Error::Protocol(_)
        ),
    }
}

/// Whether the same statement may well succeed later.
pub fn is_transient(error: &sqlx::Error) -> bool {
    // Rolled back; out of resources; not ready or locked; cancelled; refused at the door.
    let classes = ["40", "53", "55", "57", "28", "3D"];
    is_outage(error)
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

    fn fetch_many<'e, 'q: 'e, E>(
        self,
        query: E,
    ) -> BoxStream<'e, sqlx::Result<Either<PgQueryResult, PgRow>>>
    where
        'c: 'e,
        E: 'q + Execute<'q, Postgres>,
    {
        self.clone()
            .run(query)
            .map_ok(|steps| stream::iter(steps).map(Ok))
            .try_flatten_stream()
            .boxed()
    }

    fn fetch_optional<'e, 'q: 'e, E>(self, query: E) -> BoxFuture<'e, sqlx::Result<Option<PgRow>>>
    where
        'c: 'e,
        E: 'q + Execute<'q, Postgres>,
    {
        self.clone()
            .run(query)
            .map_ok(|steps| steps.into_iter().find_map(Either::right))
            .boxed()
    }

    fn prepare_with<'e>(
        self,
        sql: SqlStr,
        parameters: &'e [PgTypeInfo],
    ) -> BoxFuture<'e, sqlx::Result<PgStatement>>
    where
        'c: 'e,
    {
        let db = self.clone();
        async move { db.connect().await?.prepare_with(sql, parameters).await }.boxed()
    }
}
