//! The shared setup for testing one input: a baseline response, and how the input reacts to a marker and to quotes.

mod acceptance;
mod baseline;
pub(crate) mod breakout;
mod callback;
pub(crate) mod compare;
pub(crate) mod contrast;
mod filter;
mod firewall;
pub(crate) mod html_context;
mod only_reads;
mod pretests;
pub(crate) mod record_page;
mod screen;
mod sending;
mod timing;

use std::sync::{
    Arc, Mutex, OnceLock,
    atomic::{AtomicBool, Ordering::Relaxed},
};

pub(crate) use acceptance::Acceptance;
pub(crate) use baseline::{add_page_tokens, baseline, form_page, judge_baseline, kept_cookie, submit};
pub(crate) use only_reads::{PathSafety, is_not_found};
use percent_encoding::percent_decode_str;
pub(crate) use screen::{Screened, screen};
use tokio::sync::OnceCell;

use self::{
    baseline::{ensure_accepted, ensure_not_rejected},
    compare::{
        Words, WriteOutcome, differ, differ_beyond_records, differ_only_in_numbers, shows_record,
        without_numbers, words,
    },
};
use super::{Check, Examined, InputCheckTrait};
use crate::{
    client::{Session, Untested},
    locked,
    model::{
        Endpoint, FRESH_MARKER, Input, InputPlace, Response, Truncation, UntestedCause, Value, WriteClass,
        marker,
    },
};

/// A multiplication in the syntax of several template engines. Each engine ignores the others' syntax, so one request
/// tests most of them.
pub(crate) const TEMPLATE_PRODUCTS: &str =
    "{{{A}*{B}}} ${{A}*{B}} <%={A}*{B}%> #{{A}*{B}} @({A}*{B}) %{{A}*{B}}";
/// Writes the product to the shell's own output, where Linux allows that, and leaves the command line unchanged.
pub(crate) const TO_SHELL_OUTPUT: &str = "$(echo $(({A}*{B})) >>/proc/$$/fd/1)";
/// The key under which the recorder counts pages with numbers that change on every load.
const CHANGING_NUMBERS_KEY: &str = "pages with changing figures";
/// Once this many pages have had changing numbers, the numbers are assumed to be in the layout that all pages share.
const PAGES_FOR_LAYOUT: usize = 8;

pub(crate) struct Experiment<'a> {
    pub(super) session: &'a Session,
    pub endpoint: &'a Endpoint,
    pub input: &'a Input,
    /// The value that the application expects.
    pub original: String,
    pub baseline: Arc<Response>,
    pub marker: String,
    /// The response to the original value followed by the marker: harmless, but unknown to the application.
    pub marked: Arc<Response>,
    /// The response to the original value followed by both kinds of quote. Several checks share it.
    quoted: OnceCell<Result<Arc<Response>, Untested>>,
    /// The cached results of the pretests, each of which can rule out several probes.
    pretests: pretests::Results,
    ordinary_words: OnceLock<(Words, Words)>,
    /// Whether the page prints a number that changes on every load, such as its rendering time.
    has_changing_numbers: AtomicBool,
    /// The ids of the checks that have a finding for this input.
    findings: Mutex<Vec<&'static str>>,
    /// Whether redirects are followed. They are not if the input is their destination, which is another endpoint.
    follows: bool,
    /// Whether the latest response suggests that the target went down or that the scan lost its access.
    ended_badly: AtomicBool,
    /// Whether a response was too large to be read whole.
    was_cut: AtomicBool,
    /// Whether a probe of the current check caused a server error on a page that accepts harmless values.
    broke_it: AtomicBool,
    /// Whether paths are safe to send, because the input is known not to name a file that is written.
    takes_paths: AtomicBool,
    /// The statuses with which the application itself, and not a firewall, is known to refuse a write.
    own_refusals: Mutex<Vec<u16>>,
    bypass: Option<filter::Bypass>,
}

