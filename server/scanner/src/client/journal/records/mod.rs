//! Deletes the records that a form created, through the site's own control for each.
//!
//! A control is used only if it stands beside the record's marker, and was not there before the scan wrote.

mod own_page;
mod press;
mod verify;

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use reqwest::Method;
use url::Url;

use super::Write;
use crate::{
    client::{
        Session,
        policy::{Address, Classed},
    },
    model::{FormUndo, PageLink, Request, Response, Tree, WriteState, last_pages, trash_views},
};

/// Of a form's listings with their later pages, and again of their views of the trash.
const MAX_PAGES: usize = 6;
/// One to move a record to the trash, and one to delete it there.
const MAX_TRIES: usize = 2;

#[derive(Default)]
struct Progress {
    tries: usize,
    /// The first page that showed it.
    seen_at: Option<Url>,
    /// The pages on which its absence shows it to be gone.
    deleted_at: HashSet<Url>,
    /// Whether the last control that was used only moves it to a trash.
    is_in_trash: bool,
    is_control_excluded: bool,
}

struct Remover<'a> {
    session: &'a Session,
    form: &'a FormUndo,
    listings: Vec<Url>,
    trashes: Vec<Url>,
    /// By marker.
    progress: HashMap<String, Progress>,
    /// Whether a page that is known to show the form's records has opened.
    has_read_listing: bool,
}

/// Gives each write's new state, or why its record remains.
pub(super) async fn remove(
    session: &Session,
    form: &FormUndo,
    writes: &[Write],
) -> Vec<Result<WriteState, String>> {
    let mut remover = Remover {
        session,
        form,
        listings: form.listings.clone(),
        trashes: Vec::new(),
        progress: HashMap::new(),
        has_read_listing: false,
    };
    // After a crash, or where new records go to a list's end, no listing may be known yet.
    if remover.listings.is_empty() {
        let landing = writes.iter().find_map(|write| write.task.as_ref()?.location.clone());
        remover.listings.extend([form.page.clone()].into_iter().chain(landing));
        remover.listings.dedup();
    }
    remover.clear_listings(writes).await;
    for index in 0..MAX_PAGES {
        let Some(trash) = remover.trashes.get(index).cloned() else { break };
        remover.clear_listing(&trash, writes).await;
    }
    for write in writes {
        remover.delete_at_location(write).await;
    }
    remover.verify(writes).await
}

impl Remover<'_> {
    async fn read(&self, url: &Url) -> Option<Arc<Response>> {
        self.session.fetch(&Request::cleanup(Method::GET, url.clone())).await.ok()
    }

    /// The cleanup's requests pass the policy unseen, so a link that it finds on a page is classed first.
    fn only_reads(&self, url: &Url) -> bool {
        let client = &self.session.client;
        let address = Address::of(url, client.fixed_segments(url));
        client.policy.classify_link(&address, &PageLink::default(), None) == Classed::READ
    }

    async fn clear_listings(&mut self, writes: &[Write]) {
        for index in 0..MAX_PAGES {
            let Some(url) = self.listings.get(index).cloned() else { break };
            let Some(page) = self.clear_listing(&url, writes).await else { continue };
            let mut markers = writes.iter().filter_map(|write| write.entry.marker.as_deref());
            if markers.all(|marker| self.progress.contains_key(marker)) {
                continue;
            }
            // A list in order of age has its newest records at the end, where they can fill more than one page.
            let last = last_pages(page.page(), &url).into_iter();
            let further: Vec<_> =
                last.filter(|url| self.only_reads(url) && !self.listings.contains(url)).collect();
            self.listings.extend(further);
        }
    }

    /// The page is read anew for each record, since tokens and positions change with each deletion. Returns it as it is left.
    async fn clear_listing(&mut self, url: &Url, writes: &[Write]) -> Option<Arc<Response>> {
        let mut followed = HashSet::new();
        let mut has_deleted = false;
        loop {
            let page = self.read(url).await.filter(|page| page.is_page())?;
            self.has_read_listing |= self.form.listings.contains(url);
            if has_deleted {
                self.note_trash_views(&page);
            }
            if !self.delete_one(&page, writes, &mut followed).await {
                return Some(page);
            }
            has_deleted = true;
        }
    }

    /// Whether a control was used. `followed` has the markers of the records whose own pages have been tried.
    async fn delete_one<'w>(
        &mut self,
        page: &Response,
        writes: &'w [Write],
        followed: &mut HashSet<&'w str>,
    ) -> bool {
        let markers = writes.iter().filter_map(|write| write.entry.marker.as_deref());
        let shown: Vec<_> = markers.filter(|marker| page.text.contains(marker)).collect();
        if shown.is_empty() {
            return false;
        }
        let tree = Tree::parse(&page.text);
        let controls = tree.delete_controls(page.page());
        for marker in shown {
            let progress = self.progress.entry(marker.into()).or_default();
            progress.seen_at.get_or_insert_with(|| page.url().clone());
            if progress.tries >= MAX_TRIES {
                continue;
            }
            let was_used = match tree.delete_control_of(marker, &controls) {
                Some(control) => self.press(&control, page, marker).await,
                // Its row may yet move up from a later page, while what it links to stays the same.
                None => followed.insert(marker) && self.delete_behind_link(page, marker).await,
            };
            if was_used {
                self.progress.entry(marker.into()).or_default().deleted_at.insert(page.url().clone());
                return true;
            }
        }
        false
    }

    /// Deleting may only have moved the record to a view of the same list.
    fn note_trash_views(&mut self, page: &Response) {
        for url in trash_views(page.page(), page.url()) {
            if self.only_reads(&url) && !self.trashes.contains(&url) && self.trashes.len() < MAX_PAGES {
                self.trashes.push(url);
            }
        }
    }
}
