//! The e-mail domains that an organisation allows, and the DNS proof that routes an e-mail address to its provider.
//!
//! The TXT record has a different name from the one that proves a target. A record that lets a contractor scan a domain
//! must not also give them control of its sign-ins.

use std::collections::BTreeSet;

use async_graphql::SimpleObject;
use chrono::{DateTime, Utc};
use futures::future::join_all;
use parapet_entity::{
    AllTenants, Tenant, Within, ownership_token,
    sso_domain::{Column, Entity, Model},
};
use sea_orm::{
    ActiveModelTrait, ColumnTrait, ConnectionTrait, DatabaseTransaction, EntityTrait, IntoActiveModel,
    QueryFilter, QueryOrder, QuerySelect, sea_query::Expr,
};
use serde::Serialize;
use utoipa::ToSchema;

use super::{fields, settings::require_manager};
use crate::{
    Actor, Error, OrgId, Platform, Result,
    audit::{self, Author},
    targets::{
        ProofStatus, challenge,
        proof::{CHECK_INTERVAL, OUTAGE_GRACE, RETRY_AFTER, grace},
    },
};

/// Bounds the DNS lookups that one round runs concurrently.
const MAX_CHECKS_PER_ROUND: u64 = 16;

/// An e-mail domain, and the proof that the organisation controls it.
#[derive(Debug, Clone, Serialize, ToSchema, SimpleObject)]
pub struct SsoDomain {
    /// The part of an e-mail address after the `@`.
    pub name: String,
    /// While this is `proven` or `failing`, an e-mail address at the domain is enough to find the provider.
    pub status: ProofStatus,
    /// The name of the TXT record.
    pub dns_name: String,
    /// The value of the TXT record.
    pub dns_value: String,
    /// When the TXT record was last checked. Null if it never was.
    pub checked_at: Option<DateTime<Utc>>,
    /// Why the last check failed.
    pub problem: Option<String>,
}

/// Checks the TXT record now. A missing record is not an error: `problem` describes what was found.
pub async fn verify_domain(platform: &Platform, actor: &Actor, org: OrgId, name: &str) -> Result<SsoDomain> {
    const UNKNOWN: Error = Error::NotFound("domain");
    let org = require_manager(platform, actor, org)?;
    let name = fields::domain(name).ok_or(UNKNOWN)?;
    Entity::find_by_id((org, name.clone())).one(platform.db.read()).await?.ok_or(UNKNOWN)?;
    let row = check(platform, org, &name, Some(actor)).await?.ok_or(UNKNOWN)?;
    Ok(view(row, &challenge::token(platform, org).await?))
}

/// Checks some of the proofs that are due, and returns how many. Any number of workers may run this at once.
pub async fn recheck(platform: &Platform) -> Result<usize> {
    let now = platform.now();
    let due = Entity::find(AllTenants)
        .filter(Column::DueAt.lte(now))
        .order_by_asc(Column::DueAt)
        .limit(MAX_CHECKS_PER_ROUND);
    let mut taken = Vec::new();
    for row in due.all(platform.db.read()).await? {
        // Postponing the check claims it from other workers, and has it retried if this worker dies.
        let postponed = Entity::update_many(Within(row.org_id))
            .col_expr(Column::DueAt, Expr::value(now + RETRY_AFTER))
            .filter(Column::Held.eq(&row.name))
            .filter(Column::DueAt.lte(now))
            .exec(platform.db.write())
            .await?;
        taken.extend((postponed.rows_affected == 1).then_some(row));
    }
    let checks = taken.iter().map(|row| check(platform, row.org_id, &row.name, None));
    Ok(join_all(checks).await.into_iter().collect::<Result<Vec<_>>>()?.len())
}

/// Returns the organisation that has proven a domain. The proof expires even if no worker is rechecking it.
pub(super) async fn holder(
    platform: &Platform,
    db: &impl ConnectionTrait,
    name: &str,
) -> Result<Option<Tenant>> {
    let held = Entity::find(AllTenants)
        .filter(Column::Held.eq(name))
        .filter(Column::ConfirmedAt.gt(platform.now() - OUTAGE_GRACE));
    Ok(held.one(db).await?.map(|row| row.org_id))
}

pub(super) async fn list(platform: &Platform, org: Tenant) -> Result<Vec<SsoDomain>> {
    let token = challenge::token(platform, org).await?;
    let own = Entity::find(org).order_by_asc(Column::Name);
    Ok(own.all(platform.db.read()).await?.into_iter().map(|row| view(row, &token)).collect())
}

