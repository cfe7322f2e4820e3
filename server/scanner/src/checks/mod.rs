//! The registry of checks. A check is one file and one line in [`CHECKS`].
//!
//! A check only decides whether a vulnerability is present. The engine and the client handle scope, rate limits,
//! deduplication, masking and the coverage ledger.

pub(crate) mod access;
pub(crate) mod experiment;
pub(crate) mod in_page;
mod verdict;

mod active_upload;
mod admin_data;
mod admin_interface;
mod backup_file;
mod certificate;
mod client_template_injection;
mod code_injection;
mod command_injection;
mod cookie_httponly;
mod cookie_samesite;
mod cookie_secure;
mod cors;
mod csp;
mod csrf;
mod custom;
mod debug_endpoint;
mod deserialisation;
mod directory_listing;
mod dom_destination;
mod dom_xss;
mod exposed_env;
mod exposed_git;
mod exposed_passwords;
mod exposed_vcs;
mod files;
mod framing;
mod function_access;
mod graphql_introspection;
mod header_injection;
mod host_header;
mod hsts;
mod jsonp;
mod jwt;
mod ldap_injection;
mod leaked_secret;
mod mass_assignment;
mod missing_authentication;
mod mixed_content;
mod multiplication;
mod nosql_injection;
mod object_access;
mod old_tls;
mod open_redirect;
mod path_traversal;
mod plain_http;
mod predictable_session;
mod private_caching;
mod prototype_pollution;
mod reflected_xss;
mod risky_methods;
mod script_integrity;
mod server_side_request;
mod session_fixation;
mod session_in_url;
mod sniffing;
mod source_backup;
mod source_map;
mod sql_injection;
mod stack_trace;
mod stored_xss;
mod technology;
mod template_injection;
mod vulnerable_component;
mod xml_entities;
mod xpath_injection;

use std::sync::{Arc, Mutex};

use async_graphql::Enum;
use cookie_store::RawCookie;
use futures::future::BoxFuture;
use parapet_values::word_enum;
use url::Url;
pub(crate) use verdict::{
    ControlResponse, Examined, catching_panics, record_verdict, report, subject_for_input,
};

use self::{access::Replay, experiment::Experiment, in_page::PageExperiment};
use crate::{
    client::{Draft, Rule, Session, Untested},
    model::{Depth, Endpoint, Input, Plan, Response, Secrets, Severity, cookies},
};

/// Every check, in the order in which they run. `stored_xss` must precede `reflected_xss`, and `sql_injection` must
/// precede `code_injection`: the later check of each pair skips work when the earlier one has a finding.
pub static CHECKS: &[Check] = &[
    plain_http::CHECK,
    certificate::CHECK,
    old_tls::CHECK,
    hsts::CHECK,
    csp::CHECK,
    framing::CHECK,
    sniffing::CHECK,
    cookie_httponly::CHECK,
    cookie_secure::CHECK,
    cookie_samesite::CHECK,
    private_caching::CHECK,
    mixed_content::CHECK,
    script_integrity::CHECK,
    risky_methods::CHECK,
    host_header::CHECK,
    technology::CHECK,
    vulnerable_component::CHECK,
    directory_listing::CHECK,
    source_map::CHECK,
    stack_trace::CHECK,
    leaked_secret::CHECK,
    exposed_passwords::CHECK,
    admin_data::CHECK,
    exposed_git::CHECK,
    exposed_vcs::CHECK,
    exposed_env::CHECK,
    backup_file::CHECK,
    source_backup::CHECK,
    debug_endpoint::CHECK,
    admin_interface::CHECK,
    graphql_introspection::CHECK,
    cors::CHECK,
    jsonp::CHECK,
    stored_xss::CHECK,
    reflected_xss::CHECK,
    sql_injection::CHECK,
    nosql_injection::CHECK,
    command_injection::CHECK,
    template_injection::CHECK,
    code_injection::CHECK,
    deserialisation::CHECK,
    xpath_injection::CHECK,
    ldap_injection::CHECK,
    header_injection::CHECK,
    path_traversal::CHECK,
    xml_entities::CHECK,
    server_side_request::CHECK,
    open_redirect::CHECK,
    dom_xss::CHECK,
    dom_destination::CHECK,
    client_template_injection::CHECK,
    prototype_pollution::CHECK,
    active_upload::CHECK,
    csrf::CHECK,
    mass_assignment::CHECK,
    missing_authentication::CHECK,
    object_access::CHECK,
    function_access::CHECK,
    jwt::CHECK,
    session_fixation::CHECK,
    predictable_session::CHECK,
    session_in_url::CHECK,
    custom::CHECK,
];

