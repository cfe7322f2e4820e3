//! One target: how it is scanned, and whether it is proven.

use cynic::{Id, MutationBuilder, QueryBuilder};
use leptos::prelude::*;
use leptos_meta::Title;
use leptos_router::hooks::use_navigate;

use super::{list, ownership};
use crate::{
    api::{
        IdVariables, load, send,
        targets::{DeleteTarget, Target, TargetQuery},
    },
    pages::scans::expectations,
    paths,
    ui::{Confirm, Icon, PageHeader, Submission, Time, facts, for_analysts, route_id, text},
};

#[component]
pub fn TargetPage() -> AnyView {
    let id = route_id();
    let query = move || TargetQuery::build(IdVariables { id: id.get() });
    view! { <Title text="Target" /> {load(query, page)} }.into_any()
}

fn page(TargetQuery { me, target }: TargetQuery) -> AnyView {
    let can_change = me.role.can_scan();
    let actions = for_analysts(can_change, || actions(&target));
    let facts = settings(&target);
    view! {
        <PageHeader heading=target.url parent=("Targets", paths::TARGETS.to_owned())>{actions}</PageHeader>
        {facts}
        {ownership::card(target.id, target.proofs, can_change)}
    }
    .into_any()
}

fn actions(target: &Target) -> AnyView {
    view! {
        {delete(target.id.clone())}
        <a class="button" href=paths::edit_target(target.id.inner())>"Edit"</a>
        <a class="button primary" href=paths::new_scan(&target.url, None, false)>{Icon::Radar.view()}"Scan"</a>
    }
    .into_any()
}

fn delete(id: Id) -> AnyView {
    let submission = Submission::new();
    let navigate = use_navigate();
    let on_confirm = move || {
        let work = send(DeleteTarget::build(IdVariables { id: id.clone() }));
        let navigate = navigate.clone();
        submission.run(work, move |_| navigate(paths::TARGETS, Default::default()));
    };
    view! {
        <Confirm
            label="Delete"
            question="Delete this target?"
            consequence="Its proofs of ownership and its credentials are deleted too. Its scans and findings are kept."
            answers=["Delete target", "Keep target"]
            submission
            on_confirm
        />
    }
    .into_any()
}

fn settings(target: &Target) -> AnyView {
    let listed = |items: &[String]| {
        if items.is_empty() { "None".to_owned() } else { text::visible(&items.join(", ")) }
    };
    let include = if target.include.is_empty() { "All".to_owned() } else { listed(&target.include) };
    let added = target.created_at;
    facts(vec![
        ("Importance", target.importance.label().into_any()),
        ("Tags", list::tags(&target.tags).unwrap_or_else(|| "None".into_any())),
        ("Writes", target.writes.map_or("Not limited", |writes| writes.label()).into_any()),
        ("Only these paths", include.into_any()),
        ("Never these paths", listed(&target.exclude).into_any()),
        ("API values", listed(&target.values).into_any()),
        (
            "Expects",
            text::visible(expectations::described(&target.expect).as_deref().unwrap_or("Nothing")).into_any(),
        ),
        ("Credentials", if target.has_credentials { "Saved" } else { "None" }.into_any()),
        ("Extra headers", listed(&target.extra_header_names).into_any()),
        ("Client certificate", if target.has_client_certificate { "Saved" } else { "None" }.into_any()),
        ("Pinned certificates", listed(&target.certificate_fingerprints).into_any()),
        ("Further origins", listed(&target.origins).into_any()),
        ("Load-only origins", listed(&target.load_only_origins).into_any()),
        ("Added", view! { <Time at=added /> }.into_any()),
    ])
}
