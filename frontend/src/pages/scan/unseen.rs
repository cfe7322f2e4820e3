//! Lists the target's open findings that this scan did not report. The scan's risk score does not include them.

use leptos::prelude::*;

use super::live::LiveScan;
use crate::{
    api::report::UnseenFinding,
    pages::advice,
    paths,
    ui::{Card, SeverityBadge, table, text},
};

pub fn unseen(live: LiveScan) -> AnyView {
    let findings = live.select(|scan| scan.open_unseen.clone());
    (move || Some(findings.get()).filter(|findings| !findings.is_empty()).map(card)).into_any()
}

fn card(findings: Vec<UnseenFinding>) -> AnyView {
    let rows = findings.into_iter().map(|finding| {
        view! {
            <tr>
                <td><SeverityBadge severity=finding.severity /></td>
                <td class="lead">
                    <a class="row-link" href=paths::finding(finding.id.inner(), None)>{text::visible(&finding.title)}</a>
                    <span class="detail">{text::visible(&finding.url)}</span>
                </td>
                <td class="prose">{advice::with_labels(&finding.reason)}</td>
            </tr>
        }
        .into_any()
    });
    let content = table(&["Severity", "Finding", "Why it is not in this scan"], rows.collect());
    view! { <Card heading="Still open on this target" flush=true>{content}</Card> }.into_any()
}
