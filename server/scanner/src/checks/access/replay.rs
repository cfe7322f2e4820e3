//! One user's request, repeated as each other identity, with the controls needed to interpret the responses.

use std::sync::Arc;

use super::{Entitlement, Principal, admin_area, entitlement, principal::OwnedRequest};
use crate::{
    checks::{
        self, ControlResponse, Method,
        experiment::compare::{Words, differ, words},
    },
    client::{Draft, SendError, Session, SignedOutSign, Untested},
    discovery::api::Provenance,
    locked,
    model::{
        AccessOutcome, Endpoint, ExchangeRole, Identity, Request, Response, find_marker, marker,
        reports_failure,
    },
};

pub(crate) struct Replay<'a> {
    pub owner: &'a Principal<'a>,
    pub endpoint: &'a Endpoint,
    pub object: Option<&'a Provenance>,
    /// The owner's response. For a DELETE, the object as the owner reads it.
    pub baseline: Arc<Response>,
    pub anonymous: Attempt<'a>,
    pub others: Vec<Attempt<'a>>,
    /// Whether so many reads are public that the API description's global security requirement seems to be optional.
    pub is_among_public_reads: bool,
    /// Whether the API description, or a path prefix such as `/admin` or `/api/v1/admin`, marks it as admin-only.
    pub is_for_admins: bool,
}

pub(crate) struct Attempt<'a> {
    /// `None` for an anonymous client.
    pub principal: Option<&'a Principal<'a>>,
    pub outcome: AccessOutcome,
    pub response: Option<Arc<Response>>,
    pub entitlement: Entitlement,
    /// Evidence that access was no accident: `control` is a response without the object, and `repeat` is a second
    /// request or the effect of a write.
    control: Option<Arc<Response>>,
    repeat: Option<Arc<Response>>,
}

/// Who repeats a request.
#[derive(Clone, Copy)]
pub(super) struct Requester<'a> {
    pub principal: Option<&'a Principal<'a>>,
    /// An anonymous client borrows the owner's session, which then cleans up whatever the client created.
    session: &'a Session,
}

impl Requester<'_> {
    pub async fn send(self, request: Request) -> Result<Arc<Response>, SendError> {
        self.session
            .fetch(&request.by(if self.principal.is_some() { Identity::User } else { Identity::Anonymous }))
            .await
    }

    async fn call(self, endpoint: &Endpoint) -> Result<Arc<Response>, SendError> {
        self.send(endpoint.request(&[])).await
    }
}

impl<'a> Replay<'a> {
    /// `None` if the request no longer works for its owner.
    pub async fn of(
        owner: &'a Principal<'a>,
        owned: &'a OwnedRequest,
        principals: &'a [Principal<'a>],
    ) -> Option<Self> {
        let endpoint = &owned.endpoint;
        let own = Requester { principal: Some(owner), session: owner.session };
        let baseline = match endpoint.method() {
            "DELETE" => own.send(read_request(endpoint)).await,
            _ => own.call(endpoint).await,
        };
        let baseline = baseline.ok().filter(|response| !response.is_script())?;
        if !baseline.status.is_success() {
            record_inaccessible(owner.session, endpoint, &baseline);
            return None;
        }
        let trial = Trial { owner, owned, baseline: &baseline };
        let anonymous = trial.attempt(Requester { principal: None, ..own }).await;
        let mut others = Vec::<Attempt<'_>>::new();
        for principal in principals.iter().filter(|principal| !std::ptr::eq(*principal, owner)) {
            let is_gone =
                endpoint.method() == "DELETE" && others.iter().chain([&anonymous]).any(Attempt::is_allowed);
            others.push(match principal.is_signed_in || anonymous.is_allowed() {
                true if !is_gone => {
                    trial.attempt(Requester { principal: Some(principal), session: principal.session }).await
                }
                _ => Attempt::untested(Some(principal)),
            });
        }
        let object = owned.object.as_ref();
        let is_for_admins = admin_area::contains(owner, endpoint, anonymous.is_allowed()).await;
        Some(Self {
            owner,
            endpoint,
            object,
            baseline,
            anonymous,
            others,
            is_among_public_reads: false,
            is_for_admins,
        })
    }

    pub fn writes(&self) -> bool {
        writes(self.endpoint)
    }

    /// Whether a URL refers to another object of the same kind.
    pub fn is_sibling(&self, url: &url::Url) -> bool {
        crate::model::shape::label("GET", url) == self.endpoint.label()
    }

    /// Records the control for open findings. A check only reports what seems private, so the absence of a finding does
    /// not prove that access is denied. `strangers` are the attempts that the check is concerned with.
    pub fn note_control(&self, check: &str, strangers: &[Attempt<'_>]) {
        let is_open = self.anonymous.is_allowed() || strangers.iter().all(Attempt::is_allowed);
        let doubt = is_open.then_some("Other identities still get the same response as its owner.");
        // Only the first user's session keeps these records, and that user need not be the owner.
        for principal in self.others.iter().filter_map(|attempt| attempt.principal).chain([self.owner]) {
            let control = ControlResponse { doubt, ..ControlResponse::of(self.endpoint, &self.baseline) };
            control.note(principal.session, check);
        }
    }

    /// Adds the exchanges to the draft as evidence, with the private data removed from their bodies.
    pub fn prove(&self, attempt: &Attempt<'_>, mut draft: Draft) -> Draft {
        let steps = [
            (ExchangeRole::Baseline, Some(&self.baseline).filter(|_| self.endpoint.method() != "DELETE")),
            (ExchangeRole::Probe, attempt.response.as_ref()),
            (
                ExchangeRole::Control,
                attempt.control.as_ref().or(self
                    .anonymous
                    .response
                    .as_ref()
                    .filter(|_| attempt.principal.is_some())),
            ),
            (ExchangeRole::Repeat, attempt.repeat.as_ref()),
        ];
        for (role, response) in steps.into_iter().filter_map(|(role, response)| Some((role, response?))) {
            let word = find_marker(&response.text).unwrap_or_default();
            let shown = if word.is_empty() { String::new() } else { format!("…{word}…") };
            draft = draft.step(role, &Arc::new(response.showing(shown))).highlight(word);
        }
        draft
    }
}

