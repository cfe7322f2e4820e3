//! Findings that people enter, and the editing and deleting of those and of imported ones.

use async_graphql::InputObject;
use parapet_entity::{
    finding,
    finding::{Column, Entity},
};
use parapet_reports::import::{RawFinding, Source};
use parapet_scanner::{Confidence, Severity, digest};
use sea_orm::{ColumnTrait, QueryFilter};
use serde::Deserialize;
use url::Url;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{
    Finding, HistoryEntry, HistoryKind, Writer, cves::cves_in, is_editable, match_key, new_row, row, view,
};
use crate::{
    Actor, Error, IfMatch, Platform, Result, Versioned, actor::Action, application_map, audit,
    error::try_all, input,
};

/// A finding to enter by hand.
#[derive(Debug, Clone, Deserialize, ToSchema, InputObject)]
#[serde(deny_unknown_fields)]
#[graphql(name = "EnterFindingInput")]
pub struct NewFinding {
    /// What is wrong, in one line. A finding with the same title and location as an existing one is refused.
    pub title: String,
    /// How severe the vulnerability is.
    pub severity: Severity,
    /// A URL, or a location in code or on a network.
    #[schema(example = "https://staging.example.com/checkout")]
    pub url: Option<String>,
    /// The HTTP method of the request that shows it.
    pub method: Option<String>,
    /// The input or cookie concerned.
    pub parameter: Option<String>,
    /// Its number in the Common Weakness Enumeration, such as 79.
    pub cwe: Option<u32>,
    /// What is wrong, and how to see it.
    pub description: Option<String>,
    /// How to fix it.
    pub remediation: Option<String>,
    /// How certain the finding is. Defaults to `confirmed`.
    pub confidence: Option<Confidence>,
    /// The id or name of its application. Defaults to the one that has its URL.
    pub application: Option<String>,
}

/// What a finding says. Omitted fields are unchanged, and an empty string clears a field.
#[derive(Debug, Clone, Deserialize, ToSchema, InputObject)]
#[serde(deny_unknown_fields)]
#[graphql(name = "FindingDetailsInput")]
pub struct FindingDetails {
    /// What is wrong, in one line.
    pub title: Option<String>,
    /// A URL, or a location in code or on a network.
    pub url: Option<String>,
    /// The HTTP method of the request that shows it.
    pub method: Option<String>,
    /// The input or cookie concerned.
    pub parameter: Option<String>,
    /// Its number in the Common Weakness Enumeration, or 0 for none.
    pub cwe: Option<u32>,
    /// What is wrong, and how to see it.
    pub description: Option<String>,
    /// How to fix it.
    pub remediation: Option<String>,
    /// How certain the finding is.
    pub confidence: Option<Confidence>,
}

pub async fn enter(platform: &Platform, actor: &Actor, new: NewFinding) -> Result<Finding> {
    actor.require(Action::Triage)?;
    let NewFinding {
        title,
        severity,
        url,
        method,
        parameter,
        cwe,
        description,
        remediation,
        confidence,
        application,
    } = new;
    let details = FindingDetails {
        title: Some(title),
        url,
        method,
        parameter,
        cwe,
        description,
        remediation,
        confidence,
    };
    let found = RawFinding { severity: Some(severity), ..details.checked()?.into_raw() }
        .into_finding(Source::Manual)
        .finding;
    let txn = platform.db.begin().await?;
    let mut writer = Writer::lock(platform, &txn, actor.org).await?;
    let now = writer.now;
    let mut row = new_row(actor.org, Source::Manual, found, now)?;
    let by_url = writer.map.of_url(&row.url).filter(|id| actor.scope.includes(Some(*id)));
    row.application_id = match (input::non_blank(application), by_url) {
        (None, Some(id)) => Some(id),
        (typed, _) => application_map::chosen(&txn, actor, typed).await?,
    };
    let same = Entity::find(actor.org).filter(Column::Signature.eq(&row.signature)).all(&txn).await?;
    if let Some(known) = same.iter().find(|it| {
        it.application_id == row.application_id && it.origin == row.origin && query_of(it) == query_of(&row)
    }) {
        return Err(Error::FindingExists(known.id));
    }
    // Another application may have the same title at the same place in its own code.
    row.fingerprint = digest(&[&row.fingerprint, &row.id.to_string()]);
    let entry = HistoryEntry {
        actor: Some(actor.name()),
        value: Some(Source::Manual.to_string()),
        ..HistoryEntry::new(HistoryKind::Found, now)
    };
    writer.add_history(&row, entry);
    writer.found(&mut row, true);
    writer.add(row.clone(), now);
    let finding = view(row, &writer.context);
    writer.finish(None).await?;
    audit::record(platform, &txn, actor, "finding.entered", finding.id, &finding.details.title).await?;
    txn.commit().await?;
    Ok(finding)
}

fn query_of(row: &finding::Model) -> Option<String> {
    Some(parapet_reports::import::selectors(&Url::parse(&row.url).ok()?, row.parameter.as_deref()))
}

