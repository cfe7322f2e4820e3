//! The form that adds or changes a rule, and the panel that shows a webhook's new secret once.

use cynic::{Id, MutationBuilder, QueryBuilder};
use leptos::prelude::*;
use leptos_meta::Title;
use leptos_router::hooks::use_navigate;

use super::action;
use crate::{
    api::{
        ApiError, ApplicationPageVariables, IdVariables,
        account::Permissions,
        load_or,
        triggers::{
            ActionKind, CreateTrigger, CreateTriggerInput, CreateTriggerVariables, Trigger, TriggerEvent,
            TriggerListQuery, TriggerQuery, UpdateTrigger, UpdateTriggerInput, UpdateTriggerVariables,
        },
    },
    paths,
    ui::{
        Card, Field, FormValues, Locked, Menu, Notice, PageHeader, Section, Snippet, Submission, TextArea,
        Tone, applications, repeated, route_id, text,
    },
};

const ACTIONS: &str = "actions";
const CONDITION_HINT: &str = "CEL over finding, scan, target, application, asset, change and certificate. \
    Empty matches every event. \
    Examples: scan.risk_score > 70, change.kind == 'added', or finding.severity == 'high' && 'prod' in target.tags.";

#[component]
pub fn NewTrigger() -> AnyView {
    // The list is read to learn whether the plan has triggers.
    let query = || TriggerListQuery::build(ApplicationPageVariables { after: None, application: None });
    view! { <Title text="New rule" /> {load_or(query, |data: TriggerListQuery| page(data.me, data.action_kinds, None), super::limit)} }.into_any()
}

#[component]
pub fn EditTrigger() -> AnyView {
    let id = route_id();
    let query = move || TriggerQuery::build(IdVariables { id: id.get() });
    let show = |TriggerQuery { me, trigger, action_kinds }| page(me, action_kinds, Some(trigger));
    view! { <Title text="Change the rule" /> {load_or(query, show, super::limit)} }.into_any()
}

fn page(me: Permissions, kinds: Vec<ActionKind>, saved: Option<Trigger>) -> AnyView {
    let heading = if saved.is_some() { "Change the rule" } else { "New rule" };
    let can_change = me.role.can_scan();
    let made = RwSignal::new(None);
    let content = move || {
        match made.get() {
        _ if !can_change => view! { <Locked heading="Changing rules needs the analyst role" explanation="Ask an analyst or an admin." /> }.into_any(),
        Some(rule) => secrets(rule),
        None => untrack(|| form(kinds.clone(), saved.clone(), made)),
    }
    };
    view! { <PageHeader heading parent=("Triggers", paths::TRIGGERS.to_owned()) /> {content} }.into_any()
}

fn form(kinds: Vec<ActionKind>, saved: Option<Trigger>, made: RwSignal<Option<Trigger>>) -> AnyView {
    let submission = Submission::editing(saved.as_ref().map_or("new rule", |it| it.id.inner()));
    let navigate = use_navigate();
    let application = saved.as_ref().and_then(|it| Some(it.application_id.clone()?.into_inner()));
    let version = saved.as_ref().map(|it| it.version.clone());
    let (id, name, event, condition, actions) = saved
        .map(|it| {
            (
                Some(it.id),
                Some(it.name),
                Some(it.event.label().to_owned()),
                it.condition.unwrap_or_default(),
                it.actions,
            )
        })
        .unwrap_or_default();
    let submit = move |event| {
        let navigate = navigate.clone();
        let done = move |rule: Trigger| match rule.actions.iter().any(|action| action.secret.is_some()) {
            true => made.set(Some(rule)),
            false => navigate(&paths::trigger(rule.id.inner()), Default::default()),
        };
        submission.run(save(id.clone(), version.clone(), FormValues::take(&event)), done);
    };
    let events = TriggerEvent::ALL.map(|it| (it.label(), it.label())).to_vec();
    let initial = actions.len().max(1);
    let row = move |row: &str, index: usize| {
        action::row(row, kinds.clone(), actions.get(index).cloned(), submission)
    };
    view! {
        <form node_ref=submission.form() class="card form" method="post" novalidate on:submit=submit>
            <div class="form-section">
                <div class="fields">
                    <Field name="name" label="Name" initial=name submission />
                    <Menu name="event" label="When" options=events chosen=event />
                    {applications::menu("Application", &[("", "All")], application)}
                </div>
                <TextArea name="condition" label="Condition" hint=CONDITION_HINT rows=2 initial=condition submission />
            </div>
            <Section name=ACTIONS legend="Actions" submission>
                {repeated(ACTIONS, "Action", "Add an action", initial, submission, row)}
            </Section>
            <div class="form-footer">
                {submission.problem()}
                <span class="hint">"A chat or a mailbox gets one message for all of a scan's findings."</span>
                {submission.button("Save rule")}
            </div>
        </form>
    }
    .into_any()
}

async fn save(id: Option<Id>, if_version: Option<String>, entries: FormValues) -> Result<Trigger, ApiError> {
    let name = entries.require("name", "Give the rule a name.");
    let event = entries
        .chosen("event", &TriggerEvent::ALL, TriggerEvent::label)
        .unwrap_or(TriggerEvent::ScanFinished);

    let actions = entries.all(ACTIONS).iter().map(|row| action::read(&entries, row)).collect();
    match id {
        Some(id) => {
            let input = UpdateTriggerInput {
                name: entries.changed("name"),
                event: entries.is_changed("event").then_some(event),
                condition: entries.changed("condition"),
                actions: Some(actions),
                enabled: None,
                application: entries.changed(applications::NAME),
            };
            Ok(entries
                .send(UpdateTrigger::build(UpdateTriggerVariables { id, input, if_version }))
                .await?
                .update_trigger)
        }
        None => {
            let [application, condition] = [applications::NAME, "condition"].map(|name| entries.get(name));
            let input = CreateTriggerInput { name, event, application, condition, actions };
            Ok(entries.send(CreateTrigger::build(CreateTriggerVariables { input })).await?.create_trigger)
        }
    }
}

fn secrets(rule: Trigger) -> AnyView {
    let secret = |(summary, content): (String, String)| {
        view! { <p>{text::visible(&summary)}</p> <Snippet label="Signing secret" content /> }.into_any()
    };
    let secrets: Vec<_> =
        rule.actions.into_iter().filter_map(|it| it.summary.zip(it.secret)).map(secret).collect();
    view! {
        <Card heading="The rule is saved">
            <Notice tone=Tone::Good heading="Copy the secret now: it is shown only once">
                "Your receiver verifies each delivery with it, through any Standard Webhooks library."
            </Notice>
            {secrets}
            <div class="actions"><a class="button primary" href=paths::trigger(rule.id.inner())>"I have stored it"</a></div>
        </Card>
    }
    .into_any()
}
