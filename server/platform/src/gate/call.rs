//! One call to the gate: the build that it is for, the rules that its scan is judged by, and its idempotency key.

use async_graphql::ID;
use futures::future::BoxFuture;
use parapet_entity::{
    LazyJson,
    gate_run::{Column, Entity, Model},
    scan,
};
use parapet_scanner::digest;
use sea_orm::{
    ColumnTrait, DatabaseTransaction, EntityTrait, IntoActiveModel, QueryFilter, sea_query::OnConflict,
};
use serde::Serialize;
use serde_json::Value;

use super::GatePolicy;
use crate::{
    Actor, Error, Platform, Result,
    actor::Action,
    findings, input,
    judgement::{FailOn, VerdictRules},
    scan_records::{self, Provenance},
    scans::Requester,
};

/// Bounds the commit, branch and idempotency key, which are stored with every run.
const MAX_LABEL_LENGTH: usize = 255;
/// Bounds the baseline, which is stored with the run until its verdict is decided.
const MAX_SIGNATURES: usize = 20_000;

/// The gate options that scan requests and uploads have in common.
#[derive(Serialize)]
pub(crate) struct GateOptions {
    pub fail_on: Option<FailOn>,
    pub new_only: Option<bool>,
    pub baseline: Option<ID>,
    pub known_signatures: Option<Vec<String>>,
    pub commit: Option<String>,
    pub branch: Option<String>,
}

/// An `Idempotency-Key`, with a hash of the request that it was sent with.
#[derive(Clone)]
pub(crate) struct RequestKey {
    text: Option<String>,
    request_hash: String,
}

/// A validated call to the gate, with the policy's defaults applied.
pub(crate) struct GateCall {
    pub(super) fail_on: FailOn,
    new_only: bool,
    allow_out_of_time: bool,
    baseline: Option<Vec<String>>,
    commit: Option<String>,
    branch: Option<String>,
    key: RequestKey,
}

impl RequestKey {
    /// `request` must contain no secrets: it is stored as a fast hash, from which a password could be brute-forced.
    pub fn new(typed: Option<String>, mut request: Value) -> Result<Self> {
        // Keys do not expire, so a field that a later version adds must not change the hash.
        if let Value::Object(fields) = &mut request {
            fields.retain(|_, value| !value.is_null());
        }
        request.sort_all_objects();
        Ok(Self { text: label("Idempotency-Key", typed)?, request_hash: digest(&[&request.to_string()]) })
    }

    /// Returns the run of the first request with this key, if any. Fails if that request differed from this one.
    pub async fn earlier_run(&self, platform: &Platform, actor: &Actor) -> Result<Option<Model>> {
        let Some(text) = &self.text else { return Ok(None) };
        let own = Entity::find(actor.org);
        match own.filter(Column::IdempotencyKey.eq(text)).one(platform.db.read()).await? {
            Some(run) if run.request_hash != self.request_hash => Err(Error::KeyReused),
            Some(run) if run.started_by != actor.id => actor.require(Action::ReadScans).map(|()| Some(run)),
            run => Ok(run),
        }
    }

    /// Returns the id of the scan in `started`. If a concurrent request with this key won the race, returns the id of
    /// that request's scan.
    pub async fn winning_scan_id(
        &self,
        platform: &Platform,
        actor: &Actor,
        started: Result<scan::Model>,
    ) -> Result<uuid::Uuid> {
        match started {
            Err(Error::KeyReused) => {
                Ok(self.earlier_run(platform, actor).await?.ok_or(Error::KeyReused)?.scan_id)
            }
            started => Ok(started?.id),
        }
    }
}

