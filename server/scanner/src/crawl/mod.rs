//! The crawl: it reads pages, follows links and maps the site's inputs. It submits no form.

mod destructive;
mod form;
mod form_reader;
mod frontier;
mod leads;
pub(crate) mod markup;
mod page;
pub(crate) mod shape;
mod site;
mod sitemap;

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
};

pub(crate) use destructive::{is_logout, words};
pub(crate) use form::{FieldKind, Form};
use futures::{StreamExt, stream::FuturesUnordered};
pub(crate) use page::{Page, refresh_target};
pub(crate) use site::Site;
use url::Url;

use self::{frontier::Visit, leads::Leads, page::Link, site::SiteBuilder};
use crate::{
    Depth, Phase,
    http::{Cut, Halt, Reply, Request, SendError},
    locked,
    record::{Tally, Untested},
    session::{Session, Sign},
};

/// What the ledger calls the fetching of an endpoint.
const CRAWL: &str = "crawl";

struct Crawl<'a> {
    session: &'a Session,
    leads: Leads<'a>,
    site: SiteBuilder,
    /// The best result for each endpoint.
    results: BTreeMap<String, Result<(), Untested>>,
    /// One page of each shape that answered with success.
    opened: Vec<Url>,
    /// Whether some page wanted credentials.
    was_refused: bool,
    pages_with_content: usize,
}

/// Crawls from the target, whose first answer within the scope was `first`.
pub(crate) async fn run(session: &Session, first: &Reply) -> Result<(Site, String), Halt> {
    let scope = locked(&session.client.scope).clone();
    let root = scope.root(first.url());
    let mut crawl = Crawl {
        session,
        leads: Leads::new(session, scope.fixed_segments()),
        site: SiteBuilder::new(root.clone(), scope.fixed_segments(), session.plan.depth == Depth::Full),
        results: BTreeMap::new(),
        opened: Vec::new(),
        was_refused: false,
        pages_with_content: 0,
    };
    crawl.leads.frontier.seed(session.plan.target.url().clone());
    let landing = locked(&session.landing).clone();
    landing.into_iter().for_each(|url| crawl.leads.link(url, &Link::default(), 0));
    sitemap::read(session, &root, |url| crawl.leads.link(url, &Link::default(), 0)).await;

    let (mut in_flight, mut answered, mut fetched) = (FuturesUnordered::new(), VecDeque::new(), 0);
    loop {
        while in_flight.len() + answered.len() < session.plan.limits.concurrency.max(1)
            && let Some(visit) = crawl.leads.frontier.next()
        {
            in_flight.push(fetch(session, visit));
        }
        if answered.is_empty() {
            answered.extend(in_flight.next().await);
        }
        let Some((visit, outcome)) = answered.pop_front() else { break };
        // A page may hold very many links, and the requests in flight would time out while it is read.
        let keep_receiving = async {
            while let Some(next) = in_flight.next().await {
                answered.push_back(next);
            }
            std::future::pending().await
        };
        tokio::select! {
            () = crawl.take(&visit, outcome) => {}
            () = keep_receiving => {}
        }
        fetched += 1;
        session.recorder.progress(Phase::Crawl, fetched, crawl.leads.frontier.total(), "pages read");
    }
    crawl.finish(first, fetched).await
}

async fn fetch(session: &Session, visit: Visit) -> (Visit, Result<Arc<Reply>, SendError>) {
    let outcome = session.fetch(&Request::read(visit.url.clone())).await;
    (visit, outcome)
}

