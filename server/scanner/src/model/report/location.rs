//! Where a vulnerability was found, precisely enough to retest it and to determine whether another scan tested it.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use url::{Position, Url};

use super::ResponseOutline;
use crate::model::{
    CoverageEntry, CoverageStatus, Endpoint, Input, Phase, Secrets, digest,
    http::url_tokens::without_session_id, shape,
};

/// The check and the request behind a finding. It holds no credential.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FindingLocation {
    pub(crate) check: String,
    pub(crate) subject: CheckSubject,
    /// A digest of what the check examined. A later scan covers this finding only if
    /// [`crate::Outcome::examined_digests`] has it.
    #[serde(rename = "sight")]
    pub(crate) examined: String,
    /// Whether it was found by an experiment that only a full scan runs.
    pub(crate) is_deep: bool,
    /// `None` for a finding that was stored without one.
    #[serde(default)]
    pub(crate) control: Option<Box<LocationControl>>,
}

/// How the application behaved, and which users the scan had, when a finding was made.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct LocationControl {
    /// The target's front page.
    pub site: ResponseOutline,
    /// The response to the ordinary request, where the check has one.
    pub page: Option<ResponseOutline>,
    /// The response depended on the input, other than by reflecting it.
    pub reacts: bool,
    pub user: String,
    pub other_users: usize,
    pub had_description: bool,
    /// If set, the reason why later scans cannot repeat the experiment on demand.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unrepeatable: Option<String>,
}

impl LocationControl {
    /// Whether `page` still has the content of the page that had the finding. `site` is the current front page.
    pub fn has_content(&self, page: &ResponseOutline, site: &ResponseOutline) -> bool {
        self.page.as_ref().is_none_or(|then| page.keeps_content(then, &[&self.site, site]))
    }

    /// Whether `page` is the page that had the finding, with nothing added. This is the only control for an input that
    /// has no visible effect.
    pub fn is_unchanged(&self, page: &ResponseOutline, site: &ResponseOutline) -> bool {
        let is_same =
            |then: &ResponseOutline| page.is_like(then) && page.adds_nothing(then, &[&self.site, site]);
        self.page.as_ref().is_some_and(is_same) && self.has_content(page, site)
    }
}

impl FindingLocation {
    /// Returns the location to store when a finding is seen again. One recorded during an outage must not replace the
    /// earlier control, which is needed to recognise a fix.
    pub(crate) fn replacing(mut self, earlier: &Self) -> Self {
        let Some((now, then)) = self.control.as_mut().zip(earlier.control.as_ref()) else { return self };
        if now.site.may_be_outage_of(&then.site) {
            return earlier.clone();
        }
        if now.page.is_none() && self.examined == earlier.examined {
            now.page.clone_from(&then.page);
        }
        self
    }

    pub(crate) fn place(&self) -> String {
        self.subject.place(&self.check)
    }

    pub(crate) fn route(&self) -> String {
        self.subject.route(&self.check)
    }

    /// Whether `seen` is what the check examined when it made the finding.
    pub(crate) fn matches_examined(&self, seen: &str) -> bool {
        self.examined == examined_digest(&self.check, seen, self.is_deep)
    }
}

/// A short digest of a check, what it examined, and whether the experiment needs a full scan.
pub(crate) fn examined_digest(check: &str, seen: &str, is_deep: bool) -> String {
    digest(&[check, seen, if is_deep { "deep" } else { "" }])[..12].into()
}

/// What a check examined.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum CheckSubject {
    /// A response to a GET, or else to a step of the login or to a probe that was posted.
    Answer {
        url: Url,
        is_read: bool,
        #[serde(default)]
        is_probe: bool,
    },
    Directory(Url),
    /// With its one input, where the check varies one.
    Endpoint(Box<Endpoint>),
}

impl CheckSubject {
    pub fn request(&self) -> (&str, &Url) {
        match self {
            Self::Answer { url, .. } | Self::Directory(url) => ("GET", url),
            Self::Endpoint(endpoint) => (endpoint.method(), &endpoint.url),
        }
    }

    pub fn input(&self) -> Option<&Input> {
        if let Self::Endpoint(endpoint) = self { endpoint.inputs.first() } else { None }
    }

    /// Its endpoint, as the ledger names it.
    pub fn endpoint(&self) -> String {
        match self {
            Self::Answer { url, .. } | Self::Directory(url) => shape::label("GET", url),
            Self::Endpoint(endpoint) => endpoint.label(),
        }
    }

