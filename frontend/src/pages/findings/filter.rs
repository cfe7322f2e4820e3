//! The filters of the list of findings. They are kept in the URL's query.

use cynic::Id;
use leptos::prelude::*;
use leptos_router::{components::Form, params::ParamsMap};

use crate::{
    api::findings::{FindingFilterInput, FindingListVariables, FindingSource, FindingStatus, Severity},
    paths,
    ui::{Icon, Menu, applications, members, search_field, text},
};

/// Filters that have no control in the form, with their labels. Hidden inputs preserve them.
const CARRIED: [(&str, &str); 11] = [
    ("host", "Host"),
    ("target_tag", "Target tag"),
    ("check", "Check"),
    ("origin", "Origin"),
    ("tag", "Tag"),
    ("control", "Control"),
    ("signature", "Signature"),
    ("found_since", "Found since"),
    ("found_until", "Found until"),
    ("fixed_since", "Fixed since"),
    ("fixed_until", "Fixed until"),
];
/// Filters that hidden inputs also preserve, but that the page's header and tabs display.
const SHOWN_ELSEWHERE: [&str; 2] = ["scan", "severity"];
const CONTROLS: [&str; 6] = [applications::NAME, "q", "status", "assignee", "overdue", "source"];

const HISTORICAL: [&str; 6] = ["scan", "control", "found_since", "found_until", "fixed_since", "fixed_until"];

fn carried() -> impl Iterator<Item = &'static str> {
    SHOWN_ELSEWHERE.into_iter().chain(CARRIED.map(|(name, _)| name))
}

#[derive(Clone, PartialEq)]
pub struct Filter(pub ParamsMap);

impl Filter {
    pub fn get(&self, name: &str) -> Option<String> {
        self.0.get(name).filter(|value| !value.trim().is_empty())
    }

    pub fn is_empty(&self) -> bool {
        carried().chain(CONTROLS).all(|name| self.get(name).is_none())
    }

    /// Open, unless the URL gives a status or selects findings by what happened to them.
    pub fn status(&self) -> Option<FindingStatus> {
        let is_history = HISTORICAL.iter().any(|name| self.get(name).is_some());
        self.get("status")
            .map_or((!is_history).then_some(FindingStatus::Open), |name| FindingStatus::named(&name))
    }

    pub fn severity(&self) -> Option<Severity> {
        self.get("severity").as_deref().and_then(Severity::named)
    }

    /// The URL of the list's first page, with one parameter changed.
    pub fn url_with(&self, changed: &str, value: Option<&str>) -> String {
        let kept: Vec<_> = carried()
            .chain(CONTROLS)
            .map(|name| (name, self.get(name).filter(|_| name != changed)))
            .collect();
        let parameters: Vec<_> =
            kept.iter().map(|(name, kept)| (*name, kept.as_deref())).chain([(changed, value)]).collect();
        paths::with_query(paths::FINDINGS, &parameters)
    }

    pub fn variables(&self) -> FindingListVariables {
        FindingListVariables {
            after: self.get("after"),
            scan_id: self.get("scan").map(Id::new),
            severity: self.severity(),
            filter: Some(FindingFilterInput {
                status: self.status(),
                search: self.get("q"),
                check: self.get("check"),
                origin: self.get("origin"),
                host: self.get("host"),
                assignee: self.get("assignee"),
                overdue: Some(self.get("overdue").is_some()),
                source: self.get("source").and_then(|name| {
                    FindingSource::ALL.into_iter().find(|it| it.label().eq_ignore_ascii_case(&name))
                }),
                tag: self.get("tag"),
                application: self.get(applications::NAME),
                target_tag: self.get("target_tag"),
                control: self.get("control"),
                signature: self.get("signature"),
                found_since: self.get("found_since"),
                found_until: self.get("found_until"),
                fixed_since: self.get("fixed_since"),
                fixed_until: self.get("fixed_until"),
            }),
        }
    }
}

pub fn form(filter: Filter) -> AnyView {
    let carried = carried()
        .filter_map(|name| Some(view! { <input type="hidden" name=name value=filter.get(name)? /> }));
    let carried: Vec<_> = carried.collect();
    let statuses =
        [("any", "Any")].into_iter().chain(FindingStatus::ALL.map(|it| (it.name(), it.label()))).collect();
    let search = filter.get("q");
    let status = filter.status().map(|status| status.name().to_owned());
    let assignee = filter.get("assignee");
    let overdue = filter.get("overdue");
    let sources =
        [("", "Any")].into_iter().chain(FindingSource::ALL.map(|it| (it.label(), it.label()))).collect();
    let source = filter.get("source");
    let chips = chips(&filter);
    let application = filter.get(applications::NAME);
    let clear =
        (!filter.is_empty()).then(|| view! { <a class="button quiet" href=paths::FINDINGS>"Clear"</a> });
    view! {
        <Form method="get" action=paths::FINDINGS attr:class="filters" attr:role="search" attr:autocomplete="off">
            {carried}
            {search_field("Search", "Title, URL, parameter or check", search)}
            {applications::menu("Application", applications::ANY, application)}
            <Menu name="status" label="Status" options=statuses chosen=status />
            {members::menu("assignee", "Assignee", &[("", "Anyone"), ("me", "Me"), ("none", "Nobody")], assignee, None)}
            <Menu name="overdue" label="Due" options=vec![("", "Any time"), ("yes", "Overdue")] chosen=overdue />
            <Menu name="source" label="Source" options=sources chosen=source />
            <button class="button" type="submit">"Filter"</button>
            {clear}
        </Form>
        {chips}
    }
    .into_any()
}

/// A chip for each active filter that has no control. Clicking a chip removes the filter.
fn chips(filter: &Filter) -> AnyView {
    let chip = |(name, label): (&str, &str)| {
        let words = format!("{label}: {}", text::visible(&filter.get(name)?));
        let link = view! {
            <a class="button small" href=filter.url_with(name, None)>
                <span class="unseen">"Remove filter "</span><span>{words}</span>{Icon::Cross.view()}
            </a>
        };
        Some(link.into_any())
    };
    let chips: Vec<_> = CARRIED.into_iter().filter_map(chip).collect();
    (!chips.is_empty()).then(|| view! { <div class="narrowed">{chips}</div> }).into_any()
}
