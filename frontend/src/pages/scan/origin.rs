//! The playbook, schedule, rule, build or API description that a scan came from, and its path patterns.

use cynic::QueryBuilder;
use leptos::prelude::*;

use super::live::LiveScan;
use crate::{
    api::{
        IdVariables, load_result,
        playbooks::{PlaybookQuery, PlaybookRef},
        report::{DescriptionSummary, Scan},
        scans::Depth,
    },
    pages::scans::limits::Limits,
    paths,
    ui::{facts, text},
};

pub fn origin(live: LiveScan) -> AnyView {
    let origin =
        live.select(|scan| (scan.playbook.clone(), scan.schedule_id.clone(), scan.description.clone()));
    let Scan { trigger_id, as_target, uploaded, commit, branch, include, exclude, .. } =
        live.scan.get_untracked();
    let card = move || {
        let plain = |term, value: &Option<String>| {
            value.as_ref().map(|value| (term, text::visible(value).into_any()))
        };
        let listed = |patterns: &[String]| (!patterns.is_empty()).then(|| patterns.join(", "));
        let (playbook, schedule, description) = origin.get();
        let link = |href: String, label: String| view! { <a href=href>{label}</a> }.into_any();
        let sources = [
            playbook.map(|it| ("Playbook", playbook_link(it))),
            schedule.map(|id| ("Started by", link(paths::schedule(id.inner()), "A schedule".to_owned()))),
            trigger_id
                .as_ref()
                .map(|id| ("Started by", link(paths::trigger(id.inner()), "A rule".to_owned()))),
            plain("Preview of", &as_target),
            uploaded.then(|| ("Ran on", "A CI runner".into_any())),
            plain("Branch", &branch),
            plain("Commit", &commit),
            plain("Only these paths", &listed(&include)),
            plain("Never these paths", &listed(&exclude)),
            description.map(|it| ("Description", described(it).into_any())),
        ];
        let sources: Vec<_> = sources.into_iter().flatten().collect();
        (!sources.is_empty()).then(|| facts(sources))
    };
    card.into_any()
}

/// A scan outlives its playbook.
fn playbook_link(PlaybookRef { id, name, .. }: PlaybookRef) -> AnyView {
    let (href, name) = (paths::playbook(id.inner()), text::visible(&name));
    load_result(
        move || PlaybookQuery::build(IdVariables { id: id.clone() }),
        move |found| match found {
            Err(error) if error.is("not_found") => format!("{name} (deleted)").into_any(),
            _ => view! { <a href=href.clone()>{name.clone()}</a> }.into_any(),
        },
    )
}

fn described(DescriptionSummary { title, format, operation_count }: DescriptionSummary) -> String {
    let parts = [title, format, text::count(operation_count, "operation")];
    text::visible(&parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · "))
}

/// The URL of a form that is filled in to repeat this scan.
pub fn form(scan: &Scan) -> String {
    let depth = Some(scan.depth.label());
    // A quick scan never writes, whatever the user chose, so its write policy is not carried over.
    let writes = scan.writes.filter(|_| scan.depth != Depth::Quick);
    let limits = Limits { writes, include: scan.include.clone(), exclude: scan.exclude.clone() };
    let form = match (&scan.playbook, &scan.description) {
        (Some(playbook), _) => paths::run_playbook(playbook.id.inner(), Some(&scan.target)),
        (None, Some(_)) => limits.added_to(paths::new_api_scan(&scan.target, depth, scan.authenticated)),
        (None, None) => limits.added_to(paths::new_scan(&scan.target, depth, scan.authenticated)),
    };
    match scan.other_user_count {
        0 => form,
        count => format!("{form}&other-users={count}"),
    }
}
