//! One asset: what it resolves to, its open ports, and its changes.

use cynic::{Id, MutationBuilder, QueryBuilder};
use leptos::prelude::*;
use leptos_meta::Title;
use leptos_router::hooks::use_navigate;

use super::{assets, changes};
use crate::{
    api::{
        IdVariables,
        assets::{AssetCertificate, AssetQuery, AssetService, ChangesQuery, ChangesVariables, ScanAsset},
        load, load_or, send,
    },
    paths,
    ui::{
        Badge, Card, Icon, Notice, PageHeader, Submission, Time, Tone, facts, for_analysts, query_value,
        route_id, table, text,
    },
};

#[component]
pub fn AssetPage() -> AnyView {
    let id = route_id();
    let query = move || AssetQuery::build(IdVariables { id: id.get() });
    view! { <Title text="Asset" /> {load_or(query, page, super::limit)} }.into_any()
}

fn page(AssetQuery { me, asset }: AssetQuery) -> AnyView {
    let scanning = Submission::new();
    let summary = assets::status(&asset);
    let scan = asset
        .url
        .is_some()
        .then(|| for_analysts(me.role.can_scan(), || scan_button(asset.id.clone(), scanning)));
    let findings = paths::with_query(paths::FINDINGS, &[("host", Some(&asset.name))]);
    let listed = |items: &[String], between| {
        if items.is_empty() { "None".to_owned() } else { text::visible(&items.join(between)) }
    };
    let wildcard = if asset.by_wildcard { " (from a wildcard record)" } else { "" };
    let figures = facts(vec![
        ("Addresses", format!("{}{wildcard}", listed(&asset.addresses, ", ")).into_any()),
        ("CNAME chain", listed(&asset.cname_chain, " → ").into_any()),
        ("Found by", assets::sources(&asset).into_any()),
        ("First seen", view! { <Time at=asset.first_seen /> }.into_any()),
        ("Last checked", view! { <Time at=asset.checked_at /> }.into_any()),
    ]);
    let domain = paths::domain(asset.domain_id.inner());
    let not_reached = asset.not_reached.map(|why| {
        view! { <Notice tone=Tone::Info heading="Parapet did not connect to this host">{why}" "<a href=domain>"Go to its domain"</a></Notice> }
    });
    let services = (!asset.services.is_empty()).then(|| {
        let rows = table(
            &["Front page", "Port", "Technologies", "Certificate"],
            asset.services.into_iter().map(service).collect(),
        );
        view! { <Card heading="Open ports" flush=true>{rows}</Card> }
    });
    view! {
        <PageHeader heading=asset.name parent=("Assets", paths::ASSETS.to_owned()) summary>
            <a class="button" href=findings>"Findings"</a>
            {scan}
        </PageHeader>
        {scanning.problem()}
        {not_reached}
        {figures}
        {services}
        {history(asset.id)}
    }
    .into_any()
}

fn scan_button(id: Id, submission: Submission) -> AnyView {
    let navigate = use_navigate();
    submission.action("Make a target and scan", move || {
        let work = send(ScanAsset::build(IdVariables { id: id.clone() }));
        let navigate = navigate.clone();
        submission.run(work, move |done| {
            navigate(&paths::scan(done.scan_asset.scan.id.inner()), Default::default())
        });
    })
}

fn history(id: Id) -> AnyView {
    let after = query_value("after");
    let page_url = paths::asset(id.inner());
    let query = move || {
        ChangesQuery::build(ChangesVariables {
            after: after.get(),
            domain_id: None,
            asset_id: Some(id.clone()),
        })
    };
    load(query, move |data| {
        let list = changes::list(data, &page_url);
        view! { <Card heading="Changes" flush=true>{list}</Card> }.into_any()
    })
}

fn service(it: AssetService) -> AnyView {
    let mut response =
        it.http_status.map_or("It does not speak HTTP".to_owned(), |status| format!("Status {status}"));
    response.extend(it.redirects_to.map(|origin| format!(", to {}", text::visible(&origin))));
    response.extend(it.missed.then_some(". No response in the last run"));
    let technologies = it
        .technologies
        .into_iter()
        .map(|it| format!("{} {}", it.name, it.version.unwrap_or_default()).trim().to_owned());
    view! {
        <tr>
            <td class="lead"><strong>{it.title.as_deref().map(text::visible)}</strong><span class="detail">{response}</span></td>
            <td class="number" data-label="Port">{it.port}</td>
            <td class="prose way">{text::visible(&technologies.collect::<Vec<_>>().join(", "))}</td>
            <td>{it.certificate.map(certificate)}</td>
        </tr>
    }
    .into_any()
}

fn certificate(it: AssetCertificate) -> AnyView {
    let flaws = [(it.expiring, "Expiring"), (!it.trusted, "Not trusted")];
    let flaws = flaws.map(|(holds, label)| {
        holds.then(|| view! { " " <Badge label icon=Icon::Alert tone=Tone::Warning /> }.into_any())
    });
    view! { "Until " <Time at=it.not_after /> {flaws} <span class="detail issuer">{text::visible(&it.issuer)}</span> }.into_any()
}
