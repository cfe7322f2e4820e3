//! People's decisions on findings: status, severity, assignee and tags, for one finding or many.

use std::collections::HashSet;

use chrono::{DateTime, TimeDelta, Utc};
use parapet_entity::{AllTenants, Json, SeverityRank, Tenant, application, finding, user};
use parapet_scanner::Severity;
use sea_orm::{ColumnTrait, ConnectionTrait, DatabaseTransaction, QueryFilter, QuerySelect};
use serde::Deserialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{
    Finding, FindingStatus, HistoryEntry, HistoryKind, TriagePolicy, Writer, manual::FindingDetails, preview,
    row, set_status, view,
};
use crate::{
    Actor, Email, Error, IfMatch, MAX_LIMIT, Platform, Result, Versioned, actor::Action, application_map,
    audit, error::try_all, events::EventKind, input,
};

/// What to change. A field that is left out stays as it is.
#[derive(Debug, Clone, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct FindingChange {
    /// The new status. For a finding from a scan, `fixed` needs a reason, and the finding reopens if a scan sees it.
    pub status: Option<FindingStatus>,
    /// Required to accept a finding, to mark a finding from a scan as fixed, or to override its severity.
    pub reason: Option<String>,
    /// With `accepted`: when the finding reopens. A time, or a date, which means the end of that day (UTC).
    /// If omitted, an earlier end stays. An empty string means no end.
    #[schema(example = "2030-06-30")]
    pub accepted_until: Option<String>,
    /// Overrides the scanner's severity. Null removes the override.
    #[serde(default, deserialize_with = "input::present")]
    pub severity: Option<Option<Severity>>,
    /// A member's e-mail address. Null unassigns the finding.
    #[serde(default, deserialize_with = "input::present")]
    pub assignee: Option<Option<String>>,
    /// Replaces the finding's tags.
    pub tags: Option<Vec<String>>,
    /// Adds to the finding's tags.
    pub add_tags: Option<Vec<String>>,
    /// Removes these from the finding's tags.
    pub remove_tags: Option<Vec<String>>,
    /// Moves it to the application with this id or name. Null takes it out of its application.
    #[serde(default, deserialize_with = "input::present")]
    pub application: Option<Option<String>>,
    /// Corrects a finding that was imported or entered. Later imports then leave its details alone.
    pub details: Option<FindingDetails>,
}

pub async fn change(
    platform: &Platform,
    actor: &Actor,
    id: &str,
    change: FindingChange,
    if_match: &IfMatch,
) -> Result<Finding> {
    change_many(platform, actor, &[id.to_owned()], change, if_match)
        .await?
        .pop()
        .ok_or(Error::NotFound("finding"))
}

