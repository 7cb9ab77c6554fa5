//! The small chores that cannot wait for a cron tick.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::alerts;
use crate::{
    app::App,
    error::{Error, Result},
    store::{self, jobs::Chores},
};

const TICK: Duration = Duration::from_secs(1);
const PURGE_EVERY: Duration = Duration::from_secs(30);
/// Folding rests this many times as long as it ran, which bounds its share of the database...
const FOLD_REST: u32 = 50;
/// ...up to this, which bounds how stale the stats are.
const LONGEST_FOLD_REST: Duration = Duration::from_secs(30);

pub async fn run(app: &App) {
    let (mut fold_at, mut purge_at) = (Instant::now(), Instant::now());
    loop {
        let started = Instant::now();
        let may_fold = started >= fold_at;
        let chores = report("look for chores", store::jobs::chores(&app.db, may_fold).await).unwrap_or_default();

        if chores.journal {
            report("fold the stats", fold(app).await);
        }
        if may_fold {
            fold_at = started + (started.elapsed() * FOLD_REST).min(LONGEST_FOLD_REST);
        }
        if started >= purge_at {
            report("purge old hints", store::prune::hints(&app.db).await);
            purge_at = started + PURGE_EVERY;
        }
        report("raise alerts", alerts::tend(app, &chores).await);

        // Long work takes at most half the time, and leaves the rest to deliveries.
        let working = Instant::now();
        let more = long_work(app, &chores).await;
        sleep(if more { working.elapsed().min(TICK) } else { TICK }).await;
    }
}

/// All of it once, for a deployment where no node keeps running.
pub async fn once(app: &App) -> anyhow::Result<()> {
    let chores = store::jobs::chores(&app.db, false).await?;
    alerts::tend(app, &chores).await?;
    long_work(app, &chores).await;
    fold(app).await?;
    Ok(store::prune::hints(&app.db).await?)
}

async fn fold(app: &App) -> sqlx::Result<()> {
    while store::stats::fold(&app.db).await? {}
    Ok(())
}

/// A step of each tenant's bulks and of the erasures. Returns whether any was taken.
async fn long_work(app: &App, chores: &Chores) -> bool {
    let mut more = chores.bulks && report("go on with a bulk", advance_bulks(app).await).is_some();
    for tenant in &chores.erasures {
        more |= report("erase a tenant", store::tenants::erase_step(&app.db, tenant).await).is_some();
    }
    more
}

async fn advance_bulks(app: &App) -> Result<()> {
    for id in store::bulk::next_round(&app.db).await? {
        app.advance_bulk(id).await?;
    }
    Ok(())
}

/// A chore that failed is still there at the next tick.
fn report<T>(chore: &str, outcome: Result<T, impl Into<Error>>) -> Option<T> {
    match outcome.map_err(Into::into) {
        Ok(value) => return Some(value),
        // The heartbeat reports an outage, once.
        Err(Error::Database(error)) if store::is_transient(&error) => {}
        Err(Error::Database(error)) => tracing::error!(%error, "cannot {chore}"),
        Err(error) => tracing::error!(%error, "cannot {chore}"),
    }
    None
}