/// Deletes a finding with its history, and takes it out of past figures too.
pub async fn delete(platform: &Platform, actor: &Actor, id: &str, if_match: &IfMatch) -> Result<Uuid> {
    actor.require(Action::Triage)?;
    let txn = platform.db.begin().await?;
    let mut writer = Writer::lock(platform, &txn, actor.org).await?;
    let row = row(&txn, actor, id).await?;
    if !is_editable(row.source) {
        return Err(Error::NotEditable);
    }
    if_match.check("finding", &view(row.clone(), &writer.context).version())?;
    writer.uncount(&[(&row).into()]).await?;
    Entity::delete_by_id(actor.org, row.id).exec(&txn).await?;
    writer.finish(None).await?;
    audit::record(platform, &txn, actor, "finding.deleted", row.id, row.title).await?;
    txn.commit().await?;
    Ok(row.id)
}

impl FindingDetails {
    pub(super) fn checked(self) -> Result<Self> {
        let text = |field, typed: Option<String>, max_length: usize| match typed.as_deref().map(input::trim) {
            Some(typed) if typed.len() > max_length => {
                Err(Error::invalid(field, format!("must be at most {max_length} bytes.")))
            }
            typed => Ok(typed.map(str::to_owned)),
        };
        let title = match text("title", self.title, 300) {
            Ok(Some(title)) if title.is_empty() => Err(Error::invalid("title", "must not be empty.")),
            title => title,
        };
        let cwe = match self.cwe {
            Some(100_000..) => Err(Error::invalid("cwe", "expected the number of a CWE, such as 79.")),
            cwe => Ok(cwe),
        };
        let method = text("method", self.method, 20).and_then(|typed| {
            match typed.as_deref().map(str::parse::<http::Method>) {
                Some(Err(_)) if typed.as_deref() != Some("") => {
                    Err(Error::invalid("method", "expected an HTTP method, such as GET."))
                }
                _ => Ok(typed),
            }
        });
        let url = text("url", self.url, 2100);
        let parameter = text("parameter", self.parameter, 200);
        let description = text("description", self.description, 10_000);
        let remediation = text("remediation", self.remediation, 10_000);
        try_all!(title, cwe, method, url, parameter, description, remediation);
        Ok(Self { title, cwe, method, url, parameter, description, remediation, ..self })
    }

    fn into_raw(self) -> RawFinding {
        let title = self.title.unwrap_or_default();
        RawFinding {
            variant: title.to_lowercase(),
            title,
            confidence: Some(self.confidence.unwrap_or(Confidence::Confirmed)),
            cwe: self.cwe.unwrap_or_default(),
            method: self.method.unwrap_or_default(),
            url: self.url.unwrap_or_default(),
            parameter: self.parameter,
            description: self.description.unwrap_or_default(),
            remediation: self.remediation.unwrap_or_default(),
            ..RawFinding::default()
        }
    }

    /// Returns the names of the fields that changed.
    pub(super) fn apply(&self, row: &mut finding::Model) -> Result<Vec<&'static str>> {
        fn set<T: PartialEq>(is_given: bool, field: &mut T, value: T) -> bool {
            let changes = is_given && *field != value;
            if changes {
                *field = value;
            }
            changes
        }
        let typed = new_row(
            row.org_id,
            row.source,
            self.clone().into_raw().into_finding(row.source).finding,
            row.first_seen,
        )?;
        let changed = [
            ("title", set(self.title.is_some(), &mut row.title, typed.title)),
            ("url", set(self.url.is_some(), &mut row.url, typed.url)),
            ("method", set(self.method.is_some(), &mut row.method, typed.method)),
            ("parameter", set(self.parameter.is_some(), &mut row.parameter, typed.parameter)),
            ("cwe", set(self.cwe.is_some(), &mut row.cwe, typed.cwe)),
            (
                "description",
                set(self.description.is_some(), &mut row.evidence.summary, typed.evidence.0.summary),
            ),
            ("remediation", set(self.remediation.is_some(), &mut row.remediation, typed.remediation)),
            ("confidence", set(self.confidence.is_some(), &mut row.confidence, typed.confidence)),
        ];
        let names: Vec<_> =
            changed.into_iter().filter(|(_, changed)| *changed).map(|(name, _)| name).collect();
        if names.is_empty() {
            return Ok(names);
        }
        if self.url.is_some() {
            row.origin = typed.origin;
            row.target = typed.target;
        }
        row.is_edited = true;
        row.cves = cves_in([&row.check_id, &row.title, &row.evidence.summary]);
        let place = match_key::Place {
            check: &row.check_id,
            title: &row.title,
            url: &row.url,
            parameter: row.parameter.as_deref(),
            cwe: row.cwe.unsigned_abs(),
        };
        row.match_key = Some(match_key::of(&place, std::slice::from_ref(&row.cves)));
        Ok(names)
    }
}
