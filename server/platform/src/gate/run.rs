//! Runs a scan on the server for the gate. Each setting comes from the request, then from the request's playbook, then
//! from the gate's policy.

use async_graphql::{ID, InputObject};
use parapet_entity::scan;
use parapet_scanner::{AuthFields, Depth, Expectations, Writes, mask_tokens};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    GateOptions, GatePolicy, GateResult, RequestKey,
    policy::{check_ready_timeout, resolve_spec_url},
    result_of,
};
use crate::{
    Actor, Error, Platform, Result,
    actor::Action,
    input,
    judgement::FailOn,
    playbooks::{self, RunRequest},
    scans::{self, DeploymentWait, PreparedRequest, Purpose, description},
    targets,
};

/// A scan to run and judge. Omitted fields come from the playbook, then from the gate's policy.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema, InputObject)]
#[serde(deny_unknown_fields)]
#[graphql(name = "RunGateInput")]
pub struct GateRequest {
    /// The URL to scan. Required unless the playbook or the API description names one.
    #[schema(example = "https://staging.example.com/")]
    pub target: Option<String>,
    /// The lowest severity that fails the build.
    pub fail_on: Option<FailOn>,
    /// How far the scan goes.
    pub depth: Option<Depth>,
    /// What the scan may write. Defaults to the playbook's setting, then the target's, then `create`.
    pub writes: Option<Writes>,
    /// Up to 100 patterns that limit what is scanned. They replace the playbook's and the target's.
    pub include: Option<Vec<String>>,
    /// Patterns for what must never be requested or probed, in addition to the playbook's and the target's.
    pub exclude: Option<Vec<String>>,
    /// Up to 100 values for API parameters, such as `owner=alice`. They override the playbook's and the target's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub values: Option<Vec<String>>,
    /// What the scan must achieve. Replaces the playbook's or the target's expectations.
    pub expect: Option<Expectations>,
    /// Credentials for the target.
    pub auth: Option<AuthFields>,
    /// Up to four other users, whose access is compared with that of `auth`.
    pub other_users: Option<Vec<AuthFields>>,
    /// A playbook's id or name.
    pub playbook: Option<String>,
    /// An API description whose operations are scanned: its URL, or its path on the target.
    pub spec_url: Option<String>,
    /// The deployment that `target` is a preview of. That deployment's findings and triage are used, but not changed.
    pub as_target: Option<String>,
    /// The seconds to wait for a deployment that is still starting.
    #[schema(maximum = 900)]
    pub ready_timeout: Option<u32>,
    /// Only findings that were not known before fail the build.
    pub new_only: Option<bool>,
    /// The id of a scan to compare with. Only findings that it did not have fail the build.
    #[schema(value_type = Option<String>)]
    pub baseline: Option<ID>,
    /// A baseline given as finding signatures. Findings with these signatures do not fail the build.
    pub known_signatures: Option<Vec<String>>,
    /// The commit that was built. It is recorded with the scan and the verdict.
    pub commit: Option<String>,
    /// The branch that was built. It is recorded with the scan and the verdict.
    pub branch: Option<String>,
    /// Whether to wait for the verdict, which is the default. With `false`, the call returns at once, and you fetch the
    /// verdict later.
    pub wait: Option<bool>,
}

/// Starts a scan and, by default, waits for its verdict. A request that repeats an `idempotency_key` reuses the earlier
/// request's scan.
pub async fn run(
    platform: &Platform,
    actor: &Actor,
    request: GateRequest,
    idempotency_key: Option<String>,
) -> Result<GateResult> {
    actor.require(Action::RunScans)?;
    let waits = request.wait.unwrap_or(true);
    // Credentials are secret, and `wait` does not affect the scan, so both stay out of the request's hash.
    let key = RequestKey::new(
        idempotency_key,
        serde_json::json!(GateRequest { auth: None, other_users: None, wait: None, ..request.clone() }),
    )?;
    let scan_id = match key.earlier_run(platform, actor).await? {
        Some(run) => run.scan_id,
        None => {
            key.winning_scan_id(platform, actor, Box::pin(start(platform, actor, request, key.clone())).await)
                .await?
        }
    };
    let result = result_of(platform, actor, scan_id).await?;
    if !waits || result.verdict.is_some() {
        return Ok(result);
    }
    scans::until_ended(scans::follow(platform, actor, Action::RunScans, scan_id, 0)).await?;
    result_of(platform, actor, scan_id).await
}