/// The checks that request files which should not be served. Their passive counterparts use [`Method::Served`].
const FILE_CHECKS: [&str; 7] = [
    exposed_git::CHECK.id,
    exposed_vcs::CHECK.id,
    exposed_env::CHECK.id,
    backup_file::CHECK.id,
    source_backup::CHECK.id,
    debug_endpoint::CHECK.id,
    admin_interface::CHECK.id,
];

/// The checks that a plan selects, regardless of their depth. A retest selects only the check of its finding.
pub(crate) fn selected(plan: &Plan) -> Vec<&'static Check> {
    let is_selected = |check: &&Check| match (&plan.retest, &plan.checks) {
        (Some(location), _) => location.check == check.id,
        // A playbook's own checks run whichever others are chosen.
        _ if matches!(check.method, Method::Custom(_)) => true,
        (None, chosen) => chosen.as_ref().is_none_or(|ids| ids.iter().any(|id| id == check.id)),
    };
    CHECKS.iter().filter(is_selected).collect()
}

word_enum! {
    /// The group that a check belongs to.
    #[derive(Enum)]
    #[graphql(name = "CheckFamily")]
    pub enum Family {
        /// Input that the server treats as part of a query, a command or a template.
        Injection = "injection",
        /// Cross-site scripting.
        Scripting = "scripting",
        /// Inputs that control which file is read or where a request goes.
        Requests = "requests",
        /// Who can do what, and how sessions are protected.
        Access = "access",
        /// Files and details that should not be served.
        Exposure = "exposure",
        /// Safeguards that headers, cookies and settings should provide.
        Configuration = "configuration",
        /// How connections are encrypted.
        Transport = "transport",
        /// The products in use, and their published vulnerabilities.
        Components = "components",
    }
}

/// A kind of vulnerability, and the way to find it.
pub struct Check {
    /// Must never change, because findings and the coverage ledger refer to it.
    pub id: &'static str,
    pub name: &'static str,
    pub family: Family,
    /// The highest severity that it reports. Reports name a finding's rule by whether it has this one.
    pub severity: Severity,
    pub cwe: u32,
    pub description: &'static str,
    /// What an attacker gains, in a sentence. It ends the summary of each finding.
    pub impact: &'static str,
    pub remediation: &'static str,
    /// Lines of code or configuration that show a fix.
    pub example: &'static [&'static str],
    /// The lowest scan depth at which the check runs.
    pub depth: Depth,
    /// The maximum number of requests that a full scan sends for one input, endpoint or directory that is not
    /// vulnerable. The contract test enforces it.
    pub budget: u32,
    pub(crate) method: Method,
}

impl Check {
    pub(crate) fn rule(&self) -> Rule {
        Rule { id: self.id, cwe: self.cwe, impact: self.impact, remediation: self.remediation }
    }

    pub(crate) fn has(&self, wanted: InputCheckTrait) -> bool {
        matches!(self.method, Method::Input(traits, ..) if traits.contains(&wanted))
    }

    /// Whether the vulnerability is that a finding's URL is served at all, so that any refusal counts as a fix.
    pub(crate) fn finds_files(&self) -> bool {
        matches!(self.method, Method::Served(_)) || FILE_CHECKS.contains(&self.id)
    }

    pub(crate) fn crash_notice(&self) -> String {
        format!("The {} check stopped on an internal error.", self.id)
    }
}

/// A finding, no finding, or the reason why the subject could not be tested.
pub(crate) type Verdict = Result<Option<Draft>, Untested>;

/// Like [`Verdict`], for a check that can have several findings in one place.
pub(crate) type Findings = Result<Vec<Draft>, Untested>;

