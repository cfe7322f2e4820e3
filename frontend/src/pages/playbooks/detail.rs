//! One playbook: its settings, its schedules, and its YAML export.

use cynic::{Id, MutationBuilder, QueryBuilder};
use leptos::prelude::*;
use leptos_meta::Title;
use leptos_router::hooks::use_navigate;

use crate::{
    api::{
        IdVariables, PagedVariables, PollRate, keep_current, load_or,
        playbooks::{DeletePlaybook, Playbook},
        schedules::ScheduledPlaybookQuery,
        send,
    },
    browser,
    pages::{scans::expectations, schedules},
    paths,
    ui::{
        Card, Confirm, Icon, PageHeader, Snippet, Submission, facts, for_analysts, query_value, route_id,
        text,
    },
};

#[component]
pub fn PlaybookPage() -> AnyView {
    let id = route_id();
    let after = query_value("schedules-after");
    let query = move || ScheduledPlaybookQuery::build(PagedVariables { id: id.get(), after: after.get() });
    let show = move |data| page(data, after.get().is_some());
    view! { <Title text="Playbook" /> {load_or(query, show, super::limit)} }.into_any()
}

fn page(ScheduledPlaybookQuery { me, playbook, schedules }: ScheduledPlaybookQuery, paged: bool) -> AnyView {
    let can_change = me.role.can_scan();
    keep_current(PollRate::Idle);
    let heading = text::visible(&playbook.name);
    let actions = for_analysts(can_change, || actions(&playbook));
    let summary = playbook.description.as_deref().map(text::visible).into_any();
    let schedules = schedules::card(schedules, &paths::playbook(playbook.id.inner()), paged, can_change);
    let settings = settings(&playbook);
    let file = file(&playbook, can_change);
    let id = playbook.id;
    let add = can_change.then(|| schedules::add_form(id));
    view! {
        <PageHeader heading parent=("Playbooks", paths::PLAYBOOKS.to_owned()) summary>{actions}</PageHeader>
        {settings}
        {schedules}
        {add}
        {file}
    }
    .into_any()
}

fn actions(playbook: &Playbook) -> AnyView {
    let id = playbook.id.inner();
    let own = (!playbook.built_in).then(
        || view! { {delete(playbook.id.clone())} <a class="button" href=paths::edit_playbook(id)>"Edit"</a> },
    );
    view! {
        {own}
        <a class="button" href=paths::with_query(paths::NEW_PLAYBOOK, &[("copy", Some(id))])>"Copy"</a>
        <a class="button primary" href=paths::run_playbook(id, None)>{Icon::Radar.view()}"Run"</a>
    }
    .into_any()
}

fn delete(id: Id) -> AnyView {
    let submission = Submission::new();
    let navigate = use_navigate();
    let on_confirm = move || {
        let work = send(DeletePlaybook::build(IdVariables { id: id.clone() }));
        let navigate = navigate.clone();
        submission.run(work, move |_| navigate(paths::PLAYBOOKS, Default::default()));
    };
    view! {
        <Confirm
            label="Delete"
            question="Delete this playbook?"
            consequence="Its credentials are deleted too. Its scans and findings are kept."
            answers=["Delete playbook", "Keep playbook"]
            submission
            on_confirm
        />
    }
    .into_any()
}

fn settings(it: &Playbook) -> AnyView {
    let listed = |items: &[String]| (!items.is_empty()).then(|| items.join(", "));
    let counted = |number: i32, noun| (number > 0).then(|| text::count(number, noun));
    let checks = it.checks.as_ref().map(|ids| text::count(ids.len() as i32, "chosen check"));
    let settings = [
        (
            "Target",
            it.target.clone().or_else(|| it.spec_url.is_none().then(|| "Given with each run".to_owned())),
        ),
        ("API description", it.spec_url.clone()),
        ("Depth", Some(it.depth.label().to_owned())),
        ("Writes", it.writes.map(|writes| writes.label().to_owned())),
        ("Checks", checks.or_else(|| Some("Every check at this depth".to_owned()))),
        ("Custom checks", counted(it.custom_checks.len() as i32, "check")),
        ("Only these paths", listed(&it.include)),
        ("Never these paths", listed(&it.exclude)),
        ("API values", listed(&it.values)),
        ("Rate", it.max_rps.map(|rate| format!("{} a second", text::count(rate, "request")))),
        ("Time budget", it.time_budget_minutes.map(|minutes| text::count(minutes, "minute"))),
        ("Destructive requests", it.allow_destructive.then(|| "Allowed".to_owned())),
        ("Credentials", it.has_credentials.then(|| "Saved".to_owned())),
        ("Other users", counted(it.other_user_count, "user")),
        ("Expects", it.expect.as_ref().map(|it| expectations::described(it).unwrap_or("Nothing".to_owned()))),
        ("Gate fails on", Some(it.fail_on.label().to_owned())),
    ];
    facts(
        settings
            .into_iter()
            .filter_map(|(term, value)| Some((term, text::visible(&value?).into_any())))
            .collect(),
    )
}

fn file(playbook: &Playbook, can_change: bool) -> AnyView {
    let name = file_name(&playbook.name);
    let yaml = playbook.yaml.clone();
    let content = playbook.yaml.clone();
    let command = format!("parapet scan --playbook {name}");
    let export = Submission::new().action("Export", move || browser::download(&name, &yaml));
    let replace = (can_change && !playbook.built_in).then(|| {
        let href = paths::with_query(paths::IMPORT_PLAYBOOK, &[("replace", Some(playbook.id.inner()))]);
        view! { <a class="button" href=href>"Replace from YAML"</a> }
    });
    let aside = view! { <div class="actions">{replace}{export}</div> }.into_any();
    view! {
        <Card heading="As a file" aside>
            <p class="hint">"Credentials are left out. " <code>{command}</code> " reads it too."</p>
            <Snippet label="YAML" content />
        </Card>
    }
    .into_any()
}

fn file_name(playbook: &str) -> String {
    let lower = playbook.to_lowercase();
    let words: Vec<_> =
        lower.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    format!("{}.yaml", if words.is_empty() { "playbook".to_owned() } else { words.join("-") })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_named_by_the_words_of_its_playbook() {
        assert_eq!(["Nightly: Café / EU", "../"].map(file_name), ["nightly-café-eu.yaml", "playbook.yaml"]);
    }
}
