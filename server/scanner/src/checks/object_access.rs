//! One user's object that another user can read, change or delete.

use super::{Check, Family, Method, Verdict};
use crate::{
    checks::access::{Attempt, Entitlement, Replay, content},
    client::Draft,
    model::{Confidence, Depth, Severity},
};

pub(super) const CHECK: Check = Check {
    id: "object-access",
    name: "Another user's object",
    family: Family::Access,
    severity: Severity::High,
    cwe: 639,
    description: "The application checks that a user is signed in, but not whose object the request names. Any \
        user can reach the others' data by changing an id.",
    impact: "Any user can reach other users' objects by changing an id.",
    remediation: "Look the object up by its id and its owner together, in every operation that takes the id, \
        and return 404 when there is none. Ids that are hard to guess are no substitute.",
    example: &["order = Order.objects.get(id=order_id, customer=request.user)"],
    depth: Depth::Standard,
    budget: 6,
    method: Method::Replay(|replay| {
        (replay.object.is_some() && !replay.others.is_empty()).then(|| examine(replay))
    }),
};

fn examine(replay: &Replay<'_>) -> Verdict {
    replay.note_control(CHECK.id, &replay.others);
    // An object that needs no credentials is either public or a finding of `missing_authentication`.
    if replay.anonymous.is_allowed() {
        return Ok(None);
    }
    let allowed = replay.others.iter().filter(|it| {
        it.is_allowed()
            && it.principal.is_some_and(|it| it.is_admin != Some(true) || replay.owner.is_admin == Some(true))
    });
    let Some((attempt, (why, confidence))) =
        allowed.filter_map(|it| Some((it, privacy(replay, it)?))).max_by_key(|(_, it)| it.1)
    else {
        return replay.others.iter().try_fold(None, |_, attempt| attempt.without_finding());
    };
    let (verb, result) = match replay.endpoint.method() {
        _ if !replay.writes() => {
            ("read", "twice got the owner's response, unlike for another id (the control)")
        }
        "DELETE" => ("delete", "deleted it: the owner no longer finds it"),
        _ => ("change", "was allowed to write to it"),
    };
    let owner = &replay.owner.name;
    let other = attempt.name();
    let summary = format!(
        "{other} repeated a request for an object of {owner}'s and {result}. It seems private, because {why}. \
         The data is left out of this proof, and the command needs the credentials of {other}."
    );
    let title = format!("One user can {verb} another's object at {}", replay.endpoint.title());
    let draft = Draft::new(Severity::High, title, summary).confidence(confidence);
    Ok(Some(replay.prove(attempt, draft.parameter(replay.object.map_or("", |object| &object.parameter)))))
}

/// Why this user should not have access to the object, and the confidence in that conclusion.
fn privacy(replay: &Replay<'_>, attempt: &Attempt<'_>) -> Option<(String, Confidence)> {
    let shown = &replay.baseline;
    let other = attempt.principal?;
    let is_created = replay.object?.is_created;
    let names_owner = content::names(shown, replay.owner.username);
    let is_owned = names_owner || content::has_owner(shown);
    let is_sensitive = content::secret_member(shown).is_some() || content::is_of_private_kind(shown);
    let has_own = other.owned.iter().any(|it| it.endpoint.label() == replay.endpoint.label());
    let (why, confidence) = match &attempt.entitlement {
        // Weaker evidence: a page may link to a few of many shared objects, and to different ones next time.
        Entitlement::Withheld(why) if shown.is_html() && !is_sensitive => {
            let is_apart = has_own
                && other.survey.opened.iter().all(|url| {
                    url.path() == shown.url().path()
                        || !replay.is_sibling(url)
                        || !replay.owner.survey.offered.contains_key(url)
                });
            (why.as_str(), if is_apart { Confidence::Firm } else { Confidence::Tentative })
        }
        Entitlement::Withheld(why) => (why.as_str(), Confidence::Confirmed),
        Entitlement::Offered
            if is_created
                && is_owned
                && replay.endpoint.method() != "POST"
                && replay.writes()
                && !content::names(shown, other.username) =>
        {
            ("other users are meant to read it, but it has an owner", Confidence::Firm)
        }
        Entitlement::Offered => return None,
        Entitlement::Unknown if is_created && (is_owned || is_sensitive) => {
            ("its owner had just created it, and had not shared it", Confidence::Firm)
        }
        Entitlement::Unknown if is_created => ("its owner had just created it", Confidence::Tentative),
        Entitlement::Unknown if replay.writes() => return None,
        Entitlement::Unknown if names_owner && (is_sensitive || content::is_personal(shown)) => {
            ("it holds its owner's name and personal data", Confidence::Firm)
        }
        Entitlement::Unknown if is_owned && is_sensitive => {
            ("it has an owner and is of a private kind", Confidence::Tentative)
        }
        Entitlement::Unknown => return None,
    };
    Some((why.into(), confidence))
}
