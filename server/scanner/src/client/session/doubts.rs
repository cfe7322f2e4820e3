//! A 404 or a redirect may be how an application hides a page once the session has ended. Probes draw many of those,
//! so one reading of a protected page answers for all that came before it.

use std::cell::Cell;

use tokio::time::Instant;

use super::Session;
use crate::model::Request;

tokio::task_local! {
    /// Within [`Session::unless_signed_out`], when the latest doubtful response came.
    static DOUBTED_AT: Cell<Option<Instant>>;
}

impl Session {
    /// Does `work` with one check of the login at its end. `None` if it may have been done signed out.
    ///
    /// The caller then does it again by itself, so that each doubtful response is checked and the login is renewed.
    pub async fn unless_signed_out<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let logins = self.logins().await;
        let noting_doubts = async { (work.await, DOUBTED_AT.with(Cell::get)) };
        let (result, doubted_at) = DOUBTED_AT.scope(Cell::new(None), noting_doubts).await;
        match doubted_at {
            Some(at) => self.was_signed_in(at, logins).await.then_some(result),
            None => Some(result),
        }
    }

    /// For a response that has just come, and that may hide a page. `logins` is their number when it was asked for.
    pub(super) async fn dispels_doubt(&self, logins: u32) -> bool {
        let now = Instant::now();
        DOUBTED_AT.try_with(|at| at.set(Some(now))).is_ok() || self.was_signed_in(now, logins).await
    }

    /// A session that has ended stays so until the next login, so one that holds now has held since then.
    async fn was_signed_in(&self, at: Instant, logins: u32) -> bool {
        let mut confirmed_at = self.login.confirmed_at.lock().await;
        let state = self.login_state.read().await;
        let Some(page) = state.protected_page.clone().filter(|_| state.logins == logins) else {
            return false;
        };
        if confirmed_at.is_none_or(|confirmed| confirmed < at) {
            let asked_at = Instant::now();
            if !self.client.send(&Request::read(page)).await.is_ok_and(|page| self.admits(&page)) {
                return false;
            }
            *confirmed_at = Some(asked_at);
        }
        true
    }
}
