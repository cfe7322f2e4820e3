//! The bench on which a check tests one input: a baseline, a look with a marker, and a way to send values.

use std::sync::Arc;

use rand::RngExt;

use super::{Endpoint, Input, Place};
use crate::{
    http::{Cut, Reply, Request, SendError},
    record::Untested,
    session::{Session, Sign},
};

const BLOCK_PAGE_PHRASES: &[&str] = &[
    "request blocked",
    "request was blocked",
    "request rejected",
    "url was rejected",
    "application firewall",
];

/// A random word that no page holds by chance. It is also a valid identifier and host name label.
pub(crate) fn marker() -> String {
    let mut random = rand::rng();
    "pq".chars().chain((0..8).map(|_| random.random_range('a'..='z'))).collect()
}

impl From<SendError> for Untested {
    fn from(error: SendError) -> Self {
        match error {
            SendError::OutOfScope => Self::Skipped("The request would have left the scope.".into()),
            error => Self::Failed(format!("A request failed: {error}.")),
        }
    }
}

impl Untested {
    /// Fails for an answer that came from a rate limiter or a gateway instead of the application.
    pub fn unless_available(reply: &Reply) -> Result<(), Self> {
        match reply.status.as_u16() {
            429 => Err(Self::Failed(format!("A rate limit answered {}.", reply.status))),
            502..=504 => Err(Self::Failed(format!("The target answered {}.", reply.status))),
            _ => Ok(()),
        }
    }
}

/// Sends an endpoint's request, with fresh tokens if it is a form that has some.
async fn submit(
    session: &Session,
    endpoint: &Endpoint,
    changes: &[(Place, &str, &str)],
) -> Result<Arc<Reply>, SendError> {
    let Some(page) = endpoint.page.as_ref().filter(|_| !endpoint.tokens.is_empty()) else {
        return session.fetch(&endpoint.request(changes)).await;
    };

    let place = if endpoint.form.is_some() { Place::Form } else { Place::Query };
    let mut is_second_try = false;
    loop {
        let page = session.fetch(&Request::read(page.clone()).by(endpoint.identity())).await?;
        let logins = session.logins().await;
        let mut forms: Vec<_> = page.page().forms.iter().collect();
        forms.sort_by_key(|form| form.action.path() != endpoint.url.path());
        let fresh = endpoint.tokens.iter().filter_map(|name| forms.iter().find_map(|form| form.field(name)));
        let mut all = changes.to_vec();
        all.extend(fresh.map(|field| (place, field.name.as_str(), field.value.as_str())));
        let reply = session.fetch(&endpoint.request(&all)).await?;
        // A new login in between has made the token stale.
        if session.logins().await == logins || std::mem::replace(&mut is_second_try, true) {
            return Ok(reply);
        }
    }
}

/// The endpoint's ordinary answer, or why its inputs cannot be tested.
pub(super) async fn baseline(session: &Session, endpoint: &Endpoint) -> Result<Arc<Reply>, Untested> {
    let reply = submit(session, endpoint, &[]).await?;
    Untested::unless_available(&reply)?;
    let (status, is_form) = (reply.status, endpoint.page.is_some());
    let is_sent_to_login = reply.redirect().is_some() && session.sign(&reply) == Some(Sign::Challenge);
    match status.as_u16() {
        _ if reply.cut == Some(Cut::Time) => Err(Untested::Skipped("Its answer does not end.".into())),
        // A login form is supposed to refuse a made-up user.
        401 | 403 if endpoint.is_login => Ok(reply),
        403 | 419 => Err(Untested::Failed(format!("The ordinary request was refused with {status}."))),
        401 if !is_form => Err(Untested::Failed(format!("The ordinary request was refused with {status}."))),
        401 | 405 | 501 => {
            Err(Untested::Skipped(format!("The ordinary request was answered with {status}.")))
        }
        _ if is_sent_to_login && !endpoint.is_login && session.plan.auth.is_none() => {
            Err(Untested::Skipped("It leads to a login page, and the scan has no credentials.".into()))
        }
        _ => Ok(reply),
    }
}