/// Changes all of the findings, or none.
pub async fn change_many(
    platform: &Platform,
    actor: &Actor,
    ids: &[String],
    change: FindingChange,
    if_match: &IfMatch,
) -> Result<Vec<Finding>> {
    actor.require(Action::Triage)?;
    if !(1..=MAX_LIMIT.into()).contains(&ids.len()) {
        return Err(Error::invalid("ids", format!("give from 1 to {MAX_LIMIT} findings.")));
    }
    let txn = platform.db.begin().await?;
    let mut writer = Writer::lock(platform, &txn, actor.org).await?;
    let policy = writer.context.policy;
    let decision = Decision::check(&txn, actor, &policy, change, writer.now).await?;
    let mut changed = Vec::with_capacity(ids.len());
    let mut done = HashSet::new();
    for id in ids {
        let mut finding = row(&txn, actor, id).await?;
        if !done.insert(finding.id) {
            continue;
        }
        if_match.check("finding", &view(finding.clone(), &writer.context).version())?;
        decision.check_allowed_for(&txn, &finding).await?;
        let before = finding.clone();
        let mut changes = decision.apply(&mut finding)?;
        let is_placed_anew =
            (&finding.assignee, finding.application_id) != (&before.assignee, before.application_id);
        if let Some(assignee) = finding.assignee.as_ref().filter(|_| is_placed_anew)
            && !can_see(&*txn, actor.org, assignee, finding.application_id).await?
        {
            if decision.assignee.is_some() {
                return Err(Error::invalid(
                    "assignee",
                    "is limited to other applications, and so cannot see this finding.",
                ));
            }
            finding.assignee = None;
            changes.push((HistoryKind::Assigned, None));
        }
        for (kind, value) in changes {
            let accepted_until = finding.accepted_until.filter(|_| kind == HistoryKind::StatusChanged);
            let detail = format!("{}: {}", finding.title, describe(kind, value.as_deref(), accepted_until));
            audit::record(platform, &txn, actor, "finding.triaged", finding.id, detail).await?;
            let actor = Some(actor.name());
            let note = decision.reason.clone();
            writer.add_history(
                &finding,
                HistoryEntry { actor, value, note, accepted_until, ..HistoryEntry::new(kind, decision.now) },
            );
        }
        match (before.fixed_at, finding.fixed_at) {
            (None, Some(_)) => writer.announce(&finding, EventKind::FindingFixed),
            (Some(_), None) if finding.status == FindingStatus::Open => {
                finding.reopened_at = Some(decision.now);
                writer.announce(&finding, EventKind::FindingReopened);
            }
            _ => {}
        }
        writer.update(&before, &finding).await?;
        changed.push(view(finding, &writer.context));
    }
    writer.finish(None).await?;
    txn.commit().await?;
    Ok(changed)
}

/// One change, in words for the audit log.
fn describe(kind: HistoryKind, value: Option<&str>, until: Option<DateTime<Utc>>) -> String {
    let value = |otherwise| value.unwrap_or(otherwise);
    let end =
        until.map(|end| format!(" until {}", (end - TimeDelta::seconds(1)).date_naive())).unwrap_or_default();
    match kind {
        HistoryKind::StatusChanged => format!("marked {}{end}", value("").replace('_', " ")),
        HistoryKind::SeverityChanged => format!("severity set to {}", value("the scanner's")),
        HistoryKind::Assigned => format!("assigned to {}", value("nobody")),
        HistoryKind::Tagged => format!("tags set to {}", value("none")),
        HistoryKind::Moved => format!("moved to {}", value("no application")),
        _ => format!("{kind} {}", value("")),
    }
}

/// A [`FindingChange`] that has been checked.
struct Decision {
    status: Option<FindingStatus>,
    reason: Option<String>,
    accepted_until: Option<Option<DateTime<Utc>>>,
    severity: Option<Option<Severity>>,
    assignee: Option<Option<String>>,
    tags: Option<Vec<String>>,
    add_tags: Vec<String>,
    remove_tags: Vec<String>,
    application: Option<Option<application::Model>>,
    details: Option<FindingDetails>,
    now: DateTime<Utc>,
}

