//! A table of findings, for the list and for a scan's page.

use leptos::prelude::*;

use crate::api::findings::FindingRow;
use crate::paths;
use crate::ui::{SeverityBadge, table_head, text};

#[component]
pub fn FindingTable(
    findings: Signal<Vec<FindingRow>>,
    /// The scan whose proof the rows lead to.
    scan: Option<String>,
) -> AnyView {
    view! {
        <table class="rows findings">
            {table_head(&["Severity", "Finding", "Confidence", "Status"])}
            <tbody>
                <For
                    each=move || findings.get()
                    key=|finding| finding.id.clone()
                    children=move |finding| row(finding, scan.as_deref())
                />
            </tbody>
        </table>
    }
    .into_any()
}

fn row(finding: FindingRow, scan: Option<&str>) -> AnyView {
    let href = paths::finding(finding.id.inner(), scan);
    let location = location(&finding.method, &finding.url, finding.parameter.as_deref());
    view! {
        <tr>
            <td><SeverityBadge severity=finding.severity /></td>
            <td class="lead">
                <a class="row-link" href=href>{text::visible(&finding.title)}</a>
                <span class="detail">{location}</span>
            </td>
            <td class="muted">{finding.confidence.label()}</td>
            <td class="muted">{finding.status.label()}</td>
        </tr>
    }
    .into_any()
}

/// Where a finding is. The URL is never a link: following it would replay a probe.
pub fn location(method: &str, url: &str, parameter: Option<&str>) -> AnyView {
    view! {
        <span class="location">
            <code>{text::visible(&format!("{method} {url}"))}</code>
            " "
            {parameter.map(|parameter| view! { <code class="chip">{text::visible(parameter)}</code> })}
        </span>
    }
    .into_any()
}
