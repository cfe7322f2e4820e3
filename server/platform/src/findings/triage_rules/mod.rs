//! Standing rules, which accept or dismiss the findings that match them until an end date.

mod matching;

use std::collections::HashMap;

use async_graphql::{ID, InputObject, SimpleObject};
use chrono::{DateTime, SubsecRound, Utc};
use parapet_entity::{
    ApplicationScope, SeverityRank, Tenant, Within, finding,
    triage_rule::{Column, Entity, Model},
};
use parapet_reports::FindingStatus;
use parapet_scanner::{CHECKS, Severity};
use sea_orm::{
    ColumnTrait, Condition, ConnectionTrait, DatabaseTransaction, EntityTrait, IntoActiveModel,
    PaginatorTrait, QueryFilter, QuerySelect,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

pub(super) use self::matching::{ACTOR, Rules};
use super::{TriagePolicy, Writer, by_id, expire_acceptances, triage::end_of_acceptance};
use crate::{
    Actor, ApplicationRef, Error, Page, PageRequest, Platform, Result, actor::Action, application_map,
    application_map::Applications, as_request, audit, error::try_all, input, store,
};

/// Every new finding is compared with each rule.
const MAX_RULES: u64 = 200;
const MAX_CONDITION_LENGTH: usize = 500;
const BATCH_SIZE: usize = 200;

/// A standing rule. A finding matches if it meets every condition that is not null.
#[derive(Debug, Clone, Serialize, ToSchema, SimpleObject)]
pub struct TriageRule {
    /// Its opaque id, which never changes.
    #[graphql(skip, owned, derived(name = "id", into = "ID"))]
    pub id: Uuid,
    /// The application that it applies to. Null for the whole organisation.
    pub application: Option<ApplicationRef>,
    /// The id of the finding's check.
    pub check: Option<String>,
    /// The number of the finding's CWE.
    pub cwe: Option<u32>,
    /// Text in the finding's title, ignoring case.
    pub title: Option<String>,
    /// The start of the finding's URL or path. `*` stands for any text.
    pub url: Option<String>,
    /// The highest severity that it applies to.
    pub max_severity: Option<Severity>,
    /// The status that it gives: accepted, or false positive.
    pub status: FindingStatus,
    /// Why. Each finding gets this as its reason.
    pub reason: String,
    /// When it stops applying, and its findings reopen.
    pub ends_at: DateTime<Utc>,
    /// How many findings have their status from it now.
    pub findings: u32,
    /// The e-mail address of the member who made it.
    pub created_by: String,
    /// When it was created.
    pub created_at: DateTime<Utc>,
}

/// A standing rule to add. It needs at least one of `check`, `cwe`, `title` and `url`.
#[derive(Debug, Deserialize, ToSchema, InputObject)]
#[serde(deny_unknown_fields)]
#[graphql(name = "CreateTriageRuleInput")]
pub struct NewTriageRule {
    /// The id or name of the application that it applies to. If omitted, it applies to the whole organisation.
    pub application: Option<String>,
    /// The id of the finding's check.
    pub check: Option<String>,
    /// The number of the finding's CWE.
    pub cwe: Option<u32>,
    /// Text in the finding's title, ignoring case.
    pub title: Option<String>,
    /// The start of the finding's URL or path. `*` stands for any text.
    #[schema(example = "tests/*")]
    pub url: Option<String>,
    /// The highest severity that it applies to.
    pub max_severity: Option<Severity>,
    /// The status to give: accepted, or false positive.
    pub status: FindingStatus,
    /// Why. Each finding gets this as its reason.
    pub reason: String,
    /// When it ends: an RFC 3339 time, or a date, which means the end of that day (UTC).
    #[schema(example = "2030-06-30")]
    pub ends_at: String,
}

/// Newest first, ended ones included.
pub async fn list(
    platform: &Platform,
    actor: &Actor,
    application: Option<&str>,
    page: &PageRequest,
) -> Result<Page<TriageRule>> {
    actor.require(Action::ReadScans)?;
    let db = platform.db.read();
    let window = page.window::<Uuid>()?;
    let scope = application_map::narrow(platform, actor, application).await?;
    let rows = window.newest_first(db, Entity::find_in(&scope), Column::Id).await?;
    window.page(views(db, actor.org, rows).await?, |rule| Ok((rule.id, rule)))
}

/// The rule also decides the findings that are open already.
pub async fn create(platform: &Platform, actor: &Actor, new: NewTriageRule) -> Result<TriageRule> {
    actor.require(Action::ManageTriageRules)?;
    let txn = platform.db.begin().await?;
    store::lock_organisation(&txn, actor.org).await?;
    let row = new.checked(&txn, actor, platform.now()).await?;
    if Entity::find(actor.org).filter(Column::EndsAt.gt(platform.now())).count(&txn).await? >= MAX_RULES {
        return Err(Error::invalid(
            "reason",
            format!("an organisation can have {MAX_RULES} standing rules. Delete one first."),
        ));
    }
    Entity::insert(row.clone().into_active_model()).exec_without_returning(&txn).await?;
    audit::record(
        platform,
        &txn,
        actor,
        "triage_rule.created",
        row.id,
        format!("{}: {}", row.status, row.reason),
    )
    .await?;
    txn.commit().await?;
    // It goes on if the caller disconnects.
    tokio::spawn(as_request(apply_to_open(platform.clone(), row.clone())))
        .await
        .map_err(Error::internal)??;
    views(platform.db.read(), actor.org, vec![row]).await?.pop().ok_or(Error::NotFound("standing rule"))
}

/// Its findings reopen.
pub async fn delete(platform: &Platform, actor: &Actor, id: &str) -> Result<Uuid> {
    actor.require(Action::ManageTriageRules)?;
    let txn = platform.db.begin().await?;
    store::lock_organisation(&txn, actor.org).await?;
    let own = Entity::find_in(&actor.scope).filter(Column::Id.eq(input::id("standing rule", id)?));
    let row = own.one(&txn).await?.ok_or(Error::NotFound("standing rule"))?;
    end(&txn, &row, platform.now()).await?;
    Entity::delete_by_id(actor.org, row.id).exec(&txn).await?;
    audit::record(platform, &txn, actor, "triage_rule.deleted", row.id, row.reason).await?;
    txn.commit().await?;
    expire_acceptances(platform).await?;
    Ok(row.id)
}

/// Ends the decisions of the rules in a scope, before those rules are deleted.
pub(crate) async fn end_triage_rules(
    txn: &DatabaseTransaction,
    scope: &ApplicationScope,
    now: DateTime<Utc>,
) -> Result<()> {
    for row in Entity::find_in(scope).all(txn).await? {
        end(txn, &row, now).await?;
    }
    Ok(())
}

async fn end(txn: &DatabaseTransaction, rule: &Model, now: DateTime<Utc>) -> Result<()> {
    let ending = finding::Entity::update_many(Within(rule.org_id))
        .col_expr(finding::Column::AcceptedUntil, now.into());
    ending.filter(decided_by(std::slice::from_ref(rule))).exec(txn).await?;
    Ok(())
}

/// The end of a decision is indexed, and its rule is not.
fn decided_by(rules: &[Model]) -> Condition {
    Condition::all()
        .add(finding::Column::AcceptedUntil.is_in(rules.iter().map(|rule| rule.ends_at)))
        .add(finding::Column::TriageRuleId.is_in(rules.iter().map(|rule| rule.id)))
}

async fn apply_to_open(platform: Platform, rule: Model) -> Result<()> {
    use parapet_entity::finding::Column;
    let literal = |pattern: &String| pattern.split('*').next().unwrap_or_default().to_owned();
    let narrowed = Condition::all()
        .add(Column::Status.eq(FindingStatus::Open))
        .add_option(rule.check_id.as_ref().map(|check| Column::CheckId.eq(check)))
        .add_option(rule.cwe.map(|cwe| Column::Cwe.eq(cwe)))
        .add_option(rule.title.as_deref().filter(|words| words.is_ascii()).map(super::search::mentions))
        .add_option(rule.url.as_ref().map(|url| Column::Url.like(store::like("", &literal(url), "%"))));
    let scope = ApplicationScope::of(rule.org_id, rule.application_id);
    let ids = finding::Entity::find_in(&scope)
        .filter(narrowed)
        .select_only()
        .column(Column::Id)
        .into_tuple::<Uuid>();
    for batch in ids.all(platform.db.read()).await?.chunks(BATCH_SIZE) {
        let txn = platform.db.begin().await?;
        let mut writer = Writer::lock(&platform, &txn, rule.org_id).await?;
        for before in by_id(&txn, rule.org_id, batch.to_vec()).await?.into_values() {
            let mut row = before.clone();
            if writer.apply_rules(&mut row) {
                writer.update(&before, &row).await?;
            }
        }
        writer.finish(None).await?;
        txn.commit().await?;
    }
    Ok(())
}

impl NewTriageRule {
    async fn checked(self, txn: &DatabaseTransaction, actor: &Actor, now: DateTime<Utc>) -> Result<Model> {
        let line = |field, typed: Option<String>| match input::prose(field, &typed.unwrap_or_default())? {
            Some(text) if text.len() > MAX_CONDITION_LENGTH || text.contains('\n') => Err(Error::invalid(
                field,
                format!("must be one line of at most {MAX_CONDITION_LENGTH} bytes."),
            )),
            text => Ok(text),
        };

        let cwe = self.cwe.map(|cwe| {
            i32::try_from(cwe)
                .ok()
                .filter(|cwe| (1..100_000).contains(cwe))
                .ok_or_else(|| Error::invalid("cwe", "expected the number of a CWE, such as 79."))
        });
        let application_id = application_map::chosen(txn, actor, self.application).await;
        let (check, cwe) = (line("check", self.check), cwe.transpose());
        let (title, url) = (line("title", self.title), line("url", self.url));
        let reason = input::prose("reason", &self.reason)
            .and_then(|reason| reason.ok_or_else(|| Error::invalid("reason", "must not be empty.")));
        let ends_at = end_of_acceptance("ends_at", &self.ends_at, now);
        let has_url = url
            .as_ref()
            .map_or(true, |url| url.as_ref().is_some_and(|url| !url.trim_matches('*').is_empty()));
        let check = match check {
            Ok(Some(typed)) => known_check(txn, actor, &typed).await.map(Some),
            Ok(None) if matches!((&cwe, &title), (Ok(None), Ok(None))) && !has_url => Err(Error::invalid(
                "check",
                "give a check, a CWE, a title or a URL, so that the rule does not match everything.",
            )),
            other => other,
        };
        try_all!(application_id, check, cwe, title, url, reason, ends_at);
        let row = Model {
            id: Uuid::now_v7(),
            org_id: actor.org,
            application_id,
            check_id: check,
            cwe,
            title,
            url,
            max_severity: self.max_severity.map(SeverityRank),
            status: self.status,
            reason,
            ends_at: ends_at.trunc_subsecs(0),
            created_by: actor.name(),
            created_at: now,
        };

        match row.status {
            FindingStatus::Accepted if TriagePolicy::of(txn, actor.org).await?.only_admins_accept => {
                actor.require(Action::SetTriagePolicy)?
            }
            FindingStatus::Accepted | FindingStatus::FalsePositive => {}
            _ => {
                return Err(Error::invalid(
                    "status",
                    "a rule can only accept findings or mark them as false positives.",
                ));
            }
        }
        Ok(row)
    }
}

async fn views(db: &impl ConnectionTrait, org: Tenant, rows: Vec<Model>) -> Result<Vec<TriageRule>> {
    let applications = Applications::of(db, org).await?;
    let rule_id = finding::Column::TriageRuleId;
    let counts = finding::Entity::find(Within(org))
        .filter(decided_by(&rows))
        .select_only()
        .column(rule_id)
        .expr(rule_id.count())
        .group_by(rule_id);
    let counts: HashMap<Uuid, i64> = counts.into_tuple().all(db).await?.into_iter().collect();
    let view = |row: Model| TriageRule {
        id: row.id,
        application: applications.reference(row.application_id),
        check: row.check_id,
        cwe: row.cwe.map(i32::unsigned_abs),
        title: row.title,
        url: row.url,
        max_severity: row.max_severity.map(|rank| rank.0),
        status: row.status,
        reason: row.reason,
        ends_at: row.ends_at,
        findings: counts.get(&row.id).and_then(|count| u32::try_from(*count).ok()).unwrap_or(0),
        created_by: row.created_by,
        created_at: row.created_at,
    };
    Ok(rows.into_iter().map(view).collect())
}

/// Another tool's checks, as in `zap:10021`, cannot be known in advance.
async fn known_check(txn: &DatabaseTransaction, actor: &Actor, typed: &str) -> Result<String> {
    let id = typed.to_lowercase();
    let reported = finding::Entity::find(actor.org).filter(finding::Column::CheckId.eq(&id));
    match id.contains(':') || CHECKS.iter().any(|check| check.id == id) || reported.one(txn).await?.is_some()
    {
        true => Ok(id),
        false => Err(Error::invalid("check", "is not the id of a check. A finding's page shows its check.")),
    }
}
