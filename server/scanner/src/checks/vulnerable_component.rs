//! Components whose version an advisory names.

use super::{Check, Family, Method, PassiveInput};
use crate::{
    client::Draft,
    model::{Confidence, Depth, Severity, components::recognise},
};

pub(super) const CHECK: Check = Check {
    id: "vulnerable-component",
    name: "Component with a known vulnerability",
    family: Family::Components,
    severity: Severity::High,
    cwe: 1395,
    description: "This version of a component has published vulnerabilities. Whether the application uses \
                  the affected part was not tested, and a distribution may have patched it without changing \
                  the version number.",
    impact: "An attacker can use the published vulnerability wherever the application calls the affected \
        part.",
    remediation: "Upgrade to the version that the finding names, or a later one, and let a tool propose \
                  upgrades as they appear.",
    example: &["npm install jquery@latest", "npm audit"],
    depth: Depth::Quick,
    budget: 0,
    method: Method::Passive(examine),
};

/// Keeps the summary readable for a version with many advisories.
const MAX_NAMED: usize = 6;

fn examine(seen: &PassiveInput<'_>) -> Option<Vec<Draft>> {
    let feed = &seen.plan.advisories;
    let drafts = recognise(seen.response, feed).into_iter().filter_map(|component| {
        let name = &component.name;
        let version = component.version.as_ref()?;
        let advisories = feed.affecting(name, version);
        // Nothing shows that the vulnerable code is in use, so the finding is never critical.
        let severity = advisories.first()?.severity.min(Severity::High);
        let ids: Vec<_> = advisories.iter().take(MAX_NAMED).map(|advisory| advisory.id.as_str()).collect();
        let more = if advisories.len() > MAX_NAMED { " and others" } else { "" };
        let fix = advisories.iter().filter_map(|advisory| advisory.fixed.as_ref()).max();
        let fix = match (fix, advisories.iter().find(|advisory| advisory.fixed.is_none())) {
            (None, _) => "No patched version is known.".into(),
            (Some(fixed), None) => format!("Upgrade to {fixed} or later."),
            (Some(fixed), Some(open)) => {
                format!("Upgrade to {fixed} or later. No version fixes {}.", open.id)
            }
        };
        let summary = format!(
            "{name} {version}, seen in {}, is affected by {}{more}. {fix} {}",
            component.place,
            ids.join(", "),
            feed.age(seen.plan.now)
        );
        let draft = Draft::new(severity, format!("{name} {version} has known weaknesses"), summary)
            .confidence(Confidence::Firm);
        Some(draft.variant(name).observed(seen.response).highlight(component.sign))
    });
    Some(drafts.collect())
}
