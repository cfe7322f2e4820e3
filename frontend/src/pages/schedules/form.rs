//! The form that adds a schedule or changes one.

use cynic::{Id, MutationBuilder};
use leptos::prelude::*;

use crate::{
    api::{
        ApiError, reloader,
        schedules::{
            CreateSchedule, CreateScheduleInput, CreateScheduleVariables, Schedule, UpdateSchedule,
            UpdateScheduleInput, UpdateScheduleVariables,
        },
    },
    pages::scans::launch,
    ui::{Field, FormValues, Submission, TargetField},
};

pub fn add_form(playbook: Id) -> AnyView {
    form(playbook, None, ["Add a schedule", "Add schedule"])
}

pub fn edit_form(schedule: Schedule) -> AnyView {
    form(schedule.playbook.id.clone(), Some(schedule), ["Change the schedule", "Save schedule"])
}

fn form(playbook: Id, schedule: Option<Schedule>, [legend, button]: [&'static str; 2]) -> AnyView {
    let submission = schedule
        .as_ref()
        .map_or_else(|| Submission::adding(playbook.inner()), |it| Submission::editing(it.id.inner()));
    let reload = reloader();
    let version = schedule.as_ref().map(|it| it.version.clone());
    let (id, cron, zone, target) =
        schedule.map(|it| (Some(it.id), Some(it.cron), Some(it.time_zone), it.target)).unwrap_or_default();
    let submit = move |event| {
        submission
            .run(save(playbook.clone(), id.clone(), version.clone(), FormValues::take(&event)), move |()| {
                reload()
            })
    };
    view! {
        <form node_ref=submission.form() class="card form" method="post" aria-label=legend novalidate on:submit=submit>
            <fieldset class="form-section">
                <legend>{legend}</legend>
                <div class="fields">
                    <Field
                        name="cron"
                        label="Cron expression"
                        placeholder="0 3 * * 1-5"
                        hint="Minute, hour, day, month and weekday. 0 3 * * 1-5 is 03:00 from Monday to Friday."
                        initial=cron
                        submission
                    />
                    <Field
                        name="time_zone"
                        label="Time zone"
                        placeholder="UTC"
                        hint="A name such as Europe/Berlin. Leave it empty for UTC."
                        initial=zone
                        submission
                    />
                    <div class="wide">
                        <TargetField hint="Needed unless the playbook names one." initial=target submission />
                    </div>
                </div>
            </fieldset>
            <div class="form-footer">
                {submission.problem()}
                <span class="hint">"Runs must be at least 15 minutes apart."</span>
                {submission.button(button)}
            </div>
        </form>
    }
    .into_any()
}

async fn save(
    playbook_id: Id,
    id: Option<Id>,
    if_version: Option<String>,
    entries: FormValues,
) -> Result<(), ApiError> {
    let cron = entries.require("cron", "Enter a cron expression.");
    let time_zone = entries.get("time_zone").or(Some("UTC".to_owned()));
    let target = entries.get("target");
    let saved = match id {
        Some(id) => {
            let time_zone = time_zone.filter(|_| entries.is_changed("time_zone"));
            let input = UpdateScheduleInput {
                target: entries.changed("target"),
                cron: entries.changed("cron"),
                time_zone,
                paused: None,
            };
            entries
                .send(UpdateSchedule::build(UpdateScheduleVariables { id, input, if_version }))
                .await
                .map(drop)
        }
        None => {
            let input = CreateScheduleInput { playbook_id, target, cron, time_zone };
            entries.send(CreateSchedule::build(CreateScheduleVariables { input })).await.map(drop)
        }
    };
    saved.map_err(launch::at_target)
}
