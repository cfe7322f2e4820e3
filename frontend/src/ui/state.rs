//! What a page shows in place of its content, or beside it: loading, empty, failed, and notices.

use std::sync::Arc;

use leptos::prelude::*;

use super::Icon;
use crate::{
    api::{ApiError, RenderHost},
    paths,
};

#[derive(Clone, Copy)]
pub enum Tone {
    Neutral,
    Info,
    Good,
    Warning,
    Danger,
}

impl Tone {
    pub fn name(self) -> &'static str {
        match self {
            Self::Neutral => "neutral",
            Self::Info => "info",
            Self::Good => "good",
            Self::Warning => "warning",
            Self::Danger => "danger",
        }
    }
}

#[component]
pub fn Notice(tone: Tone, #[prop(optional)] heading: Option<&'static str>, children: Children) -> AnyView {
    let icon = match tone {
        Tone::Neutral | Tone::Info => Icon::Info,
        Tone::Good => Icon::Check,
        Tone::Warning | Tone::Danger => Icon::Alert,
    };
    view! {
        <div class="notice" data-tone=tone.name()>
            {icon.view()}
            <div>{heading.map(|heading| view! { <strong>{heading}</strong> })}<p>{children()}</p></div>
        </div>
    }
    .into_any()
}

#[component]
pub fn Empty(
    icon: Icon,
    heading: &'static str,
    #[prop(into)] explanation: String,
    /// What to do about it.
    #[prop(optional)]
    children: Option<Children>,
) -> AnyView {
    view! {
        <div class="empty">
            <span class="empty-icon">{icon.view()}</span>
            <h2>{heading}</h2>
            <p>{explanation}</p>
            {children.map(|children| children())}
        </div>
    }
    .into_any()
}

/// Replaces content that the user may not use, and explains how to get access.
#[component]
pub fn Locked(heading: &'static str, #[prop(into)] explanation: String) -> AnyView {
    view! { <div class="card"><Empty icon=Icon::Lock heading explanation /></div> }.into_any()
}

/// A page's actions, or why a viewer has none.
pub fn for_analysts<V: IntoView + 'static>(is_allowed: bool, actions: impl FnOnce() -> V) -> AnyView {
    if is_allowed { actions().into_view().into_any() } else { view_only() }
}

fn view_only() -> AnyView {
    view! { <p class="hint view-only">{Icon::Lock.view()}"View only. An admin can make you an analyst."</p> }
        .into_any()
}

/// The view to show if the error is that the organisation's plan lacks a feature.
pub fn plan_limit(error: &ApiError, heading: &'static str) -> Option<AnyView> {
    let explanation = error.message.clone();
    error.is("plan_required").then(|| view! { <Locked heading explanation /> }.into_any())
}

#[component]
pub fn Skeleton() -> AnyView {
    view! {
        <div class="card skeleton" role="status">
            <span class="unseen">"Loading"</span><i></i><i></i><i></i><i></i>
        </div>
    }
    .into_any()
}

#[component]
pub fn Failure(error: ApiError, retry: Callback<()>) -> AnyView {
    if error.is("not_found") {
        return Missing();
    }
    set_status(match error.code.as_deref() {
        Some("forbidden") => 403,
        Some("invalid_field") => 400,
        _ => 503,
    });
    view! {
        <div class="card" role="alert">
            <Empty icon=Icon::Alert heading="This could not be loaded" explanation=error.message>
                <button class="button" type="button" on:click=move |_| retry.run(())>"Try again"</button>
            </Empty>
        </div>
    }
    .into_any()
}

#[component]
pub fn Missing() -> AnyView {
    set_status(404);
    view! {
        <div class="empty">
            <span class="empty-icon">{Icon::Search.view()}</span>
            <h1>"Nothing here"</h1>
            <p>"It may have been deleted, or the URL may be mistyped."</p>
            <a class="button" href=paths::HOME>"Go to the overview"</a>
        </div>
    }
    .into_any()
}

fn set_status(status: u16) {
    if let Some(host) = use_context::<Arc<dyn RenderHost>>() {
        host.set_status(status);
    }
}