impl<'a> Experiment<'a> {
    pub async fn prepare(
        session: &'a Session,
        endpoint: &'a Endpoint,
        input: &'a Input,
        baseline: Arc<Response>,
    ) -> Result<Self, Untested> {
        let original = original_value(session, endpoint, input);
        let original = original.unwrap_or_else(|| "1".into());
        let marker = marker();
        let value = format!("{original}{marker}");
        let first = submit(session, endpoint, &[(input, Value::Text(&value))]).await?;
        let follows = !first.header("location").is_some_and(|to| to.starts_with(&value));
        let ended_badly = ensure_not_rejected(baseline.first().status.as_u16(), &first).is_err().into();
        let (baseline, marked) = if follows {
            (baseline, session.follow_redirects(first).await?)
        } else {
            (baseline.first().clone(), first)
        };
        Untested::unless_available(&marked)?;
        let experiment = Self {
            original,
            follows,
            ended_badly,
            ..Self::of(session, endpoint, input, baseline, marker, marked)
        };
        experiment.detect_changing_numbers(&experiment.baseline, &experiment.marked).await?;
        Ok(experiment)
    }

    /// Builds an experiment whose marker has already been sent.
    fn of(
        session: &'a Session,
        endpoint: &'a Endpoint,
        input: &'a Input,
        baseline: Arc<Response>,
        marker: String,
        marked: Arc<Response>,
    ) -> Self {
        Self {
            session,
            endpoint,
            input,
            was_cut: [&baseline, &marked].iter().any(|it| it.cut == Some(Truncation::Size)).into(),
            original: original_value(session, endpoint, input).unwrap_or_default(),
            baseline,
            marker,
            marked,
            quoted: OnceCell::new(),
            pretests: Default::default(),
            ordinary_words: OnceLock::new(),
            has_changing_numbers: false.into(),
            findings: Mutex::default(),
            follows: true,
            ended_badly: false.into(),
            broke_it: false.into(),
            own_refusals: Mutex::default(),
            bypass: None,
            takes_paths: (!endpoint.writes()).into(),
        }
    }

    /// Builds an experiment for an input on which the combined probe had no effect, apart from being echoed.
    pub fn screened(
        session: &'a Session,
        endpoint: &'a Endpoint,
        input: &'a Input,
        baseline: Arc<Response>,
        screened: Screened,
    ) -> Self {
        let words = words(&baseline);
        let ordinary_words = OnceLock::from((words.clone(), words));
        let quoted = OnceCell::new_with(Some(Ok(baseline.clone())));
        Self {
            ordinary_words,
            quoted,
            ..Self::of(session, endpoint, input, baseline, screened.marker, screened.response)
        }
    }

