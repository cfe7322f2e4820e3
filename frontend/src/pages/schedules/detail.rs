//! One schedule, and the outcome of each of its runs.

use cynic::{MutationBuilder, QueryBuilder};
use leptos::prelude::*;
use leptos_meta::Title;
use leptos_router::hooks::use_navigate;

use super::{form, table};
use crate::{
    api::{
        IdVariables, PagedVariables, PollRate, keep_current, load_or,
        schedules::{DeleteSchedule, FiringConnection, Schedule, ScheduleQuery},
        send,
    },
    pages::playbooks,
    paths,
    ui::{
        Card, Confirm, Empty, Icon, Notice, PageHeader, Pager, Submission, Time, Tone, facts, for_analysts,
        query_value, route_id, table_head, text,
    },
};

#[component]
pub fn SchedulePage() -> AnyView {
    let id = route_id();
    let after = query_value("after");
    let query = move || ScheduleQuery::build(PagedVariables { id: id.get(), after: after.get() });
    let show = move |data| page(data, after.get().is_some());
    view! { <Title text="Schedule" /> {load_or(query, show, playbooks::limit)} }.into_any()
}

fn page(ScheduleQuery { me, schedule, schedule_firings }: ScheduleQuery, paged: bool) -> AnyView {
    let can_change = me.role.can_scan();
    keep_current(PollRate::Idle);
    let pausing = Submission::new();
    let heading = format!("Schedule of “{}”", text::visible(&schedule.playbook.name));
    let parent = ("Playbook", paths::playbook(schedule.playbook.id.inner()));
    let actions =
        for_analysts(can_change, || view! { {delete(&schedule)} {table::pause(&schedule, pausing)} });
    let refusal = schedule.refusal().map(text::visible).map(|reason| {
        view! { <Notice tone=Tone::Warning heading="The last run was refused">{reason}</Notice> }
    });
    let settings = facts(vec![
        ("When", view! { <code>{text::visible(&schedule.cron)}</code> }.into_any()),
        ("Time zone", schedule.time_zone.clone().into_any()),
        ("Target", text::visible(schedule.target.as_deref().unwrap_or("The playbook's own")).into_any()),
        ("Next run", table::next_run(&schedule)),
    ]);
    let runs = runs(schedule_firings, &paths::schedule(schedule.id.inner()), paged);
    let edit = can_change.then(|| form::edit_form(schedule));
    view! { <PageHeader heading parent>{actions}</PageHeader> {pausing.problem()} {refusal} {settings} {runs} {edit} }
        .into_any()
}

fn delete(schedule: &Schedule) -> AnyView {
    let submission = Submission::new();
    let navigate = use_navigate();
    let id = schedule.id.clone();
    let playbook = paths::playbook(schedule.playbook.id.inner());
    let on_confirm = move || {
        let work = send(DeleteSchedule::build(IdVariables { id: id.clone() }));
        let navigate = navigate.clone();
        let playbook = playbook.clone();
        submission.run(work, move |_| navigate(&playbook, Default::default()));
    };
    view! {
        <Confirm
            label="Delete"
            question="Delete this schedule?"
            consequence="Its run history is deleted too. The playbook and the scans are kept."
            answers=["Delete schedule", "Keep schedule"]
            submission
            on_confirm
        />
    }
    .into_any()
}

fn runs(firings: FiringConnection, page_url: &str, paged: bool) -> AnyView {
    let first = paged.then(|| page_url.to_owned());
    let next = firings.page_info.next().map(|after| paths::with_query(page_url, &[("after", Some(&after))]));
    let rows = firings.nodes.iter().map(|firing| {
        let at = firing.due_at;
        view! { <tr><td class="muted"><Time at /></td><td class="lead">{table::outcome(firing)}</td></tr> }
    });
    let content = if firings.nodes.is_empty() {
        let explanation = "Each run appears here, with its scan or the reason that it was refused.";
        view! { <Empty icon=Icon::Clock heading="Not due yet" explanation /> }.into_any()
    } else {
        view! { <table class="rows">{table_head(&["Due", "Outcome"])}<tbody>{rows.collect_view()}</tbody></table> }.into_any()
    };
    view! { <Card heading="Runs" flush=true>{content}<Pager first next /></Card> }.into_any()
}
