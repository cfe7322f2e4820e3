//! A finding as callers see it.

use async_graphql::{ID, SimpleObject};
use chrono::{DateTime, Utc};
use parapet_entity::{Tenant, finding, finding::Tool, occurrence};
use parapet_reports::{FindingInReport, FindingStatus, import::Source};
use parapet_scanner::{Severity, fingerprint};
use parapet_values::optional_id;
use sea_orm::ConnectionTrait;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use super::{TriagePolicy, location::stored_location, tools_of};
use crate::{ApplicationRef, Result, application_map::Applications, version};

/// A vulnerability with its evidence, as one scan saw it.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema, SimpleObject)]
#[graphql(complex)]
pub struct Finding {
    /// The finding's id, which is the same in every scan that sees this vulnerability.
    #[graphql(skip, owned, derived(name = "id", into = "ID"))]
    pub id: Uuid,
    /// The scan that this evidence comes from. Null for a finding that was imported or entered, or is from the attack
    /// surface.
    #[graphql(skip, owned, derived(name = "scan_id", into = "Option<ID>", with = "optional_id"))]
    pub scan_id: Option<Uuid>,
    /// Where it comes from: a scan, the attack surface, an import or a person.
    #[serde(default)]
    pub source: Source,
    /// Each scan, person or tool that has reported it.
    #[serde(default)]
    pub sources: Vec<Tool>,
    /// The application that it belongs to, if any.
    pub application: Option<ApplicationRef>,
    /// The URL of the target whose scan last saw it, or else of its origin. Null if it is not on the web.
    pub target: Option<String>,
    /// The code repository that it is in, if an import named one.
    pub repository: Option<String>,
    /// The labels that people and triggers have given it.
    #[serde(default)]
    pub tags: Vec<String>,
    #[serde(flatten)]
    #[graphql(flatten)]
    pub details: parapet_scanner::Finding,
    /// Whether it is open, accepted, dismissed or fixed.
    pub status: FindingStatus,
    /// When it was first seen.
    pub first_seen: DateTime<Utc>,
    /// When it was last seen.
    pub last_seen: DateTime<Utc>,
    /// Why it was accepted or dismissed.
    pub status_reason: Option<String>,
    /// When its acceptance expires and it reopens. Null unless it is accepted until a given time.
    pub accepted_until: Option<DateTime<Utc>>,
    /// The severity that a user set. `severity` has the same value, except in the results of a particular scan.
    pub severity_override: Option<Severity>,
    /// A member's e-mail address.
    pub assignee: Option<String>,
    /// When it has to be fixed, while it is open.
    pub due_at: Option<DateTime<Utc>>,
    /// When it was last reopened, after a fix or because its acceptance expired.
    pub reopened_at: Option<DateTime<Utc>>,
    /// When it was fixed. Null unless its status is `fixed`.
    pub fixed_at: Option<DateTime<Utc>>,
}

version::by_content!(Finding, |it| (
    (it.id, it.status, &it.status_reason, it.accepted_until, it.severity_override, &it.assignee, &it.tags),
    it.application.as_ref().map(|application| application.id),
    it.is_editable().then_some(&it.details),
));

impl Finding {
    fn is_editable(&self) -> bool {
        super::is_editable(self.source)
    }

    /// The finding as reports and the gate see it. An expired acceptance counts as open, even before the row is
    /// updated.
    pub(crate) fn reported(self, now: DateTime<Utc>) -> FindingInReport {
        let has_lapsed = self.accepted_until.is_some_and(|end| end <= now);
        FindingInReport {
            id: self.id.to_string(),
            details: self.details,
            status: Some(if has_lapsed { FindingStatus::Open } else { self.status }),
            status_reason: self.status_reason.filter(|_| !has_lapsed),
            severity_override: self.severity_override,
            in_baseline: false,
        }
    }
}

/// What an organisation's findings are shown with.
pub(crate) struct ViewContext {
    pub policy: TriagePolicy,
    pub applications: Applications,
}

impl ViewContext {
    pub async fn of(db: &impl ConnectionTrait, org: Tenant) -> Result<Self> {
        Ok(Self { policy: TriagePolicy::of(db, org).await?, applications: Applications::of(db, org).await? })
    }
}

/// A finding as it was last seen.
pub(crate) fn view(row: finding::Model, context: &ViewContext) -> Finding {
    let severity = row.severity.0;
    let status = row.status;
    let source = row.source;
    let time_to_fix = context
        .policy
        .time_to_fix(severity)
        .filter(|_| status == FindingStatus::Open && source != Source::Preview);
    let location = stored_location(&row);
    let sources = tools_of(source, &row.check_id, &row.tools);
    let mut finding = Finding {
        id: row.id,
        scan_id: Some(row.last_scan_id).filter(|id| !id.is_nil()),
        source,
        sources,
        application: context.applications.reference(row.application_id),
        target: Some(row.target).filter(|url| !url.is_empty()),
        repository: row.repository,
        tags: row.tags.0,
        details: parapet_scanner::Finding {
            location,
            fingerprint: row.fingerprint,
            signature: row.signature,
            check: row.check_id,
            title: row.title,
            severity,
            confidence: row.confidence,
            cwe: row.cwe.unsigned_abs(),
            method: row.method,
            url: row.url,
            parameter: row.parameter,
            evidence: row.evidence.0,
            remediation: row.remediation,
        },
        status,
        first_seen: row.first_seen,
        last_seen: row.last_seen,
        status_reason: row.status_reason,
        accepted_until: row.accepted_until,
        severity_override: row.found_severity.map(|_| severity),
        assignee: row.assignee,
        due_at: time_to_fix.map(|time| row.reopened_at.unwrap_or(row.first_seen) + time),
        reopened_at: row.reopened_at,
        fixed_at: row.fixed_at,
    };
    if source == Source::Preview {
        // The stored fingerprint is a key that all previews of a deployment share, so compute the ordinary one.
        let found = &mut finding.details;
        found.fingerprint = fingerprint(&found.signature, &found.origin().unwrap_or_default());
    }
    finding
}

/// A finding as one scan saw it.
pub(crate) fn view_in_scan(
    (seen, row): (occurrence::Model, finding::Model),
    context: &ViewContext,
) -> Finding {
    let occurrence::Model { scan_id, title, severity, confidence, url, evidence, .. } = seen;
    let mut finding =
        view(finding::Model { last_scan_id: scan_id, title, confidence, url, evidence, ..row }, context);
    finding.details.severity = severity.0;
    finding
}