async fn start(
    platform: &Platform,
    actor: &Actor,
    request: GateRequest,
    key: RequestKey,
) -> Result<scan::Model> {
    let GateRequest {
        auth,
        other_users,
        mut fail_on,
        mut depth,
        new_only,
        baseline,
        known_signatures,
        commit,
        branch,
        ..
    } = request;
    // A blank target usually comes from an unset CI variable. It is rejected, so that no default is scanned instead.
    let address = |field, typed: Option<String>| {
        typed.map(|it| Ok::<_, Error>(input::parse_target_url(field, &it)?.to_string())).transpose()
    };
    let target = address("target", request.target)?;
    let as_target = address("as_target", request.as_target)?.map(|url| mask_tokens(&url).into_owned());
    let run = RunRequest { target, spec_url: None, auth, other_users };

    let asked = match input::non_blank(request.playbook) {
        Some(playbook) => Some(playbooks::draft_scan_request(platform, actor, &playbook, run.clone()).await?),
        None => None,
    };
    let target = asked.as_ref().map_or(&run.target, |(order, _)| &order.target);
    let policy = GatePolicy::for_target(platform, actor, [target.as_deref(), as_target.as_deref()]).await?;
    let (mut order, spec_url) = match asked {
        Some((order, spec_url)) => {
            fail_on = fail_on.or(order.fail_on);
            depth = depth.or(Some(order.depth));
            (order, spec_url.or(policy.spec_url.clone()))
        }
        None => request_from_policy(platform, actor, &policy, run).await?,
    };
    order.depth = depth.or(policy.depth).unwrap_or(order.depth);
    order.settings.overlay(request.writes, request.include, request.exclude);
    order.settings.add_values(request.values);
    if let Some(typed) = &request.expect {
        order.settings.expect = Some(targets::checked_expectations(typed)?);
    }
    // Set before the API description is fetched, because the parent deployment's rules apply to that request too.
    order.as_target.clone_from(&as_target);

    let call = GateOptions { fail_on, new_only, baseline, known_signatures, commit, branch }
        .resolve_with_policy(platform, actor, &policy, key)
        .await?;
    let seconds = check_ready_timeout(request.ready_timeout.unwrap_or(policy.ready_timeout))?;
    let spec_url = input::non_blank(request.spec_url).or(spec_url);
    let mut spec_url = spec_url.map(|typed| resolve_spec_url(&typed, order.target.as_deref())).transpose()?;
    if seconds > 0 {
        // The description is fetched once the deployment is ready. Without a target it must be fetched now, because it
        // names the target.
        let spec_url = spec_url.take_if(|_| order.target.is_some());
        spec_url.as_ref().map(|_| description::require(platform, actor)).transpose()?;
        order.awaited = Some(DeploymentWait { seconds, spec_url });
    }
    let mut order = order.with_description_url(platform, actor, spec_url).await?;
    // Ignore a parent that is the target itself, so that a pipeline can pass the same `as_target` in every build.
    order.as_target = as_target
        .filter(|parent| order.target.as_deref().is_none_or(|target| mask_tokens(target) != *parent));
    order.fail_on = Some(call.fail_on);
    scans::submit(platform, actor, order, Purpose::For(Box::new(call))).await
}

/// Builds the scan request for a call that names no playbook. Also returns the URL of its API description.
pub(crate) async fn request_from_policy(
    platform: &Platform,
    actor: &Actor,
    policy: &GatePolicy,
    run: RunRequest,
) -> Result<(PreparedRequest, Option<String>)> {
    let Some(playbook) = &policy.playbook else {
        let RunRequest { target, auth, other_users, .. } = run;
        let order = PreparedRequest {
            target,
            auth,
            other_users: other_users.unwrap_or_default(),
            ..PreparedRequest::default()
        };
        return Ok((order, policy.spec_url.clone()));
    };
    let run = RunRequest { spec_url: policy.spec_url.clone(), ..run };
    playbooks::draft_scan_request(platform, actor, playbook, run).await.map_err(|error| match error {
        Error::NotFound(_) => Error::invalid(
            "playbook",
            "the gate's policy names one that has been deleted. Ask an admin to change it.",
        ),
        error => error,
    })
}
