//! A finding: a vulnerability and the evidence for it.

use async_graphql::{Enum, SimpleObject};
use parapet_values::{word_column, word_enum};
use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::ToSchema;

use crate::model::{mask_tokens, text};

word_enum! {
    /// How serious a vulnerability is.
    #[derive(Enum)]
    pub enum Severity {
        /// Worth knowing; nothing to fix.
        Info = "info",
        /// A missing safeguard that matters only in combination with another vulnerability.
        Low = "low",
        /// Exploitable with some help from the victim or the network.
        Medium = "medium",
        /// Gives an attacker accounts, files or source code.
        High = "high",
        /// Gives an attacker the application's data or its secrets.
        Critical = "critical",
    }
}

word_enum! {
    /// How sure the scanner is.
    #[derive(Enum)]
    pub enum Confidence {
        /// A sign that a person should look at.
        Tentative = "tentative",
        /// Strong evidence, short of a demonstration.
        Firm = "firm",
        /// Seen directly, or demonstrated by a controlled experiment.
        Confirmed = "confirmed",
    }
}
word_column!(Confidence);

word_enum! {
    /// The part that an exchange plays in a proof.
    #[derive(Enum)]
    pub enum ExchangeRole {
        /// An ordinary request whose response shows the vulnerability.
        Observation = "observation",
        /// The request as the application expects it.
        Baseline = "baseline",
        /// The request that triggers the vulnerability.
        Probe = "probe",
        /// A similar request that must not trigger it.
        Control = "control",
        /// The probe again, with a fresh marker.
        Repeat = "repeat",
    }
}

/// One vulnerability, however many URLs show it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, SimpleObject)]
#[schema(as = Weakness)]
#[graphql(name = "Weakness")]
pub struct Finding {
    /// The signature plus the origin. Identifies the vulnerability on one deployment.
    pub fingerprint: String,
    /// The check, URL shape and input. Identifies the vulnerability on any deployment.
    pub signature: String,
    /// The id of the check that found it.
    pub check: String,
    /// What is wrong, in a line.
    pub title: String,
    /// How serious the vulnerability is.
    pub severity: Severity,
    /// How certain it is that the vulnerability is real.
    pub confidence: Confidence,
    /// Its number in the Common Weakness Enumeration, or 0 where another tool gave none.
    pub cwe: u32,
    /// The HTTP method of the request that shows it.
    pub method: String,
    /// Where it was seen.
    pub url: String,
    /// The input or cookie concerned.
    pub parameter: Option<String>,
    /// The evidence for it.
    pub evidence: Evidence,
    /// How to fix it.
    pub remediation: String,
    /// The exact location, for a retest. It is not part of a report.
    #[serde(skip)]
    #[graphql(skip)]
    pub location: Option<crate::model::FindingLocation>,
}

impl Finding {
    /// Sanitises an imported finding, so that its text is masked, printable and bounded like that of a scan's own findings.
    pub fn cleaned(self) -> Self {
        let prose =
            |prose: &str, limit| text::shortened(text::printable(&mask_tokens(prose)).trim_end(), limit);
        let exchanges = self.evidence.exchanges.into_iter().take(8).map(|exchange| {
            let response = text::printable(&mask_tokens(&exchange.response));
            let highlight = exchange.highlight;
            let highlight = highlight.map(|marked| text::printable(&mask_tokens(&marked)));
            let place = highlight.as_ref().and_then(|marked| response.find(marked)).unwrap_or_default();
            let response = text::around(&response, place, 12_000, 12_000);
            Exchange {
                role: exchange.role,
                request: prose(&exchange.request, 24_000),
                highlight: highlight.filter(|marked| !marked.is_empty() && response.contains(marked)),
                response,
            }
        });
        // A command that is cut short could leave a quote open.
        let curl =
            Some(text::printable(&mask_tokens(&self.evidence.curl))).filter(|curl| curl.len() <= 40_000);
        Self {
            fingerprint: text::line(&self.fingerprint, 100),
            signature: text::line(&self.signature, 100),
            check: text::line(&self.check, 200),
            title: text::line(&mask_tokens(self.title.trim()), 300),
            cwe: if self.cwe < 100_000 { self.cwe } else { 0 },
            method: text::line(&self.method, 20),
            url: text::line(&mask_tokens(self.url.trim()), 2100),
            parameter: self.parameter.map(|name| text::line(&name, 200)).filter(|name| !name.is_empty()),
            evidence: Evidence {
                summary: prose(&self.evidence.summary, 10_000),
                exchanges: exchanges.collect(),
                curl: curl.unwrap_or_default(),
            },
            remediation: prose(&self.remediation, 10_000),
            location: None,
            ..self
        }
    }

    /// The scheme, host and port of `url`, if that is an HTTP or HTTPS URL.
    pub fn origin(&self) -> Option<String> {
        let url = Url::parse(&self.url).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
        Some(url.origin().ascii_serialization())
    }
}

/// The evidence for a finding.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, SimpleObject)]
pub struct Evidence {
    /// Why the exchanges prove it.
    pub summary: String,
    /// The requests and responses, with secrets masked.
    pub exchanges: Vec<Exchange>,
    /// A shell command that reproduces it.
    pub curl: String,
}

/// A request and its response, as shortened HTTP text.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, SimpleObject)]
pub struct Exchange {
    /// The part that it plays in the proof.
    pub role: ExchangeRole,
    /// What was sent.
    pub request: String,
    /// What came back.
    pub response: String,
    /// The decisive part of `response`.
    pub highlight: Option<String>,
}
