//! The bench on which a check tests one input: a baseline, a look with a marker, and a way to send values.

use std::sync::{
    Arc, Mutex, OnceLock,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use rand::RngExt;
use tokio::sync::OnceCell;
use url::{Position, Url};

use super::{
    Endpoint, Input, Place, Value,
    ordinary::{submit, unless_accepted, unless_changed},
    wording::{Words, differ, differ_only_in_figures, without_figures, words},
};
use crate::{
    Check,
    checks::CROSS_SITE_SCRIPTING,
    http::{Cut, Reply, Request, SendError},
    locked,
    record::Untested,
    session::Session,
};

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

    /// As [`Self::unless_available`], for a check that can learn nothing from an error page.
    pub fn unless_working(reply: &Reply) -> Result<(), Self> {
        Self::unless_available(reply)?;
        match reply.status.is_server_error() {
            true => Err(Self::Skipped(format!("It answered {}.", reply.status))),
            false => Ok(()),
        }
    }
}

/// What a check had before it. Only a sound look at the same thing shows that a weakness is gone.
pub(crate) struct Look {
    pub seen: String,
    /// A lesser sight, for which this one vouches too.
    pub implied: Option<String>,
    pub is_sound: bool,
}

impl Look {
    pub fn at(url: &Url) -> Self {
        Self::of(&url[..Position::AfterPath])
    }

    pub fn of(seen: &str) -> Self {
        Self { seen: seen.into(), implied: None, is_sound: true }
    }
}

pub(crate) struct Experiment<'a> {
    pub(super) session: &'a Session,
    pub endpoint: &'a Endpoint,
    pub input: &'a Input,
    /// The value that the application expects.
    pub original: String,
    pub baseline: Arc<Reply>,
    pub marker: String,
    /// The answer to the original value followed by the marker: harmless, but unknown to the application.
    pub marked: Arc<Reply>,
    /// The answer to the original value with both kinds of quote, which several checks go by.
    quoted: OnceCell<Result<Arc<Reply>, Untested>>,
    ordinary_words: OnceLock<(Words, Words)>,
    /// The page prints a figure that changes on every load, such as the time that it took.
    has_changing_figures: bool,
    /// The ids of the checks that have had a finding here.
    pub(super) findings: Mutex<Vec<&'static str>>,
    /// Redirects are not followed where the input is their destination: that page is another endpoint.
    follows: bool,
    /// Whether the latest answer was one that a dead target might give.
    ended_badly: AtomicBool,
    /// Whether a probe of the current check broke a page that takes harmless values.
    broke_it: AtomicBool,
}

impl<'a> Experiment<'a> {
    pub(super) async fn prepare(
        session: &'a Session,
        endpoint: &'a Endpoint,
        input: &'a Input,
        baseline: Arc<Reply>,
    ) -> Result<Self, Untested> {
        let original = match (input.place, input.name.as_str()) {
            _ if endpoint.value(input).is_some() => endpoint.value(input),
            (Place::Header, "User-Agent") => Some(session.client.user_agent.clone()),
            (Place::Header, "Referer") => Some(endpoint.url.to_string()),
            (Place::Header, _) => Some("192.0.2.1".into()),
            (Place::Cookie, name) => session
                .client
                .cookies(&endpoint.url)
                .into_iter()
                .find(|(at, _)| at == name)
                .map(|(_, value)| value),
            _ => None,
        };
        let (original, marker) = (original.unwrap_or_else(|| "1".into()), marker());
        let value = format!("{original}{marker}");
        let first = submit(session, endpoint, &[(input, Value::Text(&value))]).await?;
        let follows = !first.header("location").is_some_and(|to| to.starts_with(&value));
        let ended_badly = unless_changed(baseline.first().status.as_u16(), &first).is_err().into();
        let (baseline, marked) = if follows {
            (baseline, session.arrive(first).await?)
        } else {
            (baseline.first().clone(), first)
        };
        Untested::unless_available(&marked)?;
        let mut experiment = Self {
            session,
            endpoint,
            input,
            original,
            baseline,
            marker,
            marked,
            quoted: OnceCell::new(),
            ordinary_words: OnceLock::new(),
            has_changing_figures: false,
            findings: Mutex::default(),
            follows,
            ended_badly,
            broke_it: false.into(),
        };
        experiment.has_changing_figures = experiment.figures_change().await?;
        Ok(experiment)
    }

    /// One more request settles it, where a figure alone would draw all the probes for an input that matters.
    async fn figures_change(&self) -> Result<bool, Untested> {
        let (baseline, marked) = self.ordinary_words();
        if self.is_full()
            || self.endpoint.is_posted()
            || !differ_only_in_figures(baseline, marked, &self.own_words())
        {
            return Ok(false);
        }
        let again = self.session.arrive(submit(self.session, self.endpoint, &[]).await?).await?;
        Ok(differ_only_in_figures(baseline, &words(&again), ""))
    }

    /// Whether two answers differ in more than what was `sent`, and than what changes by itself.
    pub(super) fn tells_apart(&self, these: &Words, those: &Words, sent: &str) -> bool {
        match self.has_changing_figures {
            true => differ(&without_figures(these), &without_figures(those), sent),
            false => differ(these, those, sent),
        }
    }

