//! The root fields for reports and compliance.

use async_graphql::{Context, ID, Object};
use parapet_platform::{
    Error, compliance, reports, reports::schedules, scan_records::ScanStatus, scans::ScanFilter,
};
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
        #[graphql(
            desc = "Only those of the application with this id or name. `none` selects those in no application."
        )]
        application: Option<String>,
    ) -> Result<Connection<reports::ReportSummary>> {
        let (platform, actor) = caller(context);
        let filter = ScanFilter { target, status, application, ..ScanFilter::default() };
        connect(
            context,
            first,
            after,
            |page| async move { reports::list(platform, actor, &filter, &page).await },
        )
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
        #[graphql(desc = "Only the posture of the application with this id or name.")] application: Option<
            String,
        >,
    ) -> Result<compliance::CompliancePosture> {
        let (platform, actor) = caller(context);
        Ok(compliance::posture(platform, actor, framework, application.as_deref()).await?)
    }

    /// The report for management on a period, as a file.
    #[graphql(complexity = "FILE_COST + child_complexity")]
    async fn portfolio_file(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The id or name of the application. Defaults to all.")] application: Option<String>,
        #[graphql(desc = "The first day (UTC). Defaults to 29 days before the last.")] from: Option<String>,
        #[graphql(desc = "The last day (UTC). Defaults to today.")] to: Option<String>,
        #[graphql(desc = "The file's format.", default)] format: reports::PortfolioFormat,
    ) -> Result<File> {
        let (platform, actor) = caller(context);
        Ok(reports::portfolio(platform, actor, reports::PortfolioRequest { application, from, to, format })
            .await?
            .into())
    }

    /// The portfolio reports that are mailed at set times, newest first.
    #[graphql(complexity = "list_cost(first, child_complexity)")]
    async fn report_schedules(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "How many items to return: 50 by default, and 200 at most.")] first: Option<i32>,
        #[graphql(desc = "The `endCursor` of the previous page.")] after: Option<String>,
    ) -> Result<Connection<schedules::ReportSchedule>> {
        let (platform, actor) = caller(context);
        connect(context, first, after, |page| async move { schedules::list(platform, actor, &page).await })
            .await
    }
}

#[derive(Default)]
pub struct ReportWrites;

#[Object]
impl ReportWrites {
    /// Mails the portfolio report after each period. Needs the analyst role.
    async fn create_report_schedule(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "What to send, and to whom.")] input: schedules::NewReportSchedule,
    ) -> Result<schedules::ReportSchedule> {
        let (platform, actor) = caller(context);
        Ok(schedules::create(platform, actor, input).await?)
    }

    /// Stops mailing a report, and returns the id of its schedule.
    async fn delete_report_schedule(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The schedule's id.")] id: ID,
    ) -> Result<ID> {
        let (platform, actor) = caller(context);
        Ok(schedules::delete(platform, actor, &id).await?.into())
    }
}