impl Crawl<'_> {
    async fn take(&mut self, visit: &Visit, outcome: Result<Arc<Reply>, SendError>) {
        let label = shape::label("GET", &visit.url);
        if let Ok(reply) = &outcome {
            self.leads.take(reply, visit.redirects).await;
        }
        let result = outcome.map_err(Untested::from).and_then(|reply| self.read(&reply, &label));
        if self.results.get(&label).is_none_or(Result::is_err) {
            self.results.insert(label, result);
        }
    }

    fn read(&mut self, reply: &Reply, label: &str) -> Result<(), Untested> {
        let (url, status) = (reply.url(), reply.status);
        if status.is_success() {
            self.pages_with_content += usize::from(!reply.page().needs_browser());
            if self.results.get(label).is_none_or(Result::is_err) {
                self.opened.push(url.clone());
            }
        }
        let is_sent_to_login =
            reply.redirect().is_some() && self.session.sign(reply) == Some(Sign::Challenge);
        if is_sent_to_login || matches!(status.as_u16(), 401 | 403) {
            self.was_refused = true;
            return Err(Untested::Skipped(format!("It answered {status}: the scan is not allowed in.")));
        }
        Untested::unless_available(reply)?;
        if reply.cut == Some(Cut::Time) {
            return Err(Untested::Skipped(
                "Its answer did not end, so it was cut off and not probed.".into(),
            ));
        }
        if matches!(status.as_u16(), 404 | 405 | 410) && url.query().is_none() {
            return Err(Untested::Skipped(format!("It answered {status}.")));
        }
        if reply.cut == Some(Cut::Size) {
            self.leads.note(label.into(), None, "Its answer was too large, and only the beginning was read.");
        } else if reply.page().needs_browser() {
            self.leads.note(label.into(), None, "Scripts draw this page, and what they add needs a browser.");
        }
        let cookies = self.session.client.preference_cookies(url).into_iter().map(|(name, _)| name);
        self.site.add_page(url, reply.is_html(), cookies.collect());
        Ok(())
    }

    async fn finish(mut self, first: &Reply, fetched: usize) -> Result<(Site, String), Halt> {
        let (session, recorder) = (self.session, &self.session.recorder);
        let mut tally = Tally::default();
        for (endpoint, result) in &self.results {
            let result = result.as_ref().copied();
            tally.add(result);
            recorder.cover(endpoint, None, CRAWL, result);
        }
        self.leads.account();
        // A ban or a crash halfway would otherwise pass for a handful of closed or broken pages.
        session.client.confirm_alive().await;
        if self.opened.is_empty() {
            return Err(Halt::incomplete(why_nothing_opened(first, session)));
        }
        // One dead page is a flaw of the site, not of the scan.
        if tally.failed > 1 {
            tally.judge(recorder, "endpoints could not be read");
        }
        if self.pages_with_content == 0 {
            recorder.gap(
                "The application is drawn by scripts and needs a browser, which this scan does not have.",
            );
        }
        if session.plan.auth.is_some() {
            let worth_trying = if self.was_refused { self.opened.len() } else { self.opened.len().min(10) };
            if !session.find_witness(&self.opened[..worth_trying]).await && self.was_refused {
                recorder.gap(
                    "The login seems to have failed: some pages refused the credentials, and none opened because of them.",
                );
            }
        }

        // Forms come last, because a link's own values make a better baseline than made-up ones.
        self.leads.forms.iter().for_each(|(form, page)| self.site.add_form(form, page));
        let (site, endpoints) = self.site.finish();
        let inputs: usize = site.endpoints.iter().map(|endpoint| endpoint.inputs.len()).sum();
        recorder.count(|summary| (summary.endpoints, summary.inputs) = (endpoints as u32, inputs as u32));
        let sampled = if self.leads.was_sampled { "; similar pages were sampled" } else { "" };
        Ok((
            site,
            format!("Read {fetched} pages and found {endpoints} endpoints with {inputs} inputs{sampled}"),
        ))
    }
}

fn why_nothing_opened(first: &Reply, session: &Session) -> String {
    match first.redirect() {
        Some(next) if session.client.in_scope(&next) => {
            "The target redirects in a loop, so no page could be read.".into()
        }
        Some(next) => {
            format!("The target redirects to {next}, which is outside the scope, so no page could be read.")
        }
        None if matches!(first.status.as_u16(), 401 | 403) => {
            format!(
                "The target answers {} to everything; it needs credentials, or blocks the scan.",
                first.status
            )
        }
        None if first.status.is_success() => {
            "The target stopped serving pages after its first answer.".into()
        }
        None => format!("The target answers {}, and no page could be read.", first.status),
    }
}
