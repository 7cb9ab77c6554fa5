//! Looks names up, and keeps from the client every address that the guard refuses.

use std::{
    collections::HashMap,
    net::SocketAddr,
    sync::{Arc, Mutex},
    time::Duration,
};

use futures_util::{
    FutureExt,
    future::{BoxFuture, Shared},
};
use reqwest::dns::{Addrs, Name, Resolve, Resolving};

use crate::domain::address::{Guard, NotAllowed};

const CHECK_WITHIN: Duration = Duration::from_secs(2);

#[derive(Debug, thiserror::Error)]
#[error("the host name does not resolve")]
pub struct Unresolved;

type Lookup = Shared<BoxFuture<'static, Vec<SocketAddr>>>;

#[derive(Clone)]
pub struct Resolver {
    guard: Arc<Guard>,
    /// A lookup blocks a thread. Sharing them keeps one slow name from blocking every thread.
    under_way: Arc<Mutex<HashMap<String, Lookup>>>,
}

impl Resolver {
    pub fn new(guard: Guard) -> Self {
        Self { guard: Arc::new(guard), under_way: Arc::default() }
    }

    pub fn guard(&self) -> &Guard {
        &self.guard
    }

    pub async fn check(&self, name: &str) -> Result<(), NotAllowed> {
        let addresses = tokio::time::timeout(CHECK_WITHIN, self.look_up(name)).await.unwrap_or_default();
        self.admitted(addresses).map(drop)
    }

    fn look_up(&self, name: &str) -> Lookup {
        let start = || {
            let (name, under_way) = (name.to_owned(), self.under_way.clone());
            let task = tokio::spawn(async move {
                let addresses = tokio::net::lookup_host((name.as_str(), 0)).await.map(Iterator::collect);
                under_way.lock().unwrap().remove(&name);
                addresses.unwrap_or_default()
            });
            task.map(Result::unwrap_or_default).boxed().shared()
        };
        self.under_way.lock().unwrap().entry(name.to_owned()).or_insert_with(start).clone()
    }

    /// An error only if there are addresses and all are refused.
    fn admitted(&self, mut addresses: Vec<SocketAddr>) -> Result<Vec<SocketAddr>, NotAllowed> {
        addresses
            .iter()
            .min_by_key(|address| (self.guard.check(address.ip()).is_err(), address.is_ipv6()))
            .map_or(Ok(()), |best| self.guard.check(best.ip()))?;
        addresses.retain(|address| self.guard.check(address.ip()).is_ok());
        Ok(addresses)
    }
}

impl Resolve for Resolver {
    fn resolve(&self, name: Name) -> Resolving {
        let resolver = self.clone();
        Box::pin(async move {
            let addresses = resolver.admitted(resolver.look_up(name.as_str()).await)?;
            if addresses.is_empty() {
                return Err(Unresolved.into());
            }
            Ok(Box::new(addresses.into_iter()) as Addrs)
        })
    }
}
