//! Decides about each open finding that the scan did not see again.
//!
//! Silence proves nothing. A finding is fixed only if its experiment ran with a control that behaves as it did then,
//! or if what it was found in has been removed from a site that is otherwise as before.

use std::sync::Arc;

use tokio::sync::OnceCell;
use url::{Position, Url};

use super::open_findings::coverage;
use crate::{
    checks::{Check, Family, Method, Trait},
    client::{Session, Sign, cookie_place},
    discovery::crawl::Survey,
    model::{
        Endpoint, Look, MASK, OpenFinding, Outline, Recheck, Request, Response, Site, Spot, Subject,
        Truncation, shape,
    },
};

const NOT_REACHED: &str = "The scan did not reach it.";
const OTHER_PAGE: &str = "Its page no longer answers as it did, so a clean result proves nothing.";
const OTHER_SITE: &str = "The site's first page is not what it was, so the site may be down.";

/// The reason for a repair by removal, or else why nothing is shown.
type Proof = Result<Option<&'static str>, String>;

struct Rechecker<'a> {
    session: &'a Session,
    site: &'a Site,
    first: &'a Response,
    /// A retest has no crawl, so it makes a short one if it has to know what is linked.
    survey: OnceCell<Survey>,
}

/// `first` is the target's first page, as it was when the scan began.
pub(super) async fn run(session: &Session, site: &Site, first: &Response) {
    let rechecker = Rechecker { session, site, first, survey: OnceCell::new() };
    let unseen = session.plan.open_findings.iter().filter(|it| !session.recorder.has_found(&it.fingerprint));
    let mut results = Vec::new();
    for finding in unseen {
        results.push((finding, rechecker.decide(finding).await));
    }
    // A site that broke meanwhile would have lost all of these pages.
    if results.iter().any(|(_, result)| matches!(result, Recheck::Fixed(Some(_))))
        && first.status.is_success()
    {
        session.confirm_open(std::slice::from_ref(first.url())).await;
    }
    results
        .into_iter()
        .for_each(|(finding, result)| session.recorder.note_recheck(&finding.fingerprint, result));
}

/// For a scan that stopped before it came to decide.
pub(super) fn leave_undecided(session: &Session) {
    for finding in &session.plan.open_findings {
        let result = match coverage(session, finding) {
            Ok(_) => Recheck::NotRetested("The scan stopped before that was done.".into()),
            Err(reason) => Recheck::NotCovered(reason),
        };
        session.recorder.note_recheck(&finding.fingerprint, result);
    }
}

