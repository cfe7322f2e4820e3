//! Retests one finding by repeating its experiment, as a scan of a few requests that uses no quota.

use async_graphql::{Enum, ID, SimpleObject};
use parapet_entity::{finding, occurrence, scan};
use parapet_scanner::{AuthFields, Depth, Recheck};
use parapet_values::word_enum;
use sea_orm::ConnectionTrait;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use super::{PreparedRequest, Purpose, follow, repeated_request, submit, until_ended};
use crate::{
    Actor, Error, Platform, Result,
    actor::Action,
    findings::{Finding, ViewContext, rechecks_of, retest_location, row, view},
    scan_records,
};

const OTHER_USER: &str = "The retest was not in the same sign-in state as the scan that saw the finding.";

word_enum! {
    /// What a retest showed.
    #[derive(Enum)]
    pub enum RetestOutcome {
        /// The retest reached the finding's location, and the vulnerability is gone.
        Fixed = "fixed",
        /// The vulnerability is still present.
        StillPresent = "still_present",
        /// The retest could not test the finding's location, so the finding is unchanged.
        Inconclusive = "inconclusive",
    }
}

/// How to retest.
#[derive(Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RetestRequest {
    /// Credentials for the target, in place of those of the scan that last saw the finding.
    pub auth: Option<AuthFields>,
}

/// The result of a retest.
#[derive(Debug, Clone, Serialize, ToSchema, SimpleObject)]
pub struct Retest {
    /// Whether the vulnerability is fixed, is still present, or could not be tested.
    pub outcome: RetestOutcome,
    /// Why the retest was inconclusive, or what was removed to fix the vulnerability.
    pub reason: Option<String>,
    /// The id of the scan that ran the retest.
    #[graphql(skip, owned, derived(name = "scan_id", into = "ID"))]
    pub scan_id: Uuid,
    /// How many requests were sent to the target.
    pub requests: u32,
    /// The finding after the retest.
    pub finding: Finding,
}

/// Returns once the retest has ended.
pub async fn retest(platform: &Platform, actor: &Actor, id: &str, request: RetestRequest) -> Result<Retest> {
    actor.require(Action::Triage)?;
    let db = platform.db.read();
    let finding = row(db, actor, id).await?;
    let started = start_retest(platform, actor, &finding, request).await?;
    until_ended(follow(platform, actor, Action::Triage, started.id, started.last_seq)).await?;
    let scan = scan_records::row(platform, actor, started.id).await?;
    let (outcome, reason) = retest_outcome(db, &scan, &finding).await?;
    Ok(Retest {
        outcome,
        reason,
        scan_id: scan.id,
        requests: scan_records::view(scan)?.summary.coverage.requests,
        finding: view(row(db, actor, id).await?, &ViewContext::of(db, actor.org).await?),
    })
}

pub(crate) async fn start_retest(
    platform: &Platform,
    actor: &Actor,
    finding: &finding::Model,
    request: RetestRequest,
) -> Result<scan::Model> {
    let db = platform.db.read();
    let location = retest_location(platform, finding).ok_or(Error::NotRetestable)?;
    let earlier = match scan::Entity::find_by_id(actor.org, finding.last_scan_id).one(db).await? {
        Some(last) => repeated_request(platform, &last, request.auth).await?,
        // The scan has been deleted. A finding that was seen signed out is retested signed out.
        None => PreparedRequest {
            auth: request.auth.or((!finding.signed_in).then(AuthFields::default)),
            ..PreparedRequest::default()
        },
    };
    // The scan's own URL has its tokens, which the finding's copy has masked.
    let target = earlier.target.clone().or(Some(finding.target.clone()));
    let order = PreparedRequest { target, depth: Depth::default(), ..earlier };
    let purpose = Purpose::Retest {
        finding: finding.id,
        application: finding.application_id,
        location,
        signed_in: finding.signed_in,
    };
    submit(platform, actor, order, purpose).await
}

/// What a retest that has ended showed, and why.
pub(crate) async fn retest_outcome(
    db: &impl ConnectionTrait,
    scan: &scan::Model,
    finding: &finding::Model,
) -> Result<(RetestOutcome, Option<String>)> {
    Ok(if occurrence::Entity::find_by_id(scan.org_id, (scan.id, finding.id)).one(db).await?.is_some() {
        (RetestOutcome::StillPresent, None)
    } else {
        match (rechecks_of(scan)?.remove(&finding.fingerprint), scan.reason.clone()) {
            (Some(Recheck::Fixed(reason)), _) => (RetestOutcome::Fixed, reason),
            (Some(Recheck::NotRetested(reason) | Recheck::NotCovered(reason)), None) | (_, Some(reason)) => {
                (RetestOutcome::Inconclusive, Some(reason))
            }
            (None, None) => (RetestOutcome::Inconclusive, Some(OTHER_USER.into())),
        }
    })
}
