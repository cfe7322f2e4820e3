//! Compares a scan with an earlier one: the scan in `?base=`, or else the target's last completed scan.

use cynic::{Id, QueryBuilder};
use leptos::prelude::*;
use leptos_meta::Title;

use crate::{
    api::{
        ApiError,
        diff::{DiffQuery, DiffVariables},
        load_or,
    },
    pages::findings::FindingTable,
    paths,
    ui::{Card, Empty, Icon, PageHeader, query_value, route_id, text},
};

#[component]
pub fn DiffPage() -> AnyView {
    let id = route_id();
    let base = query_value("base");
    let query = move || DiffQuery::build(DiffVariables { id: id.get(), base: base.get().map(Id::new) });
    let header =
        move || view! { <PageHeader heading="Changes" parent=("Scan", paths::scan(id.get().inner())) /> };
    view! { <Title text="Changes" /> {header} {load_or(query, page, no_base)} }.into_any()
}

fn no_base(error: &ApiError) -> Option<AnyView> {
    let explanation = "No earlier scan of this target completed. Run this one again after a change.";
    let empty = || view! { <div class="card"><Empty icon=Icon::Repeat heading="Nothing to compare with" explanation /></div> };
    (error.field.as_deref() == Some("base")).then(|| empty().into_any())
}

fn page(DiffQuery { scan_diff: diff }: DiffQuery) -> AnyView {
    let scan = diff.scan_id.into_inner();
    let base = diff.base_id.into_inner();
    let groups = [
        ("New", "only in this scan", diff.added, &scan),
        ("Fixed", "retested by this scan, and no longer present", diff.fixed, &base),
        ("Not retested", "not reached by this scan", diff.not_retested, &base),
        ("Unchanged", "in both scans", diff.unchanged, &scan),
    ]
    .map(|(heading, meaning, findings, proof)| {
        let summary = format!("{}, {meaning}", text::count(findings.len() as i32, "finding"));
        let aside = view! { <span class="hint">{summary}</span> }.into_any();
        let table = (!findings.is_empty())
            .then(|| view! { <FindingTable findings=Signal::stored(findings) scan=Some(proof.clone()) /> });
        view! { <Card heading aside flush=true>{table}</Card> }.into_any()
    });
    view! { <p class="hint">"Compared with " <a href=paths::scan(&base)>"the earlier scan"</a> "."</p> {groups} }.into_any()
}
