//! The built-in playbooks and the organisation's own, and every schedule.

use cynic::QueryBuilder;
use leptos::prelude::*;
use leptos_meta::Title;

use crate::{
    api::{
        ApiError, PollRate, keep_current, load_or,
        playbooks::{PlaybookListQuery, PlaybookListVariables, PlaybookRow},
        schedules::Schedule,
    },
    pages::schedules,
    paths,
    ui::{Badge, Icon, Notice, PageHeader, Pager, Tone, for_analysts, query_value, table_head, text},
};

const SUMMARY: &str = "Named scans to run by hand, from CI or on a schedule.";

#[component]
pub fn PlaybookList() -> AnyView {
    let after = query_value("after");
    let schedules_after = query_value("schedules-after");
    let variables =
        move || PlaybookListVariables { after: after.get(), schedules_after: schedules_after.get() };
    let query = move || PlaybookListQuery::build(variables());
    view! { <Title text="Playbooks" /> {load_or(query, move |data| page(data, variables()), limit)} }
        .into_any()
}

fn limit(error: &ApiError) -> Option<AnyView> {
    let limit = super::limit(error)?;
    Some(view! { <PageHeader heading="Playbooks" summary=SUMMARY.into_any() /> {limit} }.into_any())
}

fn page(
    PlaybookListQuery { me, playbooks, schedules }: PlaybookListQuery,
    variables: PlaybookListVariables,
) -> AnyView {
    let can_change = me.role.can_scan();
    keep_current(PollRate::Idle);
    let actions = || {
        view! {
            <a class="button" href=paths::IMPORT_PLAYBOOK>"Import"</a>
            <a class="button primary" href=paths::NEW_PLAYBOOK>{Icon::Plus.view()}"New playbook"</a>
        }
    };
    let first = variables.after.map(|_| paths::PLAYBOOKS.to_owned());
    let next = playbooks
        .page_info
        .next()
        .map(|after| paths::with_query(paths::PLAYBOOKS, &[("after", Some(&after))]));
    let rows = playbooks.nodes.into_iter().map(|playbook| row(playbook, &schedules.nodes)).collect_view();
    let refused = schedules.nodes.iter().filter(|schedule| is_failing(schedule)).count();
    let warning = (refused > 0).then(|| {
        let sentence = format!(
            "The last run of {} did not start. The reasons are below.",
            text::count(refused as i32, "schedule")
        );
        view! { <Notice tone=Tone::Warning heading="Scheduled scans are being refused">{sentence}</Notice> }
    });
    let schedules =
        schedules::card(schedules, paths::PLAYBOOKS, variables.schedules_after.is_some(), can_change);
    view! {
        <PageHeader heading="Playbooks" summary=SUMMARY.into_any()>{for_analysts(can_change, actions)}</PageHeader>
        {warning}
        <div class="card">
            <table class="rows">
                {table_head(&["Playbook", "Depth", "Gate fails on", "Kind"])}
                <tbody>{rows}</tbody>
            </table>
            <Pager first next />
        </div>
        {schedules}
    }
    .into_any()
}

fn is_failing(schedule: &Schedule) -> bool {
    !schedule.paused && schedule.refusal().is_some()
}

fn row(playbook: PlaybookRow, schedules: &[Schedule]) -> AnyView {
    let refused =
        schedules.iter().any(|schedule| schedule.playbook.id == playbook.id && is_failing(schedule));
    let description =
        playbook.description.map(|words| view! { <span class="detail">{text::visible(&words)}</span> });
    view! {
        <tr>
            <td class="lead">
                <a class="row-link" href=paths::playbook(playbook.id.inner())>{text::visible(&playbook.name)}</a>
                {description}
                {refused.then(|| view! { <Badge label="Scheduled run refused" icon=Icon::Alert tone=Tone::Warning /> })}
            </td>
            <td data-label="Depth">{playbook.depth.label()}</td>
            <td data-label="Gate fails on">{playbook.fail_on.label()}</td>
            <td class="muted">{if playbook.built_in { "Built in" } else { "Your own" }}</td>
        </tr>
    }
    .into_any()
}
