//! The table of schedules, each with its next run and the outcome of its last run.

use cynic::MutationBuilder;
use leptos::prelude::*;

use crate::{
    api::{
        reloader,
        schedules::{
            Firing, Schedule, ScheduleConnection, UpdateSchedule, UpdateScheduleInput,
            UpdateScheduleVariables,
        },
        send,
    },
    paths,
    ui::{Badge, Card, Icon, Pager, StatusBadge, Submission, Time, Tone, has_passed, table_head, text},
};

/// The page at `page_url` must accept `?schedules-after=`.
pub fn card(schedules: ScheduleConnection, page_url: &str, paged: bool, can_change: bool) -> AnyView {
    let first = paged.then(|| page_url.to_owned());
    let next = schedules
        .page_info
        .next()
        .map(|after| paths::with_query(page_url, &[("schedules-after", Some(&after))]));
    let content = if schedules.nodes.is_empty() {
        view! { <p class="hint footnote">"None yet. A schedule runs a playbook at set times, and each run counts against the quota."</p> }.into_any()
    } else {
        let columns = ["Schedule", "Last run", "Next run", "Change"];
        let rows = schedules.nodes.into_iter().map(|schedule| row(schedule, can_change)).collect_view();
        view! { <table class="rows schedules">{table_head(&columns[..3 + usize::from(can_change)])}<tbody>{rows}</tbody></table> }
            .into_any()
    };
    view! { <Card heading="Schedules" flush=true>{content}<Pager first next /></Card> }.into_any()
}

fn row(schedule: Schedule, can_change: bool) -> AnyView {
    let change = can_change.then(|| {
        let submission = Submission::new();
        view! { <td>{pause(&schedule, submission)}{submission.problem()}</td> }
    });
    let last = schedule.last_firing.as_ref().map_or("Not yet".into_any(), |firing| {
        let at = firing.due_at;
        view! { {outcome(firing)} <span class="detail"><Time at /></span> }.into_any()
    });
    let next = next_run(&schedule);
    let target = schedule.target.map(|target| format!(" · {}", text::visible(&target)));
    view! {
        <tr>
            <td class="lead">
                <a href=paths::schedule(schedule.id.inner())><strong>{text::visible(&schedule.playbook.name)}</strong></a>
                <span class="detail"><code>{text::visible(&schedule.cron)}</code> " " {schedule.time_zone} {target}</span>
            </td>
            <td class="prose" data-label="Last run">{last}</td>
            <td data-label="Next run">{next}</td>
            {change}
        </tr>
    }
    .into_any()
}

pub fn next_run(schedule: &Schedule) -> AnyView {
    match schedule.next_run_at {
        _ if schedule.paused => {
            view! { <Badge label="Paused" icon=Icon::Pause tone=Tone::Neutral /> }.into_any()
        }
        Some(at) => {
            let is_due = has_passed(Some(at));
            (move || if is_due() { "Due now".into_any() } else { view! { <Time at /> }.into_any() })
                .into_any()
        }
        None => "Never".into_any(),
    }
}

/// The status of the scan that a firing started, or the reason that it started none.
pub fn outcome(firing: &Firing) -> AnyView {
    match (firing.scan_id.as_ref().zip(firing.scan_status), &firing.reason) {
        (Some((scan, status)), _) => {
            let tested = firing.coverage.and_then(|coverage| coverage.figure());
            let note = firing.scan_reason.as_deref().map(text::visible).or(tested);
            view! { <StatusBadge status /> " " <a href=paths::scan(scan.inner())>"The scan"</a> <span class="detail">{note}</span> }
                .into_any()
        }
        (None, Some(reason)) => {
            let reason = text::visible(reason);
            view! { <Badge label="Refused" icon=Icon::Alert tone=Tone::Warning /> " " {reason} }.into_any()
        }
        (None, None) => "Started a scan that has been deleted".into_any(),
    }
}

/// The button that pauses a schedule or resumes it.
pub fn pause(schedule: &Schedule, submission: Submission) -> AnyView {
    let id = schedule.id.clone();
    let paused = schedule.paused;
    let reload = reloader();
    submission.action(if paused { "Resume" } else { "Pause" }, move || {
        let input = UpdateScheduleInput { paused: Some(!paused), ..Default::default() };
        submission.run(
            send(UpdateSchedule::build(UpdateScheduleVariables { id: id.clone(), input, if_version: None })),
            move |_| reload(),
        );
    })
}
