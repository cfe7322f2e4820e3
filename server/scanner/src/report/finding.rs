//! A weakness, with the evidence for it.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

crate::word_enum! {
    /// How bad a weakness is.
    pub enum Severity {
        /// Worth knowing; nothing to fix.
        Info = "info",
        /// A missing safeguard that matters only beside another weakness.
        Low = "low",
        /// Exploitable with some help from the victim or the network.
        Medium = "medium",
        /// Gives an attacker accounts, files or source code.
        High = "high",
        /// Gives an attacker the application's data or its secrets.
        Critical = "critical",
    }
}

crate::word_enum! {
    /// How sure the scanner is.
    pub enum Confidence {
        /// A sign that a person should look at.
        Tentative = "tentative",
        /// Strong evidence, short of a demonstration.
        Firm = "firm",
        /// Seen directly, or demonstrated by a controlled experiment.
        Confirmed = "confirmed",
    }
}

crate::word_enum! {
    /// The part that an exchange plays in a proof.
    pub enum ExchangeRole {
        /// An ordinary request whose answer shows the weakness.
        Observation = "observation",
        /// The request as the application expects it.
        Baseline = "baseline",
        /// The request that provokes the weakness.
        Probe = "probe",
        /// A similar request that must not provoke it.
        Control = "control",
        /// The probe again, with a fresh marker.
        Repeat = "repeat",
    }
}

/// One weakness, however many URLs show it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Finding {
    /// The signature plus the origin: the same weakness on the same deployment.
    pub fingerprint: String,
    /// The check, URL shape and input: the same weakness on any deployment.
    pub signature: String,
    /// The id of the check that found it.
    pub check: String,
    /// What is wrong, in a line.
    pub title: String,
    pub severity: Severity,
    pub confidence: Confidence,
    /// Its number in the Common Weakness Enumeration.
    pub cwe: u32,
    /// The HTTP method of the request that shows it.
    pub method: String,
    /// Where it was seen.
    pub url: String,
    /// The input or cookie concerned.
    pub parameter: Option<String>,
    pub evidence: Evidence,
    /// How to fix it.
    pub remediation: String,
    /// For a retest. It is not part of a report.
    #[serde(skip)]
    pub spot: Option<crate::Spot>,
}

/// Why a finding is believed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Evidence {
    /// Why the exchanges prove it.
    pub summary: String,
    /// The requests and answers, with secrets masked.
    pub exchanges: Vec<Exchange>,
    /// A shell command that shows it again.
    pub curl: String,
}

/// A request and its answer, as shortened HTTP text.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Exchange {
    pub role: ExchangeRole,
    /// What was sent.
    pub request: String,
    /// What came back.
    pub response: String,
    /// The decisive part of `response`.
    pub highlight: Option<String>,
}
