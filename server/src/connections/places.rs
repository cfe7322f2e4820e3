//! Counts open connections, and keeps one client from taking them all.

use std::{
    collections::HashMap,
    net::IpAddr,
    sync::{Arc, Mutex},
};

use ipnet::IpNet;
use parapet_platform::auth::network_of;
use parapet_scanner::locked;

/// Once half of the places are taken, a client may hold only this fraction of them.
const SHARES: usize = 50;
/// A browser opens six connections, and a socket.
const MIN_SHARE: usize = 8;

pub struct Places {
    limit: usize,
    /// A proxy speaks for many clients, so it has no share.
    proxies: Vec<IpNet>,
    taken: Arc<Mutex<Taken>>,
}

#[derive(Default)]
struct Taken {
    total: usize,
    by_network: HashMap<String, usize>,
}

/// One connection's place, which is freed on drop.
pub struct Place {
    taken: Arc<Mutex<Taken>>,
    network: String,
}

pub enum Refusal {
    ServerFull,
    ShareUsed,
}

impl Places {
    pub fn new(limit: usize, proxies: Vec<IpNet>) -> Self {
        Self { limit, proxies, taken: Arc::default() }
    }

    pub fn take(&self, peer: IpAddr) -> Result<Place, Refusal> {
        let network = network_of(peer);
        let is_proxy = self.proxies.iter().any(|proxies| proxies.contains(&peer.to_canonical()));
        let mut taken = locked(&self.taken);
        let own = taken.by_network.get(&network).copied().unwrap_or_default();
        if taken.total >= self.limit {
            return Err(Refusal::ServerFull);
        }
        if !is_proxy && taken.total >= self.limit / 2 && own >= (self.limit / SHARES).max(MIN_SHARE) {
            return Err(Refusal::ShareUsed);
        }
        taken.total += 1;
        taken.by_network.insert(network.clone(), own + 1);
        Ok(Place { taken: self.taken.clone(), network })
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let mut taken = locked(&self.taken);
        taken.total -= 1;
        match taken.by_network.get_mut(&self.network) {
            Some(own @ 2..) => *own -= 1,
            _ => drop(taken.by_network.remove(&self.network)),
        }
    }
}
