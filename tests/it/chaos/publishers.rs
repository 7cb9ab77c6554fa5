//! Applications that publish, and their record of what they were told.
//!
//! None ever repeats a publish, which would hide a loss.

use std::{
    collections::BTreeSet,
    sync::{Arc, Mutex},
};

use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use reqwest::Method;
use sqlx::{Connection, PgConnection};
use tokio::{sync::watch, task::JoinSet, time::sleep};

use super::{faults::World, receivers::TENANTS};
use crate::support::*;

#[derive(Default)]
pub struct Ledger {
    pub acknowledged: BTreeSet<String>,
    /// No answer came, or a 503, so these may or may not exist.
    pub in_doubt: BTreeSet<String>,
    pub rolled_back: usize,
}

enum Told {
    Acknowledged,
    Nothing,
    RolledBack,
}

pub struct Publishers {
    ledger: Arc<Mutex<Ledger>>,
    /// How many events may be acknowledged so far. Dropping it ends the publishers.
    allowance: watch::Sender<u64>,
    tasks: JoinSet<()>,
}

impl Publishers {
    pub fn start(world: &World, seed: u64) -> Self {
        let mut publishers = Self { ledger: Arc::default(), allowance: watch::Sender::new(0), tasks: JoinSet::new() };
        for n in 0..6 {
            let route = match n {
                0..4 => Route::Http(world.directory.clone()),
                _ => Route::Sql { url: world.db.url.clone(), connection: None },
            };
            let random = StdRng::seed_from_u64(seed ^ n);
            publishers.tasks.spawn(publish(route, random, publishers.ledger.clone(), publishers.allowance.subscribe()));
        }
        publishers
    }

    pub fn allow(&self, events: u64) {
        self.allowance.send_replace(events);
    }

    pub async fn reach(&self, events: u64) {
        // Looks more often than `eventually`, which would let the publishers finish and fall idle.
        let started = Instant::now();
        while acknowledged(&self.ledger) < events {
            assert!(started.elapsed() < Duration::from_secs(60), "publishing does not go on");
            sleep(Duration::from_millis(1)).await;
        }
    }

    pub async fn finish(self, events: u64) -> Ledger {
        self.allow(events);
        self.reach(events).await;
        drop(self.allowance);
        self.tasks.join_all().await;
        std::mem::take(&mut self.ledger.lock().unwrap())
    }
}

fn acknowledged(ledger: &Mutex<Ledger>) -> u64 {
    ledger.lock().unwrap().acknowledged.len() as u64
}

async fn publish(
    mut route: Route,
    mut random: StdRng,
    ledger: Arc<Mutex<Ledger>>,
    mut allowance: watch::Receiver<u64>,
) {
    while allowance.wait_for(|allowed| acknowledged(&ledger) < *allowed).await.is_ok() {
        let tenant = format!("tenant-{}", random.random_range(0..TENANTS));
        let count = *[1, 1, 5, 20].choose(&mut random).unwrap();
        let ids: Vec<_> = (0..count).map(|_| format!("{:016x}", random.random::<u64>())).collect();
        match route.publish(&tenant, &ids, &mut random).await {
            Told::Acknowledged => ledger.lock().unwrap().acknowledged.extend(ids),
            Told::RolledBack => ledger.lock().unwrap().rolled_back += count,
            Told::Nothing => {
                ledger.lock().unwrap().in_doubt.extend(ids);
                sleep(Duration::from_millis(100)).await;
            }
        }
    }
}

enum Route {
    Http(Arc<Mutex<Vec<Api>>>),
    Sql { url: String, connection: Option<PgConnection> },
}

impl Route {
    async fn publish(&mut self, tenant: &str, ids: &[String], random: &mut StdRng) -> Told {
        match self {
            Self::Http(directory) => {
                let node = directory.lock().unwrap().choose(random).unwrap().clone();
                over_http(&node, tenant, ids).await
            }
            Self::Sql { url, connection } => {
                let told = over_sql(url, connection, tenant, ids, random).await;
                told.unwrap_or(Told::Nothing)
            }
        }
    }
}

async fn over_http(node: &Api, tenant: &str, ids: &[String]) -> Told {
    let request = if let [id] = ids {
        let event = json!({"id": id, "type": "chaos", "ordering_key": id[..1], "payload": id});
        node.request(Method::POST, &format!("/v1/tenants/{tenant}/events")).json(&event)
    } else {
        let event =
            |id: &String| json!({"tenant": tenant, "id": id, "type": "chaos", "ordering_key": id[..1], "payload": id});
        node.request(Method::POST, "/v1/events").json(&json!({"events": ids.iter().map(event).collect::<Value>()}))
    };
    match Response::try_of(request.timeout(Duration::from_secs(2))).await {
        Ok(Response { status: 202, .. }) => Told::Acknowledged,
        Ok(Response { status: 503, .. }) | Err(_) => Told::Nothing,
        Ok(answer) => panic!("a fault must show as 503: {answer:?}"),
    }
}

async fn over_sql(
    url: &str,
    kept: &mut Option<PgConnection>,
    tenant: &str,
    ids: &[String],
    random: &mut StdRng,
) -> sqlx::Result<Told> {
    let mut connection = match kept.take() {
        Some(connection) => connection,
        None => PgConnection::connect(url).await?,
    };
    let mut transaction = connection.begin().await?;
    sqlx::query(
        "SELECT outhook.publish($1, 'chaos', to_json(id), id => id, ordering_key => left(id, 1)) FROM unnest($2) id",
    )
    .bind(tenant)
    .bind(ids)
    .execute(&mut *transaction)
    .await?;
    // Later rows get the time to commit first.
    sleep(Duration::from_millis(random.random_range(0..10))).await;
    let told = if random.random_ratio(1, 4) {
        transaction.rollback().await.map(|()| Told::RolledBack)
    } else {
        transaction.commit().await.map(|()| Told::Acknowledged)
    };
    *kept = told.is_ok().then_some(connection);
    told
}