    /// The same experiment, with its probes sent through another request that the application handles identically.
    pub fn through<'b>(&'b self, endpoint: &'b Endpoint, input: &'b Input) -> Experiment<'b> {
        let same = Experiment::of(
            self.session,
            endpoint,
            input,
            self.baseline.clone(),
            self.marker.clone(),
            self.marked.clone(),
        );
        Experiment { follows: self.follows, bypass: self.bypass, ..same }
    }

    /// Detects numbers that change on every load. That costs one request, whereas a changing number would make the
    /// input look influential and trigger every probe.
    async fn detect_changing_numbers(
        &self,
        harmless: &Arc<Response>,
        other: &Response,
    ) -> Result<(), Untested> {
        let is_repeatable = !self.endpoint.is_posted()
            && !self.endpoint.writes()
            && self.endpoint.tokens.is_empty()
            && self.endpoint.then_read.is_none();
        if self.is_full() || !is_repeatable || self.has_changing_numbers.load(Relaxed) {
            return Ok(());
        }
        // Such a number is usually in the shared layout, so a few pages are representative of all.
        let recorder = &self.session.recorder;
        let mut numbers_change =
            harmless.is_html() && recorder.samples_of(CHANGING_NUMBERS_KEY) >= PAGES_FOR_LAYOUT;
        if !numbers_change && differ_only_in_numbers(&words(harmless), &words(other), &self.own_words()) {
            let again = self.session.follow_redirects(self.session.fetch(&harmless.request).await?).await?;
            numbers_change = differ_only_in_numbers(&words(harmless), &words(&again), "");
            if numbers_change && harmless.is_html() {
                recorder.sample(CHANGING_NUMBERS_KEY);
            }
        }
        self.has_changing_numbers.store(numbers_change, Relaxed);
        Ok(())
    }

    /// Whether two responses differ, ignoring echoes of `sent` and content that changes by itself.
    pub(super) fn responses_differ(&self, these: &Words, those: &Words, sent: &str) -> bool {
        if self.original.contains(FRESH_MARKER) && self.endpoint.class == Some(WriteClass::Create) {
            let earlier = self.session.client.journal.sent_words(&self.endpoint.kind());
            return differ_beyond_records(these, those, &format!("{sent} {earlier}"));
        }
        match self.has_changing_numbers.load(Relaxed) {
            true => differ(&without_numbers(these), &without_numbers(those), sent),
            false => differ(these, those, sent),
        }
    }

    /// Describes what the check that has just run examined, and resets the server-error flag for the next check. A
    /// server error after a probe makes the result inconclusive: the vulnerability may only be better hidden.
    pub fn examined(&self, check: &Check) -> Examined {
        let page = self.endpoint.page_url_without_query();
        let baseline_outcome =
            (self.baseline.first().status, self.session.signed_out_sign(&self.baseline).is_some());
        // The fingerprint includes the echo, without which a fixed page is indistinguishable from an outage notice.
        let echoes =
            check.has(InputCheckTrait::FollowsEcho) && (self.is_echoed() || self.input.shown_at.is_some());
        let seen =
            format!("{} {page} {} {baseline_outcome:?} {echoes}", self.endpoint.method(), self.input.label());
        let is_conclusive = !self.broke_it.swap(false, Relaxed);
        // For the same reason, it includes whether the page depends on the input.
        let baseline = &self.baseline;
        let marked = &self.marked;
        // A fix can change whether a redirect is followed, so the control is the response before the redirect.
        let page = baseline
            .hops
            .iter()
            .find(|hop| std::ptr::eq(&***hop, baseline.handled()))
            .unwrap_or(baseline)
            .clone();
        let is_unchanged = (baseline.status, baseline.first().redirect(), &baseline.text)
            == (marked.status, marked.first().redirect(), &marked.text);
        let (seen, implied) =
            if is_unchanged { (seen, None) } else { (format!("{seen} reacts"), Some(seen)) };
        Examined {
            seen,
            implied,
            is_conclusive,
            page: Some(page),
            reacts: !is_unchanged && self.has_effect(),
            echoes,
        }
    }

    /// Whether the value determines what is shown. A difference in numbers alone does not count: they may change
    /// anyway.
    fn has_effect(&self) -> bool {
        let (baseline, marked) = self.ordinary_words();
        // JSON records may contain no word other than the value that was searched for.
        let empty_lists = |response: &Response| response.text.matches("[]").count();
        empty_lists(&self.baseline) != empty_lists(&self.marked)
            || (self.reacts() && !differ_only_in_numbers(baseline, marked, &self.own_words()))
            || (self.endpoint.writes() && self.shows_value())
    }

    /// Fails if the probes may not have reached the application's code, so that a clean result proves nothing.
    pub async fn confirm_reached(&self) -> Result<(), Untested> {
        ensure_accepted(self.endpoint, [&self.baseline, &self.marked])?;
        if self.was_cut.load(Relaxed) {
            return Err(Untested::skipped("A response was too large, and only its beginning was read.")
                .because(UntestedCause::Limit));
        }
        if !self.ended_badly.load(Relaxed) {
            return Ok(());
        }
        let again = submit(self.session, self.endpoint, &[]).await?;
        ensure_not_rejected(self.baseline.first().status.as_u16(), &again)
    }

    /// Whether this is a full-depth scan, which also runs the most expensive experiments.
    pub fn is_full(&self) -> bool {
        self.session.plan.is_full()
    }

    pub fn note_finding(&self, check: &Check) {
        locked(&self.findings).push(check.id);
    }

    pub fn has_finding(&self, check: &str) -> bool {
        locked(&self.findings).contains(&check)
    }

    pub(super) fn ordinary_words(&self) -> &(Words, Words) {
        self.ordinary_words.get_or_init(|| (words(&self.baseline), words(&self.marked)))
    }

    /// The words that the marked and the quoted value can leave in a page that merely echoes them.
    pub(super) fn own_words(&self) -> String {
        let Self { original, marker, .. } = self;
        format!("{} {original}{marker} {marker}", if self.is_echoed() { original } else { "" })
    }

    /// Whether the response depends on the value, other than by echoing it.
    pub fn reacts(&self) -> bool {
        if goes_by_outcome(self.session, self.endpoint, &self.baseline) {
            return WriteOutcome::of(&self.baseline) != WriteOutcome::of(&self.marked);
        }
        let (baseline, marked) = self.ordinary_words();
        self.responses_differ(baseline, marked, &self.own_words()) || self.loses_original()
    }

    /// Whether the baseline contains the original value more often than the marked response does, as when a record is
    /// looked up by its name.
    pub(super) fn loses_original(&self) -> bool {
        *self.pretests.loses_original.get_or_init(|| {
            let count = |response: &Response| response.text.matches(&self.original).count();
            let is_word = self.original.chars().filter(|c| c.is_alphabetic()).count() > 2;
            is_word && (1..count(&self.baseline)).contains(&count(&self.marked)) && self.is_echoed()
        })
    }

    pub fn is_echoed(&self) -> bool {
        self.marked.text.to_ascii_lowercase().contains(&self.marker)
    }

    /// Like [`Self::quoted`], but a server error does not make the current check's result inconclusive.
    pub async fn quoted_ignoring_errors(&self) -> Result<Arc<Response>, Untested> {
        let was_broken = self.broke_it.load(Relaxed);
        let value = format!("{}'\"{}", self.original, self.marker);
        let response = self.quoted.get_or_init(|| self.send(&value)).await.clone();
        self.broke_it.store(was_broken, Relaxed);
        response
    }

    /// The response to the original value followed by both kinds of quote. The request is sent only once.
    pub async fn quoted(&self) -> Result<Arc<Response>, Untested> {
        self.quoted_ignoring_errors().await.inspect(|response| self.note_breakage(response))
    }

    /// Whether the response to quotes differs from the responses to both harmless values.
    pub async fn reacts_to_quotes(&self) -> Result<bool, Untested> {
        if goes_by_outcome(self.session, self.endpoint, &self.baseline) {
            let quoted = WriteOutcome::of(&self.quoted().await?);
            return Ok([&self.baseline, &self.marked]
                .iter()
                .all(|harmless| WriteOutcome::of(harmless) != quoted));
        }
        let quoted = self.quoted().await?;
        if self.pretests.has_compared_numbers.set(()).is_ok() {
            self.detect_changing_numbers(&self.marked, &quoted).await?;
        }
        let (baseline, marked) = self.ordinary_words();
        let quoted = words(&quoted);
        Ok([baseline, marked]
            .iter()
            .all(|harmless| self.responses_differ(harmless, &quoted, &self.own_words())))
    }

    /// Whether one of the words in the input's name starts or ends with one of `parts`.
    pub fn is_named_like(&self, parts: &[&str]) -> bool {
        let words = crate::model::words(&self.input.full_name());
        words.iter().any(|word| parts.iter().any(|part| word.starts_with(part) || word.ends_with(part)))
    }
}

