//! Session cookies that scripts can read.

use super::{Check, Family, Method, PassiveInput};
use crate::{
    client::Draft,
    model::{Confidence, Depth, Severity},
};

pub(super) const CHECK: Check = Check {
    id: "cookie-httponly",
    name: "Session cookie without HttpOnly",
    family: Family::Configuration,
    severity: Severity::Low,
    cwe: 1004,
    description: "Any script on the page, an injected one included, can read a cookie that lacks HttpOnly.",
    impact: "An attacker who can inject a script can steal the session and use it elsewhere.",
    remediation: "Set the cookie with the HttpOnly attribute, as in `Set-Cookie: session=…; HttpOnly; Secure; \
                  SameSite=Lax`. Most frameworks have a session setting for it.",
    example: &["Set-Cookie: session=…; HttpOnly; Secure; SameSite=Lax"],
    depth: Depth::Quick,
    budget: 0,
    method: Method::Passive(examine),
};

fn examine(seen: &PassiveInput<'_>) -> Option<Vec<Draft>> {
    seen.each_cookie(|cookie, is_session| {
        let name = cookie.name();
        (is_session && cookie.http_only() != Some(true)).then(|| {
            let summary =
                format!("The {name} cookie appears to identify a session, and is set without HttpOnly.");
            Draft::new(Severity::Low, format!("Scripts can read the {name} cookie"), summary)
                .confidence(Confidence::Firm)
        })
    })
}
