//! A short crawl that keeps the pages, to learn what one user is shown and offered.

use std::{collections::HashMap, sync::Arc};

use url::Url;

use super::{
    frontier::{Lead, Visit},
    leads::Leads,
};
use crate::{
    http::{Reply, Request},
    locked,
    session::Session,
};

const MOST_PAGES: usize = 300;
const MOST_LINKS: usize = 20_000;

#[derive(Default)]
pub(crate) struct Survey {
    /// The addresses that opened.
    pub opened: Vec<Url>,
    /// Each address that the user was offered, with the first page that links to it.
    pub offered: HashMap<Url, Url>,
    /// Whether links were left to follow.
    pub is_cut_short: bool,
}

impl Survey {
    /// One page at a time, so that two users who are shown the same sample the same.
    pub async fn of(session: &Session) -> Self {
        let (mut survey, mut leads) = (Self::default(), Leads::new(session));
        leads.frontier.seed(session.plan.target.url().clone());
        let landing = locked(&session.landing).clone();
        landing.into_iter().chain(session.plan.origins.iter().cloned()).for_each(|url| leads.link(url));
        for _ in 0..MOST_PAGES {
            let Some(visit) = leads.frontier.next(true) else { return survey };
            if let Ok(reply) = session.fetch(&Request::read(visit.url.clone())).await {
                leads.take(&reply, &visit).await;
                survey.take(&reply, &visit);
            }
        }
        Self { is_cut_short: true, ..survey }
    }

    fn take(&mut self, reply: &Arc<Reply>, visit: &Visit) {
        if reply.status.is_success() && reply.cut.is_none() && !matches!(visit.lead, Lead::PartOf(_)) {
            self.opened.push(visit.url.clone());
        }
        let links = reply.page().links().map(|(url, _)| url).chain(reply.redirect());
        for url in links.take(MOST_LINKS.saturating_sub(self.offered.len())) {
            self.offered.entry(Request::read(url).url).or_insert_with(|| visit.url.clone());
        }
    }
}

/// The links of a page that a crawl would follow.
pub(crate) fn harmless_links(session: &Session, page: &Reply) -> Vec<Url> {
    let mut leads = Leads::new(session);
    page.page().links().for_each(|(url, link)| leads.follow(url, link, 0, &Lead::Link));
    std::iter::from_fn(|| leads.frontier.next(true)).map(|visit| visit.url).collect()
}
