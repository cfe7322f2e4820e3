//! One user's request, repeated as each other identity, with the controls that say what the answers mean.

use std::sync::Arc;

use reqwest::Method;

use super::{Claim, Party, claim, party::Held};
use crate::{
    AccessOutcome, ExchangeRole,
    api::{Provenance, own_word},
    crawl::{is_about_admins, words as words_of},
    http::{Identity, Reply, Request, SendError},
    locked,
    probe::{
        Endpoint, marker,
        wording::{Words, differ, words},
    },
    record::{Draft, Untested},
    session::{Session, Sign, reports_failure},
};

pub(crate) struct Replay<'a> {
    pub owner: &'a Party<'a>,
    pub endpoint: &'a Endpoint,
    pub object: Option<&'a Provenance>,
    /// The owner's answer. For a DELETE, the object as the owner reads it.
    pub baseline: Arc<Reply>,
    pub anonymous: Attempt<'a>,
    pub others: Vec<Attempt<'a>>,
}

pub(crate) struct Attempt<'a> {
    /// `None` for nobody.
    pub party: Option<&'a Party<'a>>,
    pub outcome: AccessOutcome,
    pub reply: Option<Arc<Reply>>,
    pub claim: Claim,
    /// What shows an allowed request to be no accident: an answer without the object, and a repeat or the effect.
    control: Option<Arc<Reply>>,
    repeat: Option<Arc<Reply>>,
}

/// Who repeats a request.
#[derive(Clone, Copy)]
pub(super) struct Asker<'a> {
    pub party: Option<&'a Party<'a>>,
    /// Nobody borrows the owner's, which then cleans up after it.
    session: &'a Session,
}

impl Asker<'_> {
    pub async fn send(self, request: Request) -> Result<Arc<Reply>, SendError> {
        self.session
            .fetch(&request.by(if self.party.is_some() { Identity::User } else { Identity::Nobody }))
            .await
    }

    async fn call(self, endpoint: &Endpoint) -> Result<Arc<Reply>, SendError> {
        self.send(endpoint.request(&[])).await.inspect(|reply| self.session.litter.note(endpoint, reply))
    }
}

impl<'a> Replay<'a> {
    /// `None` if the request no longer works for its owner.
    pub(super) async fn of(owner: &'a Party<'a>, held: &'a Held, parties: &'a [Party<'a>]) -> Option<Self> {
        let (endpoint, own) = (&held.endpoint, Asker { party: Some(owner), session: owner.session });
        let baseline = match endpoint.method() {
            "DELETE" => own.send(reading(endpoint)).await,
            _ => own.call(endpoint).await,
        };
        let baseline = baseline.ok().filter(|reply| reply.status.is_success() && !reply.is_script())?;
        let trial = Trial { owner, held, baseline: &baseline };
        let anonymous = trial.attempt(Asker { party: None, ..own }).await;
        let mut others = Vec::<Attempt<'_>>::new();
        for party in parties.iter().filter(|party| !std::ptr::eq(*party, owner)) {
            let is_gone =
                endpoint.method() == "DELETE" && others.iter().chain([&anonymous]).any(Attempt::is_allowed);
            others.push(match party.is_signed_in || anonymous.is_allowed() {
                true if !is_gone => trial.attempt(Asker { party: Some(party), session: party.session }).await,
                _ => Attempt::untested(Some(party)),
            });
        }
        Some(Self { owner, endpoint, object: held.object.as_ref(), baseline, anonymous, others })
    }

    pub fn writes(&self) -> bool {
        writes(self.endpoint)
    }

    /// Whether an address is that of another object of the same kind.
    pub fn is_sibling(&self, url: &url::Url) -> bool {
        crate::crawl::shape::label("GET", url) == self.endpoint.label()
    }

    /// By its description, or by a path that starts as `/admin` or `/api/v1/admin` do.
    pub fn is_for_admins(&self) -> bool {
        let fixed = locked(&self.owner.session.client.scope).fixed_segments(&self.endpoint.url);
        let is_prefix = |part: &&str| matches!(words_of(part).concat().as_str(), "api" | "rest" | "v");
        let first = self.endpoint.url.path().split('/').skip(1 + fixed).find(|part| !is_prefix(part));
        let by_path = first.is_some_and(|part| words_of(part).len() <= 2 && is_about_admins(part));
        self.endpoint.operation.as_ref().map_or(by_path, |operation| operation.guard.is_for_admins)
    }

    /// Adds the exchanges, without the data that they carried.
    pub fn prove(&self, attempt: &Attempt<'_>, mut draft: Draft) -> Draft {
        let steps = [
            (ExchangeRole::Baseline, Some(&self.baseline).filter(|_| self.endpoint.method() != "DELETE")),
            (ExchangeRole::Probe, attempt.reply.as_ref()),
            (
                ExchangeRole::Control,
                attempt.control.as_ref().or(self
                    .anonymous
                    .reply
                    .as_ref()
                    .filter(|_| attempt.party.is_some())),
            ),
            (ExchangeRole::Repeat, attempt.repeat.as_ref()),
        ];
        for (role, reply) in steps.into_iter().filter_map(|(role, reply)| Some((role, reply?))) {
            let word = own_word(&reply.text).unwrap_or_default();
            let shown = if word.is_empty() { String::new() } else { format!("…{word}…") };
            draft = draft.step(role, &Arc::new(reply.showing(shown))).highlight(word);
        }
        draft
    }
}

impl<'a> Attempt<'a> {
    fn untested(party: Option<&'a Party<'a>>) -> Self {
        Self {
            party,
            outcome: AccessOutcome::NotTested,
            reply: None,
            claim: Claim::Unknown,
            control: None,
            repeat: None,
        }
    }

