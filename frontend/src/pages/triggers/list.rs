//! The organisation's rules.

use cynic::QueryBuilder;
use leptos::prelude::*;
use leptos_meta::Title;

use crate::{
    api::{
        ApplicationPageVariables, PollRate, keep_current, load_or,
        triggers::{Trigger, TriggerListQuery},
    },
    paths,
    ui::{Empty, Icon, PageHeader, applications, for_analysts, pages, query_value, table, text},
};

#[component]
pub fn TriggerList() -> AnyView {
    let after = query_value("after");
    let application = query_value(applications::NAME);
    let query = move || {
        TriggerListQuery::build(ApplicationPageVariables {
            application: application.get(),
            after: after.get(),
        })
    };
    view! { <Title text="Triggers" /> {load_or(query, page, super::limit)} }.into_any()
}

fn page(TriggerListQuery { me, triggers, .. }: TriggerListQuery) -> AnyView {
    keep_current(PollRate::Idle);
    let pages = pages(paths::TRIGGERS, &triggers.page_info);
    let content = if triggers.nodes.is_empty() {
        let explanation = "A rule can post to a chat, open an issue, call a webhook, send e-mail, run a playbook, assign or tag.";
        view! { <Empty icon=Icon::Bolt heading="No rules yet" explanation /> }.into_any()
    } else {
        table(&["Rule", "Actions", "State"], triggers.nodes.iter().map(row).collect())
    };
    let new =
        || view! { <a class="button primary" href=paths::NEW_TRIGGER>{Icon::Plus.view()}"New rule"</a> };
    view! {
        <PageHeader heading="Triggers" summary=super::SUMMARY.into_any()>{for_analysts(me.role.can_scan(), new)}</PageHeader>
        {applications::filter(paths::TRIGGERS)}
        <div class="card">{content}{pages}</div>
    }
    .into_any()
}

fn row(rule: &Trigger) -> AnyView {
    let condition = rule.condition.as_deref().map(|it| view! { ", and " <code>{text::visible(it)}</code> });
    view! {
        <tr>
            <td class="lead">
                <a class="row-link" href=paths::trigger(rule.id.inner())>{text::visible(&rule.name)}</a>
                <span class="detail">{rule.event.label()}{condition}</span>
            </td>
            <td class="prose">{super::summaries(rule)}</td>
            <td>{super::state(rule)}</td>
        </tr>
    }
    .into_any()
}
