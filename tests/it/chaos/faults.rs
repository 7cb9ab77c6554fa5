//! Three nodes, their PostgreSQL and the network between them, and what goes wrong with each.

use std::sync::{Arc, Mutex};

use rand::{RngExt, rngs::StdRng, seq::SliceRandom};
use tokio::time::sleep;

use crate::support::*;

const LEASE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    KillNode,
    FreezeNode,
    TerminateNode,
    RestartPostgres,
    CrashPostgres,
    SilenceNetwork,
}

/// Every kind strikes once before any strikes again.
pub fn schedule(count: u64, random: &mut StdRng) -> Vec<Fault> {
    use Fault::*;
    let rounds = std::iter::repeat_with(|| {
        let mut round = [KillNode, FreezeNode, TerminateNode, RestartPostgres, CrashPostgres, SilenceNetwork];
        round.shuffle(random);
        round
    });
    rounds.flatten().take(count as usize).collect()
}

pub struct World {
    pub nodes: Vec<Node>,
    /// Where each node is now, for the publishers.
    pub directory: Arc<Mutex<Vec<Api>>>,
    pub db: Database,
    settings: Settings,
    network: Proxy,
    postgres: Postgres,
}

impl World {
    pub async fn start() -> Self {
        let postgres = Postgres::start().await;
        let (db, network) = (postgres.database().await, Proxy::to(postgres.addr).await);
        let settings =
            TestApp::builder().env("DATABASE_URL", db.url_via(network.addr)).env("OUTHOOK_LEASE", format!("{LEASE:?}"));
        let nodes = futures_util::future::join_all((0..3).map(|_| settings.node())).await;
        let directory = Arc::new(Mutex::new(nodes.iter().map(|node| node.api.clone()).collect()));
        Self { nodes, directory, db, settings, network, postgres }
    }

    pub async fn suffer(&mut self, fault: Fault, random: &mut StdRng) {
        let index = random.random_range(0..self.nodes.len());
        let victim = &mut self.nodes[index].process;
        // Shorter than the lease about as often as longer.
        let outage = LEASE.mul_f64(random.random_range(0.3..1.7));
        match fault {
            Fault::KillNode => {
                victim.kill();
                self.replace(index).await;
            }
            Fault::TerminateNode => {
                victim.terminate().await;
                self.replace(index).await;
            }
            Fault::FreezeNode => {
                victim.signal(Signal::SIGSTOP);
                sleep(outage).await;
                victim.signal(Signal::SIGCONT);
            }
            Fault::RestartPostgres => self.postgres.restart().await,
            Fault::CrashPostgres => {
                self.postgres.crash().await;
                self.postgres.resume().await;
            }
            Fault::SilenceNetwork => {
                self.network.go_silent();
                sleep(outage).await;
                // What was on its way is either lost or arrives late.
                if random.random() {
                    self.network.cut();
                }
                self.network.resume();
            }
        }
        for node in &mut self.nodes {
            assert_eq!(node.process.exited(), None, "a node died of {fault:?}");
        }
    }

    async fn replace(&mut self, index: usize) {
        self.nodes[index] = self.settings.node().await;
        self.directory.lock().unwrap()[index] = self.nodes[index].api.clone();
    }
}
