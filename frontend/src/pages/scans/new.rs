//! The form that starts a scan. `paths::new_scan` builds its URL with values filled in.

use cynic::{MutationBuilder, QueryBuilder};
use leptos::prelude::*;
use leptos_meta::Title;

use super::{launch, limits::Limits};
use crate::{
    api::{
        ApiError, load,
        scans::{Depth, NewScanQuery, ScanId, StartScan, StartScanInput, StartScanVariables},
    },
    browser,
    pages::credentials::{self, Credentials, LoginTestTarget, OtherUsers, SavedCredentials},
    paths,
    ui::{FormValues, PageHeader, Submission, TargetField, query_value},
};

#[component]
pub fn NewScan() -> AnyView {
    let target = query_value("target");
    let depth = query_value("depth");
    let signed_in = query_value("signed-in");
    let limits = Limits::from_url();
    let show = move |data: NewScanQuery| {
        if !data.me.role.can_scan() {
            return launch::role_limit();
        }
        let depth = depth.get().as_deref().and_then(Depth::named).unwrap_or(Depth::Standard);
        form(data, target.get(), depth, &limits(), signed_in.get().is_some())
    };
    view! {
        <Title text="New scan" />
        <PageHeader
            heading="New scan"
            parent=("Scans", paths::SCANS.to_owned())
            summary=launch::AUTHORISED_ONLY.into_any()
        />
        {load(|| NewScanQuery::build(()), show)}
    }
    .into_any()
}

fn form(
    NewScanQuery { me, deployment }: NewScanQuery,
    target: Option<String>,
    depth: Depth,
    limits: &Limits,
    signed_in: bool,
) -> AnyView {
    let submission = Submission::running("scan");
    let practice: Vec<_> = deployment.practice_targets.into_iter().map(|it| (it.name, it.url)).collect();
    let open = launch::opener();
    let submit = move |event| submission.run(start(FormValues::take(&event)), open.clone());
    view! {
        <form node_ref=submission.form() class="card form" method="post" novalidate on:submit=submit>
            <div class="form-section">
                <TargetField hint="The scan stays within this origin and path." initial=target practice submission />
            </div>
            <fieldset class="form-section">
                <legend>"Depth"</legend>
                {launch::depths(depth)}
            </fieldset>
            {limits.writes_of_scan(submission)}
            {limits.folded_patterns(submission)}
            <Credentials submission expected=signed_in saved=Some(SavedCredentials::AnyTarget) aim=LoginTestTarget::at("target") />
            <OtherUsers submission aim=LoginTestTarget::at("target") />
            {launch::footer(me.organisation, submission)}
        </form>
    }
    .into_any()
}

async fn start(entries: FormValues) -> Result<ScanId, ApiError> {
    let limits = Limits::read(&entries);
    let input = StartScanInput {
        target: entries.require("target", "Enter the URL to scan."),
        depth: launch::chosen_depth(&entries),
        writes: limits.writes,
        include: Some(limits.include.clone()),
        exclude: Some(limits.exclude.clone()),
        auth: credentials::read(&entries),
        other_users: credentials::read_others(&entries),
    };

    // Save the values in the URL, so that the back button restores the form, except for its secrets.
    let form =
        paths::new_scan(&input.target, input.depth.map(Depth::label), credentials::are_given(&entries));
    if entries.check().is_ok() {
        browser::replace_url(&limits.added_to(form));
    }
    Ok(entries
        .send(StartScan::build(StartScanVariables { input }))
        .await
        .map_err(launch::at_target)?
        .start_scan)
}
