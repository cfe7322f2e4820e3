//! The findings of the organisation or of one scan. Its filters live in the address.

use cynic::{Id, QueryBuilder};
use leptos::prelude::*;
use leptos_meta::Title;

use super::FindingTable;
use crate::api::findings::{FindingListQuery, FindingListVariables, Severity};
use crate::api::load;
use crate::paths;
use crate::ui::{Empty, Icon, PageHeader, Pager, query_value};

#[derive(Clone, PartialEq)]
struct Filter {
    scan: Option<String>,
    severity: Option<Severity>,
}

impl Filter {
    fn address(&self, after: Option<&str>) -> String {
        let severity = self.severity.map(Severity::name);
        paths::with_query(
            paths::FINDINGS,
            &[("scan", self.scan.as_deref()), ("severity", severity), ("after", after)],
        )
    }
}

#[component]
pub fn FindingList() -> AnyView {
    let (scan, severity, after) = (query_value("scan"), query_value("severity"), query_value("after"));
    let filter = Memo::new(move |_| Filter {
        scan: scan.get(),
        severity: severity.get().as_deref().and_then(Severity::named),
    });
    let query = move || {
        let Filter { scan, severity } = filter.get();
        FindingListQuery::build(FindingListVariables {
            after: after.get(),
            scan_id: scan.map(Id::new),
            severity,
        })
    };
    view! {
        <Title text="Findings" />
        {move || header(scan.get())}
        {severities(filter)}
        {load(query, move |data| results(data, filter.get(), after.get().is_some()))}
    }
    .into_any()
}

fn header(scan: Option<String>) -> AnyView {
    let Some(scan) = scan else {
        let summary = "Every weakness that your scans have found, the most severe first.".into_any();
        return view! { <PageHeader heading="Findings" summary /> }.into_any();
    };
    let summary = "What one scan found, the most severe first.".into_any();
    view! {
        <PageHeader heading="Findings" parent=("Scan", paths::scan(&scan)) summary>
            <a class="button" href=paths::FINDINGS>"Show all scans"</a>
        </PageHeader>
    }
    .into_any()
}

fn severities(filter: Memo<Filter>) -> AnyView {
    let tabs = [None].into_iter().chain(Severity::ALL.map(Some)).map(|severity| {
        view! {
            <a
                href=move || Filter { severity, ..filter.get() }.address(None)
                aria-current=move || (filter.read().severity == severity).then_some("true")
            >
                {severity.map_or("All", Severity::label)}
            </a>
        }
    });
    view! { <nav class="tabs" aria-label="Severity">{tabs.collect_view()}</nav> }.into_any()
}

fn results(FindingListQuery { findings }: FindingListQuery, filter: Filter, paged: bool) -> AnyView {
    let first = paged.then(|| filter.address(None));
    let next = findings.page_info.next().map(|after| filter.address(Some(&after)));
    let content = if findings.nodes.is_empty() {
        let (heading, explanation) = match filter {
            Filter { scan: None, severity: None } => {
                ("No findings yet", "They appear here as scans prove them.")
            }
            _ => ("No findings match", "Try another severity, or all of them."),
        };
        view! { <Empty icon=Icon::Flag heading explanation /> }.into_any()
    } else {
        view! { <FindingTable findings=Signal::stored(findings.nodes) scan=filter.scan /> }.into_any()
    };
    view! { <div class="card">{content}<Pager first next /></div> }.into_any()
}