impl<'a> Attempt<'a> {
    fn untested(principal: Option<&'a Principal<'a>>) -> Self {
        Self {
            principal,
            outcome: AccessOutcome::NotTested,
            response: None,
            entitlement: Entitlement::Unknown,
            control: None,
            repeat: None,
        }
    }

    pub fn is_allowed(&self) -> bool {
        self.outcome == AccessOutcome::Allowed
    }

    pub fn name(&self) -> &str {
        self.principal.map_or("an anonymous client", |principal| &principal.name)
    }

    /// `Ok(None)` if the attempt was conclusive, and otherwise the reason why it was not.
    pub fn without_finding<T>(&self) -> Result<Option<T>, Untested> {
        match (self.outcome, &self.response) {
            (AccessOutcome::NotTested, Some(response)) if response.status == 500 => Err(Untested::skipped(
                format!("The request as {} returned {}.", self.name(), response.status),
            )),
            (AccessOutcome::NotTested, _) => {
                Err(Untested::failed(format!("It could not be tried as {}.", self.name())))
            }
            _ => Ok(None),
        }
    }
}

/// Whether `found` has at least 90% of the `wanted` words. The rest may be dynamic content.
fn contains_most(found: &Words, wanted: &Words) -> bool {
    !wanted.is_empty() && wanted.intersection(found).count() * 10 >= wanted.len() * 9
}

/// Records why an open finding at this endpoint gets no verdict, unless the request later works for another user.
fn record_inaccessible(session: &Session, endpoint: &Endpoint, response: &Response) {
    let doubt = Some("Its page opens for none of the scan's users, so there is no owner to compare with.");
    for check in checks::selected(&session.plan).iter().filter(|it| matches!(it.method, Method::Replay(_))) {
        ControlResponse { doubt, ..ControlResponse::of(endpoint, response) }.note(session, check.id);
    }
}

fn writes(endpoint: &Endpoint) -> bool {
    endpoint.operation.as_ref().is_some_and(|operation| operation.writes)
}

/// The GET request for the object that an endpoint changes.
fn read_request(endpoint: &Endpoint) -> Request {
    endpoint.request(&[]).into_get()
}

struct Trial<'t, 'a> {
    owner: &'a Principal<'a>,
    owned: &'a OwnedRequest,
    baseline: &'t Arc<Response>,
}