impl Decision {
    async fn check(
        txn: &DatabaseTransaction,
        actor: &Actor,
        policy: &TriagePolicy,
        FindingChange {
            status,
            reason,
            accepted_until,
            severity,
            assignee,
            tags,
            add_tags,
            remove_tags,
            application,
            details,
        }: FindingChange,
        now: DateTime<Utc>,
    ) -> Result<Self> {
        let reason = input::prose("reason", reason.as_deref().unwrap_or_default())?;
        let accepts = status == Some(FindingStatus::Accepted);
        if accepts && policy.only_admins_accept {
            actor.require(Action::SetTriagePolicy)?;
        }
        let refusal = match () {
            _ if status.is_none()
                && severity.is_none()
                && assignee.is_none()
                && tags.is_none()
                && add_tags.is_none()
                && remove_tags.is_none()
                && application.is_none()
                && details.is_none() =>
            {
                Some(("status", "give a status, a severity, an assignee, tags, an application or details."))
            }
            _ if accepts && reason.is_none() => Some(("reason", "say why this risk is accepted.")),
            _ if severity.flatten().is_some() && reason.is_none() => {
                Some(("reason", "say why the severity differs."))
            }
            _ if accepted_until.is_some() && !accepts => {
                Some(("accepted_until", "goes only with the status accepted."))
            }
            _ => None,
        };
        let reason = refusal.map_or(Ok(reason), |(field, problem)| Err(Error::invalid(field, problem)));
        let accepted_until = accepted_until
            .map(|typed| {
                input::non_blank(Some(typed))
                    .map(|typed| end_of_acceptance("accepted_until", &typed, now))
                    .transpose()
            })
            .transpose();
        let assignee = match assignee {
            Some(Some(typed)) => member(txn, actor, "assignee", &typed).await.map(|email| Some(Some(email))),
            unset => Ok(unset),
        };
        let tags = tags.map(|typed| input::tags("tags", &typed)).transpose();
        let add_tags = input::tags("add_tags", &add_tags.unwrap_or_default());
        let remove_tags = input::tags("remove_tags", &remove_tags.unwrap_or_default());
        try_all!(reason, accepted_until, assignee, tags, add_tags, remove_tags);
        let application = match application.map(input::non_blank) {
            Some(Some(typed)) => Some(Some(application_map::named(txn, actor, &typed).await?)),
            Some(None) => actor.require_all_applications().map(|()| Some(None))?,
            None => None,
        };
        let details =
            details.map(|typed| typed.checked().map_err(|error| error.within("details"))).transpose()?;
        Ok(Self {
            status,
            reason,
            accepted_until,
            severity,
            assignee,
            tags,
            add_tags,
            remove_tags,
            application,
            details,
            now,
        })
    }

    async fn check_allowed_for(&self, txn: &DatabaseTransaction, finding: &finding::Model) -> Result<()> {
        if self.details.is_some() && !super::is_editable(finding.source) {
            return Err(Error::NotEditable);
        }
        // No scan reported this finding, so the restrictions below do not apply: users decide when it is fixed.
        if finding.last_scan_id.is_nil() {
            return Ok(());
        }
        if self.status == Some(FindingStatus::Fixed) && self.reason.is_none() {
            return Err(Error::invalid("reason", "say how it was fixed, or retest it."));
        }
        if self.status.is_some() && finding.status == FindingStatus::Fixed {
            let problem = format!("\"{}\" is fixed. It opens again only if a scan sees it.", finding.title);
            return Err(Error::invalid("status", problem));
        }
        if self.status.is_some() || self.severity.is_some() {
            preview::refuse_if_inherited(txn, finding).await?;
        }
        Ok(())
    }