/// Whether responses are compared by their [`WriteOutcome`]: below full depth, for a form that stores a marked record.
fn goes_by_outcome(session: &Session, endpoint: &Endpoint, baseline: &Arc<Response>) -> bool {
    let is_stored =
        baseline.first().redirect().is_some() || endpoint.inputs.iter().any(|input| input.shown_at.is_some());
    endpoint.class == Some(WriteClass::Create)
        && !session.plan.is_full()
        && is_stored
        && shows_record(baseline)
}

/// The value that the application expects, if it is known.
fn original_value(session: &Session, endpoint: &Endpoint, input: &Input) -> Option<String> {
    match (input.place, input.name.as_str()) {
        _ if endpoint.value(input).is_some() => endpoint.value(input),
        (InputPlace::Header, "User-Agent") => Some(session.client.user_agent.clone()),
        (InputPlace::Header, "Referer") => Some(endpoint.page.as_ref().unwrap_or(&endpoint.url).to_string()),
        (InputPlace::Header, "X-Forwarded-For") => Some("192.0.2.1".into()),
        (InputPlace::Header, "Accept-Language") => Some("en".into()),
        (InputPlace::Cookie, name) => session
            .client
            .cookies(&endpoint.url)
            .into_iter()
            .find(|(at, _)| at == name)
            .map(|(_, value)| percent_decode_str(value.trim_matches('"')).decode_utf8_lossy().into()),
        _ => None,
    }
}
