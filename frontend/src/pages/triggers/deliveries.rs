//! A rule's deliveries.

use cynic::{Id, MutationBuilder, QueryBuilder};
use leptos::prelude::*;

use crate::{
    api::{
        PagedVariables, PollRate, keep_current, load, reloader, send,
        triggers::{ActionKind, DeliveriesQuery, Delivery, DeliveryStatus, Redeliver, RedeliverVariables},
    },
    paths,
    ui::{Badge, Card, Empty, Icon, Submission, Time, Tone, pages, query_value, table, text},
};

pub fn deliveries(rule: Id, can_change: bool) -> AnyView {
    let after = query_value("after");
    let id = rule.clone();
    let query = move || DeliveriesQuery::build(PagedVariables { id: id.clone(), after: after.get() });
    load(query, move |data| card(data, &rule, can_change))
}

fn card(
    DeliveriesQuery { trigger_deliveries: list, action_kinds: kinds }: DeliveriesQuery,
    rule: &Id,
    can_change: bool,
) -> AnyView {
    keep_current(PollRate::busy_if(list.nodes.iter().any(|it| it.status == DeliveryStatus::Pending)));
    let pages = pages(&paths::trigger(rule.inner()), &list.page_info);
    let content = if list.nodes.is_empty() {
        let explanation = "Each appears here as its event happens, and stays for 30 days.";
        view! { <Empty icon=Icon::Clock heading="No deliveries yet" explanation /> }.into_any()
    } else {
        let rows = list.nodes.into_iter().map(|delivery| row(delivery, &kinds, rule, can_change)).collect();
        table(&["Event", "Status", "Outcome", "Again"][..3 + usize::from(can_change)], rows)
    };
    view! { <Card heading="Deliveries" flush=true>{content}{pages}</Card> }.into_any()
}

fn row(it: Delivery, kinds: &[ActionKind], rule: &Id, can_change: bool) -> AnyView {
    let kind = kinds.iter().find(|known| known.kind == it.action_type).map(|known| known.label.clone());
    let (label, icon, tone) = match it.status {
        DeliveryStatus::Pending => ("Pending", Icon::Clock, Tone::Info),
        DeliveryStatus::Delivered => ("Delivered", Icon::Check, Tone::Good),
        DeliveryStatus::Failed => ("Failed", Icon::Cross, Tone::Danger),
    };
    let again = can_change.then(|| {
        let submission = Submission::new();
        let reload = reloader();
        let ids = (rule.clone(), it.id);
        let button = submission.action(
            if it.status == DeliveryStatus::Pending { "Send now" } else { "Send again" },
            move || {
                let (id, delivery_id) = ids.clone();
                submission
                    .run(send(Redeliver::build(RedeliverVariables { id, delivery_id })), move |_| reload());
            },
        );
        view! { <td>{button}{submission.problem()}</td> }
    });
    view! {
        <tr>
            <td class="lead">
                <strong>{text::visible(&it.subject)}</strong>
                <span class="detail">{kind} " · " <Time at=it.created_at /></span>
            </td>
            <td><Badge label icon tone /></td>
            <td class="prose">
                {it.outcome.as_deref().map(text::visible)}
                <span class="detail">
                    {text::count(it.attempts, "attempt")}
                    {it.next_attempt_at.map(|at| view! { ", the next by " <Time at /> })}
                </span>
            </td>
            {again}
        </tr>
    }
    .into_any()
}
