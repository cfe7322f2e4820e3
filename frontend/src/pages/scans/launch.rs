//! Shared parts of the forms that start a scan: the choice of depth, the quota, and navigation to the scan.

use leptos::prelude::*;
use leptos_router::hooks::use_navigate;

use crate::{
    api::{
        ApiError,
        account::Quota,
        scans::{Depth, ScanId},
    },
    paths,
    ui::{Checkbox, Choice, FormValues, Locked, Notice, Submission, Time, Tone},
};

pub const AUTHORISED_ONLY: &str = "Scan only systems that you own or are authorised to test.";

pub fn role_limit() -> AnyView {
    let explanation =
        "As a viewer you can read every scan and finding. Ask an analyst or an admin to start one.";
    view! { <Locked heading="Starting scans needs the analyst role" explanation /> }.into_any()
}

pub fn depths(chosen: Depth) -> AnyView {
    let choices = Depth::ALL.map(|depth| {
        let explanation = match depth {
            Depth::Quick => "Crawls and reads. It sends no probes and submits no forms, so it suits production.",
            Depth::Standard => "Also probes the inputs that it finds. It can submit forms, so it suits staging.",
            Depth::Full => {
                "Always crawls in a browser, probes headers and cookies, and waits for delays and callbacks. It takes longest and sends the most requests."
            }
        };
        let checked = depth == chosen;
        view! { <Choice name="depth" value=depth.label() label=depth.label() checked explanation /> }.into_any()
    });
    view! { <div class="choices">{choices}</div> }.into_any()
}

pub fn chosen_depth(entries: &FormValues) -> Option<Depth> {
    entries.get("depth").as_deref().and_then(Depth::named)
}

pub fn destructive(checked: bool) -> AnyView {
    let explanation =
        "Also sends requests that delete or change existing data. Use it only on disposable data.";
    view! { <Checkbox name="allow_destructive" label="Allow destructive requests" checked explanation /> }
        .into_any()
}

/// Assigns a forbidden-target or unproven-target error to the target field.
pub fn at_target(error: ApiError) -> ApiError {
    error.map_each(|error| {
        let refused = error.is("target_forbidden") || error.is("target_unproven");
        ApiError { field: error.field.or_else(|| refused.then(|| "target".to_owned())), ..error }
    })
}

/// Returns a function that navigates to a scan's page.
pub fn opener() -> impl Fn(ScanId) + Clone {
    let navigate = use_navigate();
    move |scan| navigate(&paths::scan(scan.id.inner()), Default::default())
}

pub fn footer(allowed: Quota, submission: Submission) -> AnyView {
    view! {
        <div class="form-footer">{submission.problem()}{quota(allowed)}{submission.button("Start scan")}</div>
    }
    .into_any()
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
                {used} ". It resets on " <Time at=usage.resets_at /> "."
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
