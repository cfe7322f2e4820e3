//! Reports: each ended scan's report in every format, the portfolio report, and the audit sheet.

mod audit_sheet;
mod portfolio;
pub mod schedules;
mod unseen;

use async_graphql::{ID, SimpleObject};
use parapet_entity::{access_matrix, coverage_entry, organisation, scan};
use parapet_reports::WriteError;
pub use parapet_reports::{Format, Report, UnseenFinding, compliance::Framework};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

pub use self::{
    audit_sheet::{AuditSheet, audit_sheet},
    portfolio::{PortfolioRequest, portfolio},
};
use crate::{
    Actor, Error, Page, PageRequest, Platform, Result,
    actor::Action,
    detach::off_thread,
    findings, input,
    plans::Feature,
    scan_records::{self, Scan},
    scans::{self, ScanFilter},
};
pub use parapet_reports::portfolio::PortfolioFormat;

/// A scan that has a report.
#[derive(Debug, Clone, Serialize, ToSchema, SimpleObject)]
pub struct ReportSummary {
    /// The same as `id`.
    #[graphql(skip, owned, derived(name = "scan_id", into = "ID"))]
    pub scan_id: Uuid,
    #[serde(flatten)]
    #[graphql(flatten)]
    pub scan: Scan,
}

/// A file to download.
pub struct File {
    /// The file name. It contains only letters, digits, dots and dashes.
    pub name: String,
    pub media_type: &'static str,
    pub bytes: Vec<u8>,
}

/// Lists the scans that have ended, newest first.
pub async fn list(
    platform: &Platform,
    actor: &Actor,
    filter: &ScanFilter,
    page: &PageRequest,
) -> Result<Page<ReportSummary>> {
    actor.require(Action::ReadReports)?;
    let window = page.window::<Uuid>()?;
    let ended =
        scans::matching(platform, actor, filter).await?.filter(scan::Column::FinishedAt.is_not_null());
    let rows = window.newest_first(platform.db.read(), ended, scan::Column::Id).await?;
    window.page(rows, |row| Ok((row.id, ReportSummary { scan_id: row.id, scan: scan_records::view(row)? })))
}

/// Returns a scan's report. Its findings are as the scan saw them, with their current triage.
pub async fn get(platform: &Platform, actor: &Actor, scan_id: &str) -> Result<Report> {
    let row = ended(platform, actor, scan_id).await?;
    let _permit = platform.resources.reports.acquire(row.org_id).await?;
    assemble(platform, actor, row).await
}

/// The target's open findings that the scan did not see. There are none until it has ended.
pub async fn open_unseen(platform: &Platform, actor: &Actor, scan_id: Uuid) -> Result<Vec<UnseenFinding>> {
    actor.require(Action::ReadScans)?;
    let row = scan_records::row(platform, actor, scan_id).await?;
    match row.finished_at {
        Some(_) => unseen::of(platform.db.read(), &actor.scope, &row).await,
        None => Ok(Vec::new()),
    }
}

pub async fn export(platform: &Platform, actor: &Actor, scan_id: &str, format: Format) -> Result<File> {
    let row = ended(platform, actor, scan_id).await?;
    let name = format!("{}.{}", stem(&row), format.extension());
    let bytes = write(platform, actor, row, move |report| format.write(report)).await?;
    Ok(File { name, media_type: format.media_type(), bytes })
}

pub async fn compliance_pdf(
    platform: &Platform,
    actor: &Actor,
    scan_id: &str,
    framework: Framework,
) -> Result<File> {
    actor.require(Action::ReadReports)?;
    platform.plans.require(actor, Feature::Compliance)?;
    let row = ended(platform, actor, scan_id).await?;
    let name = format!("{}-{framework}.pdf", stem(&row));
    let bytes = write(platform, actor, row, move |report| framework.write(report)).await?;
    Ok(File { name, media_type: Format::Pdf.media_type(), bytes })
}

async fn ended(platform: &Platform, actor: &Actor, scan_id: &str) -> Result<scan::Model> {
    actor.require(Action::ReadReports)?;
    let row = scan_records::row(platform, actor, input::id("scan", scan_id)?).await?;
    row.finished_at.map(|_| row).ok_or(Error::ScanNotEnded)
}

async fn write(
    platform: &Platform,
    actor: &Actor,
    row: scan::Model,
    write: impl FnOnce(&Report) -> Result<Vec<u8>, WriteError> + Send + 'static,
) -> Result<Vec<u8>> {
    let permit = platform.resources.reports.acquire(row.org_id).await?;
    let report = assemble(platform, actor, row).await?;
    let written = off_thread(move || {
        // The permit moves with the report, so it is held until rendering ends, even if the request is dropped.
        let _permit = permit;
        write(&report)
    });
    written.await?.map_err(Error::internal)
}

async fn assemble(platform: &Platform, actor: &Actor, row: scan::Model) -> Result<Report> {
    let db = platform.db.read();
    let now = platform.now();
    let findings = findings::all_of_scan(db, &row).await?;
    let ledger = coverage_entry::Entity::find().filter(coverage_entry::Column::ScanId.eq(row.id));
    let ledger = ledger.order_by_asc(coverage_entry::Column::Id).all(db).await?;
    let ledger = ledger.into_iter().map(scans::ledger_entry).collect::<Vec<_>>();
    let access = access_matrix::Entity::find_by_id(row.id).one(db).await?;
    let organisation = organisation::Entity::find_by_id(row.org_id).one(db).await?;
    let journal = scans::whole_journal(platform, row.id).await?;
    let open_unseen = unseen::of(db, &actor.scope, &row).await?;
    let tested = row.uploaded.clone().unwrap_or_default().0;
    let status = scan_records::ending(&row)?;
    let scan = scan_records::view(row)?;
    let mut report = Report {
        target: scan.target,
        depth: scan.depth,
        writes: scan.writes,
        scan_id: scan.id,
        status,
        reason: scan.reason,
        summary: scan.summary,
        started_at: scan.started_at.unwrap_or(scan.created_at),
        finished_at: scan.finished_at.unwrap_or(now),
        authenticated: scan.authenticated,
        organisation: organisation.map(|it| it.name),
        report_url: Some(platform.link("scans", scan.id)),
        findings: Vec::new(),
        endpoints: tested.endpoints,
        tested: tested.checks,
        not_tested: Vec::new(),
        journal,
        open_unseen,
        reach: None,
        access: access.map(|it| it.matrix.0),
    };
    report.fill(findings.into_iter().map(|finding| finding.reported(now)).collect(), ledger);
    Ok(report)
}

/// The report's file name, without its extension.
fn stem(row: &scan::Model) -> String {
    let host = url::Url::parse(&row.target).ok().and_then(|url| url.host_str().map(str::to_owned));
    let host = host.unwrap_or_default().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    format!("parapet-{host}-{}", row.created_at.format("%Y-%m-%d-%H%M"))
}