pub(crate) struct Experiment<'a> {
    session: &'a Session,
    pub endpoint: &'a Endpoint,
    pub input: &'a Input,
    /// The value that the application expects.
    pub original: String,
    pub baseline: Arc<Reply>,
    pub marker: String,
    /// The answer to the original value followed by the marker: harmless, but unknown to the application.
    pub marked: Arc<Reply>,
}

impl<'a> Experiment<'a> {
    pub(super) async fn prepare(
        session: &'a Session,
        endpoint: &'a Endpoint,
        input: &'a Input,
        baseline: Arc<Reply>,
    ) -> Result<Self, Untested> {
        let original = match (input.place, input.name.as_str()) {
            (Place::Header, "User-Agent") => Some(session.client.user_agent.clone()),
            (Place::Header, "Referer") => Some(endpoint.url.to_string()),
            (Place::Header, _) => Some("192.0.2.1".into()),
            (Place::Cookie, name) => session
                .client
                .cookies(&endpoint.url)
                .into_iter()
                .find(|(at, _)| at == name)
                .map(|(_, value)| value),
            _ => endpoint.value(input),
        };
        let (original, marker) = (original.unwrap_or_else(|| "1".into()), marker());
        let marked =
            submit(session, endpoint, &[(input.place, &input.name, &format!("{original}{marker}"))]).await?;
        Untested::unless_available(&marked)?;
        Ok(Self { session, endpoint, input, original, baseline, marker, marked })
    }

    /// Sends a value. An answer that came from a firewall is a failure, never a result.
    pub async fn send(&self, value: &str) -> Result<Arc<Reply>, Untested> {
        let reply = self.send_unjudged(value).await?;
        if self.is_blocked(&reply) { Err(blocked(&reply)) } else { Ok(reply) }
    }

    /// Sends a value that a sound application may itself forbid, such as a path outside its folder.
    ///
    /// A firewall is told from the application by its also blocking the value in a parameter that nothing reads.
    pub async fn send_forbiddable(&self, value: &str) -> Result<Arc<Reply>, Untested> {
        let reply = self.send_unjudged(value).await?;
        if self.is_blocked(&reply) {
            let mut decoy = self.endpoint.clone();
            decoy.url.query_pairs_mut().append_pair(&self.marker, value);
            if self.is_blocked(&*submit(self.session, &decoy, &[]).await?) {
                return Err(blocked(&reply));
            }
        }
        Ok(reply)
    }

    async fn send_unjudged(&self, value: &str) -> Result<Arc<Reply>, Untested> {
        let reply =
            submit(self.session, self.endpoint, &[(self.input.place, &self.input.name, value)]).await?;
        Untested::unless_available(&reply)?;
        match reply.cut {
            Some(Cut::Time) => Err(Untested::Failed("An answer did not end in time.".into())),
            _ => Ok(reply),
        }
    }

    /// What also happens to a harmless value is the application's own validation.
    fn is_blocked(&self, reply: &Reply) -> bool {
        let looks_blocked = |reply: &Reply| {
            let start = reply.text[..reply.text.floor_char_boundary(4096)].to_ascii_lowercase();
            matches!(reply.status.as_u16(), 403 | 406 | 418 | 419)
                || BLOCK_PAGE_PHRASES.iter().any(|phrase| start.contains(phrase))
        };
        looks_blocked(reply) && !looks_blocked(&self.baseline) && !looks_blocked(&self.marked)
    }

    /// Whether one of the words in the input's name starts or ends with one of `parts`.
    pub fn is_named_like(&self, parts: &[&str]) -> bool {
        let words = crate::crawl::words(&self.input.name);
        words.iter().any(|word| parts.iter().any(|part| word.starts_with(part) || word.ends_with(part)))
    }
}

fn blocked(reply: &Reply) -> Untested {
    Untested::Failed(format!("A firewall or filter blocked the probe ({}).", reply.status))
}
