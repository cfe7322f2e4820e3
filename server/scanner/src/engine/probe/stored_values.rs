//! Finds the pages that show what was written, with one reading of each page for all of the first writes.

use std::{collections::HashSet, sync::Arc};

use futures::{StreamExt, stream};
use url::Url;

use super::first_write::FirstWrite;
use crate::{
    client::Session,
    model::{Request, Response, Site, Tree, shape, trash_views},
};

const MAX_PAGES: usize = 100;
/// An edit's marker stands in place of a real value while they are read.
const MAX_PAGES_FOR_EDIT: usize = 15;
/// Of the pages that show a form's record, on how many a control for deleting it is looked for.
const MAX_LISTINGS: usize = 3;

/// Sets `shown_at` on each input whose marker comes back on a page, and notes where each form's records are listed.
pub(super) async fn trace(session: &Session, site: &Site, writes: &mut [FirstWrite]) {
    let mut listings = vec![Vec::new(); writes.len()];
    let own_pages: Vec<_> = writes.iter_mut().map(|write| std::mem::take(&mut write.pages)).collect();
    for (index, pages) in own_pages.iter().enumerate() {
        pages.iter().for_each(|page| note(session, site, &mut writes[index], page, &mut listings[index]));
    }
    drop(own_pages);
    let is_open = |write: &FirstWrite| write.baseline.is_ok() && !write.markers.is_empty();
    let max = if writes.iter().any(FirstWrite::restores) { MAX_PAGES_FOR_EDIT } else { MAX_PAGES };
    let near: Vec<_> = writes
        .iter()
        .filter(|write| is_open(write))
        .flat_map(|write| write.endpoint.page.iter().chain([&write.endpoint.url]))
        .cloned()
        .collect();
    let read = |url: Url| async move { session.fetch(&Request::probe(url)).await };
    let mut responses =
        stream::iter(pages_near(site, &near, max)).map(read).buffered(session.plan.limits.concurrency.max(1));
    while let Some(response) = responses.next().await {
        let Ok(page) = response else { continue };
        writes
            .iter_mut()
            .zip(&mut listings)
            .for_each(|(write, listings)| note(session, site, write, &page, listings));
    }
    for (write, mut listings) in writes.iter_mut().zip(listings) {
        // Where one page has the control, the others only show the record.
        listings.sort_by_key(|listing| (!listing.has_control, !listing.has_trash));
        listings.truncate(if listings.first().is_some_and(|first| first.has_control) {
            1
        } else {
            MAX_LISTINGS
        });
        write.revise_undo(session, |undo| {
            for listing in listings {
                undo.listings.push(listing.url);
                undo.existing_controls.extend(listing.existing_controls);
            }
        });
    }
}

#[derive(Clone)]
struct Listing {
    url: Url,
    has_control: bool,
    has_trash: bool,
    existing_controls: Vec<String>,
}

fn note(
    session: &Session,
    site: &Site,
    write: &mut FirstWrite,
    page: &Arc<Response>,
    listings: &mut Vec<Listing>,
) {
    if !page.is_rendered() {
        return;
    }
    let own_marker = write
        .baseline
        .as_ref()
        .ok()
        .and_then(|response| session.client.journal.get(response.journal_id?)?.entry.marker);
    write.is_shown |= write.markers.iter().any(|(_, marker)| page.text.contains(marker));
    // The new record's own page will not show the next record.
    let is_known = write.endpoint.page.as_ref() == Some(page.url())
        || site.endpoints.iter().any(|it| it.url.path() == page.url().path());
    let is_own_page = !is_known
        && (!shape::ids(page.url()).is_empty()
            || own_marker.as_ref().is_some_and(|marker| page.url().path().contains(marker)));
    let shown = write.markers.iter().filter(|(_, marker)| page.text.contains(marker) && !is_own_page);
    for (input, _) in shown {
        let own = write.endpoint.inputs.iter_mut().find(|own| own.label() == input.label());
        own.into_iter().for_each(|own| _ = own.shown_at.get_or_insert_with(|| page.url().clone()));
    }
    let Some(marker) =
        own_marker.filter(|marker| page.text.contains(marker) && !is_own_page && !write.restores())
    else {
        return;
    };
    if listings.iter().all(|listing| listing.url != *page.url()) {
        let tree = Tree::parse(&page.text);
        let controls = tree.delete_controls(page.page());
        let keys = controls.iter().map(|(_, control)| control.key());
        let own = tree.delete_control_of(&marker, &controls);
        listings.push(Listing {
            url: page.url().clone(),
            has_control: own.is_some_and(|control| !site.delete_controls.contains(&control.key())),
            has_trash: trash_views(page.page(), page.url()).next().is_some(),
            existing_controls: keys.filter(|key| site.delete_controls.contains(key)).collect(),
        });
    }
}

/// Crawled pages, one of each path before a second of any, and among those the ones that are named most like a form.
fn pages_near(site: &Site, forms: &[Url], max: usize) -> Vec<Url> {
    if forms.is_empty() {
        return Vec::new();
    }
    let words = |url: &Url| -> HashSet<_> {
        crate::model::words(&shape::of_route(url, None))
            .into_iter()
            .map(|word| word.trim_end_matches('s').to_owned())
            .collect()
    };
    let of_forms: Vec<_> = forms.iter().map(words).collect();
    let likeness = |url: &Url| {
        let own = words(url);
        of_forms
            .iter()
            .map(|form| 100 * own.intersection(form).count() / own.union(form).count().max(1))
            .max()
    };
    let opened = site.endpoints.iter().filter(|it| it.is_html && it.status == Some(200) && !it.writes());
    let mut pages: Vec<_> = opened.map(|it| (it.is_first_of_shape, &it.url)).collect();
    // The first page is read whatever it is called, since sites show their latest records there.
    let first = (!pages.is_empty()).then(|| pages.remove(0).1.clone());
    pages.sort_by_cached_key(|(is_first_of_shape, url)| {
        (!is_first_of_shape, std::cmp::Reverse(likeness(url)))
    });
    first.into_iter().chain(pages.into_iter().map(|(_, url)| url.clone())).take(max).collect()
}
