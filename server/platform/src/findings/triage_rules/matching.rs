//! Decides the findings that a standing rule matches.

use chrono::{DateTime, Utc};
use parapet_entity::{
    Tenant, finding,
    triage_rule::{Column, Entity, Model},
};
use parapet_reports::FindingStatus;
use regex::Regex;
use sea_orm::{ColumnTrait, ConnectionTrait, QueryFilter, QueryOrder};

use crate::{
    Error, Result,
    findings::{HistoryEntry, HistoryKind, set_status},
};

/// An organisation's rules that have not ended, oldest first.
pub(in crate::findings) struct Rules(Vec<Rule>);

struct Rule {
    row: Model,
    url: Option<Regex>,
}

impl Rules {
    pub async fn of(db: &impl ConnectionTrait, org: Tenant, now: DateTime<Utc>) -> Result<Self> {
        let rows = Entity::find(org).filter(Column::EndsAt.gt(now)).order_by_asc(Column::Id).all(db).await?;
        let rule = |row: Model| Ok(Rule { url: row.url.as_deref().map(url_pattern).transpose()?, row });
        rows.into_iter().map(rule).collect::<Result<_>>().map(Self)
    }

    /// Applies the first rule that matches an open finding, and returns the entry for its history.
    pub fn apply(&self, finding: &mut finding::Model, now: DateTime<Utc>) -> Option<HistoryEntry> {
        let rule =
            &self.0.iter().find(|rule| finding.status == FindingStatus::Open && rule.matches(finding))?.row;
        set_status(finding, rule.status, now);
        finding.status_reason = Some(rule.reason.clone());
        finding.accepted_until = Some(rule.ends_at);
        finding.triage_rule_id = Some(rule.id);
        Some(HistoryEntry {
            accepted_until: Some(rule.ends_at),
            actor: Some(format!("{ACTOR} {}", rule.created_by)),
            value: Some(rule.status.to_string()),
            note: Some(rule.reason.clone()),
            ..HistoryEntry::new(HistoryKind::StatusChanged, now)
        })
    }
}

/// Begins a rule's name in a history.
pub(in crate::findings) const ACTOR: &str = "Standing rule of";

impl Rule {
    fn matches(&self, finding: &finding::Model) -> bool {
        let rule = &self.row;
        rule.application_id.is_none_or(|id| finding.application_id == Some(id))
            && rule.check_id.as_ref().is_none_or(|check| *check == finding.check_id)
            && rule.cwe.is_none_or(|cwe| cwe == finding.cwe)
            && rule.max_severity.is_none_or(|max| finding.severity <= max)
            && rule
                .title
                .as_ref()
                .is_none_or(|words| finding.title.to_lowercase().contains(&words.to_lowercase()))
            && self.url.as_ref().is_none_or(|pattern| pattern.is_match(&finding.url))
    }
}

/// Matches the start of a URL or a path. `*` stands for any text.
fn url_pattern(typed: &str) -> Result<Regex> {
    let parts: Vec<_> = typed.split('*').map(regex::escape).collect();
    Regex::new(&format!("^{}", parts.join(".*"))).map_err(Error::internal)
}
