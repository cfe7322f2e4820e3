//! A human-readable report, as a list of blocks. `pdf` and `html` each render it.

mod compliance;
mod finding;
mod journal;
mod portfolio;
mod scan;

use chrono::{DateTime, NaiveDate, Utc};
use parapet_scanner::{Severity, SeverityCounts};

use crate::{Report, report::label};

pub(crate) use self::{compliance::of_compliance, portfolio::of_portfolio, scan::of_scan};

pub(crate) struct Document {
    pub title: String,
    /// What was scanned.
    pub subject: String,
    /// The facts shown under the title.
    pub particulars: Facts,
    pub made_at: DateTime<Utc>,
    /// Whether the PDF begins with a page for its title and contents.
    pub has_cover: bool,
    pub blocks: Vec<Block>,
}

pub(crate) type Facts = Vec<(&'static str, String)>;

pub(crate) enum Block {
    Section(&'static str),
    /// The heading of one finding, chain or control.
    Entry(Badge, String),
    Caption(&'static str),
    /// A paragraph. Text between a pair of backticks is code.
    Text(String),
    Warning(String),
    Facts(Facts),
    Steps(Vec<String>),
    /// The columns' names, with their shares of the width, and the rows.
    Table(&'static [(&'static str, f32)], Vec<Vec<Cell>>),
    /// Lines of code, and the substring to highlight.
    Code(String, Option<String>),
    /// The risk score, on its scale.
    Score(u8),
    Chart(&'static str, Vec<Bar>),
    /// Headline figures, side by side.
    Figures(Vec<Figure>),
    /// A column for each day, and the labels of the first and the last.
    Trend(&'static str, Vec<Stack>, [String; 2]),
}

pub(crate) struct Figure {
    pub label: &'static str,
    pub value: String,
    pub note: String,
    pub tone: Tone,
}

/// The parts of one column, from the bottom up.
pub(crate) struct Stack(pub Vec<(u32, Tone)>);

impl Stack {
    /// The total of the tallest column, which is at least 1.
    pub fn tallest(stacks: &[Self]) -> u32 {
        stacks.iter().map(|stack| stack.0.iter().map(|(value, _)| value).sum()).max().unwrap_or(0).max(1)
    }
}

pub(crate) enum Cell {
    Text(String),
    Badge(Badge),
}

impl<T: ToString> From<T> for Cell {
    fn from(value: T) -> Self {
        Self::Text(value.to_string())
    }
}

/// A label on a coloured background, so that colour is never the only indicator.
pub(crate) struct Badge(pub String, pub Tone);

impl From<Severity> for Badge {
    fn from(severity: Severity) -> Self {
        Self(label(severity), Tone::of(severity))
    }
}

pub(crate) struct Bar {
    pub label: String,
    pub value: u32,
    pub tone: Tone,
}

/// An RGB colour. White text is legible on the named and severity colours.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Tone(pub [u8; 3]);

impl Tone {
    pub const ACCENT: Self = Self([0x2a, 0x4c, 0xc4]);
    pub const GOOD: Self = Self([0x17, 0x70, 0x44]);
    pub const NEUTRAL: Self = Self([0x56, 0x60, 0x75]);

    pub fn of(severity: Severity) -> Self {
        match severity {
            Severity::Critical => Self([0xb0, 0x15, 0x4c]),
            Severity::High => Self([0xc2, 0x41, 0x0c]),
            Severity::Medium => Self([0x8f, 0x68, 0x00]),
            Severity::Low => Self([0x14, 0x63, 0x9e]),
            Severity::Info => Self::NEUTRAL,
        }
    }

    /// The colour of the severity whose range contains the score.
    pub fn of_score(score: u8) -> Self {
        Self::of(match score {
            0 => Severity::Info,
            1..25 => Severity::Low,
            25..50 => Severity::Medium,
            50..80 => Severity::High,
            80.. => Severity::Critical,
        })
    }
}

impl Document {
    fn about(report: &Report, title: String, blocks: Vec<Block>) -> Self {
        let time = |time: DateTime<Utc>| time.format("%-d %B %Y, %H:%M UTC").to_string();
        let particulars = [
            ("Organisation", report.organisation.clone()),
            ("Scan started", Some(time(report.started_at))),
            ("Scan ended", Some(time(report.finished_at))),
            ("Outcome", Some(label(report.status))),
            ("Coverage", Some(report.summary.coverage.figure())),
            (
                "Still open",
                report.open_unseen.first().map(|worst| format!("Earlier findings, up to {}", worst.severity)),
            ),
            ("Scan id", Some(report.scan_id.to_string())),
        ];
        Self {
            title,
            subject: report.target.clone(),
            particulars: given(particulars),
            made_at: report.finished_at,
            has_cover: true,
            blocks,
        }
    }
}

fn severity_bars(counts: SeverityCounts) -> Vec<Bar> {
    let bar =
        |&severity| Bar { label: label(severity), value: counts.of(severity), tone: Tone::of(severity) };
    Severity::ALL.iter().rev().map(bar).collect()
}

fn given(facts: impl IntoIterator<Item = (&'static str, Option<String>)>) -> Facts {
    facts.into_iter().filter_map(|(term, value)| Some((term, value?))).collect()
}

/// Splits a [`Block::Text`] into parts, each with whether it is code. With an odd number of backticks, no part is code.
pub(crate) fn spans(text: &str) -> Vec<(&str, bool)> {
    match text.matches('`').count() % 2 {
        0 => text.split('`').zip([false, true].into_iter().cycle()).collect(),
        _ => vec![(text, false)],
    }
}

/// The parts of a [`Block::Code`], each with whether it is marked.
pub(crate) fn marked<'a>(code: &'a str, mark: Option<&'a str>) -> Vec<(&'a str, bool)> {
    match mark.filter(|mark| !mark.is_empty()).and_then(|mark| Some((mark, code.split_once(mark)?))) {
        Some((mark, (before, after))) => vec![(before, false), (mark, true), (after, false)],
        None => vec![(code, false)],
    }
}

pub(crate) fn day(day: NaiveDate) -> String {
    day.format("%-d %B %Y").to_string()
}