    /// The look of the check that has just run. An error in answer to a probe may be the weakness, better hidden.
    pub(super) fn look(&self, check: &Check) -> Look {
        let page = self.endpoint.page_seen();
        let answer = (self.baseline.first().status, self.session.sign(&self.baseline).is_some());
        // Without the echo, a repaired page cannot be told from a notice that stands in its place.
        let echoes = check.cwe == CROSS_SITE_SCRIPTING && (self.is_echoed() || self.input.shown_at.is_some());
        let seen = format!("{} {page} {} {answer:?} {echoes}", self.endpoint.method(), self.input.label());
        let is_sound = !self.broke_it.swap(false, Relaxed);
        // Nor can a page that no longer depends on the input.
        let (baseline, marked) = (&self.baseline, &self.marked);
        match (baseline.status, baseline.first().redirect(), &baseline.text)
            == (marked.status, marked.first().redirect(), &marked.text)
        {
            true => Look { seen, implied: None, is_sound },
            false => Look { seen: format!("{seen} reacts"), implied: Some(seen), is_sound },
        }
    }

    /// Fails if probes that found nothing prove nothing, because the application did not take them.
    pub(super) async fn confirm_reached(&self) -> Result<(), Untested> {
        unless_accepted(self.endpoint, [&self.baseline, &self.marked])?;
        if !self.ended_badly.load(Relaxed) {
            return Ok(());
        }
        let again = submit(self.session, self.endpoint, &[]).await?;
        unless_changed(self.baseline.first().status.as_u16(), &again)
    }

    /// Whether this scan runs the experiments that cost most.
    pub fn is_full(&self) -> bool {
        self.session.plan.is_full()
    }

    pub fn has_finding(&self, check: &str) -> bool {
        locked(&self.findings).contains(&check)
    }

    pub(super) fn ordinary_words(&self) -> &(Words, Words) {
        self.ordinary_words.get_or_init(|| (words(&self.baseline), words(&self.marked)))
    }

    /// What the marked and the quoted value can leave in a page that merely repeats them.
    pub(super) fn own_words(&self) -> String {
        let Self { original, marker, .. } = self;
        format!("{} {original}{marker} {marker}", if self.is_echoed() { original } else { "" })
    }

    /// Whether the answer depends on the value, other than by repeating it.
    pub fn reacts(&self) -> bool {
        let (baseline, marked) = self.ordinary_words();
        self.tells_apart(baseline, marked, &self.own_words())
    }

    pub fn is_echoed(&self) -> bool {
        self.marked.text.to_ascii_lowercase().contains(&self.marker)
    }

    /// The answer to the quotes, for a check to which an error in it means nothing.
    pub async fn glance_at_quoted(&self) -> Result<Arc<Reply>, Untested> {
        let was_broken = self.broke_it.load(Relaxed);
        let value = format!("{}'\"{}", self.original, self.marker);
        let reply = self.quoted.get_or_init(|| self.send(&value)).await.clone();
        self.broke_it.store(was_broken, Relaxed);
        reply
    }

    pub async fn quoted(&self) -> Result<Arc<Reply>, Untested> {
        self.glance_at_quoted().await.inspect(|reply| self.note_breakage(reply))
    }

    /// Whether a quote draws an answer that neither harmless value does.
    pub async fn minds_quotes(&self) -> Result<bool, Untested> {
        let ((baseline, marked), quoted) = (self.ordinary_words(), words(&*self.quoted().await?));
        Ok([baseline, marked].iter().all(|harmless| self.tells_apart(harmless, &quoted, &self.own_words())))
    }

    /// Reads a page that may show what was sent.
    pub async fn read(&self, page: &Url) -> Result<Arc<Reply>, Untested> {
        let reply = self.session.fetch(&Request::probe(page.clone())).await?;
        Untested::unless_working(&reply).map(|()| reply)
    }

    /// Sends a value. An answer that came from a firewall is a failure, never a result.
    pub async fn send(&self, value: &str) -> Result<Arc<Reply>, Untested> {
        self.send_value(Value::Text(value)).await
    }

    pub async fn send_value(&self, value: Value<'_>) -> Result<Arc<Reply>, Untested> {
        let reply = self.unless_blocked(self.send_unjudged(value).await?)?;
        match value {
            Value::Text(text) => self.unless_intercepted(text, reply).await,
            Value::Operator(..) | Value::Entity(_) => Ok(reply),
        }
    }

    /// Sends the ordinary request, with the value in a parameter that nothing reads.
    pub(super) async fn send_decoy(&self, value: &str) -> Result<Arc<Reply>, Untested> {
        let mut decoy = self.endpoint.clone();
        decoy.url.query_pairs_mut().append_pair(&self.marker, value);
        Ok(submit(self.session, &decoy, &[]).await?)
    }

    fn note_breakage(&self, reply: &Reply) {
        self.broke_it
            .fetch_or(reply.status.is_server_error() && !self.marked.status.is_server_error(), Relaxed);
    }

    /// Sends a value that a sound application may itself forbid, such as a path outside its folder.
    pub async fn send_forbiddable(&self, value: &str) -> Result<Arc<Reply>, Untested> {
        self.unless_intercepted(value, self.send_unjudged(Value::Text(value)).await?).await
    }

    pub(super) async fn send_unjudged(&self, value: Value<'_>) -> Result<Arc<Reply>, Untested> {
        let reply = submit(self.session, self.endpoint, &[(self.input, value)]).await?;
        let is_changed = unless_changed(self.baseline.first().status.as_u16(), &reply).is_err();
        self.ended_badly.store(is_changed, Relaxed);
        let reply = if self.follows { self.session.arrive(reply).await? } else { reply };
        Untested::unless_available(&reply)?;
        self.note_breakage(&reply);
        match reply.cut {
            Some(Cut::Time) => Err(Untested::Failed("An answer did not end in time.".into())),
            _ => Ok(reply),
        }
    }

    /// Whether one of the words in the input's name starts or ends with one of `parts`.
    pub fn is_named_like(&self, parts: &[&str]) -> bool {
        let words = crate::crawl::words(&self.input.full_name());
        words.iter().any(|word| parts.iter().any(|part| word.starts_with(part) || word.ends_with(part)))
    }
}
