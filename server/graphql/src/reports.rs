//! The root fields for reports, compliance and imported findings.

use async_graphql::{Context, ID, Object};
use parapet_platform::{Error, compliance, findings, reports, scan_records::ScanStatus, scans::ScanFilter};
use parapet_reports::Format;

use super::{
    Result, caller,
    connection::{Connection, connect},
    cost::{FILE_COST, list_cost},
    types::reports::{File, Report, ReportFormat},
};

#[derive(Default)]
pub struct ReportReads;

#[Object]
impl ReportReads {
    /// The formats that `reportFile` takes.
    async fn report_formats(&self) -> Vec<ReportFormat> {
        Format::ALL.iter().copied().map(Into::into).collect()
    }

    /// A scan's report, as a file.
    #[graphql(complexity = "FILE_COST + child_complexity")]
    async fn report_file(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "A scan that has ended.")] scan_id: ID,
        #[graphql(desc = "One of `reportFormats`.", default = "json")] format: String,
    ) -> Result<File> {
        let (platform, actor) = caller(context);
        let format = format.parse().map_err(|unknown| Error::invalid("format", unknown))?;
        Ok(reports::export(platform, actor, &scan_id, format).await?.into())
    }

    /// A PDF that presents a scan as evidence for a compliance framework. Needs the pro plan.
    #[graphql(complexity = "FILE_COST + child_complexity")]
    async fn compliance_file(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "A scan that has ended.")] scan_id: ID,
        #[graphql(desc = "The framework whose controls the scan is mapped to.")]
        framework: compliance::Framework,
    ) -> Result<File> {
        let (platform, actor) = caller(context);
        Ok(reports::compliance_pdf(platform, actor, &scan_id, framework).await?.into())
    }

    /// The scans that have ended, newest first.
    #[graphql(complexity = "list_cost(first, child_complexity)")]
    async fn reports(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "How many items to return: 50 by default, and 200 at most.")] first: Option<i32>,
        #[graphql(desc = "The `endCursor` of the previous page.")] after: Option<String>,
        #[graphql(desc = "Only scans of this URL, or of one under it.")] target: Option<String>,
        #[graphql(desc = "Only scans that ended with this status.")] status: Option<ScanStatus>,
    ) -> Result<Connection<reports::ReportSummary>> {
        let (platform, actor) = caller(context);
        let filter = ScanFilter { target, status, depth: None };
        connect(first, after, |page| async move { reports::list(platform, actor, &filter, &page).await })
            .await
    }

    /// A scan's full report: what it found, and what it did not test.
    #[graphql(complexity = "FILE_COST + child_complexity")]
    async fn report(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "A scan that has ended.")] scan_id: ID,
    ) -> Result<Report> {
        let (platform, actor) = caller(context);
        Ok(reports::get(platform, actor, &scan_id).await?.into())
    }

    /// The organisation's posture against one compliance framework, or against all of them. Needs the pro plan.
    #[graphql(complexity = "list_cost(None, child_complexity)")]
    async fn compliance(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "Only this framework. Defaults to all.")] framework: Option<compliance::Framework>,
    ) -> Result<compliance::CompliancePosture> {
        let (platform, actor) = caller(context);
        Ok(compliance::posture(platform, actor, framework).await?)
    }
}

#[derive(Default)]
pub struct ImportWrites;

#[Object]
impl ImportWrites {
    /// Imports the text of a SARIF, ZAP, Burp, Nuclei, GitLab or DefectDojo file. A refused file changes nothing.
    #[graphql(complexity = "FILE_COST + child_complexity")]
    async fn import_findings(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The file's text, up to 20 MiB. Pass it as a variable.")] file: String,
    ) -> Result<findings::ImportSummary> {
        let (platform, actor) = caller(context);
        Ok(findings::import(platform, actor, file).await?)
    }

    /// Adds a finding by hand.
    async fn enter_finding(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "What is wrong, where, and how bad it is.")] input: findings::NewFinding,
    ) -> Result<findings::Finding> {
        let (platform, actor) = caller(context);
        Ok(findings::enter(platform, actor, input).await?)
    }
}
