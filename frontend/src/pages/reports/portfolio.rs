//! The report for management: its download, and the schedules on which it is mailed.

use cynic::{MutationBuilder, QueryBuilder};
use leptos::prelude::*;

use crate::{
    api::{
        IdVariables, load, reloader,
        reports::{
            CreateReportScheduleInput, MailReport, MailVariables, MailedQuery, ReportPeriod, ReportSchedule,
            StopMailing,
        },
        send,
    },
    ui::{Card, Confirm, Field, FormValues, Menu, Submission, Time, applications, date_field, table, text},
};

pub fn download() -> AnyView {
    view! {
        <Card heading="For management">
            <p>"The trend, the worst applications, owners, what is overdue and what was not scanned. Without dates, the last 30 days."</p>
            <form class="filters" method="get" action=super::PORTFOLIO data-download="">
                {applications::menu("Application", &[("", "All")], None)}
                {date_field("from", "From", None)}
                {date_field("to", "To", None)}
                <Menu name="format" label="Format" options=vec![("pdf", "PDF"), ("html", "HTML")] />
                <button class="button" type="submit">"Download the report"</button>
            </form>
        </Card>
    }
    .into_any()
}

pub fn mailed() -> AnyView {
    let show = |MailedQuery { me, report_schedules }| {
        let can_change = me.role.can_scan();
        let schedules = report_schedules.nodes;
        let rows: Vec<_> = schedules.into_iter().map(|it| row(it, can_change)).collect();
        let card = |rows| view! { <Card heading="Mailed reports" flush=true>{table(&["Report", "Last sent", "Next", "Schedule"], rows)}</Card> };
        ((!rows.is_empty()).then(|| card(rows)), can_change.then(form)).into_any()
    };
    load(|| MailedQuery::build(()), show)
}

fn row(schedule: ReportSchedule, can_change: bool) -> AnyView {
    let ReportSchedule { id, application, recipients, period, next_run_at, last_sent_at, problem } = schedule;
    let subject =
        format!("{}: {}", period.label(), application.map_or("all applications".to_owned(), |it| it.name));
    let [last, next] = [last_sent_at, next_run_at]
        .map(|at| at.map_or("Never".into_any(), |at| view! { <Time at /> }.into_any()));
    let submission = Submission::new();
    let reload = reloader();
    let on_confirm =
        move || submission.run(send(StopMailing::build(IdVariables { id: id.clone() })), move |_| reload());
    let stop = can_change.then(|| {
        view! {
            <Confirm
                label="Stop"
                question="Stop mailing this report?"
                consequence="Its recipients are not told."
                answers=["Stop mailing", "Keep mailing"]
                small=true
                submission
                on_confirm
            />
        }
    });
    view! {
        <tr>
            <td class="lead">
                <strong>{text::visible(&subject)}</strong>
                <span class="detail">{text::visible(&recipients.join(", "))}</span>
                {problem.map(|why| view! { <p class="field-error">{text::visible(&why)}</p> })}
            </td>
            <td class="muted" data-label="Last sent">{last}</td>
            <td class="muted" data-label="Next">{next}</td>
            <td>{stop}</td>
        </tr>
    }
    .into_any()
}

fn form() -> AnyView {
    let submission = Submission::adding("mailed report");
    let reload = reloader();
    let submit = move |event| {
        let entries = FormValues::take(&event);
        let input = CreateReportScheduleInput {
            application: entries.get(applications::NAME),
            recipients: entries.list("recipients", ','),
            period: entries.chosen("period", &ReportPeriod::ALL, ReportPeriod::label),
            time_zone: entries.get("time_zone"),
        };
        submission.run(send(MailReport::build(MailVariables { input })), move |_| reload());
    };
    let periods = ReportPeriod::ALL.map(|it| (it.label(), it.label())).to_vec();
    view! {
        <form node_ref=submission.form() class="card form" method="post" aria-label="Mail the report" novalidate on:submit=submit>
            <div class="form-section">
                <h2>"Mail the report for management"</h2>
                <div class="fields">
                    <Field name="recipients" label="Recipients" hint="Up to ten addresses, separated by commas." submission />
                    <Field name="time_zone" label="Time zone" placeholder="UTC" hint="Such as Europe/Berlin." submission />
                    <Menu name="period" label="How often" options=periods />
                    {applications::menu("Application", &[("", "All")], None)}
                </div>
            </div>
            <div class="form-footer">
                {submission.problem()}
                <span class="hint">"It is sent as a PDF at 07:00, on the first day after each period."</span>
                {submission.button("Add schedule")}
            </div>
        </form>
    }
    .into_any()
}
