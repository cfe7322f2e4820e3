//! One rule: its settings, a test against past events, and its deliveries.

use cynic::{Id, MutationBuilder, QueryBuilder};
use leptos::prelude::*;
use leptos_meta::Title;
use leptos_router::hooks::use_navigate;

use super::deliveries::deliveries;
use crate::{
    api::{
        IdVariables, PollRate, keep_current, load_or, reloader, send,
        triggers::{
            DeleteTrigger, TestTrigger, Trigger, TriggerQuery, TriggerTest, UpdateTrigger,
            UpdateTriggerInput, UpdateTriggerVariables,
        },
    },
    paths,
    ui::{Card, Confirm, Notice, PageHeader, Submission, Time, Tone, facts, for_analysts, route_id, text},
};

#[component]
pub fn TriggerPage() -> AnyView {
    let id = route_id();
    let query = move || TriggerQuery::build(IdVariables { id: id.get() });
    view! { <Title text="Rule" /> {load_or(query, page, super::limit)} }.into_any()
}

fn page(TriggerQuery { me, trigger: rule, .. }: TriggerQuery) -> AnyView {
    let can_change = me.role.can_scan();
    keep_current(PollRate::Idle);
    let switching = Submission::new();
    let actions = for_analysts(can_change, || actions(&rule, switching));
    let condition = rule
        .condition
        .as_deref()
        .map_or("None".into_any(), |it| view! { <code>{text::visible(it)}</code> }.into_any());
    let application = rule.application_id.as_ref().map_or("All".into_any(), |id| {
        view! { <a href=paths::application(id.inner())>"Only this one"</a> }.into_any()
    });
    let settings = facts(vec![
        ("State", super::state(&rule)),
        ("When", rule.event.label().into_any()),
        ("Application", application),
        ("Condition", condition),
        ("Actions", super::summaries(&rule)),
    ]);
    view! {
        <PageHeader heading=text::visible(&rule.name) parent=("Triggers", paths::TRIGGERS.to_owned())>{actions}</PageHeader>
        {switching.problem()}
        {settings}
        {can_change.then(|| trial(rule.id.clone()))}
        {deliveries(rule.id, can_change)}
    }
    .into_any()
}

fn actions(rule: &Trigger, switching: Submission) -> AnyView {
    let id = StoredValue::new(rule.id.clone());
    let enabled = rule.enabled;
    let reload = reloader();
    let switch = switching.action(if enabled { "Switch off" } else { "Switch on" }, move || {
        let input = UpdateTriggerInput { enabled: Some(!enabled), ..Default::default() };
        switching.run(
            send(UpdateTrigger::build(UpdateTriggerVariables {
                id: id.get_value(),
                input,
                if_version: None,
            })),
            move |_| reload(),
        );
    });
    let submission = Submission::new();
    let navigate = use_navigate();
    let on_confirm = move || {
        let work = send(DeleteTrigger::build(IdVariables { id: id.get_value() }));
        let navigate = navigate.clone();
        submission.run(work, move |_| navigate(paths::TRIGGERS, Default::default()));
    };
    view! {
        <Confirm
            label="Delete"
            question="Delete this rule?"
            consequence="Its deliveries are deleted too, including pending ones."
            answers=["Delete rule", "Keep rule"]
            submission
            on_confirm
        />
        {switch}
        <a class="button" href=format!("{}/edit", paths::trigger(rule.id.inner()))>"Edit"</a>
    }
    .into_any()
}

fn trial(id: Id) -> AnyView {
    let submission = Submission::new();
    let result = RwSignal::new(None);
    let aside = submission.action("Try on past events", move || {
        submission.run(send(TestTrigger::build(IdVariables { id: id.clone() })), move |done| {
            result.set(Some(done.test_trigger))
        });
    });
    let shown = move || {
        result.get().map_or(
            "It shows which events of the last 30 days meet the rule, and sends nothing.".into_any(),
            outcome,
        )
    };
    view! { <Card heading="Test" aside>{submission.problem()}<div class="trial" role="status">{shown}</div></Card> }.into_any()
}

fn outcome(TriggerTest { tried, matched, matches, failed, error }: TriggerTest) -> AnyView {
    let broke = error.map(|why| {
        let sentence = format!("On {}: {}", text::count(failed, "event"), text::visible(&why));
        view! { <Notice tone=Tone::Warning heading="The condition could not be evaluated">{sentence}</Notice> }
    });
    let matches = matches
        .into_iter()
        .map(|it| view! { <li><p>{text::visible(&it.subject)}" "<Time at=it.at /></p></li> });
    let sentence =
        format!("{matched} of {} would have met the rule. Nothing was sent.", text::count(tried, "event"));
    view! { <p><strong>{sentence}</strong></p> {broke} <ol class="history">{matches.collect_view()}</ol> }
        .into_any()
}
