//! The CI gate: its verdicts, its policy, and pipelines to paste.

mod policy;
mod snippets;
mod verdicts;

use cynic::QueryBuilder;
use leptos::prelude::*;
use leptos_meta::Title;

use crate::{
    api::{account::Role, gate::GateQuery, load},
    ui::{PageHeader, playbooks},
};

#[component]
pub fn GatePage() -> AnyView {
    let summary =
        "It fails a build on proven findings, and never passes an application that it could not test."
            .into_any();
    let settings = playbooks::with_names(|playbooks| {
        load(
            || GateQuery::build(()),
            move |GateQuery { me, deployment, gate_policy }| {
                let is_admin = me.role == Role::Admin;
                (
                    snippets::card(&deployment, is_admin),
                    policy::form(gate_policy, playbooks.clone(), is_admin),
                )
                    .into_any()
            },
        )
    });
    view! {
        <Title text="CI gate" />
        <PageHeader heading="CI gate" summary />
        {verdicts::verdicts()}
        {settings}
    }
    .into_any()
}
