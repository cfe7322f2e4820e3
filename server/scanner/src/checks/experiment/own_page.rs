//! Goes on from a form's response to the page of the record that it made, for values that only that page uses.

use std::sync::Arc;

use url::Url;

use crate::{
    client::{SendError, Session},
    model::{Request, Response, as_requested, record_marker},
};

/// Where a list's link with the record's marker in its caption leads.
pub(crate) fn linked_from(list: &Response, marker: &str) -> Option<Url> {
    let links = list.page().links().filter(|(_, link)| link.text.contains(marker));
    links.map(|(url, _)| as_requested(url)).find(|url| url != list.final_url())
}

/// The response with the record's page as its last hop. Where the list has no such record, it is what a browser shows.
pub(super) async fn go_on(
    session: &Session,
    sent: Arc<Response>,
    list: &Url,
) -> Result<Arc<Response>, SendError> {
    let shown = session.follow_redirects(sent).await?;
    let body = shown.request.body_text();
    let Some(marker) = record_marker(&body).filter(|_| shown.status.is_success()) else {
        return Ok(shown.clone());
    };
    let link = match shown.hops.len() > 1 && shown.final_url() == list {
        true => linked_from(&shown, marker),
        false => linked_from(&*session.fetch(&Request::probe(list.clone())).await?, marker),
    };
    let Some(url) = link else { return Ok(shown.clone()) };
    let asks_for_delay = shown.request.asks_for_delay;
    let page = session.fetch(&Request { asks_for_delay, ..Request::probe(url) }).await?;
    Ok(appended(&shown, page))
}

pub(crate) fn appended(response: &Arc<Response>, page: Arc<Response>) -> Arc<Response> {
    let earlier = if response.hops.is_empty() { std::slice::from_ref(response) } else { &response.hops };
    Response::after([earlier, std::slice::from_ref(&page)].concat()).unwrap_or(page)
}
