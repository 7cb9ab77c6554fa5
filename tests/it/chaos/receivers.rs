//! Customers whose servers fail, stall and hang up. Their record is the judge.

use std::collections::BTreeSet;

use rand::{RngExt, SeedableRng, rngs::StdRng};

use crate::support::*;

pub const TENANTS: usize = 12;
/// These tenants' endpoints are `ordered`.
const ORDERED: [&str; 2] = ["tenant-0", "tenant-1"];

const SECRET: &str = "whsec_dGhlIHNlY3JldCBvZiB0aGUgY2hhb3MgdGVzdA==";

pub struct Customers {
    receiver: Receiver,
}

pub struct Arrivals {
    pub requests: usize,
    pub seen: BTreeSet<String>,
    pub accepted: BTreeSet<String>,
    /// Events that were accepted more than once.
    pub repeats: usize,
}

impl Customers {
    pub async fn register(api: &Api, seed: u64) -> Self {
        let mut random = StdRng::seed_from_u64(seed);
        let receiver = Receiver::with(move |request| {
            // Checked now, because a signature expires. Refusing it would only be one more failure.
            assert!(request.is_signed_by(SECRET) && request.json() == request.id(), "{request:?}");
            // Some events can never be delivered, but not where parking would hold up others.
            let poison = request.id().as_str() < "02" && !ORDERED.contains(&request.header("outhook-tenant"));
            match random.random_range(0..200) {
                _ if poison => Answer::status(422),
                0 => Answer::stall(),
                1..6 => Answer::hang_up(),
                6..16 => Answer::status(503),
                _ => Answer::status(200).after(Duration::from_millis(random.random_range(0..30))),
            }
        })
        .await;

        for tenant in (0..TENANTS).map(|n| format!("tenant-{n}")) {
            let ordered = ORDERED.contains(&&*tenant);
            let endpoint = api.endpoint(&tenant, &receiver).set("timeout_seconds", 1).set("ordered", ordered);
            endpoint.set("secret", SECRET).max_attempts(if ordered { 50 } else { 4 }).create().await;
        }
        Self { receiver }
    }

    pub fn arrivals(&self) -> Arrivals {
        let requests = self.receiver.received();
        let accepted = self.receiver.accepted();
        Arrivals {
            requests: requests.len(),
            seen: requests.iter().map(Request::id).collect(),
            repeats: requests.iter().filter(|request| request.accepted).count() - accepted.len(),
            accepted,
        }
    }
}
