//! Narrows a list of findings.

use std::collections::BTreeSet;

use chrono::{DateTime, Utc};
use parapet_entity::{SeverityRank, finding::Column, target};
use parapet_reports::compliance::{Framework, MIN_SEVERITY, UNMAPPED};
use parapet_scanner::{Severity, Target};
use sea_orm::{
    ColumnTrait, Condition, ExprTrait, QueryFilter, QuerySelect, QueryTrait,
    sea_query::{Expr, Func},
};
use url::Url;

use super::{FindingStatus, Source, TriagePolicy, is_not_preview, search};
use crate::{Actor, Email, Error, Platform, Result, input, store};

#[derive(Debug, Clone, Default)]
pub struct FindingFilter {
    /// Only the findings that this scan saw, with that scan's evidence.
    pub scan_id: Option<String>,
    pub severity: Option<Severity>,
    pub status: Option<FindingStatus>,
    /// Words that must each appear in the title, the URL, the parameter, the check's id or a CVE id.
    pub search: Option<String>,
    pub check: Option<String>,
    /// A URL, of which only the origin counts.
    pub origin: Option<String>,
    /// Only findings on this host, on any port and with any scheme.
    pub host: Option<String>,
    /// An e-mail address, `me` or `none`.
    pub assignee: Option<String>,
    /// Only open findings that are past their due date.
    pub overdue: bool,
    /// The findings of previews are listed only when this or `scan_id` selects them.
    pub source: Option<Source>,
    pub tag: Option<String>,
    /// An application's id or name, or `none`.
    pub application: Option<String>,
    /// Only findings on the saved targets that have this tag.
    pub target_tag: Option<String>,
    /// Only the issues of this control, such as `pci-dss/6.2.4`.
    pub control: Option<String>,
    /// Only findings with this signature: the same vulnerability on any host.
    pub signature: Option<String>,
    /// Only findings first seen at or after this RFC 3339 time, or on or after this date (UTC).
    pub found_since: Option<String>,
    /// Only findings first seen before this time, or by the end of this date.
    pub found_until: Option<String>,
    /// Only fixed findings that were fixed at or after this time, or on or after this date.
    pub fixed_since: Option<String>,
    /// Only fixed findings that were fixed before this time, or by the end of this date.
    pub fixed_until: Option<String>,
}

impl FindingFilter {
    /// The SQL condition for every filter except the scan, the severity and the application, which depend on the list.
    pub(super) async fn condition(
        &self,
        platform: &Platform,
        actor: &Actor,
        policy: &TriagePolicy,
    ) -> Result<Condition> {
        let given = |field, typed: &Option<String>| match typed.as_deref().map(input::trim) {
            None | Some("") => Ok(None),
            Some(typed) => input::name(field, typed).map(Some),
        };
        let search = given("q", &self.search)?.unwrap_or_default();
        let origin = self.origin.as_deref().filter(|url| !input::trim(url).is_empty()).map(Target::parse);
        let origin = origin.transpose().map_err(|why| Error::invalid("origin", why))?;
        let assignee = match given("assignee", &self.assignee)?.map(|typed| typed.to_lowercase()).as_deref() {
            None => None,
            Some("none") => Some(Column::Assignee.is_null()),
            Some("me") => Some(Column::Assignee.eq(actor.name())),
            Some(typed) => {
                let email = typed.parse::<Email>();
                let email = email
                    .map_err(|_| Error::invalid("assignee", "expected an e-mail address, me or none."))?;
                Some(Column::Assignee.eq(email.as_str()))
            }
        };
        let source = match self.source {
            Some(source) if !super::is_editable(source) => Some(Column::Source.eq(source)),
            Some(source) => Some(
                Column::Source
                    .eq(source)
                    .or(Column::Tools.like(store::listing(&format!("source\":\"{source}")))),
            ),
            None => self.scan_id.is_none().then(is_not_preview),
        };
        let tag = given("tag", &self.tag)?.map(|typed| input::tag("tag", &typed)).transpose()?;
        let on_targets = match given("target_tag", &self.target_tag)? {
            Some(typed) => Some(on_targets(platform, actor, &input::tag("target_tag", &typed)?).await?),
            None => None,
        };
        let control = given("control", &self.control)?.map(|typed| issues_of(&typed)).transpose()?;
        let since = |field, typed| given(field, typed)?.map(|typed| input::start(field, &typed)).transpose();
        let until = |field, typed| given(field, typed)?.map(|typed| input::end(field, &typed)).transpose();
        let condition = Condition::all()
            .add_option(since("found_since", &self.found_since)?.map(|at| Column::FirstSeen.gte(at)))
            .add_option(until("found_until", &self.found_until)?.map(|at| Column::FirstSeen.lt(at)))
            .add_option(since("fixed_since", &self.fixed_since)?.map(|at| Column::FixedAt.gte(at)))
            .add_option(until("fixed_until", &self.fixed_until)?.map(|at| Column::FixedAt.lt(at)))
            .add_option(source)
            .add_option(tag.map(|tag| Column::Tags.like(store::listing(&tag))))
            .add_option(control)
            .add_option(on_targets)
            .add_option(given("signature", &self.signature)?.map(|signature| Column::Signature.eq(signature)))
            .add_option(self.status.map(|status| Column::Status.eq(status)))
            .add_option(given("check", &self.check)?.map(|check| Column::CheckId.eq(check.to_lowercase())))
            .add_option(origin.map(|target| Column::Origin.eq(target.url().origin().ascii_serialization())))
            .add_option(given("host", &self.host)?.map(|host| on_host(&host.to_lowercase())))
            .add_option(assignee)
            .add_option(self.overdue.then(|| overdue(policy, platform.now())));
        Ok(search.split_whitespace().map(search::mentions).fold(condition, Condition::add))
    }
}