impl<'a> Trial<'_, 'a> {
    async fn attempt(&self, requester: Requester<'a>) -> Attempt<'a> {
        let mut attempt = Attempt::untested(requester.principal);
        attempt.outcome = self.outcome(requester, &mut attempt).await.unwrap_or(AccessOutcome::NotTested);
        attempt
    }

    async fn outcome(
        &self,
        requester: Requester<'a>,
        attempt: &mut Attempt<'a>,
    ) -> Result<AccessOutcome, SendError> {
        let endpoint = &self.owned.endpoint;
        let baseline = self.baseline;
        // Check the entitlement first, because a deleted object is no longer in any list.
        if endpoint.method() == "DELETE" {
            attempt.entitlement = entitlement::of(self.owner, self.owned, baseline, requester).await;
        }
        let response = attempt.response.insert(requester.call(endpoint).await?).clone();
        let is_refused = !response.status.is_success()
            || (requester.session.signed_out_sign(&response) == Some(SignedOutSign::Challenge)
                && requester.session.signed_out_sign(baseline).is_none())
            || (reports_failure(&response.json()) && !reports_failure(&baseline.json()));
        let is_same = match response.status.as_u16() {
            429 | 500.. => return Ok(AccessOutcome::NotTested),
            _ if is_refused && !self.leaks_with_refusal(requester, &response, attempt).await? => {
                return Ok(AccessOutcome::Denied);
            }
            _ if is_refused => true,
            _ if !writes(endpoint) => self.reads_the_same(requester, &response, attempt).await?,
            _ if endpoint.method() == "POST" => true,
            _ => self.took_effect(&response, attempt).await?,
        };
        if is_same && endpoint.method() != "DELETE" {
            let shown = attempt.repeat.as_ref().filter(|_| writes(endpoint)).unwrap_or(baseline);
            attempt.entitlement = entitlement::of(self.owner, self.owned, shown, requester).await;
        }
        Ok(if is_same { AccessOutcome::Allowed } else { AccessOutcome::Different })
    }

    /// Detects code that sets an error status or a redirect, but then goes on to send the page anyway.
    async fn leaks_with_refusal(
        &self,
        requester: Requester<'a>,
        response: &Arc<Response>,
        attempt: &mut Attempt<'a>,
    ) -> Result<bool, SendError> {
        let may_leak =
            !writes(&self.owned.endpoint) && contains_most(&words(response), &words(self.baseline));
        Ok(may_leak && self.reads_the_same(requester, response, attempt).await?)
    }

    /// Whether two responses in a row contain the words that distinguish the owner's response from a control, which is
    /// not about this object.
    async fn reads_the_same(
        &self,
        requester: Requester<'a>,
        response: &Arc<Response>,
        attempt: &mut Attempt<'a>,
    ) -> Result<bool, SendError> {
        let endpoint = &self.owned.endpoint;
        let mut distinctive = words(self.baseline);
        if response.text != self.baseline.text {
            // A refusal within the site's layout would otherwise be most of the page.
            distinctive.retain(|word| !(response.is_html() && self.owner.layout.contains(word)));
            let again = words(&*self.owner.session.fetch(&endpoint.request(&[])).await?);
            distinctive.retain(|word| again.contains(word));
        }
        let control = attempt.control.insert(requester.send(self.control(requester)).await?);
        let usual = words(control);
        let id = self.owned.object.as_ref().map(|object| object.id.as_str());
        // Ignore the username, because pages greet their visitor, and the id, because refusals echo it.
        let owner: Vec<_> = crate::checks::experiment::compare::split(
            self.owner.username.filter(|_| response.is_html()).unwrap_or_default(),
        )
        .collect();
        distinctive.retain(|word| {
            !usual.contains(word)
                && !word.contains([' ', '×'])
                && Some(word.as_str()) != id
                && !owner.contains(&word.as_str())
        });
        let holds = |found: Words| contains_most(&found, &distinctive);
        if self.owned.object.is_none() && response.text == self.baseline.text && distinctive.is_empty() {
            attempt.control = None;
            return Ok(false);
        }
        Ok(holds(words(response)) && holds(words(attempt.repeat.insert(requester.call(endpoint).await?))))
    }

    /// The control request: for the requester's own object of this kind, or else for an object that does not exist.
    fn control(&self, requester: Requester<'a>) -> Request {
        let OwnedRequest { endpoint, object } = self.owned;
        let is_own = |it: &&OwnedRequest| {
            it.endpoint.label() == endpoint.label()
                && it.object.as_ref().map(|it| &it.id) != object.as_ref().map(|it| &it.id)
        };
        if let Some(own) = requester.principal.and_then(|principal| principal.owned.iter().find(is_own)) {
            return own.endpoint.request(&[]);
        }
        let mut request = endpoint.request(&[]);
        let written = object.as_ref().and_then(|it| request.url.as_str().rsplit_once(it.id.as_str()));
        let made_up = match written
            .filter(|(before, _)| before.len() > request.url.origin().ascii_serialization().len())
        {
            Some((before, after)) => format!("{before}987654321{after}").parse(),
            None => locked(&requester.session.client.scope).root(&request.url).join(&marker()),
        };
        request.url = made_up.unwrap_or(request.url);
        request
    }

    /// Whether the owner finds the object changed or gone.
    async fn took_effect(&self, response: &Response, attempt: &mut Attempt<'a>) -> Result<bool, SendError> {
        let after = self.owner.session.fetch(&read_request(&self.owned.endpoint)).await?;
        let body = response.request.body_text();
        let sent = find_marker(&body);
        let took_effect = match (response.request.method.as_str(), sent) {
            ("DELETE", _) => after.is_missing() || differ(&words(self.baseline), &words(&after), ""),
            (_, Some(word)) if after.status.is_success() => {
                after.text.contains(word) || !self.shows_changes()
            }
            _ => true,
        };
        attempt.repeat = Some(after);
        Ok(took_effect)
    }

    /// Whether the owner's own change was visible in the response, so that another user's change would be too.
    fn shows_changes(&self) -> bool {
        let body = self.baseline.request.body_text();
        let sent = find_marker(&body);
        self.baseline.text.is_empty() || sent.is_some_and(|word| self.baseline.text.contains(word))
    }
}
