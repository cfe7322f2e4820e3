//! Report downloads: the portfolio report, one scan in every format, and a CSV that covers a period, for auditors.

mod portfolio;

use cynic::QueryBuilder;
use leptos::prelude::*;
use leptos_meta::Title;

use crate::{
    api::{
        PageVariables, PollRate, keep_current, load,
        reports::{FormatsQuery, ReportListQuery, ReportSummary},
    },
    paths,
    ui::{
        Card, Empty, Icon, PageHeader, SeverityTally, StatusBadge, Time, date_field, pages, query_value,
        table, text,
    },
};

const API: &str = "/api/v1/reports";
pub const PORTFOLIO: &str = "/api/v1/reports/portfolio";
/// The label and API name of each download.
type Files<'a> = &'a [(&'a str, &'a str)];

const FOR_PEOPLE: Files = &[("PDF", "pdf"), ("HTML", "html"), ("CSV", "csv")];
const FRAMEWORKS: Files = &[
    ("OWASP Top 10", "owasp-top-10"),
    ("OWASP API", "owasp-api"),
    ("PCI DSS", "pci-dss"),
    ("SOC 2", "soc2"),
    ("ISO 27001", "iso-27001"),
    ("NIST 800-53", "nist-800-53"),
    ("HIPAA", "hipaa"),
    ("GDPR", "gdpr"),
];

#[component]
pub fn ReportList() -> AnyView {
    let after = query_value("after");
    let query = move || ReportListQuery::build(PageVariables { after: after.get() });
    let summary =
        "One for management, and one for each scan that has ended. A scan's own page has every format."
            .into_any();
    view! { <Title text="Reports" /> <PageHeader heading="Reports" summary /> {portfolio::download()}
    {load(query, list)}
    {portfolio::mailed()} {audit_sheet()} }
    .into_any()
}

fn list(ReportListQuery { reports }: ReportListQuery) -> AnyView {
    keep_current(PollRate::Idle);
    let pages = pages(paths::REPORTS, &reports.page_info);
    let content = if reports.nodes.is_empty() {
        view! { <Empty icon=Icon::Book heading="No reports yet" explanation="One appears here as soon as a scan has ended." /> }.into_any()
    } else {
        table(&["Target", "Outcome", "Findings", "Download"], reports.nodes.into_iter().map(row).collect())
    };
    view! { <div class="card">{content}{pages}</div> }.into_any()
}

fn row(report: ReportSummary) -> AnyView {
    let id = report.scan_id.inner();
    view! {
        <tr>
            <td class="lead">
                <a href=paths::scan(id)><strong>{text::visible(&report.target)}</strong></a>
                <span class="detail">{report.finished_at.map(|at| view! { <Time at /> })}</span>
            </td>
            <td><StatusBadge status=report.status /></td>
            <td><SeverityTally counts=report.severity_counts /></td>
            <td>{links(id, "export?format", FOR_PEOPLE)}</td>
        </tr>
    }
    .into_any()
}

pub fn pdf(scan: &str) -> String {
    format!("{API}/{scan}/export?format=pdf")
}

/// The card of downloads on the page of a scan that has ended.
pub fn downloads(scan: &str) -> AnyView {
    let frameworks = links(scan, "compliance.pdf?framework", FRAMEWORKS);
    let scan = scan.to_owned();
    let show = move |FormatsQuery { report_formats }| {
        let formats = report_formats.iter().rev().map(|it| (it.label.as_str(), it.name.as_str()));
        links(&scan, "export?format", &formats.collect::<Vec<_>>())
    };
    let formats = load(|| FormatsQuery::build(()), show);
    view! {
        <Card heading="Report">
            {formats}
            <p class="hint">"As evidence for a framework, in PDF, on plans that include compliance:"</p>
            {frameworks}
        </Card>
    }
    .into_any()
}

/// `assets/downloads.js` fetches each file. The links omit `download`, so that without scripts an error is not saved.
fn links(scan: &str, route: &str, files: Files) -> AnyView {
    let link = |&(label, name): &(&str, &str)| {
        view! { <a class="button small" rel="external" data-download="" href=format!("{API}/{scan}/{route}={name}")>{label.to_owned()}</a> }
    };
    view! { <div class="downloads">{files.iter().map(link).collect_view()}</div> }.into_any()
}

fn audit_sheet() -> AnyView {
    view! {
        <Card heading="For an auditor">
            <p>"One CSV of a period's scans, its findings with their fix times, and who accepted what. Without dates, the last 90 days."</p>
            <form class="filters" method="get" action=format!("{API}/audit.csv") data-download="">
                {date_field("from", "First day", None)}
                {date_field("to", "Last day", None)}
                <button class="button" type="submit">"Download the CSV"</button>
            </form>
        </Card>
    }
    .into_any()
}