    /// Applies the decision and returns the changes. Repeating an earlier decision changes nothing.
    fn apply(&self, finding: &mut finding::Model) -> Result<Vec<(HistoryKind, Option<String>)>> {
        let mut changes = Vec::new();
        if let Some(status) = self.status {
            // Accepting again, to correct the reason, must not make a temporary acceptance permanent.
            let until = self
                .accepted_until
                .unwrap_or(finding.accepted_until.filter(|_| status == FindingStatus::Accepted));
            let before = (finding.status, finding.status_reason.clone(), finding.accepted_until);
            if before != (status, self.reason.clone(), until) {
                let fixed_at = finding.fixed_at;
                set_status(finding, status, self.now);
                finding.fixed_at = finding.fixed_at.map(|now| fixed_at.unwrap_or(now));
                finding.status_reason = self.reason.clone();
                finding.accepted_until = until;
                changes.push((HistoryKind::StatusChanged, Some(status.to_string())));
            }
        }
        if let Some(severity) = self.severity {
            let found = finding.found_severity.unwrap_or(finding.severity);
            let after = severity.map_or((found, None), |severity| (SeverityRank(severity), Some(found)));
            if after != (finding.severity, finding.found_severity) {
                (finding.severity, finding.found_severity) = after;
                changes.push((HistoryKind::SeverityChanged, severity.map(|severity| severity.to_string())));
            }
        }
        if let Some(assignee) = self.assignee.as_ref().filter(|assignee| **assignee != finding.assignee) {
            finding.assignee.clone_from(assignee);
            changes.push((HistoryKind::Assigned, assignee.clone()));
        }
        let before: Vec<String> = finding.tags.0.clone();
        let mut tags = [self.tags.as_deref().unwrap_or(&before), &self.add_tags].concat();
        tags.retain(|tag| !self.remove_tags.contains(tag));
        let tags = input::tags("tags", &tags)?;
        if tags != before {
            changes.push((HistoryKind::Tagged, Some(tags.join(", ")).filter(|tags| !tags.is_empty())));
            finding.tags = Json(tags);
        }
        if let Some(application) =
            self.application.as_ref().filter(|it| it.as_ref().map(|it| it.id) != finding.application_id)
        {
            finding.application_id = application.as_ref().map(|it| it.id);
            changes.push((HistoryKind::Moved, application.as_ref().map(|it| it.name.clone())));
        }
        let edited =
            self.details.as_ref().map(|details| details.apply(finding)).transpose()?.unwrap_or_default();
        changes.extend((!edited.is_empty()).then(|| (HistoryKind::Edited, Some(edited.join(", ")))));
        Ok(changes)
    }
}

pub(super) fn end_of_acceptance(field: &str, typed: &str, now: DateTime<Utc>) -> Result<DateTime<Utc>> {
    let problem = match input::end(field, typed)? {
        end if end <= now => "must lie in the future.",
        end if end > now + TimeDelta::days(3650) => "must lie within ten years.",
        end => return Ok(end),
    };
    Err(Error::invalid(field, problem))
}

pub(crate) async fn member(
    txn: &impl ConnectionTrait,
    actor: &Actor,
    field: &str,
    typed: &str,
) -> Result<String> {
    let not_a_member =
        || Error::invalid(field, "is not the e-mail address of a member of this organisation.");
    let email: Email = typed.parse().map_err(|_| not_a_member())?;
    let member = user::Entity::find(actor.org).filter(user::Column::Email.eq(email.as_str()));
    Ok(member.one(txn).await?.ok_or_else(not_a_member)?.email)
}

/// Whether the member with this address has access to what is in the application.
pub(crate) async fn can_see(
    db: &impl ConnectionTrait,
    org: Tenant,
    email: &str,
    application: Option<Uuid>,
) -> Result<bool> {
    let member = user::Entity::find(org).filter(user::Column::Email.eq(email)).one(db).await?;
    let limit = member.and_then(|it| it.role.limit(it.applications));
    Ok(limit.is_none_or(|ids| application.is_some_and(|id| ids.contains(&id))))
}

/// Reopens every finding whose acceptance or standing rule has ended.
pub async fn expire_acceptances(platform: &Platform) -> Result<()> {
    let now = platform.now();
    let is_expired = || finding::Column::AcceptedUntil.lte(now);
    while let Some(first) =
        finding::Entity::find(AllTenants).filter(is_expired()).one(platform.db.read()).await?
    {
        let txn = platform.db.begin().await?;
        let mut writer = Writer::lock(platform, &txn, first.org_id).await?;
        for mut finding in
            finding::Entity::find(first.org_id).filter(is_expired()).limit(MAX_LIMIT as u64).all(&txn).await?
        {
            let before = finding.clone();
            writer.reopen(&mut finding, HistoryEntry::new(HistoryKind::AcceptanceExpired, now));
            writer.update(&before, &finding).await?;
        }
        writer.finish(None).await?;
        txn.commit().await?;
    }
    Ok(())
}
