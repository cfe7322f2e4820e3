//! The menu that chooses a playbook.

use cynic::QueryBuilder;
use leptos::prelude::*;

use crate::api::{
    load_every_page_quietly,
    playbooks::{NamedPlaybook, PlaybookNamesQuery},
};

/// `show` gets no playbooks if the plan has none.
pub fn with_names(show: impl Fn(Vec<NamedPlaybook>) -> AnyView + Send + Sync + 'static) -> AnyView {
    load_every_page_quietly(PlaybookNamesQuery::build, move |data| {
        show(data.map(|data| data.playbooks.nodes).unwrap_or_default())
    })
}

/// `blank` is the label of the option that chooses none.
pub fn menu(
    name: &str,
    blank: &str,
    playbooks: &[NamedPlaybook],
    chosen: Option<String>,
    submission: super::Submission,
) -> AnyView {
    let options = playbooks.iter().map(|it| (it.id.inner().to_owned(), it.name.clone())).collect();
    super::menu::of_records(name, "Playbook", &[("", blank)], options, chosen, Some(submission))
}