pub(super) async fn names(db: &impl ConnectionTrait, org: Tenant) -> Result<Vec<String>> {
    Ok(Entity::find(org)
        .order_by_asc(Column::Name)
        .select_only()
        .column(Column::Name)
        .into_tuple()
        .all(db)
        .await?)
}

/// Replaces the organisation's domains with `names`. Domains that it already had keep their proofs.
pub(super) async fn replace_domains(
    txn: &DatabaseTransaction,
    org: Tenant,
    names: &BTreeSet<String>,
) -> Result<()> {
    let mut new = names.clone();
    for row in Entity::find(org).all(txn).await? {
        if !new.remove(&row.name) {
            Entity::delete_by_id((org, row.name)).exec(txn).await?;
        }
    }
    for name in new {
        let row = Model {
            org_id: org,
            name,
            held: None,
            problem: None,
            checked_at: None,
            confirmed_at: None,
            due_at: None,
        };
        Entity::insert(row.into_active_model()).exec_without_returning(txn).await?;
    }
    Ok(())
}

/// Checks a domain's TXT record and stores the result. Returns `None` if the domain was removed in the meantime.
async fn check(platform: &Platform, org: Tenant, name: &str, actor: Option<&Actor>) -> Result<Option<Model>> {
    let token = challenge::token(platform, org).await?;
    let record = record_name(name);
    let records = platform.egress.txt(&record).await.ok();
    let published = |token: &str| records.iter().flatten().any(|it| it.trim() == challenge::value(token));

    let txn = platform.db.begin().await?;
    let now = platform.now();
    // Every organisation's row is locked, so that two cannot take the domain at once.
    let claims =
        Entity::find(AllTenants).filter(Column::Name.eq(name)).order_by_asc(Column::OrgId).lock_exclusive();
    let claims = claims.all(&txn).await?;
    let Some(mut row) = claims.iter().find(|row| row.org_id == org).cloned() else { return Ok(None) };
    row.problem = match &records {
        None => Some(format!("The DNS lookup failed for {record}.")),
        Some(records) if records.is_empty() => Some(format!("There is no TXT record at {record}.")),
        Some(_) if !published(&token) => {
            Some(format!("{record} has a TXT record, but not with your organisation's token."))
        }
        Some(_) => None,
    };
    let rival = claims.into_iter().find(|other| other.org_id != org && other.held.is_some());
    if let Some(mut rival) = rival.filter(|_| row.problem.is_none()) {
        let theirs = ownership_token::Entity::find_by_id(rival.org_id).one(&txn).await?;
        if theirs.is_some_and(|theirs| published(&theirs.token)) {
            row.problem =
                Some(format!("Another organisation holds {name}. Remove its record from {record} first."));
        } else {
            rival.problem = Some(format!("{record} holds another organisation's token in place of yours."));
            lapse(platform, &txn, &mut rival).await?;
            rival.into_active_model().reset_all().update(&txn).await?;
        }
    }

    row.checked_at = Some(now);
    if row.problem.is_none() {
        if let (None, Some(actor)) = (&row.held, actor) {
            audit::record(platform, &txn, actor, "sso.domain_proven", org, name).await?;
        }
        row.held = Some(name.to_owned());
        row.confirmed_at = Some(now);
        row.due_at = Some(now + CHECK_INTERVAL);
    } else if row.held.is_some() {
        row.due_at = Some(now + RETRY_AFTER);
        let grace = grace(records.is_none());
        if row.confirmed_at.is_none_or(|confirmed| now - confirmed >= grace) {
            lapse(platform, &txn, &mut row).await?;
        }
    }
    row.clone().into_active_model().reset_all().update(&txn).await?;
    txn.commit().await?;
    Ok(Some(row))
}

async fn lapse(platform: &Platform, txn: &DatabaseTransaction, row: &mut Model) -> Result<()> {
    row.held = None;
    row.due_at = None;
    let org = row.org_id;
    audit::record_by(platform, txn, Author::system(org), "sso.domain_lapsed", org, &row.name).await
}

fn record_name(domain: &str) -> String {
    format!("_parapet-sso.{domain}")
}

fn view(row: Model, token: &str) -> SsoDomain {
    SsoDomain {
        status: match (&row.held, &row.problem, row.confirmed_at) {
            (Some(_), None, _) => ProofStatus::Proven,
            (Some(_), Some(_), _) => ProofStatus::Failing,
            (None, _, Some(_)) => ProofStatus::Lapsed,
            (None, _, None) => ProofStatus::Unproven,
        },
        dns_name: record_name(&row.name),
        dns_value: challenge::value(token),
        name: row.name,
        checked_at: row.checked_at,
        problem: row.problem,
    }
}
