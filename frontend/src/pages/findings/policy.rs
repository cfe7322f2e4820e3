//! The organisation's triage policy: how soon findings are due, and who may accept one.

use cynic::{MutationBuilder, QueryBuilder};
use leptos::prelude::*;
use leptos_meta::Title;

use crate::{
    api::{
        ApiError,
        account::Role,
        load,
        triage::{PolicyQuery, PolicyVariables, SetPolicy, TriagePolicyInput},
    },
    paths,
    ui::{Choice, Field, FormValues, PageHeader, Submission},
};

const ONLY_ADMINS: &str = "only_admins_accept";

#[component]
pub fn TriagePolicyPage() -> AnyView {
    let summary =
        "A change moves the due dates of existing findings too. Info findings are never due.".into_any();
    view! {
        <Title text="Triage policy" />
        <PageHeader heading="Triage policy" parent=("Settings", paths::SETTINGS.to_owned()) summary />
        {load(|| PolicyQuery::build(()), form)}
    }
    .into_any()
}

fn form(PolicyQuery { me, triage_policy: policy }: PolicyQuery) -> AnyView {
    let submission = Submission::editing("triage policy");
    let is_admin = me.role == Role::Admin;
    let version = StoredValue::new(policy.version);
    let submit = move |event| {
        submission.run(save(version.get_value(), FormValues::take(&event)), move |done| {
            version.set_value(done.set_triage_policy.version)
        });
    };
    let periods = [
        ("critical_days", "Critical", policy.critical_days),
        ("high_days", "High", policy.high_days),
        ("medium_days", "Medium", policy.medium_days),
        ("low_days", "Low", policy.low_days),
    ]
    .map(|(name, label, days)| {
        view! { <Field name label initial=Some(days.to_string()) submission /> }.into_any()
    });
    let note = if is_admin {
        "It applies to the whole organisation."
    } else {
        "Changing the policy needs the admin role."
    };
    view! {
        <form node_ref=submission.form() class="card form" method="post" aria-label="Triage policy" novalidate on:submit=submit>
            <fieldset class="form-section" disabled=!is_admin>
                <legend>"Days to fix a finding"</legend>
                <div class="fields">{periods}</div>
            </fieldset>
            <fieldset class="form-section" disabled=!is_admin>
                <legend>"Accepting a risk"</legend>
                <Choice
                    kind="checkbox"
                    name=ONLY_ADMINS
                    value="on"
                    label="Only admins may accept"
                    checked=policy.only_admins_accept
                    explanation="Analysts and API keys can still mark a false positive."
                />
            </fieldset>
            <div class="form-footer">
                {submission.problem()}
                <span class="hint">{note}</span>
                {is_admin.then(|| submission.button("Save"))}
            </div>
        </form>
    }
    .into_any()
}

async fn save(version: String, entries: FormValues) -> Result<SetPolicy, ApiError> {
    let days = |name| {
        entries.require(name, "Enter a whole number of days.");
        entries.number(name).unwrap_or_default()
    };
    let input = TriagePolicyInput {
        critical_days: days("critical_days"),
        high_days: days("high_days"),
        medium_days: days("medium_days"),
        low_days: days("low_days"),
        only_admins_accept: entries.get(ONLY_ADMINS).is_some(),
    };
    entries.send(SetPolicy::build(PolicyVariables { input, if_version: Some(version) })).await
}
