//! Proves that an interpreter evaluates an input, by sending two kinds of value that only it could distinguish.
//!
//! The "good" kind is true or valid, and the "bad" kind is false or invalid. The experiment looks for words that appear
//! in every response to one kind and in no response to the other, over enough trials to rule out chance. Both kinds
//! consist of the same words and punctuation, so a filter or an echo treats them alike.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use rand::RngExt;

use super::{
    Experiment,
    compare::{TIMES, Words, bare, new_words, split, words},
};
use crate::{
    client::{Draft, Untested},
    model::{
        ExchangeRole::{Baseline, Control, Probe, Repeat},
        Response, Value,
    },
};

/// A word that appears at random has a chance of 1 in 2^24, about sixteen million, of surviving this many trials.
pub(crate) const TRIALS: u32 = 24;

const ERROR_WORDS: &[&str] = &["error", "invalid", "exception", "unsupported", "unknown"];

/// What the two kinds of value differ in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Difference {
    /// A condition is true, which leaves the response as it was, or false.
    Truth,
    /// The syntax is valid or invalid, in a context that the marker alone breaks.
    Syntax,
    /// The syntax is valid or invalid, in a context that only a quote breaks.
    QuotedSyntax,
    /// A file is missing, like the one with the marker in its name, or it exists.
    Existence,
}

/// A suffix for a value, in which `{A}` and `{B}` are replaced with different numbers.
pub(crate) struct Syntax {
    pub valid: &'static str,
    /// The same characters in another order, then in the same order with a word misspelt. Trials alternate between the
    /// two, and a parser rejects both. Code that only splits a list or counts brackets may reject the first, but
    /// accepts the second.
    pub invalid: &'static [&'static str],
}

/// One value of either kind.
pub(crate) struct Trial {
    pub operator: Option<&'static str>,
    pub text: String,
}

/// The evidence from a successful experiment.
pub(crate) struct Contrast {
    baseline: Arc<Response>,
    probes: [Arc<Response>; 2],
    controls: [Arc<Response>; 2],
    /// A word that only the responses to the probes contain.
    shown: String,
    /// A word that only the responses to the controls contain.
    hidden: String,
}

impl Contrast {
    /// Swaps probes and controls, for an experiment in which the ordinary response is the control.
    pub fn reversed(self) -> Self {
        Self { probes: self.controls, controls: self.probes, shown: self.hidden, hidden: self.shown, ..self }
    }

    pub fn prove(&self, draft: Draft) -> Draft {
        let [probe, repeat] = &self.probes;
        let draft =
            draft.comparison().step(Baseline, &self.baseline).step(Probe, probe).highlight(&self.shown);
        draft
            .step(Control, &self.controls[0])
            .highlight(&self.hidden)
            .step(Repeat, repeat)
            .highlight(&self.shown)
    }
}

/// The responses to one kind of value.
#[derive(Default)]
struct Side {
    /// The first and the latest, as evidence.
    responses: Vec<Arc<Response>>,
    always: Words,
    ever: Words,
}

impl Side {
    fn add(&mut self, response: Arc<Response>, words: Words) {
        if self.responses.is_empty() {
            self.always.clone_from(&words);
        }
        self.always.retain(|word| words.contains(word));
        self.ever.extend(words);
        self.responses.truncate(1);
        self.responses.push(response);
    }

    /// The words that this side always has and the other never.
    fn only<'a>(&'a self, other: &'a Self) -> Vec<&'a String> {
        self.always.difference(&other.ever).collect()
    }
}

/// Replaces `{A}` and `{B}` with random numbers, which are equal if `are_equal` is set.
fn filled(template: &str, are_equal: bool) -> String {
    // Both numbers always have four digits, so the two kinds of value have the same length.
    let a: u32 = rand::rng().random_range(1000..9000);
    let b = if are_equal { a } else { a + rand::rng().random_range(1..1000) };
    template.replace("{A}", &a.to_string()).replace("{B}", &b.to_string())
}

