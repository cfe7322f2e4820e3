//! The form that starts a scan. `paths::new_scan` is its address with values filled in.

use cynic::{MutationBuilder, QueryBuilder};
use leptos::html::Input;
use leptos::prelude::*;
use leptos_meta::Title;
use leptos_router::hooks::use_navigate;

use super::credentials::{self, Credentials};
use crate::api::account::{PracticeTarget, Quota};
use crate::api::scans::{Depth, NewScanQuery, StartScan, StartScanInput, StartScanVariables};
use crate::api::{ApiError, load, send};
use crate::ui::{Choice, Entries, Field, Locked, Notice, PageHeader, Submission, Time, Tone, query_value};
use crate::{browser, paths};

#[component]
pub fn NewScan() -> AnyView {
    let (target, depth) = (query_value("target"), query_value("depth"));
    let signed_in = query_value("signed-in");
    let show = move |data: NewScanQuery| {
        if !data.me.role.can_scan() {
            return role_limit();
        }
        let depth = depth.get().as_deref().and_then(Depth::named).unwrap_or(Depth::Standard);
        form(data, target.get(), depth, signed_in.get().is_some())
    };
    view! {
        <Title text="New scan" />
        <PageHeader
            heading="New scan"
            parent=("Scans", paths::SCANS.to_owned())
            summary="Scan only systems that you own or are authorised to test.".into_any()
        />
        {load(|| NewScanQuery::build(()), show)}
    }
    .into_any()
}

fn role_limit() -> AnyView {
    let explanation =
        "As a viewer you can read every scan and finding. Ask an analyst or an admin to start one.";
    view! { <Locked heading="Starting scans needs the analyst role" explanation /> }.into_any()
}

fn form(
    NewScanQuery { me, deployment }: NewScanQuery,
    target: Option<String>,
    depth: Depth,
    signed_in: bool,
) -> AnyView {
    let submission = Submission::new();
    let input = NodeRef::<Input>::new();
    let navigate = use_navigate();
    let submit = move |event| {
        let navigate = navigate.clone();
        submission
            .run(start(Entries::take(&event)), move |id| navigate(&paths::scan(&id), Default::default()));
    };
    view! {
        <form class="card form" method="post" novalidate on:submit=submit>
            <div class="form-section">
                <Field
                    name="target"
                    label="Target"
                    placeholder="https://staging.example.com"
                    hint="The scan stays within this origin and path."
                    initial=target
                    node_ref=input
                    submission
                />
                {practice_targets(deployment.practice_targets, input)}
            </div>
            <fieldset class="form-section">
                <legend>"Depth"</legend>
                <div class="choices">{Depth::ALL.map(|option| depth_choice(option, option == depth))}</div>
            </fieldset>
            <Credentials submission expected=signed_in saved=Some(("Saved", "The target's, if it has any")) />
            <div class="form-footer">
                {submission.problem()}
                {quota(me.organisation)}
                {submission.button("Start scan")}
            </div>
        </form>
    }
    .into_any()
}

async fn start(entries: Entries) -> Result<String, ApiError> {
    let input = StartScanInput {
        target: entries.require("target", "Enter the address to scan.")?,
        depth: entries.get("depth").as_deref().and_then(Depth::named),
        auth: credentials::read(&entries)?,
    };
    // So that the back button returns to the form as it was, less its secrets.
    browser::replace_address(&paths::new_scan(
        &input.target,
        input.depth.map(Depth::label),
        credentials::are_given(&entries),
    ));
    match send(StartScan::build(StartScanVariables { input })).await {
        Ok(started) => Ok(started.start_scan.id.into_inner()),
        Err(error) if error.is("target_forbidden") || error.is("target_unproven") => {
            Err(ApiError { field: error.field.or_else(|| Some("target".to_owned())), ..error })
        }
        Err(error) => Err(error),
    }
}

fn practice_targets(targets: Vec<PracticeTarget>, input: NodeRef<Input>) -> Option<AnyView> {
    if targets.is_empty() {
        return None;
    }
    let interactive = browser::interactive();
    let buttons = targets.into_iter().map(|PracticeTarget { name, url }| {
        let fill = move |_| {
            if let Some(input) = input.get_untracked() {
                input.set_value(&url);
            }
        };
        view! {
            <button class="button small" type="button" disabled=move || !interactive.get() on:click=fill>
                {name}
            </button>
        }
    });
    Some(
        view! { <div class="suggestions"><span>"Safe to try:"</span>{buttons.collect_view()}</div> }
            .into_any(),
    )
}

fn depth_choice(depth: Depth, checked: bool) -> AnyView {
    let explanation = match depth {
        Depth::Quick => "Crawls and reads. It sends no probes and submits no forms, so it suits production.",
        Depth::Standard => "Also probes the inputs that it finds. It submits forms, so it suits staging.",
        Depth::Full => {
            "Also probes headers and cookies, and waits for delays and callbacks. It takes longest and sends the most requests."
        }
    };
    view! { <Choice name="depth" value=depth.label() label=depth.label() checked explanation /> }.into_any()
}

fn quota(Quota { plan, usage }: Quota) -> AnyView {
    let used = format!(
        "{} of {} scans used today on the {} plan",
        usage.scans_today,
        usage.daily_limit,
        plan.label()
    );
    if usage.scans_today >= usage.daily_limit {
        return view! {
            <Notice tone=Tone::Warning heading="Today's quota is used up">
                {used} ". It starts again on " <Time at=usage.resets_at /> "."
            </Notice>
        }
        .into_any();
    }
    view! {
        <div class="quota">
            <progress max=usage.daily_limit value=usage.scans_today aria-label="Daily quota"></progress>
            <span>{used}</span>
        </div>
    }
    .into_any()
}
