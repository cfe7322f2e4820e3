//! Shows SQL injection by a page that follows the truth of a condition added to the value.
//!
//! Pages change by themselves, so no two answers are compared whole. The test looks for words that every true
//! condition shows and no false one does, or the reverse, over enough trials that chance cannot keep it up.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use rand::RngExt;

use super::{Verdict, draft, is_number};
use crate::{
    ExchangeRole::{Control, Probe, Repeat},
    http::Reply,
    probe::Experiment,
};

/// A word that comes and goes at random survives this many trials once in sixteen million times.
const TRIALS: u32 = 24;

/// Conditions for a number, a string, a LIKE pattern and a double-quoted string. `A` and `B` become numbers.
const NUMERIC: &str = " AND {A}={B}";
const QUOTED: [&str; 3] = ["' AND '{A}'='{B}", "%' AND '{A}%'='{B}", "\" AND \"{A}\"=\"{B}"];

/// Joins a word to how often it occurs. A row that matched may hold only words that the page has anyway.
const TIMES: char = '×';

type Words = HashSet<String>;

/// The words of an answer, with its status and the place that it redirects to.
fn words(reply: &Reply) -> Words {
    let mut counts = HashMap::<&str, usize>::new();
    for word in reply.text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
        *counts.entry(word).or_default() += 1;
    }
    let repeated =
        counts.iter().filter(|(_, count)| **count > 1).map(|(word, count)| format!("{word}{TIMES}{count}"));
    let mut words: Words = counts.keys().map(|word| word.to_string()).chain(repeated).collect();
    words.insert(format!("HTTP/1.1 {}", reply.status));
    words.extend(reply.redirect().map(|next| format!("location {}", next.path())));
    words
}

fn bare(word: &str) -> &str {
    word.split(TIMES).next().unwrap_or(word)
}

/// The answers to one kind of condition.
#[derive(Default)]
struct Side {
    replies: Vec<Arc<Reply>>,
    always: Words,
    ever: Words,
}

impl Side {
    fn add(&mut self, reply: Arc<Reply>) {
        let words = words(&reply);
        if self.replies.is_empty() {
            self.always.clone_from(&words);
        }
        self.always.retain(|word| words.contains(word));
        self.ever.extend(words);
        // The first and the latest are kept as evidence.
        self.replies.truncate(1);
        self.replies.push(reply);
    }

    /// The words that this side always has and the other never.
    fn only<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a String> {
        self.always.difference(&other.ever)
    }
}

pub(super) async fn examine(experiment: &Experiment<'_>) -> Verdict {
    let baseline = words(&experiment.baseline);
    // A value that the page ignores, or merely repeats, cannot be steering a query that shows.
    let mut changed = words(&experiment.marked);
    changed.retain(|word| !word.contains(&experiment.marker));
    let own = |word: &String| experiment.original.contains(word.as_str());
    let numeric = is_number(&experiment.original).then_some(NUMERIC);
    let is_ignored = !experiment.original.is_empty() && baseline.symmetric_difference(&changed).all(own);
    // Numbers are tried anyway: MySQL reads '7abc' as 7, which makes the marker look ignored.
    if is_ignored && numeric.is_none() {
        return Ok(None);
    }
    for condition in numeric.into_iter().chain(QUOTED) {
        if let Some(draft) = try_condition(experiment, condition, &baseline).await? {
            return Ok(Some(draft));
        }
    }
    Ok(None)
}

async fn try_condition(experiment: &Experiment<'_>, condition: &str, baseline: &Words) -> Verdict {
    let (mut when_true, mut when_false) = (Side::default(), Side::default());
    for trial in 0..TRIALS {
        // The Thue–Morse order has no period, so servers that take turns cannot imitate it.
        let is_true = trial.count_ones() % 2 == 0;
        let a: u32 = rand::rng().random_range(1000..9000);
        let b = if is_true { a } else { a + rand::rng().random_range(1..1000) };
        let added = condition.replace("{A}", &a.to_string()).replace("{B}", &b.to_string());
        let reply = experiment.send(&format!("{}{added}", experiment.original)).await?;
        if is_true && reply.status != experiment.baseline.status {
            return Ok(None);
        }
        if is_true { &mut when_true } else { &mut when_false }.add(reply);

        let is_operand = |word: &&String| [a, b].iter().any(|operand| bare(word) == operand.to_string());
        let can_still_differ = when_true.only(&when_false).any(|word| baseline.contains(word))
            || when_false
                .only(&when_true)
                .filter(|word| !is_operand(word))
                .any(|word| !baseline.contains(word));
        if trial > 0 && !can_still_differ {
            return Ok(None);
        }
    }
    // A filter that answers every tautology with its own page also tells true from false, but its "true" page
    // is not the baseline.
    let shown: Vec<_> = when_true.only(&when_false).collect();
    let hidden: Vec<_> = when_false.only(&when_true).collect();
    let against = shown.iter().filter(|word| !baseline.contains(**word)).count()
        + hidden.iter().filter(|word| baseline.contains(**word)).count();
    let ([probe, repeat], [control, _]) = (when_true.replies.as_slice(), when_false.replies.as_slice())
    else {
        return Ok(None);
    };
    if against * 10 > shown.len() + hidden.len() {
        return Ok(None);
    }
    let summary = format!(
        "A SQL condition was added to {} in {TRIALS} trials with fresh numbers. Each true one gave the ordinary \
         answer and each false one (the control) a different answer, so the database evaluates the input.",
        experiment.input.phrase()
    );
    let longest = |words: &[&String]| {
        words
            .iter()
            .max_by_key(|word| (!word.contains(TIMES), word.len(), **word))
            .map(|word| bare(word).to_owned())
    };
    let (shown, hidden) = (longest(&shown).unwrap_or_default(), longest(&hidden).unwrap_or_default());
    let draft = draft(experiment, summary).comparison().step(Probe, probe).highlight(&shown);
    Ok(Some(draft.step(Control, control).highlight(hidden).step(Repeat, repeat).highlight(shown)))
}
