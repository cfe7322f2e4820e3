//! An organisation's rules for triage: how soon findings are due, and who may accept one.

use async_graphql::{InputObject, SimpleObject};
use chrono::TimeDelta;
use parapet_entity::{
    Tenant,
    triage_policy::{Column, Entity, Model},
};
use parapet_scanner::Severity;
use sea_orm::{ConnectionTrait, EntityTrait, IntoActiveModel, Iterable, sea_query::OnConflict};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Actor, Error, IfMatch, OrgId, Platform, Result, Versioned,
    actor::Action,
    audit,
    error::all_valid,
    store::{self, lock_organisation},
    version,
};

const MAX_DAYS: i32 = 3650;

/// The days allowed for a fix, by severity, and who may accept a risk. `info` findings are never due.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, ToSchema, SimpleObject, InputObject)]
#[serde(deny_unknown_fields)]
#[graphql(input_name = "TriagePolicyInput")]
#[graphql(complex)]
pub struct TriagePolicy {
    /// The days to fix a critical finding, from when it was first seen or last reopened.
    #[schema(minimum = 1, maximum = 3650, example = 7)]
    pub critical_days: i32,
    /// The days to fix a finding of high severity.
    #[schema(minimum = 1, maximum = 3650, example = 30)]
    pub high_days: i32,
    /// The days to fix a finding of medium severity.
    #[schema(minimum = 1, maximum = 3650, example = 90)]
    pub medium_days: i32,
    /// The days to fix a finding of low severity.
    #[schema(minimum = 1, maximum = 3650, example = 120)]
    pub low_days: i32,
    /// Whether only admins may accept a risk. It does not restrict false positives or overrides.
    pub only_admins_accept: bool,
}

version::by_content!(TriagePolicy, |it| it);

impl Default for TriagePolicy {
    fn default() -> Self {
        Self { critical_days: 7, high_days: 30, medium_days: 90, low_days: 120, only_admins_accept: false }
    }
}

impl TriagePolicy {
    pub(crate) async fn of(db: &impl ConnectionTrait, org: Tenant) -> Result<Self> {
        Ok(Entity::find_by_id(org).one(db).await?.map_or_else(Self::default, |row| {
            let Model { critical_days, high_days, medium_days, low_days, only_admins_accept, .. } = row;
            Self { critical_days, high_days, medium_days, low_days, only_admins_accept }
        }))
    }

    pub(crate) fn time_to_fix(&self, severity: Severity) -> Option<TimeDelta> {
        let days = match severity {
            Severity::Critical => self.critical_days,
            Severity::High => self.high_days,
            Severity::Medium => self.medium_days,
            Severity::Low => self.low_days,
            Severity::Info => return None,
        };
        Some(TimeDelta::days(days.into()))
    }
}

pub async fn policy(platform: &Platform, actor: &Actor, org: OrgId) -> Result<TriagePolicy> {
    let org = actor.require_in(org, Action::ReadOrganisation)?;
    TriagePolicy::of(platform.db.read(), org).await
}

/// Due dates are computed when a finding is read, so a new policy also changes those of existing findings.
pub async fn set_policy(
    platform: &Platform,
    actor: &Actor,
    org: OrgId,
    policy: TriagePolicy,
    if_match: &IfMatch,
) -> Result<TriagePolicy> {
    let org = actor.require_in(org, Action::SetTriagePolicy)?;
    let TriagePolicy { critical_days, high_days, medium_days, low_days, only_admins_accept } = policy;
    let periods = [
        ("critical_days", critical_days),
        ("high_days", high_days),
        ("medium_days", medium_days),
        ("low_days", low_days),
    ];
    let invalid = periods.into_iter().filter(|(_, days)| !(1..=MAX_DAYS).contains(days));
    all_valid(
        invalid.map(|(field, _)| Err(Error::invalid(field, format!("must be from 1 to {MAX_DAYS}.")))),
    )?;
    let row = Model { org_id: org, critical_days, high_days, medium_days, low_days, only_admins_accept };
    let replace = OnConflict::column(Column::OrgId).update_columns(Column::iter()).to_owned();
    let txn = platform.db.begin().await?;
    lock_organisation(&txn, org).await?;
    if_match.check("policy", &TriagePolicy::of(&txn, org).await?.version())?;
    Entity::insert(row.into_active_model()).on_conflict(replace).exec_without_returning(&txn).await?;
    audit::record(platform, &txn, actor, "triage_policy.changed", org, store::to_json(&policy)?).await?;
    txn.commit().await?;
    Ok(policy)
}
