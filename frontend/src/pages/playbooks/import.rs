//! The form that reads a playbook from YAML. `?replace=` names the one whose settings it replaces.

use cynic::{Id, MutationBuilder, QueryBuilder};
use leptos::prelude::*;
use leptos_meta::Title;
use leptos_router::hooks::use_navigate;

use crate::{
    api::{
        ApiError, IdVariables, load_or,
        playbooks::{Import, ImportVariables, Playbook, PlaybookQuery},
    },
    paths,
    ui::{FileField, FormValues, PageHeader, Submission, TextArea, query_value, read_file, text},
};

const FILE: &str = "yaml-file";

#[component]
pub fn ImportPlaybook() -> AnyView {
    let replace = query_value("replace");
    let query = move || {
        PlaybookQuery::build(IdVariables { id: Id::new(replace.get().as_deref().unwrap_or(super::BUILT_IN)) })
    };
    let show = move |PlaybookQuery { me, playbook }| match replace.get().map(|_| playbook) {
        _ if !me.role.can_scan() => super::role_limit(),
        Some(replaced) if replaced.built_in => super::built_in_limit(),
        replaced => form(replaced),
    };
    view! {
        <Title text="Import playbook" />
        <PageHeader heading="Import playbook" parent=("Playbooks", paths::PLAYBOOKS.to_owned()) />
        {load_or(query, show, super::limit)}
    }
    .into_any()
}

fn form(replaced: Option<Playbook>) -> AnyView {
    let submission = Submission::editing(replaced.as_ref().map_or("new playbook file", |it| it.id.inner()));
    let navigate = use_navigate();
    let effect =
        replaced.as_ref().map_or("Credentials are added afterwards, in the form.".to_owned(), |it| {
            format!("This replaces the settings of “{}”.", text::visible(&it.name))
        });
    let initial = replaced.as_ref().map(|it| it.yaml.clone()).unwrap_or_default();
    let submit = move |event| {
        let navigate = navigate.clone();
        let done = move |saved: Id| navigate(&paths::playbook(saved.inner()), Default::default());
        submission.run(import(replaced.clone(), FormValues::take(&event)), done);
    };
    view! {
        <form node_ref=submission.form() class="card form" method="post" novalidate on:submit=submit>
            <div class="form-section">
                <FileField name=FILE label="File" hint="If you choose one, the text below is not used." submission />
                <TextArea name="yaml" label="YAML" rows=14 initial submission />
            </div>
            <div class="form-footer">
                {submission.problem()}
                <span class="hint">{effect}</span>
                {submission.button("Import playbook")}
            </div>
        </form>
    }
    .into_any()
}

async fn import(replaced: Option<Playbook>, entries: FormValues) -> Result<Id, ApiError> {
    let (yaml, source) = match read_file(FILE, 1).await? {
        Some(yaml) => (yaml, FILE),
        None => (entries.require("yaml", "Choose a file, or paste its text."), "yaml"),
    };
    if let Some(before) = &replaced {
        // A target that is written in another way than an export writes it counts as changed, so the user is asked.
        let target = yaml.lines().find_map(|line| line.strip_prefix("target:"));
        super::confirm_loss_of_login(&entries, before, target.map(|it| it.trim().trim_matches(['"', '\''])))
            .await?;
    }
    let replace = replaced.map(|it| it.id);
    match entries.send(Import::build(ImportVariables { yaml, replace })).await {
        Ok(done) => Ok(done.import_playbook.id),
        Err(error) if error.field.as_deref() == Some("yaml") => Err(error.moved_to(source.to_owned())),
        Err(error) => Err(error),
    }
}
