//! The software components on the organisation's hosts, with their advisories.

use cynic::QueryBuilder;
use leptos::prelude::*;
use leptos_meta::Title;

use crate::{
    api::{
        intelligence::{Advisory, Component, ComponentsQuery, ComponentsVariables},
        load_or,
    },
    paths,
    ui::{SeverityBadge, query_value, search_form, table, text},
};

const SUMMARY: &str = "The software on each host, its version, and the advisories that affect it.";
const NONE: [&str; 2] =
    ["No components here", "Scans and attack-surface discovery list the software that hosts disclose."];

#[component]
pub fn Components() -> AnyView {
    let after = query_value("after");
    let search = query_value("q");
    let query =
        move || ComponentsQuery::build(ComponentsVariables { after: after.get(), search: search.get() });
    let show = move |ComponentsQuery { components: all }| {
        let rows = all.nodes.into_iter().map(row).collect();
        let render_list = |rows| table(&["Component", "Hosts", "Advisories"], rows);
        view! {
            {search_form(paths::COMPONENTS, "Product or host", &[])}
            {super::card(rows, render_list, (paths::COMPONENTS, &all.page_info), NONE)}
        }
        .into_any()
    };
    view! { <Title text="Components" /> {super::header(paths::COMPONENTS, SUMMARY)} {load_or(query, show, super::limit)} }.into_any()
}

fn row(it: Component) -> AnyView {
    let mut hosts = text::visible(&it.hosts.join(", "));
    hosts.extend((it.total_hosts as usize > it.hosts.len()).then_some(", and more"));
    let none = if it.version.is_some() { "None known" } else { "Its version is hidden" };
    let advisories = match it.advisories.is_empty() {
        true => view! { <span class="detail">{none}</span> }.into_any(),
        false => it.advisories.into_iter().map(advisory).collect::<Vec<_>>().into_any(),
    };
    view! {
        <tr>
            <td class="lead">
                <strong>{text::visible(&format!("{} {}", it.name, it.version.unwrap_or_default()))}</strong>
                <span class="detail">{hosts}</span>
            </td>
            <td class="number" data-label="Hosts">{it.total_hosts}</td>
            <td>{advisories}</td>
        </tr>
    }
    .into_any()
}

fn advisory(it: Advisory) -> AnyView {
    let notes = [
        Some(text::visible(&it.id)),
        it.fixed_in.map(|version| format!("fixed in {}", text::visible(&version))),
        it.known_exploited.then(|| "exploited".to_owned()),
        it.epss.map(|chance| match (chance * 100.0).round() as i32 {
            0 => "EPSS under 1%".to_owned(),
            percent => format!("EPSS {percent}%"),
        }),
    ];
    let notes = notes.into_iter().flatten().collect::<Vec<_>>().join(", ");
    view! { <div class="advisory"><SeverityBadge severity=it.severity /><span>{notes}</span></div> }
        .into_any()
}
