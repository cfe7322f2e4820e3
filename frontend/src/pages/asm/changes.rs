//! The timeline of changes to assets.

use cynic::{Id, QueryBuilder};
use leptos::prelude::*;
use leptos_meta::Title;

use crate::{
    api::{
        PollRate,
        assets::{AssetChange, AssetChangeKind, ChangesQuery, ChangesVariables},
        keep_current, load_or,
    },
    paths,
    ui::{Badge, Empty, Icon, Time, Tone, pages, query_value, table, text},
};

#[component]
pub fn ChangeList() -> AnyView {
    let after = query_value("after");
    let domain = query_value("domain");
    let query = move || {
        ChangesQuery::build(ChangesVariables {
            after: after.get(),
            domain_id: domain.get().map(Id::new),
            asset_id: None,
        })
    };
    let show = |data| view! { <div class="card">{list(data, paths::CHANGES)}</div> }.into_any();
    view! { <Title text="Changes" /> {super::header(paths::CHANGES)} {load_or(query, show, super::limit)} }
        .into_any()
}

pub fn list(ChangesQuery { asset_changes: changes }: ChangesQuery, page_url: &str) -> AnyView {
    keep_current(PollRate::Idle);
    if changes.nodes.is_empty() {
        let explanation =
            "A domain's first run builds the inventory. Changes that later runs find appear here.";
        return view! { <Empty icon=Icon::Clock heading="No changes" explanation /> }.into_any();
    }
    let pages = pages(page_url, &changes.page_info);
    (table(&["Asset", "Change", "When"], changes.nodes.into_iter().map(row).collect()), pages).into_any()
}

fn row(change: AssetChange) -> AnyView {
    use AssetChangeKind as Kind;
    let (icon, tone) = match change.kind {
        Kind::Added | Kind::WildcardAdded => (Icon::Plus, Tone::Info),
        Kind::PortOpened => (Icon::Plus, Tone::Warning),
        Kind::Dangling => (Icon::Alert, Tone::Danger),
        Kind::Removed | Kind::WildcardRemoved | Kind::PortClosed => (Icon::Slash, Tone::Neutral),
        Kind::DnsChanged | Kind::CertificateChanged | Kind::TechnologyChanged => {
            (Icon::Repeat, Tone::Neutral)
        }
    };
    view! {
        <tr>
            <td class="lead">
                <a class="row-link" href=paths::asset(change.asset_id.inner())>{change.name}</a>
                <span class="detail">{text::visible(&change.detail)}</span>
            </td>
            <td><Badge label=change.kind.label() icon tone /></td>
            <td><Time at=change.at /></td>
        </tr>
    }
    .into_any()
}
