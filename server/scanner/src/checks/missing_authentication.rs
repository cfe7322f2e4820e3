//! Pages and operations that are meant for signed-in users, but work without credentials.

use super::{Check, Family, Method, Verdict};
use crate::{
    checks::access::{Entitlement, Replay, content},
    client::Draft,
    model::{Confidence, Depth, Form, Severity, words},
};

pub(super) const CHECK: Check = Check {
    id: "missing-authentication",
    name: "Missing authentication",
    family: Family::Access,
    severity: Severity::High,
    cwe: 306,
    description: "An operation or a page that is meant for signed-in users gives the same result to a visitor \
        without credentials.",
    impact: "Anyone can read or do this without an account.",
    remediation: "Require authentication for the whole application in one middleware, and list the public \
        routes as exceptions. If this one is meant to be public, say so in the API description with \
        `security: []`.",
    example: &["app.use(requireLogin({ except: [\"/login\", \"/health\"] }));"],
    depth: Depth::Standard,
    budget: 6,
    method: Method::Replay(|replay| Some(examine(replay))),
};

/// Endpoints that reveal nothing private. An API description's global security requirement often covers them by
/// oversight.
const OPEN_BY_NATURE: &[&str] = &[
    "health", "healthz", "livez", "readyz", "ready", "live", "ping", "status", "version", "docs", "openapi",
    "swagger", "register", "signup",
];

fn examine(replay: &Replay<'_>) -> Verdict {
    replay.note_control(CHECK.id, std::slice::from_ref(&replay.anonymous));
    let attempt = &replay.anonymous;
    let shown = &replay.baseline;
    if !attempt.is_allowed() {
        return attempt.without_finding();
    }
    let last = words(shown.url().path().trim_end_matches('/').rsplit('/').next().unwrap_or_default());
    let is_open =
        replay.object.is_none() && last.first().is_none_or(|word| OPEN_BY_NATURE.contains(&word.as_str()));
    let is_declared =
        replay.endpoint.operation.as_ref().is_some_and(|operation| operation.guard.needs_credentials);
    let has_secret = content::secret_member(shown).is_some();
    let is_sensitive = has_secret || content::is_personal(shown) || content::is_of_private_kind(shown);
    // An `admin` segment deeper in a path is weaker evidence, so the data must be sensitive too.
    let is_admins_data = replay.endpoint.operation.is_none()
        && (has_secret || content::is_personal(shown))
        && content::has_admin_path(shown);
    let is_for_admins = (replay.is_for_admins || is_admins_data)
        && !content::is_static(shown)
        && attempt.entitlement != Entitlement::Offered
        && !shown.page().forms.iter().any(Form::is_login);
    let (why, confidence) = match &attempt.entitlement {
        _ if is_open => return Ok(None),
        _ if is_declared && !replay.is_among_public_reads => {
            ("the API description says that it needs credentials", Confidence::Confirmed)
        }
        _ if is_for_admins => ("it is named as a function for administrators", Confidence::Firm),
        Entitlement::Withheld(why) if is_sensitive && replay.object.is_some() => {
            (why.as_str(), Confidence::Firm)
        }
        _ if is_declared && is_sensitive && (has_secret || !content::is_marked_as_shared(shown)) => (
            "its data seems private and the API description requires credentials in general. Many reads are \
             open, so this may be intended",
            Confidence::Tentative,
        ),
        _ => return Ok(None),
    };
    let severity = match confidence {
        Confidence::Tentative if has_secret => Severity::High,
        // Personal data may be public on purpose, as the authors' e-mail addresses are in a public repository.
        Confidence::Tentative => Severity::Low,
        _ if is_sensitive || is_for_admins || replay.writes() => Severity::High,
        _ => Severity::Medium,
    };
    let result = if replay.writes() { "was accepted" } else { "twice got the same result" };
    let summary =
        format!("Sent without any credentials, the request of {} {result}, though {why}.", replay.owner.name);
    let title = format!("{} works without signing in", replay.endpoint.title());
    Ok(Some(replay.prove(attempt, Draft::new(severity, title, summary).confidence(confidence))))
}