/// How the engine runs a check, and how its findings are deduplicated.
#[derive(Clone, Copy)]
pub(crate) enum Method {
    /// Reads every ordinary response, and returns `None` where it does not apply. An empty list means tested and not
    /// vulnerable. Findings are grouped by origin.
    Passive(fn(&PassiveInput<'_>) -> Option<Vec<Draft>>),
    /// Like `Passive`, for content that should not be served at all.
    Served(fn(&PassiveInput<'_>) -> Option<Vec<Draft>>),
    /// Like `Passive`, but also reads the responses to probes.
    AnyResponse(fn(&PassiveInput<'_>) -> Option<Vec<Draft>>),
    /// Requests files in each directory, until it finds one. Findings are grouped by origin.
    Directory(for<'a> fn(&'a Session, &'a Url) -> BoxFuture<'a, Findings>),
    /// Like `Directory`, but only for the root of the scope on each origin.
    Root(for<'a> fn(&'a Session, &'a Url) -> BoxFuture<'a, Findings>),
    /// Varies each whole request that the first function accepts. Findings are grouped by origin.
    Endpoint(
        fn(&Session, &Endpoint) -> bool,
        for<'a> fn(&'a Session, &'a Endpoint) -> BoxFuture<'a, Verdict>,
    ),
    /// Varies each input that the first function accepts. Findings are grouped by URL shape and input.
    Input(
        &'static [InputCheckTrait],
        fn(&Endpoint, &Input) -> bool,
        for<'a> fn(&'a Experiment<'a>) -> BoxFuture<'a, Verdict>,
    ),
    /// Varies each write request that the first function accepts. Findings are grouped by URL shape.
    Write(fn(&Session, &Endpoint) -> bool, for<'a> fn(&'a Session, &'a Endpoint) -> BoxFuture<'a, Verdict>),
    /// Judges the responses that other identities got for a user's request, and returns `None` where it does not apply.
    /// Findings are grouped by URL shape.
    Replay(fn(&Replay<'_>) -> Option<Verdict>),
    /// Examines the login session, given a page that requires it. Findings are grouped by origin.
    Login(for<'a> fn(&'a Session, &'a Url) -> BoxFuture<'a, Findings>),
    /// Varies each value that a page's scripts read, in the browser. Findings are grouped by route and input.
    Browser(for<'a> fn(&'a PageExperiment<'a>) -> BoxFuture<'a, Verdict>),
    /// Runs a playbook's custom checks, and returns a one-sentence summary.
    Custom(for<'a> fn(&'a Session, &'a Check) -> BoxFuture<'a, String>),
}

/// What an input check needs from the engine, or guarantees to it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum InputCheckTrait {
    /// The check needs to know which page displays a stored value.
    ReadsStoredValues,
    /// The check only needs a page that echoes the value, so the site's 404 page is worth probing too.
    FollowsEcho,
    /// The check's probes select the same record as the original value, or no record. Only such probes are sent in the
    /// id of an edit request.
    KeepsRecord,
    /// The combined probe covers the check: where that probe has no effect, the check's own probes would have none.
    Screened,
    /// The check's probes append to the original value, so they are sent again if the input's filter can be bypassed.
    PassesFilters,
}

/// What a passive check looks at.
pub(crate) struct PassiveInput<'a> {
    pub response: &'a Arc<Response>,
    pub plan: &'a Plan,
    pub secrets: &'a Mutex<Secrets>,
}

impl PassiveInput<'_> {
    /// The response, if it is an ordinary page.
    fn page(&self) -> Option<&Arc<Response>> {
        self.response.is_page().then_some(self.response)
    }

    /// Calls `judge` with each cookie that the response sets, and with whether it is a session cookie. Cookies that are
    /// being deleted are skipped.
    fn each_cookie(&self, judge: impl Fn(&RawCookie<'_>, bool) -> Option<Draft>) -> Option<Vec<Draft>> {
        let is_live = |cookie: &RawCookie<'_>| match (cookie.max_age(), cookie.expires_datetime()) {
            _ if cookie.value_trimmed().is_empty() => false,
            (Some(age), _) => age.is_positive(),
            (None, expiry) => expiry.is_none_or(|time| time.unix_timestamp() > self.plan.now.timestamp()),
        };
        let live: Vec<_> = cookies::set_by(self.response).filter(is_live).collect();
        let drafts = live.iter().filter_map(|cookie| {
            let draft = judge(cookie, cookies::is_session(cookie, self.response))?;
            let name = cookie.name();
            let shape = crate::model::shape::of_segment(cookie.name());
            Some(
                draft
                    .variant(&shape)
                    .parameter(name)
                    .observed(self.response)
                    .highlight(format!("set-cookie: {name}=")),
            )
        });
        (!live.is_empty()).then(|| drafts.collect())
    }
}
