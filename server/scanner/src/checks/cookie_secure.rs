//! Cookies of an HTTPS site that browsers would also send over plain HTTP.

use super::{Check, Family, Method, PassiveInput};
use crate::{
    client::Draft,
    model::{Confidence, Depth, Severity},
};

pub(super) const CHECK: Check = Check {
    id: "cookie-secure",
    name: "Cookie without Secure",
    family: Family::Configuration,
    severity: Severity::Medium,
    cwe: 614,
    description: "A cookie that lacks Secure goes out with any plain HTTP request to the host, where the network \
                  can read it.",
    impact: "Someone on the network path can read the cookie from any plain HTTP request.",
    remediation: "Set the cookie with the Secure attribute. Behind a proxy that terminates TLS, configure \
                  the framework to do so although its own connection is plain.",
    example: &["# Django", "SESSION_COOKIE_SECURE = True"],
    depth: Depth::Quick,
    budget: 0,
    method: Method::Passive(examine),
};

fn examine(seen: &PassiveInput<'_>) -> Option<Vec<Draft>> {
    if seen.response.url().scheme() != "https" {
        return None;
    }
    seen.each_cookie(|cookie, is_session| {
        let name = cookie.name();
        let (severity, confidence, role) = match is_session {
            true => (Severity::Medium, Confidence::Firm, "appears to identify a session"),
            false => (Severity::Info, Confidence::Confirmed, "does not appear to identify a session"),
        };
        (cookie.secure() != Some(true)).then(|| {
            let summary = format!("The {name} cookie is set over HTTPS without Secure. It {role}.");
            Draft::new(severity, format!("The {name} cookie can travel over plain HTTP"), summary)
                .confidence(confidence)
        })
    })
}
