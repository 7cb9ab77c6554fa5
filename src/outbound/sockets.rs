//! Bounds the sockets that stay open between requests, which the client itself does only per host.
//!
//! An origin can have no more sockets than it has lately had requests open at once. So the sum of
//! those peaks is kept within a budget, and a request beyond it closes its connection.

use std::{
    collections::HashMap,
    sync::Mutex,
    time::{Duration, Instant},
};

use url::Origin;

pub const IDLE_FOR: Duration = Duration::from_secs(20);

pub struct Sockets {
    budget: usize,
    state: Mutex<State>,
}

struct State {
    origins: HashMap<Origin, Use>,
    sum_of_peaks: usize,
    since: Instant,
}

#[derive(Default)]
struct Use {
    open: usize,
    peak: usize,
}

pub struct Socket<'a> {
    pub may_stay: bool,
    sockets: &'a Sockets,
    origin: &'a Origin,
}

impl Sockets {
    pub fn new(budget: usize) -> Self {
        Self { budget, state: Mutex::new(State { origins: HashMap::new(), sum_of_peaks: 0, since: Instant::now() }) }
    }

    pub fn open<'a>(&'a self, origin: &'a Origin) -> Socket<'a> {
        let state = &mut *self.state.lock().unwrap();
        // The client closes an idle socket within twice its idle time.
        if state.since.elapsed() > 2 * IDLE_FOR {
            state.origins.retain(|_, origin| origin.open > 0);
            state.origins.values_mut().for_each(|origin| origin.peak = origin.open);
            state.sum_of_peaks = state.origins.values().map(|origin| origin.peak).sum();
            state.since = Instant::now();
        }

        let used = state.origins.entry(origin.clone()).or_default();
        let may_stay = used.open < used.peak || state.sum_of_peaks < self.budget;
        if may_stay {
            used.open += 1;
            state.sum_of_peaks += usize::from(used.open > used.peak);
            used.peak = used.peak.max(used.open);
        }
        Socket { may_stay, sockets: self, origin }
    }
}

impl Drop for Socket<'_> {
    fn drop(&mut self) {
        if self.may_stay
            && let Some(used) = self.sockets.state.lock().unwrap().origins.get_mut(self.origin)
        {
            used.open -= 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn past_the_budget_only_sockets_that_are_reused_stay_open() {
        let origin = |port| url::Url::parse(&format!("http://127.0.0.1:{port}")).unwrap().origin();
        let (sockets, first, second) = (Sockets::new(2), origin(1), origin(2));

        let three = [sockets.open(&first), sockets.open(&first), sockets.open(&first)];
        assert_eq!(three.each_ref().map(|socket| socket.may_stay), [true, true, false]);
        drop(three);

        assert!(!sockets.open(&second).may_stay);
        assert!(sockets.open(&first).may_stay);
    }
}
