//! The field for a target's URL, which offers the saved targets that match what is typed.

use std::time::Duration;

use cynic::QueryBuilder;
use futures_timer::Delay;
use leptos::{html::Input, prelude::*, task::spawn_local};

use super::{Field, Submission, text};
use crate::{
    api::{
        scans::{TargetSearch, TargetSearchVariables},
        send,
    },
    browser,
};

const TYPING_PAUSE: Duration = Duration::from_millis(150);

#[component]
pub fn TargetField(
    #[prop(default = "target".to_owned(), into)] name: String,
    #[prop(default = "Target")] label: &'static str,
    hint: &'static str,
    initial: Option<String>,
    submission: Submission,
    /// The name and URL of each practice target. With this, the saved targets are offered before anything is typed.
    #[prop(optional)]
    practice: Option<Vec<(String, String)>>,
) -> AnyView {
    let input = NodeRef::<Input>::new();
    let typed = RwSignal::new(String::new());
    let saved = RwSignal::new(Vec::new());
    let offers_at_once = practice.is_some();
    Effect::new(move || {
        let search = typed.get();
        if search.is_empty() && !offers_at_once {
            return saved.set(Vec::new());
        }
        spawn_local(async move {
            Delay::new(TYPING_PAUSE).await;
            if typed.try_get_untracked().as_ref() != Some(&search) {
                return;
            }
            let found = send(TargetSearch::build(TargetSearchVariables { search: search.clone() })).await;
            if typed.try_get_untracked().as_ref() == Some(&search) {
                let urls = found.into_iter().flat_map(|found| found.targets.nodes).map(|it| it.url);
                saved.set(urls.filter(|url| *url != search).map(|url| (url.clone(), url)).collect());
            }
        });
    });
    view! {
        <div class="target-field" on:input=move |event| typed.set(event_target_value(&event))>
            <Field name label placeholder="https://staging.example.com" hint initial node_ref=input submission />
            {move || suggestions("Saved:", saved.get(), input)}
            {suggestions("Safe to try:", practice.unwrap_or_default(), input)}
        </div>
    }
    .into_any()
}

/// Buttons that fill in the field. Each target is a name and a URL.
fn suggestions(
    label: &'static str,
    targets: Vec<(String, String)>,
    input: NodeRef<Input>,
) -> Option<AnyView> {
    if targets.is_empty() {
        return None;
    }
    let interactive = browser::interactive();
    let buttons = targets.into_iter().map(|(name, url)| {
        let fill = move |_| input.get_untracked().iter().for_each(|input| browser::enter(input, &url));
        view! {
            <button class="button small" type="button" disabled=move || !interactive.get() on:click=fill>
                {text::visible(&name)}
            </button>
        }
    });
    Some(view! { <div class="suggestions"><span>{label}</span>{buttons.collect_view()}</div> }.into_any())
}
