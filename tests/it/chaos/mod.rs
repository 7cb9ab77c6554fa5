//! Publishes over HTTP and SQL while nodes, PostgreSQL, the network and receivers fail at random.
//!
//! `CHAOS_EVENTS`, `CHAOS_FAULTS` and `SEED` size and seed the run.

mod faults;
mod publishers;
mod receivers;

use std::collections::BTreeSet;

use rand::{RngExt, SeedableRng, rngs::StdRng};

use self::{faults::World, publishers::Publishers, receivers::Customers};
use crate::support::*;

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn nothing_acknowledged_is_lost_and_nothing_rolled_back_is_sent() {
    let (events, faults) = (knob("CHAOS_EVENTS", 3000), knob("CHAOS_FAULTS", 6));
    let mut random = StdRng::seed_from_u64(seed());
    let started = Instant::now();
    let mut world = World::start().await;
    let customers = Customers::register(&world.nodes[0], random.random()).await;
    let publishers = Publishers::start(&world, random.random());

    // Events are let out in step with the faults, so that each fault strikes under load.
    for (struck, fault) in (1..).zip(faults::schedule(faults, &mut random)) {
        publishers.allow(events * struck / faults);
        publishers.reach(events * (3 * struck - 2) / (3 * faults)).await;
        eprintln!("{:>6.1?} fault {struck}: {fault:?}", started.elapsed());
        world.suffer(fault, &mut random).await;
    }
    let ledger = publishers.finish(events).await;
    let unsettled = "(SELECT FROM outhook.outbox UNION ALL SELECT FROM outhook.queue) unsettled";
    let patience = Duration::from_secs(60 + events / 100);
    eventually_within(patience, "everything has settled", async || world.db.count(unsettled).await == 0).await;

    let arrivals = customers.arrivals();
    let parked = world.nodes[0].list("/v1/deliveries?state=parked&limit=500").await;
    let parked: BTreeSet<_> = parked.iter().map(|delivery| delivery.text("event_id")).collect();
    let lost: Vec<_> =
        ledger.acknowledged.iter().filter(|id| !arrivals.accepted.contains(*id) && !parked.contains(*id)).collect();
    let phantoms: Vec<_> = arrivals
        .seen
        .iter()
        .filter(|id| !ledger.acknowledged.contains(*id) && !ledger.in_doubt.contains(*id))
        .collect();
    let parked_untried: Vec<_> = parked.difference(&arrivals.seen).collect();
    eprintln!(
        "{} acknowledged, {} rolled back, {} in doubt; {} requests, {} arrived, {} repeated, {} parked; {} lost, {} phantoms; {:.0?}",
        ledger.acknowledged.len(),
        ledger.rolled_back,
        ledger.in_doubt.len(),
        arrivals.requests,
        arrivals.accepted.len(),
        arrivals.repeats,
        parked.len(),
        lost.len(),
        phantoms.len(),
        started.elapsed(),
    );

    assert!(lost.is_empty(), "{} were lost, such as {}", lost.len(), lost[0]);
    assert!(phantoms.is_empty(), "{} were sent but never committed, such as {}", phantoms.len(), phantoms[0]);
    assert!(parked_untried.is_empty(), "parked without a request: {parked_untried:?}");
    assert!(ledger.rolled_back > 0 && !parked.is_empty(), "the run was too gentle to show anything");
    assert!((parked.len() as u64) < events / 20, "parking is no way to pass");
}
