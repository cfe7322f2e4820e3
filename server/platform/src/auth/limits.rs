//! Limits on failed logins, counted in memory or, across servers, in Redis.
//!
//! An attempt is counted before its password is checked, and refunded if the password was right, so that simultaneous
//! guesses cannot exceed the limit. A refused attempt is not counted and does not extend the lockout.

use std::{
    collections::HashMap,
    net::IpAddr,
    sync::{Mutex, MutexGuard, PoisonError},
};

use chrono::{DateTime, TimeDelta, Utc};
use parapet_entity::Tenant;
use sha2::{Digest, Sha256};

use super::redis_unavailable;
use crate::{Error, Platform, Result, store::Redis};

/// Expired windows are removed whenever the number of windows is a multiple of this.
const SWEEP_AT: usize = 1024;

/// KEYS are the counters; ARGV is now, then a limit and a window for each. Returns the wait, and the last
/// counter's new value.
const TAKE: &str = "
local now, wait, count = tonumber(ARGV[1]), 0, 0
for i, key in ipairs(KEYS) do
  local window = redis.call('HMGET', key, 'ends', 'count')
  local left = (tonumber(window[1]) or 0) - now
  if left <= 0 then redis.call('DEL', key)
  elseif tonumber(window[2]) >= tonumber(ARGV[2 * i]) then wait = math.max(wait, left) end
end
if wait > 0 then return {wait, 0} end
for i, key in ipairs(KEYS) do
  if redis.call('HSETNX', key, 'ends', string.format('%d', now + ARGV[2 * i + 1])) == 1 then
    redis.call('PEXPIRE', key, ARGV[2 * i + 1])
  end
  count = redis.call('HINCRBY', key, 'count', 1)
end
return {0, count}";

const REFUND: &str = "
for _, key in ipairs(KEYS) do
  if redis.call('HINCRBY', key, 'count', -1) <= 0 then redis.call('DEL', key) end
end";

pub(super) struct Counter {
    key: String,
    limit: u32,
    window: TimeDelta,
}

impl Counter {
    /// The counters for a client's attempts: on this e-mail address, and then on all of them.
    pub fn for_client(client: &str, email: &str) -> [Self; 2] {
        [Self::of(&format!("{client}:{}", key_of(email)), 5, 1), Self::of(client, 30, 5)]
    }

    /// The counter for attempts on an e-mail address from anywhere, which stops guessing that is spread over many networks.
    pub fn for_address(email: &str) -> [Self; 1] {
        [Self::of(&key_of(email), 15, 5)]
    }

    fn of(key: &str, limit: u32, minutes: i64) -> Self {
        Self { key: format!("parapet:{{logins}}:{key}"), limit, window: TimeDelta::minutes(minutes) }
    }

    fn for_sso_redirects(from: IpAddr) -> [Self; 1] {
        [Self::of(&format!("sso:{}", network_of(from)), 60, 1)]
    }
}

fn key_of(email: &str) -> String {
    hex::encode(&Sha256::digest(email)[..16])
}

/// Counts a redirect to an identity provider. Each costs a row and a request, and needs no authentication.
pub(crate) async fn count_sso_redirect(platform: &Platform, from: IpAddr) -> Result<()> {
    platform.authority.limits.take(&Counter::for_sso_redirects(from), platform.now()).await.map(drop)
}

/// Refunds the count of a successful single sign-on, so that a whole office can share an IP address.
pub(crate) async fn refund_sso_redirect(platform: &Platform, from: IpAddr) -> Result<()> {
    platform.authority.limits.refund(&Counter::for_sso_redirects(from)).await
}

/// Counts a test of a target's login. Tests use no quota, so without a limit they could be used to guess passwords.
pub(crate) async fn count_login_test(platform: &Platform, org: Tenant) -> Result<()> {
    let counter = Counter::of(&format!("tests:{org}"), 10, 1);
    platform.authority.limits.take(&[counter], platform.now()).await.map(drop).map_err(|error| match error {
        Error::TooManyLogins { wait } => Error::TooManyLoginTests { wait },
        error => error,
    })
}

