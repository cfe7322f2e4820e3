//! A signed-in user's pages that shared caches are told to keep.

use super::{Check, Family, Method, PassiveInput};
use crate::{
    client::{Draft, offers_logout},
    model::{Confidence, Depth, Identity, Severity},
};

pub(super) const CHECK: Check = Check {
    id: "private-caching",
    name: "Private page may be cached",
    family: Family::Configuration,
    severity: Severity::Medium,
    cwe: 524,
    description: "A CDN or proxy may keep this user's page and show it to the next visitor.",
    impact: "A stranger can be served a user's private page from a shared cache.",
    remediation: "Send `Cache-Control: private` or `no-store` with every page that depends on who requests \
        it.",
    example: &["Cache-Control: no-store"],
    depth: Depth::Quick,
    budget: 0,
    method: Method::Passive(examine),
};

fn examine(seen: &PassiveInput<'_>) -> Option<Vec<Draft>> {
    let response = seen.page().filter(|response| {
        seen.plan.auth.is_some() && response.request.identity == Identity::User && offers_logout(response)
    })?;
    let all = |name| response.header_values(name).collect::<Vec<_>>().join(",").to_ascii_lowercase();
    let control = all("cache-control");
    let vary = all("vary");
    let has = |wanted: &[&str]| {
        control.split(',').any(|directive| wanted.iter().any(|start| directive.trim().starts_with(start)))
    };
    let is_kept =
        has(&["public", "s-maxage"]) && !has(&["private", "no-store", "no-cache", "max-age=0", "s-maxage=0"]);
    let is_kept_apart = ["cookie", "authorization", "*"].iter().any(|name| vary.contains(name));
    let summary = "This page has a sign-out link, so it belongs to one user, yet it lets shared caches keep \
        one copy for everyone.";
    let draft = || {
        Draft::new(Severity::Medium, "A signed-in page may be kept by shared caches", summary)
            .confidence(Confidence::Firm)
            .observed(response)
            .highlight("cache-control:")
    };
    Some((is_kept && !is_kept_apart).then(draft).into_iter().collect())
}
