//! The report for management: a period's posture, for an organisation or one of its applications.

use std::cmp::Ordering;

use async_graphql::Enum;
use chrono::{DateTime, NaiveDate, TimeDelta, Utc};
use parapet_scanner::{Severity, SeverityCounts, text::count};
use parapet_values::word_enum;

use crate::{Format, Written, document, html, pdf};

word_enum! {
    /// A portfolio report's file format.
    #[derive(Default, Enum)]
    pub enum PortfolioFormat {
        /// A PDF document.
        #[default]
        Pdf = "pdf",
        /// A single self-contained HTML file.
        Html = "html",
    }
}

impl From<PortfolioFormat> for Format {
    fn from(format: PortfolioFormat) -> Self {
        match format {
            PortfolioFormat::Pdf => Self::Pdf,
            PortfolioFormat::Html => Self::Html,
        }
    }
}

pub struct Portfolio {
    /// The organisation's name, and the application's if the report is about one.
    pub subject: String,
    pub first_day: NaiveDate,
    pub last_day: NaiveDate,
    pub made_at: DateTime<Utc>,
    pub totals: Totals,
    /// The risk score at the end of the day before the period.
    pub earlier_risk_score: u8,
    pub earlier_open: u32,
    pub reopened: u32,
    /// The open findings at the end of each day.
    pub trend: Vec<SeverityCounts>,
    pub time_to_fix: Vec<FixTime>,
    /// The worst first. Empty if the report is about one application.
    pub applications: Vec<ApplicationLine>,
    pub assignees: Vec<AssigneeLine>,
    /// The worst of the overdue findings.
    pub overdue: Vec<OverdueLine>,
    pub gaps: Vec<CoverageGap>,
}

/// `risk_score` and `open` are as of the end of the period, and `overdue` as of when the report is made.
#[derive(Clone, Copy)]
pub struct Totals {
    pub risk_score: u8,
    pub open: SeverityCounts,
    pub new: u32,
    pub fixed: u32,
    pub overdue: SeverityCounts,
    /// Over the latest scan of each URL in the period.
    pub inputs: u32,
    pub inputs_tested: u32,
}

pub struct FixTime {
    pub severity: Severity,
    pub fixed: u32,
    pub mean: TimeDelta,
    pub allowed: Option<TimeDelta>,
}

pub struct ApplicationLine {
    pub name: String,
    pub owner: Option<String>,
    pub totals: Totals,
}

pub struct AssigneeLine {
    pub assignee: Option<String>,
    pub open: u32,
    pub overdue: u32,
}

pub struct OverdueLine {
    pub severity: Severity,
    pub title: String,
    pub url: String,
    pub application: Option<String>,
    pub assignee: Option<String>,
    pub due_at: DateTime<Utc>,
}

/// A target or an application that was not scanned, or was scanned poorly.
pub struct CoverageGap {
    pub subject: String,
    pub problem: String,
}

impl Portfolio {
    pub fn write(&self, format: PortfolioFormat) -> Written {
        let document = document::of_portfolio(self);
        match format {
            PortfolioFormat::Pdf => pdf::write(&document),
            PortfolioFormat::Html => Ok(html::write(&document)),
        }
    }

    pub fn period(&self) -> String {
        format!("{} to {}", document::day(self.first_day), document::day(self.last_day))
    }

    /// The report in a few sentences.
    pub fn summary(&self) -> String {
        let Totals { risk_score, open, new, fixed, overdue, .. } = self.totals;
        let earlier = self.earlier_risk_score;
        let risk = match risk_score.cmp(&earlier) {
            Ordering::Less => format!("The risk score fell from {earlier} to {risk_score}"),
            Ordering::Equal => format!("The risk score stayed at {risk_score}"),
            Ordering::Greater => format!("The risk score rose from {earlier} to {risk_score}"),
        };
        format!(
            "{risk} of 100. The period ended with {}, {} of high or critical severity. It had {new} new, {} reopened \
             and {fixed} fixed. Overdue today: {}. Not scanned or poorly covered: {}.",
            count(open.total() as usize, "open finding"),
            open.critical + open.high,
            self.reopened,
            overdue.total(),
            self.gaps.len(),
        )
    }
}
