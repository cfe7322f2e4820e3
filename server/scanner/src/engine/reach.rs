//! Notes how far the scan got into the application, for comparison with the last one.

use crate::{
    client::{Session, Untested},
    discovery::api,
    model::{
        Auth, Depth, Phase, Plan, ReachDoubt, Recheck, Record, ScanReach, Site, UntestedCause, digest,
        route_of, shape,
    },
};

/// Looks for evidence that the credentials work. Without any, the scan's reach is in doubt.
pub(super) async fn confirm_credentials(session: &Session, site: &Site) {
    if session.plan.auth.is_none() {
        return;
    }
    let reads = site.opened().filter(|endpoint| endpoint.method() == "GET" && !endpoint.writes());
    let pages: Vec<_> = reads.map(|endpoint| endpoint.url.clone()).collect();
    if site.endpoints.iter().any(api::is_guarded_write) {
        session.recorder.note(|record| record.credentials_matter = true);
    } else if !session.credentials_matter(&pages).await {
        let doubt = Untested::skipped(
            "No page was seen to open because of the credentials, so they may not have been accepted.",
        );
        let target = shape::label("GET", session.plan.target.url());
        session.recorder.cover(&target, None, Phase::Login.as_str(), Err(&doubt));
    }
}

/// `record` is that of the ended scan.
pub(super) fn of(plan: &Plan, site: &Site, record: &Record, safe: impl Fn(&str) -> String) -> ScanReach {
    let tested = record.inventory.inputs().filter(|(.., is_tested)| *is_tested);
    let inputs: std::collections::BTreeSet<_> =
        tested.map(|(endpoint, name, _)| format!("{} {name}", route_of(endpoint))).collect();
    let is_removed =
        |fingerprint: &String| matches!(record.rechecks.get(fingerprint), Some(Recheck::Fixed(Some(_))));
    let removed = plan.open_findings.iter().filter(|finding| is_removed(&finding.fingerprint));

    // Paths that must be tested say what the application is, and fail the scan by themselves where it is not that.
    let has_stated_paths = !plan.expect.tested_paths.is_empty();
    let has_silent_forms =
        record.summary.untested.iter().any(|group| group.cause == UntestedCause::Unconfirmed);
    let doubts = [
        (ReachDoubt::OnePage, site.is_one_page && !has_stated_paths),
        (ReachDoubt::CredentialsIgnored, plan.auth.is_some() && !record.credentials_matter),
        (ReachDoubt::NothingProcessed, has_silent_forms && inputs.is_empty() && plan.depth > Depth::Quick),
    ];
    let endpoints: std::collections::BTreeSet<_> =
        site.opened().map(|endpoint| route_of(&safe(&endpoint.label()))).collect();
    let removed = removed.map(|finding| route_of(&finding.spot.subject.endpoint()));
    ScanReach {
        settings: settings_digest(plan),
        removed: removed.filter(|route| !endpoints.contains(route)).collect(),
        endpoints,
        alike: site.alike.iter().map(|label| route_of(&safe(label))).collect(),
        inputs,
        doubts: doubts.into_iter().filter_map(|(doubt, holds)| holds.then_some(doubt)).collect(),
    }
}

/// All that decides how far a scan is meant to get. The time budget, the rate and a browser that has gone missing
/// only decide how far it does get, and a token may be renewed for the same user.
fn settings_digest(plan: &Plan) -> String {
    let mut checks = plan.checks.clone();
    checks.iter_mut().for_each(|ids| ids.sort());
    let login = match &plan.auth {
        None => "none",
        Some(Auth::Form(_)) => "form",
        Some(Auth::Header { .. } | Auth::Client(_)) => "token",
    };
    digest(&[
        shape::GROUPING_VERSION,
        plan.target.url().path(),
        plan.depth.as_str(),
        plan.effective_writes().as_str(),
        &plan.paths.digest(),
        login,
        &plan.user_digest(),
        &format!(
            "{checks:?} {} {} {}",
            plan.allow_destructive,
            plan.description.is_some(),
            plan.origins.len()
        ),
    ])
}
