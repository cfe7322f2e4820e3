//! A gate call that uploads the report of a scan from the CI runner.

use async_graphql::{ID, InputObject};
use parapet_reports::{Report, import::MAX_BYTES};
use parapet_scanner::{Budget, Ending, Node, Phase, digest, text};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::uploaded_scan::store_upload;
use crate::{
    Actor, Error, Platform, Result,
    actor::Action,
    detach::off_thread,
    gate::{GateOptions, GatePolicy, GateResult, RequestKey, request_from_policy, result_of},
    input,
    judgement::FailOn,
    playbooks::RunRequest,
};

/// A scan that ran elsewhere, to store and give a verdict on. Omitted fields come from the gate's policy.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema, InputObject)]
#[serde(deny_unknown_fields)]
#[graphql(name = "UploadScanInput")]
pub struct GateUpload {
    /// The text that `parapet scan --format json` writes, up to 20 MiB.
    pub report: String,
    /// The URL of the deployment whose findings and triage the scan is compared with. They are not changed.
    #[schema(example = "https://staging.example.com/")]
    pub as_target: String,
    /// The lowest severity that fails the build.
    pub fail_on: Option<FailOn>,
    /// If true, only findings that the deployment does not already have fail the build.
    pub new_only: Option<bool>,
    /// The id of a baseline scan. Only findings that it did not have fail the build.
    #[schema(value_type = Option<String>)]
    pub baseline: Option<ID>,
    /// A baseline given as finding signatures. Only findings with other signatures fail the build.
    pub known_signatures: Option<Vec<String>>,
    /// The commit that was built. It is recorded with the scan and the verdict.
    pub commit: Option<String>,
    /// The branch that was built. It is recorded with the scan and the verdict.
    pub branch: Option<String>,
}

/// Stores an uploaded report and returns its verdict. The server sends no request to the report's target or to
/// `as_target`.
pub async fn upload(
    platform: &Platform,
    actor: &Actor,
    upload: GateUpload,
    idempotency_key: Option<String>,
) -> Result<GateResult> {
    actor.require(Action::RunScans)?;
    let GateUpload { report, as_target, fail_on, new_only, baseline, known_signatures, commit, branch } =
        upload;
    if report.len() > MAX_BYTES {
        return Err(Error::FileTooLarge { field: "report" });
    }
    let parent = input::parse_target_url("as_target", &as_target)?.masked().to_string();
    let terms = GateOptions { fail_on, new_only, baseline, known_signatures, commit, branch };
    let permit = platform.resources.imports.acquire(actor.org).await?;
    let reading = off_thread(move || (parse_report(input::trim(&report)), digest(&[&report]), permit));
    let (report, content, _permit) = reading.await?;
    let mut report = report.map_err(|error| {
        let why = text::line(&error.to_string(), 200);
        Error::invalid("report", format!("is not what parapet scan --format json writes: {why}."))
    })?;

    let mut request = serde_json::json!(terms);
    request["as_target"] = parent.as_str().into();
    request["report"] = content.into();
    let key = RequestKey::new(idempotency_key, request)?;
    if let Some(run) = key.earlier_run(platform, actor).await? {
        return result_of(platform, actor, run.scan_id).await;
    }
    let policy = GatePolicy::for_target(platform, actor, [Some(&parent), None]).await?;
    if let Some(requirement) = unmet_requirement(platform, actor, &policy, &report).await? {
        let earlier = report.reason.take().unwrap_or_default();
        report.reason =
            Some(format!("{earlier} The gate's policy asks for {requirement}.").trim().to_owned());
        report.status = report.status.max(Ending::Incomplete);
        report.summary.out_of_time = false;
    }
    let call = terms.resolve_with_policy(platform, actor, &policy, key.clone()).await?;
    let kept = Box::pin(store_upload(platform, actor, report, parent, call)).await;
    result_of(platform, actor, key.winning_scan_id(platform, actor, kept).await?).await
}

/// A report holds unknown fields in memory while it is read, so the text must first fit the budget for a file.
fn parse_report(text: &str) -> serde_json::Result<Report> {
    Node::from_json(text, &Budget::for_file(text))?;
    serde_json::from_str(text)
}

/// Describes what the gate's policy requires and the uploaded scan did not test, if anything.
async fn unmet_requirement(
    platform: &Platform,
    actor: &Actor,
    policy: &GatePolicy,
    report: &Report,
) -> Result<Option<String>> {
    let run = RunRequest { auth: Some(Default::default()), ..RunRequest::default() };
    let (order, spec_url) = request_from_policy(platform, actor, policy, run).await?;
    let depth =
        policy.depth.or(order.playbook.as_ref().map(|_| order.depth)).filter(|depth| *depth > report.depth);
    let ran = |phase: Phase| report.summary.phases_completed.iter().any(|done| done == phase.as_str());
    Ok(match depth {
        Some(depth) => Some(format!("a {depth} scan: give --depth {depth}")),
        None if spec_url.is_some() && !ran(Phase::Api) => {
            Some("a scan of a description: give --openapi".into())
        }
        None if !order.settings.custom_checks.is_empty() && !ran(Phase::Custom) => {
            Some("its playbook's own checks: export that playbook, and give the file as --playbook".into())
        }
        None => None,
    })
}
