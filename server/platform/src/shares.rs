//! Divides a limited resource among its users, so that none of them can take it all.

use std::{
    collections::HashMap,
    hash::Hash,
    sync::{Arc, Mutex, Weak},
};

use futures::{StreamExt, stream::BoxStream};
use parapet_scanner::locked;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// For a limit that does not apply.
pub(crate) const UNLIMITED: usize = Semaphore::MAX_PERMITS;

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// How many shares there are.
    pub total: usize,
    /// How many of them one user may hold.
    pub each: usize,
    /// How many more of one user's requests may wait.
    pub waiting: usize,
}

/// A user first waits behind its own requests, and only then joins the common queue. However many requests it makes,
/// at most `each` of them are ever ahead of another user's.
pub(crate) struct Shares<K> {
    limits: Limits,
    all: Arc<Semaphore>,
    /// Each of a user's requests, waiting or not, holds one reference to its semaphore.
    users: Mutex<HashMap<K, Weak<Semaphore>>>,
}

/// A share of a resource, which is returned on drop.
pub struct Share {
    _permits: [OwnedSemaphorePermit; 2],
}

impl<K: Eq + Hash> Shares<K> {
    pub fn new(limits: Limits) -> Self {
        Self { limits, all: Arc::new(Semaphore::new(limits.total)), users: Mutex::default() }
    }

    /// Waits for a share. Returns `None` at once if the user has too many requests waiting.
    pub async fn acquire(&self, user: K) -> Option<Share> {
        let own = self.join(user)?.acquire_owned().await.ok()?;
        let common = self.all.clone().acquire_owned().await.ok()?;
        Some(Share { _permits: [own, common] })
    }

    /// How many requests of this user hold a share or wait for one.
    pub fn requests_of(&self, user: &K) -> usize {
        locked(&self.users).get(user).map_or(0, Weak::strong_count)
    }

    pub fn in_use(&self) -> usize {
        self.limits.total - self.all.available_permits()
    }

    fn join(&self, user: K) -> Option<Arc<Semaphore>> {
        let mut users = locked(&self.users);
        // Forget idle users whenever the map would otherwise grow.
        if users.len() == users.capacity() {
            users.retain(|_, own| own.strong_count() > 0);
        }
        let entry = users.entry(user).or_default();
        if entry.strong_count() >= self.limits.each + self.limits.waiting {
            return None;
        }
        let own = entry.upgrade().unwrap_or_else(|| Arc::new(Semaphore::new(self.limits.each)));
        *entry = Arc::downgrade(&own);
        Some(own)
    }
}

impl Share {
    /// Keeps the share for as long as the stream lives.
    pub(crate) fn held_by<T: 'static>(self, stream: BoxStream<'static, T>) -> BoxStream<'static, T> {
        stream
            .inspect(move |_| {
                let _kept = &self;
            })
            .boxed()
    }
}

#[cfg(test)]
mod tests {
    use futures::{FutureExt, poll};

    use super::*;

    #[tokio::test]
    async fn a_user_waits_behind_its_own_requests_and_is_refused_beyond_its_limit() {
        let shares = Shares::new(Limits { total: 2, each: 1, waiting: 1 });
        let first = shares.acquire("busy").await.unwrap();
        let mut second = Box::pin(shares.acquire("busy"));

        assert!(poll!(&mut second).is_pending());
        assert!(shares.acquire("busy").now_or_never().unwrap().is_none());
        assert!(shares.acquire("other").now_or_never().unwrap().is_some());

        drop(first);
        assert!(second.await.is_some());
        assert_eq!((shares.requests_of(&"busy"), shares.in_use()), (0, 0));
    }

    #[tokio::test]
    async fn a_newcomer_goes_before_a_users_backlog() {
        let shares = Shares::new(Limits { total: 1, each: 1, waiting: 9 });
        let first = shares.acquire("busy").await.unwrap();
        let mut backlog = Box::pin(shares.acquire("busy"));
        let mut newcomer = Box::pin(shares.acquire("other"));
        assert!(poll!(&mut backlog).is_pending() && poll!(&mut newcomer).is_pending());

        drop(first);
        assert!(poll!(&mut backlog).is_pending());
        assert!(poll!(&mut newcomer).is_ready());
    }
}
