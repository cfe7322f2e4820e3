//! Earlier imports, each with a button that undoes it.

use cynic::{MutationBuilder, QueryBuilder};
use leptos::prelude::*;

use crate::{
    api::{
        IdVariables, PageVariables,
        imports::{Import, ImportsQuery, UndoImport},
        load_again, send,
    },
    paths,
    ui::{Badge, Card, Confirm, Icon, Submission, Time, Tone, pages, query_value, table, text},
};

/// It loads again when `changes` is incremented.
pub fn imports(changes: RwSignal<u32>, undone: impl Fn() + Copy + Send + Sync + 'static) -> AnyView {
    let after = query_value("after");
    let show = move |ImportsQuery { imports }| {
        if imports.nodes.is_empty() {
            return ().into_any();
        }
        let pages = pages(paths::IMPORT_FINDINGS, &imports.page_info);
        let rows = table(
            &["Tool", "Where", "Result", "Undo"],
            imports.nodes.into_iter().map(|it| row(it, undone)).collect(),
        );
        view! { <Card heading="Earlier imports" flush=true>{rows}{pages}</Card> }.into_any()
    };
    load_again(changes, move || ImportsQuery::build(PageVariables { after: after.get() }), show, |_| None)
}

fn row(import: Import, undone: impl Fn() + Copy + Send + 'static) -> AnyView {
    let Import {
        id,
        tools,
        application,
        repository,
        added,
        merged,
        reopened,
        fixed,
        imported_by,
        created_at,
        undone_at,
    } = import;
    let place: Vec<_> = application.map(|it| it.name).into_iter().chain(repository).collect();
    let submission = Submission::new();
    let on_confirm =
        move || submission.run(send(UndoImport::build(IdVariables { id: id.clone() })), move |_| undone());
    let undo = match undone_at {
        Some(_) => view! { <Badge label="Undone" icon=Icon::Slash tone=Tone::Neutral /> }.into_any(),
        None => view! {
            <Confirm
                label="Undo"
                question="Undo this import?"
                consequence="What it added is deleted, unless someone has worked on it. What it changed is restored."
                answers=["Undo import", "Keep import"]
                small=true
                submission
                on_confirm
            />
        }
        .into_any(),
    };
    view! {
        <tr>
            <td class="lead">
                <strong>{text::visible(&tools.join(", "))}</strong>
                <span class="detail"><Time at=created_at /> " by " {text::visible(&imported_by)}</span>
            </td>
            <td class="muted">{text::visible(&place.join(" · "))}</td>
            <td>{format!("{added} new, {merged} merged, {reopened} reopened, {fixed} fixed")}</td>
            <td>{undo}</td>
        </tr>
    }
    .into_any()
}
