//! The API scan page: supply an API description, preview the requests, and start the scan.
//!
//! The page has two forms, so that Enter in the first previews and never starts a scan.

mod preview;
mod source;

use cynic::{MutationBuilder, QueryBuilder};
use leptos::{ev::SubmitEvent, prelude::*};
use leptos_meta::Title;

use super::{
    credentials::{self, Credentials, OtherUsers, SavedCredentials},
    scans::{
        launch,
        limits::{self, Limits},
    },
};
use crate::{
    api::{
        ApiError,
        account::{Plan, Quota},
        api_scans::{ApiPreview, ApiScanInput, ApiScanVariables, PreviewApi, StartApiScan},
        load,
        scans::{Depth, NewScanQuery, ScanId},
    },
    ui::{FormValues, Notice, PageHeader, Section, Submission, Tone, query_value},
};

#[component]
pub fn ApiScan() -> AnyView {
    let target = query_value("target");
    let depth = query_value("depth");
    let signed_in = query_value("signed-in");
    let limits = Limits::from_url();
    let show = move |NewScanQuery { me, .. }| {
        if !me.role.can_scan() {
            return launch::role_limit();
        }
        let depth = depth.get().as_deref().and_then(Depth::named).unwrap_or(Depth::Standard);
        forms(me.organisation, target.get(), depth, &limits(), signed_in.get().is_some())
    };
    view! {
        <Title text="API scan" />
        <PageHeader heading="API scan" summary=launch::AUTHORISED_ONLY.into_any() />
        {load(|| NewScanQuery::build(()), show)}
    }
    .into_any()
}

fn forms(quota: Quota, target: Option<String>, depth: Depth, limits: &Limits, signed_in: bool) -> AnyView {
    let previewing = Submission::running("description");
    let submission = previewing.running_beside("API scan");
    let open = launch::opener();
    let previewed = RwSignal::new(None::<(ApiPreview, Depth)>);
    let show_preview = move || previewing.run(preview(), move |fresh| previewed.set(Some(fresh)));
    // The depth, write policy and path patterns decide which operations are skipped, so refresh the preview.
    let keep_current = move |_| {
        if previewed.read_untracked().is_some() {
            show_preview();
        }
    };
    let on_preview = move |event: SubmitEvent| {
        event.prevent_default();
        show_preview();
    };
    let on_start = move |event| submission.run(start(FormValues::take(&event)), open.clone());
    let aim = Callback::new(move |()| {
        source::aim(previewed.read_untracked().as_ref().and_then(|(preview, _)| preview.target.clone()))
    });
    // Only a notice: the operator configures what each plan includes, and the server enforces it.
    let upgrade = matches!(quota.plan, Plan::Free).then(|| {
        view! { <Notice tone=Tone::Info>"API scans are part of the Pro plan. The server's operator can change your plan."</Notice> }
    });
    view! {
        {upgrade}
        <form
            node_ref=previewing.form()
            class="card form"
            method="post"
            aria-label="Description"
            novalidate
            on:submit=on_preview
            on:input=move |_| previewed.set(None)
        >
            {source::section(target, previewing)}
            <div class="form-footer">
                {previewing.problem()}
                <span class="hint">"A preview uses no quota, and calls none of the operations."</span>
                {previewing.button("Preview")}
            </div>
        </form>
        {move || previewed.get().map(|(preview, depth)| preview::card(preview, depth))}
        <form node_ref=submission.form() class="card form" method="post" aria-label="Scan" novalidate on:submit=on_start>
            <div on:change=keep_current>
                <Section name="depth" legend="Depth" submission>
                    {launch::depths(depth)}
                    {launch::destructive(false)}
                </Section>
                {limits.writes_of_scan(submission)}
                <div class="form-section fields">{limits::values(&[], submission)}</div>
                {limits.folded_patterns(submission)}
            </div>
            <Credentials submission expected=signed_in saved=Some(SavedCredentials::AnyTarget) aim />
            <OtherUsers submission aim />
            {launch::footer(quota, submission)}
        </form>
    }
    .into_any()
}

async fn described(settings: &FormValues) -> Result<ApiScanInput, ApiError> {
    let Limits { writes, include, exclude } = Limits::read(settings);
    Ok(ApiScanInput {
        writes,
        include: Some(include),
        exclude: Some(exclude),
        values: Some(settings.list("values", '\n')),
        depth: launch::chosen_depth(settings),
        allow_destructive: Some(settings.get("allow_destructive").is_some()),
        ..source::read(settings).await?
    })
}

async fn preview() -> Result<(ApiPreview, Depth), ApiError> {
    let settings = FormValues::around("depth");
    // Fetching the description may need the login, but incomplete credentials must not block a preview.
    let login = FormValues::around("depth");
    let input = ApiScanInput {
        auth: credentials::read(&login).filter(|_| login.check().is_ok()),
        ..described(&settings).await?
    };
    let depth = input.depth.unwrap_or(Depth::Standard);
    let response = settings.send(PreviewApi::build(ApiScanVariables { input })).await;
    Ok((response.map_err(source::locate)?.preview_api, depth))
}

async fn start(settings: FormValues) -> Result<ScanId, ApiError> {
    let described = described(&settings).await?;
    let input = ApiScanInput {
        auth: credentials::read(&settings),
        other_users: credentials::read_others(&settings),
        ..described
    };
    Ok(settings
        .send(StartApiScan::build(ApiScanVariables { input }))
        .await
        .map_err(source::locate)?
        .start_api_scan)
}