    pub fn is_allowed(&self) -> bool {
        self.outcome == AccessOutcome::Allowed
    }

    pub fn name(&self) -> &str {
        self.party.map_or("nobody", |party| &party.name)
    }

    /// No finding, or why that cannot be said.
    pub fn cleared<T>(&self) -> Result<Option<T>, Untested> {
        match (self.outcome, &self.reply) {
            (AccessOutcome::NotTested, Some(reply)) if reply.status == 500 => {
                Err(Untested::Skipped(format!("It answered {} with {}.", self.name(), reply.status)))
            }
            (AccessOutcome::NotTested, _) => {
                Err(Untested::Failed(format!("It could not be tried as {}.", self.name())))
            }
            _ => Ok(None),
        }
    }
}

fn writes(endpoint: &Endpoint) -> bool {
    endpoint.operation.as_ref().is_some_and(|operation| operation.writes)
}

/// The GET of the object that a request changes.
fn reading(endpoint: &Endpoint) -> Request {
    let mut request = Request { method: Method::GET, body: None, ..endpoint.request(&[]) };
    request.headers.retain(|(name, _)| name != "Content-Type");
    request
}

struct Trial<'t, 'a> {
    owner: &'a Party<'a>,
    held: &'a Held,
    baseline: &'t Arc<Reply>,
}

impl<'a> Trial<'_, 'a> {
    async fn attempt(&self, asker: Asker<'a>) -> Attempt<'a> {
        let mut attempt = Attempt::untested(asker.party);
        attempt.outcome = self.outcome(asker, &mut attempt).await.unwrap_or(AccessOutcome::NotTested);
        attempt
    }

    async fn outcome(&self, asker: Asker<'a>, attempt: &mut Attempt<'a>) -> Result<AccessOutcome, SendError> {
        let (endpoint, baseline) = (&self.held.endpoint, self.baseline);
        // Once the object is deleted, no list has it.
        if endpoint.method() == "DELETE" {
            attempt.claim = claim::of(self.owner, self.held, baseline, asker).await;
        }
        let reply = attempt.reply.insert(asker.call(endpoint).await?).clone();
        let is_refused = !reply.status.is_success()
            || (asker.session.sign(&reply) == Some(Sign::Challenge)
                && asker.session.sign(baseline).is_none())
            || (reports_failure(&reply.json()) && !reports_failure(&baseline.json()));
        let is_same = match reply.status.as_u16() {
            429 | 500.. => return Ok(AccessOutcome::NotTested),
            _ if is_refused => return Ok(AccessOutcome::Denied),
            _ if !writes(endpoint) => self.reads_the_same(asker, &reply, attempt).await?,
            _ if endpoint.method() == "POST" => true,
            _ => self.took_effect(&reply, attempt).await?,
        };
        if is_same && endpoint.method() != "DELETE" {
            let shown = attempt.repeat.as_ref().filter(|_| writes(endpoint)).unwrap_or(baseline);
            attempt.claim = claim::of(self.owner, self.held, shown, asker).await;
        }
        Ok(if is_same { AccessOutcome::Allowed } else { AccessOutcome::Different })
    }

    /// Whether the answer twice holds what sets the owner's apart from one that is not about this object.
    async fn reads_the_same(
        &self,
        asker: Asker<'a>,
        reply: &Arc<Reply>,
        attempt: &mut Attempt<'a>,
    ) -> Result<bool, SendError> {
        let endpoint = &self.held.endpoint;
        let mut telling = words(self.baseline);
        if reply.text != self.baseline.text {
            // A refusal within the site's layout would otherwise be most of the page.
            telling.retain(|word| !(reply.is_html() && self.owner.layout.contains(word)));
            let again = words(&*self.owner.session.fetch(&endpoint.request(&[])).await?);
            telling.retain(|word| again.contains(word));
        }
        let control = attempt.control.insert(asker.send(self.control(asker)).await?);
        let (usual, id) = (words(control), self.held.object.as_ref().map(|object| object.id.as_str()));
        // A page greets its visitor, and a refusal repeats the id.
        let owner: Vec<_> =
            crate::probe::wording::split(self.owner.username.filter(|_| reply.is_html()).unwrap_or_default())
                .collect();
        telling.retain(|word| {
            !usual.contains(word)
                && !word.contains([' ', '×'])
                && Some(word.as_str()) != id
                && !owner.contains(&word.as_str())
        });
        let holds = |found: Words| {
            !telling.is_empty() && telling.intersection(&found).count() * 10 >= telling.len() * 9
        };
        if self.held.object.is_none() && reply.text == self.baseline.text && telling.is_empty() {
            attempt.control = None;
            return Ok(false);
        }
        Ok(holds(words(reply)) && holds(words(attempt.repeat.insert(asker.call(endpoint).await?))))
    }

    /// The asker's own object of this kind, or else one that does not exist.
    fn control(&self, asker: Asker<'a>) -> Request {
        let Held { endpoint, object } = self.held;
        let is_own = |it: &&Held| {
            it.endpoint.label() == endpoint.label()
                && it.object.as_ref().map(|it| &it.id) != object.as_ref().map(|it| &it.id)
        };
        if let Some(own) = asker.party.and_then(|party| party.held.iter().find(is_own)) {
            return own.endpoint.request(&[]);
        }
        let mut request = endpoint.request(&[]);
        let written = object.as_ref().and_then(|it| request.url.as_str().rsplit_once(it.id.as_str()));
        let made_up = match written
            .filter(|(before, _)| before.len() > request.url.origin().ascii_serialization().len())
        {
            Some((before, after)) => format!("{before}987654321{after}").parse(),
            None => locked(&asker.session.client.scope).root(&request.url).join(&marker()),
        };
        request.url = made_up.unwrap_or(request.url);
        request
    }

    /// Whether the owner finds the object changed or gone.
    async fn took_effect(&self, reply: &Reply, attempt: &mut Attempt<'a>) -> Result<bool, SendError> {
        let after = self.owner.session.fetch(&reading(&self.held.endpoint)).await?;
        let sent = reply.request.body.as_deref().and_then(own_word);
        let took_effect = match (reply.request.method.as_str(), sent) {
            ("DELETE", _) => after.is_missing() || differ(&words(self.baseline), &words(&after), ""),
            (_, Some(word)) if after.status.is_success() => {
                after.text.contains(word) || !self.shows_changes()
            }
            _ => true,
        };
        attempt.repeat = Some(after);
        Ok(took_effect)
    }

    /// Whether the owner's own change could be seen in its answer, so that another's would be too.
    fn shows_changes(&self) -> bool {
        let sent = self.baseline.request.body.as_deref().and_then(own_word);
        self.baseline.text.is_empty() || sent.is_some_and(|word| self.baseline.text.contains(word))
    }
}
