//! The asset inventory, with its filters.

use cynic::{Id, QueryBuilder};
use leptos::prelude::*;
use leptos_meta::Title;
use leptos_router::components::Form;

use crate::{
    api::{
        PollRate,
        assets::{Asset, AssetListQuery, AssetListVariables, AssetStatus},
        keep_current, load_or,
    },
    paths,
    ui::{Badge, Empty, Icon, Menu, Tone, pages, query_value, search_field, table, text},
};

#[component]
pub fn AssetList() -> AnyView {
    let [after, domain, status, search] = ["after", "domain", "status", "q"].map(query_value);
    let query = move || {
        let status = status
            .get()
            .and_then(|name| AssetStatus::ALL.into_iter().find(|it| it.label().eq_ignore_ascii_case(&name)));
        AssetListQuery::build(AssetListVariables {
            after: after.get(),
            domain_id: domain.get().map(Id::new),
            status,
            search: search.get(),
        })
    };
    let show = move |data| {
        keep_current(if search.get().is_some() { PollRate::Infrequent } else { PollRate::Idle });
        (filters(domain.get(), status.get(), search.get()), list(data)).into_any()
    };
    view! { <Title text="Assets" /> {super::header(paths::ASSETS)} {load_or(query, show, super::limit)} }
        .into_any()
}

fn filters(domain: Option<String>, status: Option<String>, search: Option<String>) -> AnyView {
    let statuses = [("", "All that have resolved")]
        .into_iter()
        .chain(AssetStatus::ALL.map(|it| (it.label(), it.label())))
        .collect();
    let is_filtered = domain.is_some() || status.is_some() || search.is_some();
    view! {
        <Form method="get" action=paths::ASSETS attr:class="filters" attr:role="search" attr:autocomplete="off">
            {domain.map(|id| view! { <input type="hidden" name="domain" value=id /> })}
            {search_field("Search", "Name or technology", search)}
            <Menu name="status" label="Status" options=statuses chosen=status />
            <button class="button" type="submit">"Filter"</button>
            {is_filtered.then(|| view! { <a class="button quiet" href=paths::ASSETS>"Clear"</a> })}
        </Form>
    }
    .into_any()
}

fn list(AssetListQuery { assets }: AssetListQuery) -> AnyView {
    let pages = pages(paths::ASSETS, &assets.page_info);
    let content = if assets.nodes.is_empty() {
        view! { <Empty icon=Icon::Globe heading="No assets here" explanation="Add a domain, or try fewer filters." /> }.into_any()
    } else {
        table(
            &["Asset", "Status", "Open ports", "Resolves to", "Found by"],
            assets.nodes.iter().map(row).collect(),
        )
    };
    view! { <div class="card">{content}{pages}</div> }.into_any()
}

pub fn status(asset: &Asset) -> AnyView {
    let (icon, tone) = match asset.status {
        AssetStatus::Live => (Icon::Check, Tone::Good),
        AssetStatus::Dangling => (Icon::Alert, Tone::Danger),
        AssetStatus::Gone | AssetStatus::Unresolved => (Icon::Slash, Tone::Neutral),
    };
    view! { <Badge label=asset.status.label() icon tone /> }.into_any()
}

pub fn sources(asset: &Asset) -> String {
    asset.sources.iter().map(|source| source.label()).collect::<Vec<_>>().join(", ")
}

fn row(asset: &Asset) -> AnyView {
    let title = asset.services.iter().find_map(|service| service.title.as_deref()).map(text::visible);
    let ports: Vec<_> = asset.services.iter().map(|service| service.port.to_string()).collect();
    let ports = match () {
        () if !ports.is_empty() => ports.join(", "),
        () if asset.not_reached.is_some() => "Not tried".to_owned(),
        () => "None".to_owned(),
    };
    let resolves_to = asset.cname_chain.first().or(asset.addresses.first()).map(|it| text::visible(it));
    view! {
        <tr>
            <td class="lead">
                <a class="row-link" href=paths::asset(asset.id.inner())>{asset.name.clone()}</a>
                <span class="detail">{title}</span>
            </td>
            <td>{status(asset)}</td>
            <td data-label="Open ports">{ports}</td>
            <td class="prose way">{resolves_to}</td>
            <td class="prose way">{sources(asset)}</td>
        </tr>
    }
    .into_any()
}
