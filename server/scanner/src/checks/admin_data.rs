//! Finds administrative data that a scan without credentials received. With credentials, the access-control checks
//! compare users instead.

use std::sync::Arc;

use super::{Check, Family, Method, PassiveInput, access::content};
use crate::{
    client::Draft,
    model::{Confidence, Depth, Severity, shape},
};

pub(super) const CHECK: Check = Check {
    id: "admin-data",
    name: "Administrative data without a login",
    family: Family::Exposure,
    severity: Severity::High,
    cwe: 306,
    description: "A URL for administrators returns JSON with secrets or personal data to anyone.",
    impact: "Anyone can read this data without an account.",
    remediation: "Require an administrator's session for the whole group of routes, its API included. Replace any \
        secret that it has shown.",
    example: &[r#"app.use("/api/admin", requireRole("admin"));"#],
    depth: Depth::Quick,
    budget: 0,
    method: Method::Served(examine),
};

fn examine(seen: &PassiveInput<'_>) -> Option<Vec<Draft>> {
    let response = seen.response;
    if seen.plan.auth.is_some() || !response.status.is_success() || !response.media_type().ends_with("json") {
        return None;
    }
    let (severity, what) = match content::secret_member(response) {
        _ if !content::has_admin_path(response) => return Some(Vec::new()),
        Some(name) => (Severity::High, format!("a member called `{name}`")),
        None if content::is_personal(response) => (Severity::Medium, "personal data".into()),
        None => return Some(Vec::new()),
    };
    let route = shape::of_route(response.url(), None);
    let summary = format!(
        "Its path refers to administrators, and a request without credentials got JSON with {what}. The data \
         is not kept here."
    );
    let draft = Draft::new(severity, format!("{route} gives administrative data to anyone"), summary);
    Some(vec![
        draft
            .confidence(Confidence::Firm)
            .variant(&route)
            .observed(&Arc::new(response.showing(String::new()))),
    ])
}
