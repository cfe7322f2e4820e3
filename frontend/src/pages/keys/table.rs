//! The organisation's API keys, each with a button that revokes it.

use cynic::MutationBuilder;
use leptos::prelude::*;

use crate::{
    api::{
        IdVariables,
        keys::{ApiKey, RevokeKey},
        send,
    },
    ui::{Badge, Confirm, Empty, Icon, Submission, Time, Tone, end_of_period, has_passed, table_head, text},
};

pub fn table(keys: RwSignal<Vec<ApiKey>>) -> AnyView {
    let none = Memo::new(move |_| keys.read().is_empty());
    let content = move || {
        if none.get() {
            let explanation = "With a key, one curl command gives your pipeline a pass or a fail.";
            return view! { <Empty icon=Icon::Key heading="No keys yet" explanation /> }.into_any();
        }
        view! {
            <table class="rows keys">
                {table_head(&["Key", "Scopes", "Created", "Last used", "Expires", "Access"])}
                <tbody><For each=move || keys.get() key=|key| key.id.clone() children=row /></tbody>
            </table>
        }
        .into_any()
    };
    content.into_any()
}

fn row(key: ApiKey) -> AnyView {
    let revoked = RwSignal::new(key.revoked_at.is_some());
    let scopes =
        key.scopes.iter().map(|scope| view! { <code class="chip">{scope.name()}</code> }).collect_view();
    let last_used = key.last_used_at.map_or("Never".into_any(), |at| view! { <Time at /> }.into_any());
    let expires = key.expires_at.map_or("Never".into_any(), end_of_period);
    let is_expired = has_passed(key.expires_at);
    let name = key.name.clone();
    let limit = key
        .applications
        .as_ref()
        .map(|ids| format!("Limited to {}", text::count(ids.len() as i32, "application")));
    let prefix = format!("{}…", key.prefix);
    let created = key.created_at;
    let access = move || {
        if revoked.get() {
            return view! { <Badge label="Revoked" icon=Icon::Slash tone=Tone::Neutral /> }.into_any();
        }
        if is_expired() {
            return view! { <Badge label="Expired" icon=Icon::Clock tone=Tone::Neutral /> }.into_any();
        }
        revoke(&key, revoked)
    };
    view! {
        <tr>
            <td class="lead"><strong>{name}</strong><code class="detail">{prefix}</code></td>
            <td><span class="chips">{scopes}</span><span class="detail">{limit}</span></td>
            <td class="muted" data-label="Created"><Time at=created /></td>
            <td class="muted" data-label="Last used">{last_used}</td>
            <td class="muted" data-label="Expires">{expires}</td>
            <td>{access}</td>
        </tr>
    }
    .into_any()
}

fn revoke(key: &ApiKey, revoked: RwSignal<bool>) -> AnyView {
    let submission = Submission::new();
    let id = key.id.clone();
    let on_confirm = move || {
        let work = send(RevokeKey::build(IdVariables { id: id.clone() }));
        submission.run(work, move |done| revoked.set(done.revoke_api_key.revoked_at.is_some()));
    };
    view! {
        <Confirm
            label="Revoke"
            question=format!("Revoke “{}”?", key.name)
            consequence="Requests with this key are refused immediately. This cannot be undone."
            answers=["Revoke key", "Keep key"]
            small=true
            submission
            on_confirm
        />
    }
    .into_any()
}