/// The words that a value's punctuation becomes when percent-encoded in a link. Which of them appear as separate words
/// depends on the order of the punctuation.
fn escapes_of(text: &str) -> impl Iterator<Item = String> {
    let punctuation = text.bytes().filter(|byte| !byte.is_ascii_alphanumeric());
    punctuation.map(|byte| format!("{byte:02x}"))
}

impl Experiment<'_> {
    /// Adds a condition to the value, which is true where `{A}` equals `{B}`.
    pub async fn by_condition(&self, condition: &str) -> Result<Option<Contrast>, Untested> {
        self.contrast(Difference::Truth, |is_true| self.extended(&filled(condition, is_true))).await
    }

    /// Adds valid or invalid syntax to the value.
    pub async fn by_syntax(
        &self,
        difference: Difference,
        Syntax { valid, invalid }: Syntax,
    ) -> Result<Option<Contrast>, Untested> {
        self.by_templates(
            difference,
            &format!("{{V}}{valid}"),
            &invalid.iter().map(|it| format!("{{V}}{it}")).collect::<Vec<_>>(),
        )
        .await
    }

    /// Like [`Self::by_syntax`], for whole values in which `{V}` stands for the original value.
    pub async fn by_templates(
        &self,
        difference: Difference,
        valid: &str,
        invalid: &[String],
    ) -> Result<Option<Contrast>, Untested> {
        let next_invalid = AtomicUsize::new(0);
        self.contrast(difference, |is_valid| {
            let template =
                if is_valid { valid } else { &invalid[next_invalid.fetch_add(1, Relaxed) % invalid.len()] };
            Trial { operator: None, text: filled(template, false).replace("{V}", &self.original) }
        })
        .await
    }

    fn extended(&self, added: &str) -> Trial {
        Trial { operator: None, text: format!("{}{added}", self.original) }
    }

    /// Runs the trials. `make(true)` returns a new good value, and `make(false)` a new bad one.
    ///
    /// If the good values vary, the bad ones must too. Otherwise any page that shows a digest of its input tells them apart.
    pub async fn contrast(
        &self,
        difference: Difference,
        make: impl Fn(bool) -> Trial,
    ) -> Result<Option<Contrast>, Untested> {
        let (baseline, marked) = self.ordinary_words();
        let ordinary: &[&Words] = match difference {
            Difference::QuotedSyntax => &[baseline, marked],
            Difference::Existence => &[marked],
            Difference::Truth | Difference::Syntax => &[baseline],
        };
        let is_usual = |word: &&&String| ordinary.iter().any(|words| words.contains(**word));
        let is_unusual = |word: &&&String| ordinary.iter().any(|words| !words.contains(**word));
        let mut good = Side::default();
        let mut bad = Side::default();
        let mut sent = Words::new();
        // On a page that ignores the marker, a true condition changes nothing whether or not it is evaluated. Starting
        // with a false condition lets the experiment end after one request.
        let starts_with_bad = difference == Difference::Truth && !self.is_full() && !self.reacts();
        for number in 0..TRIALS {
            // The Thue–Morse sequence has no period, so round-robin servers cannot imitate it.
            let is_good = number.count_ones() % 2 == u32::from(starts_with_bad);
            let Trial { operator, text } = make(is_good);
            let response = self
                .send_value(operator.map_or(Value::Text(&text), |operator| Value::Operator(operator, &text)))
                .await?;
            let seen = words(&response);
            if number == 0
                && !is_good
                && !self.responses_differ(baseline, &seen, &format!("{text} {}", self.own_words()))
            {
                return Ok(None);
            }
            if is_good
                && (!self.has_usual_status(difference, &response)
                    || (number == 0 && !self.is_promising(difference, &seen, &text).await?))
            {
                return Ok(None);
            }
            let added = split(&text).filter(|word| split(&self.original).all(|own| own != *word));
            sent.extend(added.chain(operator.into_iter().flat_map(split)).map(str::to_lowercase));
            sent.extend(escapes_of(&text));
            if is_good { &mut good } else { &mut bad }.add(response, seen);
            for side in [&mut good, &mut bad] {
                // An echo may be in capitals.
                side.always.retain(|word| !sent.contains(&bare(word).to_lowercase()));
            }
            let can_still_differ = good.only(&bad).iter().any(|it| is_usual(&it))
                || bad.only(&good).iter().any(|it| is_unusual(&it));
            if number > 0 && !can_still_differ {
                return Ok(None);
            }
        }
        // An error for the good values too means that another language's parser rejects both kinds, in different words.
        let is_new_error_word = |word: &String| {
            ERROR_WORDS.contains(&word.to_lowercase().as_str())
                && ordinary.iter().all(|it| !it.contains(word))
        };
        if good.always.iter().any(is_new_error_word) {
            return Ok(None);
        }
        // A filter that blocks every tautology also distinguishes the two kinds, but its block page is not the ordinary
        // page. So at least 90% of the distinguishing words must agree with the ordinary response.
        let shown = good.only(&bad);
        let hidden = bad.only(&good);
        let agreeing = shown.iter().filter(is_usual).count() + hidden.iter().filter(is_unusual).count();
        let longest = |words: &[&String]| {
            let word = words.iter().max_by_key(|word| (!word.contains(TIMES), word.len(), **word));
            word.map(|word| bare(word).to_owned()).unwrap_or_default()
        };
        Ok(match (good.responses.as_slice(), bad.responses.as_slice()) {
            ([probe, repeat], [control, again]) if agreeing * 10 >= (shown.len() + hidden.len()) * 9 => {
                Some(Contrast {
                    baseline: self.baseline.clone(),
                    probes: [probe.clone(), repeat.clone()],
                    controls: [control.clone(), again.clone()],
                    shown: longest(&shown),
                    hidden: longest(&hidden),
                })
            }
            _ => None,
        })
    }

    /// Whether a probe was handled like a valid value, which makes the full series of trials worthwhile.
    pub async fn was_handled_as_valid(
        &self,
        difference: Difference,
        response: &Arc<Response>,
        text: &str,
    ) -> Result<bool, Untested> {
        Ok(self.has_usual_status(difference, response)
            && self.is_promising(difference, &words(response), text).await?)
    }

    /// Whether the response has the same statuses as the response to a harmless value, before and after any redirect.
    fn has_usual_status(&self, difference: Difference, response: &Arc<Response>) -> bool {
        let statuses = |response: &Arc<Response>| (response.first().status, response.status);
        let is_like = |harmless| statuses(response) == statuses(harmless);
        match difference {
            Difference::QuotedSyntax => is_like(&self.baseline) || is_like(&self.marked),
            Difference::Existence => is_like(&self.marked),
            Difference::Truth | Difference::Syntax => is_like(&self.baseline),
        }
    }

    /// Whether the first good value restored anything that the marker or the quotes had removed from the page.
    async fn is_promising(&self, difference: Difference, seen: &Words, text: &str) -> Result<bool, Untested> {
        let (baseline, marked) = self.ordinary_words();
        let sent = format!("{} {}", if self.is_echoed() { text } else { "" }, self.own_words());
        Ok(match difference {
            Difference::QuotedSyntax => self.responses_differ(seen, &words(&*self.quoted().await?), &sent),
            Difference::Existence => !self.responses_differ(marked, seen, &format!("{text} {sent}")),
            _ if !self.reacts() || self.loses_original() => true,
            _ => {
                let undoes = |broken: &Words| {
                    self.responses_differ(broken, seen, &sent)
                        && (new_words(baseline, broken, &sent).any(|lost| seen.contains(lost))
                            || new_words(broken, baseline, &sent).any(|new| !seen.contains(new)))
                };
                // MySQL reads '7abc' as 7, so the marker may seem to matter only because the page changes by itself.
                let quoted = self.quoted.get().and_then(|it| it.as_ref().ok());
                let is_number = self.original.starts_with(|c: char| c.is_ascii_digit());
                let quoted = quoted.map(|quoted| words(quoted));
                // The same response as to the quotes means that the same validation rejected this value.
                let is_refused = quoted.as_ref().is_some_and(|it| {
                    self.responses_differ(baseline, it, &sent) && !self.responses_differ(it, seen, &sent)
                });
                !is_refused && (undoes(marked) || quoted.is_some_and(|quoted| is_number && undoes(&quoted)))
            }
        })
    }
}
