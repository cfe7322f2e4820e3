//! The form that adds domains: one, a pasted list, or a file.

use cynic::MutationBuilder;
use leptos::prelude::*;

use crate::{
    api::{
        ApiError,
        domains::{DomainImport, ImportDomains, ListVariables},
        send,
    },
    ui::{FileField, FormValues, Notice, Submission, TextArea, Tone, read_file, text},
};

/// Increments `changes` after each successful submission.
pub fn form(changes: RwSignal<u32>) -> AnyView {
    let submission = Submission::adding("domains");
    let done = RwSignal::new(None);
    let submit = move |event| {
        done.set(None);
        submission.run(import(FormValues::take(&event)), move |import| {
            done.set(Some(import));
            changes.update(|count| *count += 1);
        });
    };
    let hint = "One per line, or separated by commas. A subdomain of one of your domains is added as a host.";
    view! {
        <form node_ref=submission.form() class="card form" method="post" aria-label="Add domains" novalidate on:submit=submit>
            <div class="form-section">
                <div class="fields">
                    <TextArea name="list" label="Domains to add" placeholder="example.com" hint submission />
                    <FileField name="file" label="Or a file" hint="Text, or CSV with a column named domain." submission />
                </div>
            </div>
            <div class="form-footer">
                {submission.problem()}
                <span class="hint">"Parapet connects to a public host only after you prove that you own its domain."</span>
                {submission.button("Add domains")}
            </div>
        </form>
        <div class="problem" role="status">{move || done.get().map(outcome)}</div>
    }
    .into_any()
}

async fn import(entries: FormValues) -> Result<DomainImport, ApiError> {
    let list = match (read_file("file", 2).await?, entries.get("list")) {
        (Some(_), Some(_)) => return Err(ApiError::at("list", "Give either a list or a file.")),
        (file, typed) => {
            file.or(typed).ok_or_else(|| ApiError::at("list", "Enter a domain, or choose a file."))?
        }
    };
    Ok(send(ImportDomains::build(ListVariables { list })).await?.import_domains)
}

fn outcome(DomainImport { added, known, hosts }: DomainImport) -> AnyView {
    let sentence = format!(
        "{} added. Already known: {known}. Added as hosts: {hosts}.",
        text::count(added.len() as i32, "domain")
    );
    view! { <Notice tone=Tone::Good>{sentence}</Notice> }.into_any()
}
