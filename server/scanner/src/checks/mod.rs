//! The registry of checks. A check is one file and one line in [`CHECKS`].
//!
//! A check only decides whether a weakness is there. Scope, rate, deduplication, masking and the ledger are
//! handled around it.

mod certificate;
mod cookie_httponly;
mod cookie_samesite;
mod cookie_secure;
mod cors;
mod csp;
mod exposed_env;
mod exposed_git;
mod framing;
mod hsts;
mod open_redirect;
mod path_traversal;
mod plain_http;
mod reflected_xss;
mod sniffing;
mod sql_injection;

use std::sync::Arc;

use chrono::{DateTime, Utc};
use cookie_store::RawCookie;
use futures::future::BoxFuture;
use url::Url;

use crate::{
    Depth,
    http::{Reply, cookies},
    probe::{Endpoint, Experiment, Place},
    record::{Draft, Untested},
    session::Session,
};

/// Every check, in the order in which they run.
pub static CHECKS: &[Check] = &[
    plain_http::CHECK,
    certificate::CHECK,
    hsts::CHECK,
    csp::CHECK,
    framing::CHECK,
    sniffing::CHECK,
    cookie_httponly::CHECK,
    cookie_secure::CHECK,
    cookie_samesite::CHECK,
    exposed_git::CHECK,
    exposed_env::CHECK,
    cors::CHECK,
    reflected_xss::CHECK,
    sql_injection::CHECK,
    path_traversal::CHECK,
    open_redirect::CHECK,
];

/// A kind of weakness, and the way to find it.
pub struct Check {
    /// Stable; findings and the ledger refer to it.
    pub id: &'static str,
    pub name: &'static str,
    pub cwe: u32,
    /// Categories of the OWASP Top 10, such as `A03:2021`.
    pub owasp: &'static [&'static str],
    pub description: &'static str,
    pub remediation: &'static str,
    pub(crate) method: Method,
}

impl Check {
    /// The least depth at which it runs.
    pub fn depth(&self) -> Depth {
        if matches!(self.method, Method::Passive(_)) { Depth::Quick } else { Depth::Standard }
    }

    pub(crate) fn crash_notice(&self) -> String {
        format!("The {} check stopped on an internal error.", self.id)
    }
}

/// A finding, none, or the reason why it cannot be said.
pub(crate) type Verdict = Result<Option<Draft>, Untested>;

#[derive(Clone, Copy)]
pub(crate) enum Method {
    /// Reads every ordinary answer; `None` where it does not apply. Its findings are one per origin.
    Passive(fn(&Seen<'_>) -> Option<Vec<Draft>>),
    /// Asks for files in a directory. Its findings are one per origin.
    Directory(for<'a> fn(&'a Session, &'a Url) -> BoxFuture<'a, Verdict>),
    /// Varies a whole request. Its findings are one per origin.
    Endpoint(for<'a> fn(&'a Session, &'a Endpoint) -> BoxFuture<'a, Verdict>),
    /// Varies one input in one of these places. Its findings are one per URL shape and input.
    Input(&'static [Place], for<'a> fn(&'a Experiment<'a>) -> BoxFuture<'a, Verdict>),
}

/// What a passive check looks at.
pub(crate) struct Seen<'a> {
    pub reply: &'a Arc<Reply>,
    pub now: DateTime<Utc>,
}

impl Seen<'_> {
    /// The answer, if it is an ordinary page.
    fn page(&self) -> Option<&Arc<Reply>> {
        self.reply.is_page().then_some(self.reply)
    }

    /// Judges each cookie that the answer sets, given whether it holds a session. Deletions do not count.
    fn each_cookie(&self, judge: impl Fn(&RawCookie<'_>, bool) -> Option<Draft>) -> Option<Vec<Draft>> {
        let is_live = |cookie: &RawCookie<'_>| match (cookie.max_age(), cookie.expires_datetime()) {
            _ if cookie.value_trimmed().is_empty() => false,
            (Some(age), _) => age.is_positive(),
            (None, expiry) => expiry.is_none_or(|time| time.unix_timestamp() > self.now.timestamp()),
        };
        let live: Vec<_> = cookies::set_by(self.reply).filter(is_live).collect();
        let drafts = live.iter().filter_map(|cookie| {
            let draft = judge(cookie, cookies::is_session(cookie, self.reply))?;
            let (name, shape) = (cookie.name(), crate::crawl::shape::of_segment(cookie.name()));
            Some(
                draft
                    .variant(&shape)
                    .parameter(name)
                    .observed(self.reply)
                    .highlight(format!("set-cookie: {name}=")),
            )
        });
        (!live.is_empty()).then(|| drafts.collect())
    }
}
