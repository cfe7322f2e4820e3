//! Collects a scan's results. It identifies and deduplicates findings, keeps the coverage ledger, and makes every
//! string that leaves the engine safe: bounded, printable and free of secrets.

mod curl;
mod discoveries;
mod draft;
mod exchange;
mod ledger;
mod progress;
mod signature;
mod tally;
mod watch;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, OnceLock},
};

pub(crate) use draft::Draft;
use tokio::sync::mpsc::UnboundedSender;
pub(crate) use watch::cookie_place;

use crate::{
    locked,
    model::{
        AccessMatrix, CheckSubject, CoverageEntry, Event, Evidence, ExchangeRole, Finding, FindingLocation,
        Grouping, LocationControl, Plan, RecordedState, Response, ResponseOutline, Secrets, digest,
        examined_digest, fingerprint, text,
    },
};

/// Bounds the size of a report. A scan that exceeds it is marked incomplete.
const MAX_FINDINGS: usize = 2000;

/// What a finding takes from the check that made it.
#[derive(Clone, Copy)]
pub(crate) struct Rule {
    pub id: &'static str,
    pub cwe: u32,
    pub impact: &'static str,
    pub remediation: &'static str,
}

/// Where a finding was made, and what a later scan must observe there to mark it as fixed.
pub(crate) struct FindingContext<'a> {
    pub plan: &'a Plan,
    pub grouping: &'a Mutex<Grouping>,
    pub subject: &'a CheckSubject,
    pub seen: &'a str,
    /// The response to the ordinary request.
    pub page: Option<&'a Response>,
    /// Whether the response depended on the input, other than by echoing it.
    pub reacts: bool,
}

pub(crate) struct Recorder {
    /// How many samples of each kind have been requested.
    samples: Mutex<HashMap<&'static str, usize>>,
    events: UnboundedSender<Event>,
    secrets: Arc<Mutex<Secrets>>,
    record: Mutex<RecordedState>,
    ledger: Mutex<Vec<CoverageEntry>>,
    watched: OnceLock<watch::Watched>,
    /// Maps an earlier finding's signature to the computed signature of the current finding that inherited it.
    heirs: Mutex<HashMap<String, String>>,
    first_page: OnceLock<ResponseOutline>,
    progress: Mutex<progress::Progress>,
}

impl Recorder {
    pub fn new(events: UnboundedSender<Event>, secrets: Arc<Mutex<Secrets>>, record: RecordedState) -> Self {
        Self {
            events,
            secrets,
            record: Mutex::new(record),
            ledger: Mutex::default(),
            samples: Mutex::default(),
            watched: OnceLock::new(),
            heirs: Mutex::default(),
            first_page: OnceLock::new(),
            progress: Mutex::default(),
        }
    }

    /// A recorder that discards its findings and ledger.
    pub fn discarding(secrets: Arc<Mutex<Secrets>>) -> Self {
        Self::new(tokio::sync::mpsc::unbounded_channel().0, secrets, RecordedState::default())
    }

    pub fn emit(&self, event: Event) {
        // Without a listener the scan is about to be aborted.
        let _ = self.events.send(event);
    }

