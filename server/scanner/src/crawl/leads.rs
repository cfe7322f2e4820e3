//! Decides what becomes of each link and form that the crawl comes upon, and notes why one is left alone.

use std::collections::{BTreeMap, HashSet};

use url::Url;

use super::{
    FieldKind, Form,
    destructive::{address, is_destructive_form, is_destructive_link},
    frontier::{Declined, Frontier, is_asset},
    is_logout,
    page::{Link, refresh_target},
    shape,
};
use crate::{http::Reply, locked, record::Untested, session::Session};

const MOST_NOTES: usize = 2000;
const LINKS_AT_A_TIME: usize = 200;
const DESTRUCTIVE: &str = "It seems to sign out, delete or change something, so it was left alone.";

pub(super) struct Leads<'a> {
    session: &'a Session,
    pub frontier: Frontier,
    /// Each distinct form, with the page that it stands on.
    pub forms: Vec<(Form, Url)>,
    form_keys: HashSet<String>,
    /// By endpoint and input, why something is left out.
    notes: BTreeMap<(String, Option<String>), String>,
    pub was_sampled: bool,
}

impl<'a> Leads<'a> {
    pub fn new(session: &'a Session) -> Self {
        let (forms, form_keys, notes) = Default::default();
        let frontier = Frontier::new(session.plan.limits.clone());
        Self { session, frontier, forms, form_keys, notes, was_sampled: false }
    }

    /// Takes everything that an answer points to. `redirects` counts those that led to it.
    pub async fn take(&mut self, reply: &Reply, redirects: usize) {
        let by_header =
            reply.header("refresh").and_then(|value| reply.url().join(refresh_target(&value)?).ok());
        let page = reply.page();
        for next in [reply.redirect(), by_header, page.refresh.clone()].into_iter().flatten() {
            if !self.session.client.in_scope(&next) {
                self.note(shape::label("GET", &next), None, "A redirect leads here, outside the scope.");
            } else if redirects >= self.session.plan.limits.redirects {
                self.note(shape::label("GET", &next), None, "Too many redirects in a row lead here.");
            } else {
                self.link(next, &Link::default(), redirects + 1);
            }
        }
        for (index, (url, link)) in page.links().enumerate() {
            self.link(url, link, 0);
            if index % LINKS_AT_A_TIME == LINKS_AT_A_TIME - 1 {
                tokio::task::yield_now().await;
            }
        }
        page.forms.iter().for_each(|form| self.form(form, reply.url()));
    }

    pub fn link(&mut self, mut url: Url, link: &Link, redirects: usize) {
        url.set_fragment(None);
        if !self.session.client.in_scope(&url) {
            if locked(&self.session.client.scope).has_origin(&url) && !is_asset(&url) {
                let reason = "It lies outside the scope, which is the target's path. Scan a shorter path to include it.";
                self.note(shape::label("GET", &url), None, reason);
            }
            return;
        }
        let address = address(&url, locked(&self.session.client.scope).fixed_segments(&url));
        if self.leaves_alone(is_destructive_link(&address, link), &format!("{address} {}", link.text)) {
            let mut avoided = locked(&self.session.avoided);
            if avoided.len() < MOST_NOTES {
                avoided.insert(shape::label("GET", &url));
            }
            return self.note(shape::label("GET", &url), None, DESTRUCTIVE);
        }
        let Err(declined) = self.frontier.offer(&url, redirects) else { return };
        let under = |depth: usize| {
            let parents: Vec<_> = shape::segments(&url).into_iter().take(depth).collect();
            format!("GET {}/{}/…", url.origin().ascii_serialization(), parents.join("/"))
        };
        let (endpoint, reason) = match declined {
            Declined::Sampled => {
                (shape::label("GET", &url), "Sampled: further pages of this shape were not fetched.")
            }
            Declined::Crowded(depth) => {
                (under(depth), "Sampled: further pages in this directory were not fetched.")
            }
            Declined::Growing => (under(1), "Sampled: paths that keep growing were not followed."),
            Declined::Budget => {
                let limit = self.session.plan.limits.pages;
                self.session
                    .recorder
                    .gap(&format!("The budget of {limit} pages ran out with links left to follow."));
                (shape::label("GET", &url), "The budget of pages ran out.")
            }
        };
        self.was_sampled |= declined != Declined::Budget;
        self.note(endpoint, None, reason);
    }

    fn form(&mut self, form: &Form, page: &Url) {
        let label = shape::label(if form.method == "post" { "POST" } else { "GET" }, &form.action);
        if !self.session.client.in_scope(&form.action) {
            return self.note(label, None, "A form is sent here, outside the scope.");
        }
        let address = address(&form.action, locked(&self.session.client.scope).fixed_segments(&form.action));
        if self.leaves_alone(is_destructive_form(&address, form), &address) {
            return self.note(label, None, DESTRUCTIVE);
        }
        for upload in form.fields.iter().filter(|field| field.kind == FieldKind::File) {
            self.note(label.clone(), Some(format!("form:{}", upload.name)), "File uploads are not tested.");
        }
        let filled = form.filled();
        for unticked in form.fields.iter().filter(|field| form.leaves_off(field)) {
            if filled.iter().all(|(field, _)| field.name != unticked.name) {
                self.note(
                    label.clone(),
                    Some(format!("form:{}", unticked.name)),
                    "It was left unticked, as it was found.",
                );
            }
        }
        let names: Vec<_> = filled.into_iter().map(|(field, _)| shape::of_segment(&field.name)).collect();
        if self.forms.len() < self.session.plan.limits.pages
            && self.form_keys.insert(format!("{label} {} {names:?}", shape::variant(&form.action, None)))
        {
            self.forms.push((form.clone(), page.clone()));
        }
    }

    /// A signed-in scan never logs out, even where it may do damage.
    fn leaves_alone(&self, is_destructive: bool, wording: &str) -> bool {
        let plan = &self.session.plan;
        is_destructive && (!plan.allow_destructive || (plan.auth.is_some() && is_logout(wording)))
    }

    pub fn note(&mut self, endpoint: String, input: Option<String>, reason: &str) {
        if self.notes.len() < MOST_NOTES {
            self.notes.entry((endpoint, input)).or_insert_with(|| reason.into());
        }
    }

    /// Writes what was left out into the ledger.
    pub fn account(&mut self) {
        for ((endpoint, input), reason) in std::mem::take(&mut self.notes) {
            self.session.recorder.cover(
                &endpoint,
                input.as_deref(),
                super::CRAWL,
                Err(&Untested::Skipped(reason)),
            );
        }
    }
}