impl GateOptions {
    /// Validates the options, and fills in the omitted ones from `policy`.
    pub async fn resolve_with_policy(
        self,
        platform: &Platform,
        actor: &Actor,
        policy: &GatePolicy,
        key: RequestKey,
    ) -> Result<GateCall> {
        let mut baseline = self.known_signatures;
        if baseline.as_ref().is_some_and(|known| known.len() > MAX_SIGNATURES) {
            return Err(Error::invalid("known_signatures", format!("give at most {MAX_SIGNATURES}.")));
        }
        if let Some(typed) = input::non_blank(self.baseline.map(String::from)) {
            baseline.get_or_insert_default().extend(signatures_of(platform, actor, &typed).await?);
        }
        if baseline.is_some() && self.new_only == Some(false) {
            return Err(Error::invalid("new_only", "cannot be false where a baseline is given."));
        }
        Ok(GateCall {
            fail_on: self.fail_on.unwrap_or(policy.fail_on),
            new_only: baseline.is_some() || self.new_only.unwrap_or(policy.new_only),
            allow_out_of_time: policy.allow_out_of_time,
            baseline,
            commit: label("commit", self.commit)?,
            branch: label("branch", self.branch)?,
            key,
        })
    }
}

impl Requester for GateCall {
    fn provenance(&self) -> Provenance {
        Provenance { commit: self.commit.clone(), branch: self.branch.clone(), ..Provenance::default() }
    }

    fn record<'a>(
        self: Box<Self>,
        _platform: &'a Platform,
        txn: &'a DatabaseTransaction,
        scan: &'a scan::Model,
    ) -> BoxFuture<'a, Result<()>> {
        Box::pin(self.store(txn, scan))
    }
}

impl GateCall {
    /// Stores the gate run. Of two requests with the same key, only one succeeds here and goes on to use quota.
    async fn store(self, txn: &DatabaseTransaction, scan: &scan::Model) -> Result<()> {
        let row = Model {
            scan_id: scan.id,
            org_id: scan.org_id,
            started_by: scan.started_by,
            target: scan.target.clone(),
            as_target: scan.as_target.clone(),
            commit_id: self.commit,
            branch: self.branch,
            fail_on: self.fail_on,
            new_only: self.new_only,
            allow_out_of_time: self.allow_out_of_time,
            application_id: scan.application_id,
            baseline: self.baseline.as_ref().map(LazyJson::new),
            idempotency_key: self.key.text,
            request_hash: self.key.request_hash,
            created_at: scan.created_at,
            verdict: None,
            decision: None,
        };
        let once = OnConflict::columns([Column::OrgId, Column::IdempotencyKey]).do_nothing().to_owned();
        match Entity::insert(row.into_active_model()).on_conflict(once).exec_without_returning(txn).await? {
            0 => Err(Error::KeyReused),
            _ => Ok(()),
        }
    }
}

/// Returns the signatures of the findings that the baseline scan `scan_id` makes known.
async fn signatures_of(platform: &Platform, actor: &Actor, scan_id: &str) -> Result<Vec<String>> {
    let unknown =
        || Error::invalid("baseline", "is not the id of a scan of this organisation that has ended.");
    let scan =
        match scan_records::row(platform, actor, input::id("scan", scan_id).map_err(|_| unknown())?).await {
            Ok(scan) if scan.finished_at.is_some() => scan,
            Ok(_) | Err(Error::NotFound(_)) => return Err(unknown()),
            Err(error) => return Err(error),
        };
    let findings = findings::all_of_scan(platform.db.read(), &scan).await?;
    let excusing = findings.into_iter().filter(|it| {
        VerdictRules::counts_in_baseline(
            it.severity_override.unwrap_or(it.details.severity),
            it.details.confidence,
        )
    });
    Ok(excusing.map(|finding| finding.details.signature).collect())
}

/// Validates a one-line value from a CI system. A blank value counts as missing, since unset variables are blank.
pub(super) fn label(field: &str, typed: Option<String>) -> Result<Option<String>> {
    let Some(typed) = input::non_blank(typed) else { return Ok(None) };
    let label = input::trim(&typed);
    if label.chars().count() > MAX_LABEL_LENGTH || label.chars().any(char::is_control) {
        return Err(Error::invalid(
            field,
            format!("must be one line of at most {MAX_LABEL_LENGTH} characters."),
        ));
    }
    Ok(Some(label.to_owned()))
}