impl Rechecker<'_> {
    async fn decide(&self, finding: &OpenFinding) -> Recheck {
        let check = match coverage(self.session, finding) {
            Ok(check) => check,
            Err(reason) => return Recheck::NotCovered(reason),
        };
        let spot = &finding.spot;
        let proof = match &spot.subject {
            _ if is_file(check, finding) => self.file(finding, check).await,
            Subject::Answer { .. } => self.response(finding, check).await,
            Subject::Directory(_) => self.retested(spot).and_then(|()| self.same_site(spot)).map(|()| None),
            Subject::Endpoint(endpoint) => self.endpoint(spot, endpoint, check).await,
        };
        // Another user may be shown less, and a retest is asked for by someone who knows that.
        let is_same_user = self.session.plan.retest.is_some()
            || spot.control.as_ref().is_none_or(|control| control.user == self.session.plan.user_digest());
        match proof {
            Ok(None) => Recheck::Fixed(None),
            _ if !is_same_user => Recheck::NotCovered("It was found as another user.".into()),
            Ok(reason) => Recheck::Fixed(reason.map(String::from)),
            Err(_) if let Some(reason) = self.session.recorder.why_left_alone(spot) => {
                Recheck::NotCovered(reason)
            }
            Err(reason) => Recheck::NotRetested(reason),
        }
    }

    async fn read(&self, request: Request) -> Result<Arc<Response>, String> {
        if request.url.as_str().contains(MASK) {
            return Err("Its address held a secret, which was not kept.".into());
        }
        self.session.fetch(&request).await.map_err(|error| format!("A request failed: {error}."))
    }

    /// For a file or a listing that should not be served, any refusal will do.
    async fn file(&self, finding: &OpenFinding, check: &Check) -> Proof {
        let url = Url::parse(&finding.url).map_err(|_| NOT_REACHED)?;
        let is_passive = matches!(check.method, Method::Served(_));
        let response = self.read(if is_passive { Request::read(url) } else { Request::probe(url) }).await?;
        self.same_site(&finding.spot)?;
        let status = response.status;
        if matches!(status.as_u16(), 400..=405 | 410) || self.session.sign(&response) == Some(Sign::Challenge)
        {
            return Ok(Some("The server now refuses it."));
        }
        // Today's first page may be the same notice as every other address gives.
        let first_page = finding.spot.control.as_ref().map(|control| &control.site);
        let end = self.session.follow_redirects(response).await.ok().filter(|page| page.is_page());
        match end.zip(first_page).is_some_and(|(page, first_page)| page.outline().is_same_as(first_page)) {
            true => Ok(Some("Its address now gives the site's first page.")),
            false => Err(format!("It answers {status} with something else, which is no refusal.")),
        }
    }

    /// For what a check that only reads found in a response.
    async fn response(&self, finding: &OpenFinding, check: &Check) -> Proof {
        let spot = &finding.spot;
        let Subject::Answer { url, is_read, is_probe } = &spot.subject else {
            return Err(NOT_REACHED.into());
        };
        let is_cookie =
            finding.parameter.as_ref().is_some_and(|name| spot.has_sight(&cookie_place(url, name)));
        let is_sound_cookie = || is_cookie && self.session.recorder.has_examined(spot);
        if is_sound_cookie() {
            return Ok(None);
        }
        if !is_read {
            self.same_site(spot)?;
            return match is_cookie && self.session.has_signed_in() {
                true => Ok(Some("The login no longer sets the cookie.")),
                false => self.retested(spot).map(|()| None),
            };
        }
        let url = url.clone();
        let response = self.read(if *is_probe { Request::probe(url) } else { Request::read(url) }).await?;
        if response.is_missing() && !is_probe {
            return self.removal(spot).await;
        }
        if response.cut == Some(Truncation::Size) {
            return Err("Its page is too large to be read whole.".into());
        }
        let now = response.outline();
        if is_cookie && !is_sound_cookie() {
            let is_same = earlier_page(spot).is_some_and(|then| now.is_same_as(then));
            return if is_same {
                Ok(Some("The page no longer sets the cookie."))
            } else {
                Err(OTHER_PAGE.into())
            };
        }
        self.retested(spot)?;
        match earlier_page(spot) {
            _ if is_cookie => Ok(None),
            // The repair of an error page is another page.
            Some(then) if !matches!(check.method, Method::AnyAnswer(_)) => {
                now.is_like(then).then_some(None).ok_or(OTHER_PAGE.into())
            }
            None if !is_probe && response.status.as_u16() >= 400 => {
                Err(format!("Its page answers {}.", response.status))
            }
            _ => self.same_site(spot).map(|()| None),
        }
    }

    async fn endpoint(&self, spot: &Spot, endpoint: &Endpoint, check: &Check) -> Proof {
        let look = self.session.recorder.look_at(&spot.place()).unwrap_or_default();
        let now = match look.page.clone() {
            None if endpoint.method() == "GET" && !endpoint.writes() && endpoint.operation.is_none() => {
                self.read(endpoint.request(&[])).await.ok().map(|response| Outline::of(&response))
            }
            page => page,
        };
        let (then, control) = (earlier_page(spot), spot.control.as_ref());
        let was_missing = then.is_some_and(Outline::is_missing) || endpoint.is_made_up;
        // A playbook's own check may well ask for a 404.
        let is_expected = matches!(check.method, Method::Custom(_)) && then.is_none();
        if now.as_ref().is_some_and(Outline::is_missing) && !was_missing && !is_expected {
            return self.removal(spot).await;
        }
        if let Some(doubt) = look.doubt {
            return Err(doubt);
        }
        self.same_form(endpoint).await?;
        let compared = now.as_ref().zip(then);
        if self.retested(spot).is_err() {
            // A stored value may only be missing because the page that shows it is down.
            let is_own_echo = check.has(Trait::FollowsEcho) && !check.has(Trait::ReadsStoredValues);
            let has_lost_echo =
                is_own_echo && !look.echoes && look.page.as_ref().is_some_and(|page| page.status < 300);
            return match compared {
                Some((now, then)) if has_lost_echo && now.is_same_as(then) => {
                    Ok(Some("The page no longer shows the input."))
                }
                _ if look.page.is_some() => Err(OTHER_PAGE.into()),
                _ => self.retested(spot).map(|()| None),
            };
        }
        let is_as_then = match compared {
            // Records come and go. That the input still decides what is shown is the stronger control.
            _ if control.is_some_and(|control| control.reacts) => look.reacts,
            Some((now, then)) => now.is_like(then),
            None if look.reacts || look.echoes => true,
            None => return self.same_site(spot).map(|()| None),
        };
        is_as_then.then_some(None).ok_or(OTHER_PAGE.into())
    }

    /// Fails unless the check ran to its end on the same thing.
    fn retested(&self, spot: &Spot) -> Result<(), String> {
        let recorder = &self.session.recorder;
        match recorder.has_examined(spot) {
            true => Ok(()),
            false => {
                Err(recorder.look_at(&spot.place()).and_then(|look| look.doubt).unwrap_or(NOT_REACHED.into()))
            }
        }
    }

    fn same_site(&self, spot: &Spot) -> Result<(), String> {
        let is_same = match &spot.control {
            Some(control) => self.first.outline().is_of_same_site(&control.site),
            // With nothing to compare it with, a first page has to lead somewhere, as a notice of an outage does not.
            None => {
                let page = self.first.page();
                let leads_on = page.links().any(|(url, _)| self.session.client.in_scope(&url));
                self.first.status.is_success() && (leads_on || !page.forms.is_empty() || page.needs_browser())
            }
        };
        is_same.then_some(()).ok_or(OTHER_SITE.into())
    }

    /// A form that has lost a field, its button above all, may be ignored with a page that looks as before.
    async fn same_form(&self, endpoint: &Endpoint) -> Result<(), String> {
        let Some(url) = endpoint.page.clone().filter(|_| endpoint.is_form()) else { return Ok(()) };
        let page = self.read(Request::read(url).by(endpoint.identity())).await?;
        let sent = endpoint.fields();
        let form = page.page().form_like(&endpoint.url, &sent).ok_or("Its page no longer has the form.")?;
        let is_lost = |name: &&String| !endpoint.tokens.contains(name) && form.field(name).is_none();
        match sent.iter().map(|(name, _)| name).find(is_lost) {
            Some(name) => Err(format!("Its form no longer has \"{name}\", so it may have been ignored.")),
            None => Ok(()),
        }
    }

    /// For a page that answers 404 or 410.
    async fn removal(&self, spot: &Spot) -> Proof {
        self.same_site(spot)?;
        let (method, url) = spot.subject.request();
        let is_page = |other: &Url| other[..Position::AfterPath] == url[..Position::AfterPath];
        let is_sibling = |other: &Url| shape::label(method, other) == shape::label(method, url);
        let (is_linked, has_untested_sibling) = if self.session.plan.retest.is_some() {
            let survey = self.survey.get_or_init(|| Survey::of(self.session)).await;
            if survey.is_cut_short || matches!(&spot.subject, Subject::Endpoint(it) if it.page.is_some()) {
                return Err(
                    "Its page is gone. Only a scan can show that nothing leads to it any more.".into()
                );
            }
            (survey.offered.keys().any(is_page), survey.offered.keys().any(is_sibling))
        } else {
            let offered =
                || self.site.endpoints.iter().filter(|it| !it.is_remembered && it.method() == method);
            let is_tested = |look: Look| look.doubt.is_none();
            (
                self.site.dead_links.contains(&url[..Position::AfterPath])
                    || offered().any(|it| is_page(&it.url)),
                spot.subject.input().is_some()
                    && offered().any(|it| is_sibling(&it.url))
                    && !self.session.recorder.look_at(&spot.route()).is_some_and(is_tested),
            )
        };
        if is_linked {
            Err("Its page is gone, but the site still leads to it.".into())
        } else if has_untested_sibling {
            Err("Its page is gone, and it was not retested on the other pages of that shape.".into())
        } else {
            Ok(Some("Its page is gone, and nothing links to it any more."))
        }
    }
}

fn earlier_page(spot: &Spot) -> Option<&Outline> {
    spot.control.as_ref()?.page.as_ref()
}

/// Whether the vulnerability is that the finding's URL is served at all.
fn is_file(check: &Check, finding: &OpenFinding) -> bool {
    let asks_for_files = matches!(
        check.method,
        Method::Served(_) | Method::Directory(_) | Method::Root(_) | Method::Endpoint(_)
    );
    asks_for_files && check.family == Family::Exposure && finding.method == "GET"
}
