//! Session cookies that browsers also send with cross-site requests.

use super::{Check, Family, Method, PassiveInput};
use crate::{
    client::Draft,
    model::{Confidence, Depth, Severity},
};

pub(super) const CHECK: Check = Check {
    id: "cookie-samesite",
    name: "Session cookie without SameSite",
    family: Family::Configuration,
    severity: Severity::Low,
    cwe: 1275,
    description: "A session cookie that is not restricted to its own site is sent with forms that other sites \
                  submit, which request forgery depends on. Not every browser restricts it by default.",
    impact: "An attacker's page can send forms with a visitor's session wherever no token guards them.",
    remediation: "Set the cookie with `SameSite=Lax` or `SameSite=Strict`. If other sites must embed the \
                  application, keep None and protect every request that writes with an anti-forgery token.",
    example: &["Set-Cookie: session=…; SameSite=Lax; HttpOnly; Secure"],
    depth: Depth::Quick,
    budget: 0,
    method: Method::Passive(examine),
};

fn examine(seen: &PassiveInput<'_>) -> Option<Vec<Draft>> {
    seen.each_cookie(|cookie, is_session| {
        let name = cookie.name();
        let how = match cookie.same_site() {
            None => "without SameSite",
            Some(policy) if policy.is_none() => "with SameSite=None",
            Some(_) => return None,
        };
        is_session.then(|| {
            let summary = format!("The {name} cookie appears to identify a session, and is set {how}.");
            Draft::new(Severity::Low, format!("The {name} cookie is not restricted to its own site"), summary)
                .confidence(Confidence::Firm)
        })
    })
}