    /// Its method, route and input, based on the URL's shape alone.
    pub fn location_by_url(&self) -> String {
        let (method, url) = self.request();
        let Some(input) = self.input() else { return format!("{method} {}", shape::of_route(url, None)) };
        Input { shape: shape::of_route(url, Some(&input.name)), ..input.clone() }.identity(method)
    }

    /// A key for its endpoint and input, regardless of the check.
    pub fn line(&self) -> String {
        line_key(&self.endpoint(), self.input().map(Input::label).as_deref())
    }

    /// A key for a check's experiment on any page of this shape.
    pub fn route(&self, check: &str) -> String {
        digest(&[check, &self.line()])
    }

    /// A key for a check's experiment on this exact page.
    pub fn place(&self, check: &str) -> String {
        let page = if let Self::Endpoint(endpoint) = self {
            endpoint.page_url_without_query()
        } else {
            without_session_id(self.request().1.path())
        };
        digest(&[&self.route(check), page])
    }

    /// A key for its page, regardless of the method, the input and the check.
    pub fn page(&self) -> String {
        digest(&["page", without_session_id(&self.request().1[..Position::AfterPath])])
    }

    pub fn without_secrets(&self, secrets: &Secrets) -> Self {
        let masked = |url: &Url| Endpoint::new(url.clone()).without_secrets(secrets).url;
        match self {
            Self::Answer { url, is_read, is_probe } => {
                Self::Answer { url: masked(url), is_read: *is_read, is_probe: *is_probe }
            }
            Self::Directory(url) => Self::Directory(masked(url)),
            Self::Endpoint(endpoint) => Self::Endpoint(endpoint.without_secrets(secrets).into()),
        }
    }
}

/// The name of a finding's endpoint in the ledger. Without a stored location, it is derived from the finding's URL.
pub fn ledger_endpoint(location: Option<&FindingLocation>, method: &str, url: &str) -> String {
    match location.map(|location| &location.subject) {
        Some(subject) => subject.endpoint(),
        None => Url::parse(url).map_or_else(|_| format!("{method} {url}"), |url| shape::label(method, &url)),
    }
}

/// The ledger entries that reached a verdict, and digests of what the checks examined.
///
/// This is for comparing any two scans. Only a [`crate::Recheck`], which also uses controls, marks a finding as fixed.
#[derive(Debug, Default)]
pub struct TestedLocations {
    lines: HashSet<(String, Option<String>, String)>,
    checks_by_origin: HashSet<(String, String)>,
    examined_digests: HashSet<String>,
}

impl TestedLocations {
    pub fn new(ledger: Vec<CoverageEntry>, examined_digests: Vec<String>) -> Self {
        let mut reached =
            Self { examined_digests: examined_digests.into_iter().collect(), ..Self::default() };
        for entry in ledger.into_iter().filter(|entry| entry.status == CoverageStatus::Tested) {
            if let Some(Ok(url)) = entry.endpoint.split_once(' ').map(|(_, url)| Url::parse(url)) {
                reached.checks_by_origin.insert((url.origin().ascii_serialization(), entry.check.clone()));
            }
            reached.lines.insert((entry.endpoint, entry.input, entry.check));
        }
        reached
    }

    /// Whether the scan ran the finding's check at this location, and would therefore have seen the vulnerability.
    pub fn covers(&self, FindingLocation { check, subject, examined, .. }: &FindingLocation) -> bool {
        // A ledger entry is not enough: it names a URL shape, so a sibling page or a maintenance notice would match.
        if !self.examined_digests.contains(examined) {
            return false;
        }
        let has = |endpoint, input, check: &str| self.lines.contains(&(endpoint, input, check.to_owned()));
        match subject {
            // A passive check has one entry for a whole origin, so the page itself must also have been fetched.
            CheckSubject::Answer { url, is_read, .. } => {
                self.checks_by_origin.contains(&(url.origin().ascii_serialization(), check.clone()))
                    && (!is_read
                        || [Phase::Crawl, Phase::Api]
                            .iter()
                            .any(|by| has(shape::label("GET", url), None, by.as_str())))
            }
            CheckSubject::Directory(url) => has(shape::label("GET", url), None, check),
            CheckSubject::Endpoint(endpoint) => {
                has(endpoint.label(), endpoint.inputs.first().map(|input| input.label()), check)
            }
        }
    }
}

/// A key for a ledger entry's endpoint and input, regardless of the check.
pub(crate) fn line_key(endpoint: &str, input: Option<&str>) -> String {
    digest(&[endpoint, input.unwrap_or_default()])
}
