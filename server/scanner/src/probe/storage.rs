//! Finds the pages that show what a form was sent, with one submission of each form and one reading of each page.

use crate::{crawl::ANY_TEXT, description::FRESH};
use futures::{StreamExt, stream};
use url::Url;

use super::{Endpoint, Place, Value, marker, ordinary::submit};
use crate::{crawl::Site, http::Request, session::Session};

const MOST_PAGES: usize = 100;

/// Sets `shown_at` on each posted input whose value comes back on a page.
pub(super) async fn trace(session: &Session, site: &mut Site) {
    let (mut markers, mut pages) = (Vec::new(), Vec::<Url>::new());
    for (index, endpoint) in
        site.endpoints.iter().enumerate().filter(|(_, it)| it.is_posted() && !it.is_login)
    {
        let marked = free_texts(endpoint);
        let changes: Vec<_> =
            marked.iter().map(|(at, text)| (&endpoint.inputs[*at], Value::Text(text))).collect();
        if changes.is_empty() {
            continue;
        }
        let Ok(first) = submit(session, endpoint, &changes).await else { continue };
        let Ok(landed) = session.arrive(first).await else { continue };
        let shows_result = |url: &Url| marked.iter().all(|(_, text)| !url.as_str().contains(text));
        pages.extend(
            endpoint
                .page
                .iter()
                .chain(landed.hops.last().map(|hop| hop.url()))
                .filter(|url| shows_result(url))
                .cloned(),
        );
        markers.extend(marked.into_iter().map(|(input, text)| (index, input, text)));
    }
    if markers.is_empty() {
        return;
    }
    let crawled =
        site.endpoints.iter().filter(|it| it.is_html && it.status == Some(200)).map(|it| it.url.clone());
    let mut distinct = std::collections::HashSet::new();
    let pages: Vec<_> = pages
        .into_iter()
        .chain(crawled.take(MOST_PAGES))
        .filter(|url| distinct.insert(url.clone()))
        .collect();
    let read = |url: Url| async move { session.fetch(&Request::probe(url)).await };
    let mut replies = stream::iter(pages).map(read).buffered(session.plan.limits.concurrency.max(1));
    while let Some(reply) = replies.next().await {
        let Some(page) = reply.ok().filter(|reply| reply.is_rendered()) else { continue };
        for (endpoint, input, _) in markers.iter().filter(|(.., text)| page.text.contains(text)) {
            site.endpoints[*endpoint].inputs[*input].shown_at.get_or_insert_with(|| page.url().clone());
        }
    }
}

/// A fresh value for each input that takes any text. Numbers, addresses and choices stay, or the form would be refused.
fn free_texts(endpoint: &Endpoint) -> Vec<(usize, String)> {
    let in_body = endpoint
        .inputs
        .iter()
        .enumerate()
        .filter(|(_, input)| matches!(input.place, Place::Form | Place::Json | Place::Xml));
    let free = in_body.filter(|(_, input)| {
        endpoint
            .value(input)
            .is_some_and(|value| [ANY_TEXT, FRESH].contains(&value.as_str()) || value.contains(' '))
    });
    free.map(|(index, _)| (index, marker())).collect()
}
