//! The audit log.

use cynic::QueryBuilder;
use leptos::prelude::*;
use leptos_meta::Title;
use serde_json::Value;

use crate::{
    api::{
        ApiError, load_or,
        organisation::{AuditEntry, AuditEntryConnection, AuditQuery, AuditVariables},
    },
    paths,
    ui::{
        Card, Empty, Icon, Locked, PageHeader, Time, pages, plan_limit, query_value, search_form, table_head,
        text,
    },
};

#[component]
pub fn AuditLog() -> AnyView {
    let after = query_value("after");
    let action = query_value("action");
    let search = query_value("q");
    let query = move || {
        AuditQuery::build(AuditVariables { after: after.get(), action: action.get(), search: search.get() })
    };
    let show = move |data: AuditQuery| page(data.audit_log, action.get().as_deref());
    view! {
        <Title text="Audit log" />
        <PageHeader heading="Audit log" parent=("Settings", paths::SETTINGS.to_owned()) summary="Who did what, newest first.".into_any() />
        {load_or(query, show, limit)}
    }
    .into_any()
}

fn limit(error: &ApiError) -> Option<AnyView> {
    if let Some(limit) = plan_limit(error, "Your plan does not include the audit log") {
        return Some(limit);
    }
    let heading = "Reading the audit log needs the admin role";
    let explanation = "Ask one of your organisation's admins.";
    error.is("forbidden").then(|| view! { <Locked heading explanation /> }.into_any())
}

fn page(log: AuditEntryConnection, action: Option<&str>) -> AnyView {
    let pages = pages(paths::AUDIT_LOG, &log.page_info);
    let aside = action.map(|_| view! { <a href=paths::AUDIT_LOG>"Show every action"</a> }).into_any();
    let entries = if log.nodes.is_empty() {
        let explanation = "Sign-ins and changes appear here as they happen.";
        view! { <Empty icon=Icon::Clock heading="No entries" explanation /> }.into_any()
    } else {
        let rows: Vec<_> = log.nodes.into_iter().map(row).collect();
        view! { <table class="rows">{table_head(&["When", "Who", "Action", "Detail"])}<tbody>{rows}</tbody></table> }
            .into_any()
    };
    view! { {search_form(paths::AUDIT_LOG, "Who, what or detail", &["action"])} <Card heading="Entries" aside flush=true>{entries}{pages}</Card> }.into_any()
}

fn row(AuditEntry { at, actor, action, detail }: AuditEntry) -> AnyView {
    let only_these = paths::with_query(paths::AUDIT_LOG, &[("action", Some(&action))]);
    let what = text::humanise(&action.replace('.', " ").replace("api_", "API ").replace("sso", "SSO"));
    // A policy is recorded as JSON.
    let detail = serde_json::from_str(&detail)
        .ok()
        .filter(Value::is_object)
        .map_or(detail, |policy| in_words(&policy));
    view! {
        <tr>
            <td class="muted"><Time at /></td>
            <td class="prose"><strong>{text::visible(&actor)}</strong></td>
            <td><a href=only_these>{what}</a></td>
            <td class="prose">{text::visible(&detail)}</td>
        </tr>
    }
    .into_any()
}

fn in_words(value: &Value) -> String {
    match value {
        Value::Object(fields) => {
            let given = fields
                .iter()
                .map(|(name, value)| (name, in_words(value)))
                .filter(|(_, words)| !words.is_empty());
            given
                .map(|(name, words)| format!("{}: {words}", text::humanise(name)))
                .collect::<Vec<_>>()
                .join("; ")
        }
        Value::Array(items) => {
            items.iter().map(|item| format!("({})", in_words(item))).collect::<Vec<_>>().join(", ")
        }
        Value::Bool(is_on) => if *is_on { "yes" } else { "no" }.to_owned(),
        Value::String(text) => text.clone(),
        Value::Number(number) => number.to_string(),
        Value::Null => String::new(),
    }
}
