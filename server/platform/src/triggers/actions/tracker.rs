//! What Parapet needs from an issue tracker. An issue's `id` is the last segment of its URL.

use std::collections::HashMap;

use chrono::{DateTime, TimeDelta, Utc};

use super::DeliveryError;
use crate::{Result, events::FindingObject};

pub(super) type Reply<T> = Result<T, DeliveryError>;

/// The largest page that every tracker gives.
pub(super) const PAGE_SIZE: usize = 100;
/// Bounds the reading of a busy project.
pub(super) const MAX_PAGES: usize = 10;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum IssueState {
    Open,
    Done,
    /// Closed without a fix: as a duplicate, or as not planned.
    Dropped,
}

pub(super) trait Tracker: Sync {
    /// How long a new or changed issue may be missing from the tracker's lists.
    const SEARCH_LAG: TimeDelta = TimeDelta::zero();

    /// Identifies the repository or project.
    fn key(&self) -> String;

    /// Returns the URL of the issue that contains the marker, if there is one. It was opened after `since`.
    fn find(&self, marker: &str, since: DateTime<Utc>) -> impl Future<Output = Reply<Option<String>>> + Send;

    /// Opens an issue and returns its URL.
    fn open(&self, finding: &FindingObject, marker: &str) -> impl Future<Output = Reply<String>> + Send;

    /// The state of each issue that has changed, by id. `None` if there are too many to list.
    fn changed_since(
        &self,
        since: DateTime<Utc>,
    ) -> impl Future<Output = Reply<Option<HashMap<String, IssueState>>>> + Send;

    fn state(&self, id: &str) -> impl Future<Output = Reply<IssueState>> + Send;

    fn set_closed(&self, id: &str, is_closed: bool) -> impl Future<Output = Reply<()>> + Send;

    /// `words` are plain text.
    fn comment(&self, id: &str, words: &str) -> impl Future<Output = Reply<()>> + Send;
}

/// The tracker chose the URL, so only what can be an id goes into a request.
pub(super) fn id_of(url: &str) -> String {
    url.rsplit('/')
        .next()
        .unwrap_or_default()
        .chars()
        .filter(|it| it.is_ascii_alphanumeric() || "-_".contains(*it))
        .collect()
}

/// Reads numbered pages. Returns the items, and whether they are all.
pub(super) async fn pages<T, F: Future<Output = Reply<Vec<T>>>>(
    read: impl Fn(usize) -> F,
) -> Reply<(Vec<T>, bool)> {
    let mut all = Vec::new();
    for number in 1..=MAX_PAGES {
        let page = read(number).await?;
        let is_last = page.len() < PAGE_SIZE;
        all.extend(page);
        if is_last {
            return Ok((all, true));
        }
    }
    Ok((all, false))
}