    /// Reports a finding unless it is a duplicate. `place` identifies its endpoint and input, and is empty for a
    /// finding about a whole origin.
    pub fn report(&self, check: Rule, place: &str, context: &FindingContext<'_>, draft: Draft) {
        let FindingContext { plan, subject, seen, page, reacts, .. } = *context;
        let Some(first) = draft.steps.first().map(|step| &step.response) else { return };
        draft.secrets.iter().for_each(|secret| locked(&self.secrets).learn(secret));
        let mut signature = digest(&[check.id, &draft.variant, place]);
        if !place.is_empty() {
            let by_url = digest(&[check.id, &draft.variant, &subject.location_by_url()]);
            signature =
                self.stable_signature(check.id, draft.parameter.as_deref(), context, signature, &by_url);
        }
        let fingerprint = fingerprint(&signature, &first.url().origin().ascii_serialization());
        if locked(&self.record).fingerprints.len() >= MAX_FINDINGS {
            return self.mark_incomplete(&format!("Only the first {MAX_FINDINGS} findings are reported."));
        }
        if !locked(&self.record).fingerprints.insert(fingerprint.clone()) {
            return;
        }
        let control = self.first_page.get().map(|site| LocationControl {
            site: site.clone(),
            page: page.map(Response::outline).cloned(),
            reacts,
            user: plan.user_digest(),
            other_users: plan.other_users.len(),
            unrepeatable: draft.unrepeatable.map(String::from),
            had_description: plan.description.is_some(),
        });
        let mut secrets = locked(&self.secrets);
        draft.steps.iter().for_each(|step| secrets.learn_tokens_of(step.response.url()));
        let safe = |text: &str, limit| text::line(&secrets.shown_unless_word(text), limit);
        let decisive = draft.response(ExchangeRole::Probe).unwrap_or(first);
        let compared = draft.response(ExchangeRole::Control).filter(|_| draft.is_comparison);
        let commands: Vec<_> = [decisive]
            .into_iter()
            .chain(compared)
            .filter(|r| r.request.socket.is_none())
            .map(|r| curl::command(r, &secrets))
            .collect();
        let location = FindingLocation {
            check: check.id.into(),
            subject: subject.without_secrets(&secrets),
            examined: examined_digest(check.id, seen, draft.is_deep),
            is_deep: draft.is_deep,
            control: control.map(Box::new),
        };
        let location = match self.watched.get().and_then(|watched| watched.locations.get(&fingerprint)) {
            Some(earlier) => location.replacing(earlier),
            None => location,
        };
        self.emit(Event::Finding(Finding {
            fingerprint,
            signature,
            check: check.id.into(),
            title: safe(&draft.title, 200),
            severity: draft.severity,
            confidence: draft.confidence,
            cwe: check.cwe,
            method: first.request.method.to_string(),
            url: safe(first.url().as_str(), 2100),
            parameter: draft.parameter.as_deref().map(|name| safe(name, 200)),
            evidence: Evidence {
                summary: format!("{} {}", safe(&draft.summary, 1000), draft.impact.unwrap_or(check.impact))
                    .trim_end()
                    .into(),
                exchanges: draft.steps.iter().map(|step| exchange::render(step, &secrets)).collect(),
                curl: commands.join("; "),
            },
            remediation: draft.remediation.as_deref().map_or(check.remediation.into(), |own| safe(own, 2000)),
            location: Some(location),
        }));
    }

    /// Records that a check examined `seen` completely, and so would have found a vulnerability in it.
    pub fn note_examined(&self, check: Rule, seen: &str, is_deep: bool) {
        locked(&self.record)
            .examined_digests
            .extend([false, is_deep].map(|is_deep| examined_digest(check.id, seen, is_deep)));
    }

    /// Increments the named sample counter, and returns its new value.
    pub fn sample(&self, what: &'static str) -> usize {
        let mut samples = locked(&self.samples);
        let taken = samples.entry(what).or_default();
        *taken += 1;
        *taken
    }

    pub fn samples_of(&self, what: &'static str) -> usize {
        locked(&self.samples).get(what).copied().unwrap_or_default()
    }

    pub fn has_sampled(&self, what: &'static str) -> bool {
        locked(&self.samples).contains_key(what)
    }

    /// True the first time that a passive check applies to an origin.
    pub fn is_first_observation(&self, check: &str, origin: &str) -> bool {
        locked(&self.record).observed.insert(format!("{check} {origin}"))
    }

    pub fn keep_matrix(&self, mut matrix: AccessMatrix) {
        matrix.identities.iter_mut().for_each(|name| *name = self.safe(name, 120));
        matrix.rows.iter_mut().for_each(|row| row.endpoint = self.safe(&row.endpoint, 600));
        locked(&self.record).access = Some(matrix);
    }

    pub fn note(&self, change: impl FnOnce(&mut RecordedState)) {
        change(&mut locked(&self.record));
    }

    pub fn read<T>(&self, part: impl FnOnce(&RecordedState) -> T) -> T {
        part(&locked(&self.record))
    }

    /// Records a reason why the scan will end as incomplete. The scan continues.
    pub fn mark_incomplete(&self, reason: &str) {
        let reason = self.safe(reason, 600);
        let gaps = &mut locked(&self.record).gaps;
        if !gaps.contains(&reason) {
            gaps.push(reason);
        }
    }

    /// Masks secrets in the text, and shortens it to one line.
    pub fn safe(&self, text: &str, limit: usize) -> String {
        text::line(&locked(&self.secrets).shown_unless_word(text), limit)
    }
}
