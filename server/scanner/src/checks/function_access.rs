//! A function for administrators that a user of a lower role can call.

use super::{Check, Family, Method, Verdict};
use crate::{
    checks::access::{Attempt, Entitlement, Replay},
    client::Draft,
    model::{Confidence, Depth, Severity, is_about_admins},
};

pub(super) const CHECK: Check = Check {
    id: "function-access",
    name: "A higher role's function",
    family: Family::Access,
    severity: Severity::High,
    cwe: 862,
    description: "A function that is meant for administrators is only hidden from other users, not closed to them.",
    impact: "An ordinary user can do what is meant for administrators.",
    remediation: "Check the role on the server in each such operation, ideally for a whole group of routes \
        at once, and refuse unless it is granted.",
    example: &[r#"app.use("/admin", requireRole("admin"));"#],
    depth: Depth::Standard,
    budget: 6,
    method: Method::Replay(|replay| {
        let is_ranked = replay.owner.is_admin == Some(true) && replay.object.is_none();
        (!replay.others.is_empty() && (replay.is_for_admins || is_ranked)).then(|| examine(replay))
    }),
};

fn examine(replay: &Replay<'_>) -> Verdict {
    replay.note_control(CHECK.id, &replay.others);
    if replay.anonymous.is_allowed() {
        return Ok(None);
    }
    let allowed = replay.others.iter().filter(|attempt| attempt.is_allowed());
    let Some((attempt, (why, confidence))) =
        allowed.filter_map(|it| Some((it, rank(replay, it)?))).max_by_key(|(_, it)| it.1)
    else {
        return replay.others.iter().try_fold(None, |_, attempt| attempt.without_finding());
    };
    let summary = format!(
        "The request of {} gave {} the same result, while a visitor without credentials is refused. {why}",
        replay.owner.name,
        attempt.name()
    );
    let title = format!("A lower role can use {}", replay.endpoint.title());
    Ok(Some(replay.prove(attempt, Draft::new(Severity::High, title, summary).confidence(confidence))))
}

/// Why one of the two users should not have this function, and the confidence in that conclusion.
fn rank(replay: &Replay<'_>, attempt: &Attempt<'_>) -> Option<(&'static str, Confidence)> {
    let owner = replay.owner;
    let other = attempt.principal?;
    let is_hidden = matches!(attempt.entitlement, Entitlement::Withheld(_));
    let is_offered = other.survey.offered.contains_key(&replay.endpoint.url);
    let seems_lower = [owner, other]
        .iter()
        .any(|it| it.is_admin.is_none() && it.username.is_some_and(|name| !is_about_admins(name)));
    match (owner.is_admin, other.is_admin) {
        (Some(true), Some(false)) if !replay.is_for_admins => (is_hidden
            && replay.endpoint.operation.is_none())
        .then_some(("Only the higher role is shown a link to it.", Confidence::Tentative)),
        _ if !replay.is_for_admins || is_offered => None,
        (Some(false), _) | (_, Some(false)) => Some((
            "It is named as a function for administrators, which one of them is not.",
            Confidence::Confirmed,
        )),
        (Some(true), Some(true)) => None,
        _ if is_hidden => Some((
            "It is named as a function for administrators, and only one of them is shown a link to it.",
            Confidence::Firm,
        )),
        _ => Some((
            "It is named as a function for administrators. If both users are, give each the role `admin`.",
            if seems_lower || owner.is_admin == Some(true) {
                Confidence::Firm
            } else {
                Confidence::Tentative
            },
        )),
    }
}
