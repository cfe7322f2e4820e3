//! The panel that shows a new API key once, with an example command that uses it.

use leptos::{html::Div, prelude::*};

use crate::{
    api::{
        account::Deployment,
        keys::{IssuedApiKey, Scope},
    },
    ui::{Card, Notice, Snippet, Tone},
};

pub fn panel(issued: IssuedApiKey, deployment: &Deployment, dismiss: impl Fn() + Send + 'static) -> AnyView {
    let gate = issued.api_key.scopes.contains(&Scope::ScanRun).then(|| gate_command(deployment));
    // This panel replaces the form that had the focus, so move the focus here.
    let notice = NodeRef::<Div>::new();
    notice.on_load(|notice| request_animation_frame(move || _ = notice.focus()));
    view! {
        <Card heading="Your new key">
            <div node_ref=notice tabindex="-1">
                <Notice tone=Tone::Good heading="Copy the key now: it is shown only once">
                    "Parapet keeps only its hash. Store it among your CI's secrets as "
                    <code>"PARAPET_API_KEY"</code> "."
                </Notice>
            </div>
            <Snippet label="API key" content=issued.key />
            {gate.map(|content| view! { <Snippet label="Fail a build on high findings" content /> })}
            <div class="actions">
                <button class="button primary" type="button" on:click=move |_| dismiss()>
                    "I have stored the key"
                </button>
            </div>
        </Card>
    }
    .into_any()
}

/// A command that prints the gate's log or the API's error, and exits with 0 only on a pass.
fn gate_command(deployment: &Deployment) -> String {
    let server = deployment.public_url.trim_end_matches('/');
    let target =
        deployment.practice_targets.first().map_or("https://staging.example.com", |target| &target.url);
    format!(
        r#"curl -sS {server}/api/v1/webhook/scan -H "X-Svc-Key: $PARAPET_API_KEY" \
  -d '{{"target": "{target}", "fail_on": "high"}}' |
  jq -enr 'input | (.log // .detail), .verdict == "pass"'"#
    )
}
