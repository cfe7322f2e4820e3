//! The findings that are open when a scan starts, and what it shows about those that it does not see again.

use serde::{Deserialize, Serialize};

use super::{Finding, Outline, Spot, Subject};
use crate::model::digest;

/// What a scan needs to know of an earlier finding.
#[derive(Debug, Clone)]
pub struct OpenFinding {
    pub(crate) fingerprint: String,
    pub(crate) spot: Spot,
    pub(crate) method: String,
    pub(crate) url: String,
    pub(crate) parameter: Option<String>,
    pub(crate) title: String,
}

impl OpenFinding {
    /// `None` for one that no scan made.
    pub fn of(finding: Finding) -> Option<Self> {
        let Finding { fingerprint, spot, method, url, parameter, title, .. } = finding;
        Some(Self { fingerprint, spot: spot?, method, url, parameter, title })
    }

    /// Names the control that its check notes at its page.
    pub(crate) fn control_key(&self) -> String {
        let (method, page) = match &self.spot.subject {
            Subject::Endpoint(endpoint) => (endpoint.method(), endpoint.page_seen()),
            Subject::Answer { .. } | Subject::Directory(_) => (self.method.as_str(), self.url.as_str()),
        };
        Look::control_key(&self.spot.check, method, page)
    }
}

/// What a scan shows about an open finding that it did not see.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Recheck {
    /// It is gone. The reason is given where something was removed, rather than tested and found sound.
    Fixed(Option<String>),
    /// The scan's settings cover it, and no experiment decided.
    NotRetested(String),
    /// A scan with these settings does not look for it.
    NotCovered(String),
}

/// What a check met at the place of an open finding.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Look {
    /// The response to the ordinary request.
    pub page: Option<Outline>,
    /// The response depended on the input, other than by repeating it.
    pub reacts: bool,
    pub echoes: bool,
    /// Why a clean result proves nothing, if it does not.
    pub doubt: Option<String>,
}

impl Look {
    /// Names what a check's control request to a page was answered.
    pub fn control_key(check: &str, method: &str, page: &str) -> String {
        digest(&["control", check, method, page])
    }
}