/// The findings that a scan of a target with this tag saw, or that lie under such a target.
async fn on_targets(platform: &Platform, actor: &Actor, tag: &str) -> Result<Expr> {
    let tagged = target::Entity::find_in(&actor.scope)
        .filter(target::Column::Tags.like(store::listing(tag)))
        .select_only()
        .column(target::Column::Url);
    let urls: Vec<String> = tagged.clone().into_tuple().all(platform.db.read()).await?;
    let origins = urls.iter().filter_map(|url| Some(Url::parse(url).ok()?.origin().ascii_serialization()));
    let origins: BTreeSet<_> = origins.collect();
    // With a slash after each, `/shop` covers `/shop/cart` and not `/shopping`.
    let root = "rtrim(targets.url, '/')";
    let is_under = Expr::cust(format!(
        "substr(replace(findings.url, '?', '/') || '/', 1, length({root}) + 1) = {root} || '/'"
    ));
    let under = Column::Origin.is_in(origins).and(Expr::exists(tagged.filter(is_under).into_query()));
    Ok(Column::Target.is_in(urls).or(under))
}

/// A finding that is not on the web has no origin, so its URL is used.
fn on_host(host: &str) -> Condition {
    let names = |column: Column| {
        let patterns = ["", ":%", "/%"].map(|rest| column.like(store::like("%://", host, rest)));
        patterns.into_iter().fold(Condition::any(), Condition::add)
    };
    names(Column::Origin).add(Condition::all().add(Column::Origin.eq("")).add(names(Column::Url)))
}

/// When a finding was first seen, or last reopened. An index is on exactly this expression.
pub(crate) fn opened_at() -> Expr {
    Func::coalesce([Column::ReopenedAt.into_expr(), Column::FirstSeen.into_expr()]).into()
}

pub(crate) fn overdue(policy: &TriagePolicy, now: DateTime<Utc>) -> Condition {
    let late = Severity::ALL.iter().filter_map(|&severity| {
        Some(
            Column::Severity
                .eq(SeverityRank(severity))
                .and(opened_at().lt(now - policy.time_to_fix(severity)?)),
        )
    });
    Condition::all()
        .add(Column::Status.eq(FindingStatus::Open))
        .add(is_not_preview())
        .add(late.fold(Condition::any(), Condition::add))
}

/// Selects the findings that count against compliance controls. An accepted risk still counts.
pub(crate) fn is_issue() -> Condition {
    Condition::all()
        .add(Column::Status.is_in([FindingStatus::Open, FindingStatus::Accepted]))
        .add(Column::Severity.gte(SeverityRank(MIN_SEVERITY)))
        .add(is_not_preview())
}

/// The findings that count against a control, such as `pci-dss/6.2.4`, or that map to none of a framework's.
fn issues_of(typed: &str) -> Result<Condition> {
    let invalid =
        || Error::invalid("control", "expected a framework and one of its controls, such as pci-dss/6.2.4.");
    let (framework, id) = typed.split_once('/').ok_or_else(invalid)?;
    let mapping = framework.parse::<Framework>().map_err(|_| invalid())?.mapping();
    if id.trim().eq_ignore_ascii_case(UNMAPPED) {
        return Ok(is_issue().add(Column::Cwe.is_not_in(mapping.cwes().into_iter().map(u32::cast_signed))));
    }
    let control =
        mapping.controls.iter().find(|it| it.id.eq_ignore_ascii_case(id.trim())).ok_or_else(invalid)?;
    let cwes = control.cwes.iter().map(|cwe| cwe.cast_signed());
    Ok(is_issue().add_option((!control.any).then(|| Column::Cwe.is_in(cwes))))
}
