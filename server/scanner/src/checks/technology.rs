//! Reports the servers, frameworks and libraries that a response reveals.

use super::{Check, Family, Method, PassiveInput};
use crate::{
    client::Draft,
    model::{Confidence, Depth, Severity, Technology, components::recognise},
};

pub(super) const CHECK: Check = Check {
    id: Technology::CHECK,
    name: "Technology and version",
    family: Family::Components,
    severity: Severity::Info,
    cwe: 200,
    description: "The application shows what it is built with, and often in which version. That is not a \
                  vulnerability by itself, but it is what advisories are matched against.",
    impact: "An attacker learns which published vulnerabilities to try.",
    remediation: "Keep it up to date. The versions of servers and frameworks can be left out of responses.",
    example: &["# nginx", "server_tokens off;", "; php.ini", "expose_php = Off"],
    depth: Depth::Quick,
    budget: 0,
    method: Method::Passive(examine),
};

fn examine(seen: &PassiveInput<'_>) -> Option<Vec<Draft>> {
    let drafts = recognise(seen.response, &seen.plan.advisories).into_iter().map(|component| {
        let version = component.version.map(|version| version.to_string());
        let summary = match version {
            Some(_) => format!("The name and version appear in {}.", component.place),
            None => format!("It shows in {}, without its version.", component.place),
        };
        // Hiding the version fixes this finding even if the name still shows, so the two cases are separate variants.
        let variant =
            if version.is_some() { component.name.clone() } else { format!("{} by name", component.name) };
        let used = Technology { name: component.name.clone(), version };
        let draft = Draft::new(Severity::Info, used.title(), summary).confidence(Confidence::Firm);
        draft.variant(&variant).observed(seen.response).highlight(component.sign)
    });
    Some(drafts.collect())
}