/// An IPv4 address, or the /64 of an IPv6 address, since a single client usually controls a whole /64.
pub fn network_of(address: IpAddr) -> String {
    match address.to_canonical() {
        IpAddr::V4(address) => address.to_string(),
        IpAddr::V6(address) => format!("{:016x}", address.to_bits() >> 64),
    }
}

pub(super) struct Window {
    ends: DateTime<Utc>,
    count: u32,
}

pub(super) enum LoginLimits {
    Memory(Mutex<HashMap<String, Window>>),
    Redis(Redis),
}

impl LoginLimits {
    pub fn new(redis: Option<Redis>) -> Self {
        redis.map_or_else(|| Self::Memory(Mutex::default()), Self::Redis)
    }

    /// Counts the attempt on every counter, or on none if one of them is full. Returns how many attempts the last
    /// counter had before this one.
    pub async fn take(&self, counters: &[Counter], now: DateTime<Utc>) -> Result<u32> {
        let (wait, count) = match self {
            Self::Memory(windows) => {
                let mut windows = lock(windows);
                let wait = take_in_memory(&mut windows, counters, now);
                (
                    wait,
                    counters.last().and_then(|last| windows.get(&last.key)).map_or(0, |window| window.count),
                )
            }
            Self::Redis(redis) => {
                let mut command = script(TAKE, counters);
                command.arg(now.timestamp_millis());
                for counter in counters {
                    command.arg(counter.limit).arg(counter.window.num_milliseconds());
                }
                let (wait, count): (i64, u32) = redis.run(&command).await.map_err(redis_unavailable)?;
                ((wait > 0).then(|| TimeDelta::milliseconds(wait)), count)
            }
        };
        wait.map_or(Ok(count.saturating_sub(1)), |wait| Err(Error::TooManyLogins { wait }))
    }

    pub async fn refund(&self, counters: &[Counter]) -> Result<()> {
        match self {
            Self::Memory(windows) => {
                let mut windows = lock(windows);
                for counter in counters {
                    match windows.get_mut(&counter.key) {
                        Some(window) if window.count > 1 => window.count -= 1,
                        _ => drop(windows.remove(&counter.key)),
                    }
                }
                Ok(())
            }
            Self::Redis(redis) => redis.run(&script(REFUND, counters)).await.map_err(redis_unavailable),
        }
    }
}

fn lock(windows: &Mutex<HashMap<String, Window>>) -> MutexGuard<'_, HashMap<String, Window>> {
    windows.lock().unwrap_or_else(PoisonError::into_inner)
}

fn script(source: &str, counters: &[Counter]) -> redis::Cmd {
    let mut command = redis::cmd("EVAL");
    command.arg(source).arg(counters.len());
    for counter in counters {
        command.arg(&counter.key);
    }
    command
}

fn take_in_memory(
    windows: &mut HashMap<String, Window>,
    counters: &[Counter],
    now: DateTime<Utc>,
) -> Option<TimeDelta> {
    let waits = counters.iter().filter_map(|counter| {
        let window = windows.get(&counter.key)?;
        (window.ends > now && window.count >= counter.limit).then(|| window.ends - now)
    });
    if let Some(wait) = waits.max() {
        return Some(wait);
    }
    for counter in counters {
        if windows.len().is_multiple_of(SWEEP_AT) {
            windows.retain(|_, window| window.ends > now);
        }
        match windows.get_mut(&counter.key) {
            Some(window) if window.ends > now => window.count += 1,
            _ => drop(windows.insert(counter.key.clone(), Window { ends: now + counter.window, count: 1 })),
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_that_one_client_controls_are_one_network() {
        let network = |address: &str| network_of(address.parse().unwrap());
        assert_eq!(network("2001:db8:0:1::1"), network("2001:db8:0:1:ffff::2"));
        assert_ne!(network("2001:db8:0:1::1"), network("2001:db8:0:2::1"));
        assert_eq!(network("::ffff:192.0.2.7"), network("192.0.2.7"));
        assert_ne!(network("192.0.2.7"), network("192.0.2.8"));
    }
}
