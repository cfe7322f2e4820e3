//! Portfolio reports that are mailed at set times.

mod send;

use async_graphql::{ID, InputObject, SimpleObject};
use chrono::{DateTime, Utc};
pub use parapet_entity::report_schedule::ReportPeriod;
use parapet_entity::{
    Json,
    report_schedule::{Column, Entity, Model},
};
use sea_orm::{ColumnTrait, EntityTrait, IntoActiveModel, PaginatorTrait, QueryFilter};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

pub use self::send::send_due;
use crate::{
    Actor, ApplicationRef, Error, Page, PageRequest, Platform, Result,
    actor::Action,
    application_map,
    application_map::Applications,
    audit,
    error::try_all,
    input,
    mail::{self, NO_SERVER},
    schedules::Timing,
    store,
};

const MAX_SCHEDULES: u64 = 100;

/// A portfolio report that is mailed as a PDF after each period.
#[derive(Debug, Clone, Serialize, ToSchema, SimpleObject)]
pub struct ReportSchedule {
    /// Its opaque id, which never changes.
    #[graphql(skip, owned, derived(name = "id", into = "ID"))]
    pub id: Uuid,
    /// The application that it is about. Null for the whole organisation.
    pub application: Option<ApplicationRef>,
    /// The e-mail addresses that it goes to.
    pub recipients: Vec<String>,
    /// The period that each report covers.
    pub period: ReportPeriod,
    /// The zone in which it is sent at 07:00, on the first day after the period.
    pub time_zone: String,
    /// When the next report is due.
    pub next_run_at: Option<DateTime<Utc>>,
    /// When the mail server last accepted a report.
    pub last_sent_at: Option<DateTime<Utc>>,
    /// What went wrong in the last attempt, if anything.
    pub problem: Option<String>,
    /// When it was created.
    pub created_at: DateTime<Utc>,
}

/// A report to mail.
#[derive(Debug, Deserialize, ToSchema, InputObject)]
#[serde(deny_unknown_fields)]
#[graphql(name = "CreateReportScheduleInput")]
pub struct NewReportSchedule {
    /// The id or name of the application that it is about. If omitted, it is about the whole organisation.
    pub application: Option<String>,
    /// Up to ten e-mail addresses. They need not be members'.
    pub recipients: Vec<String>,
    /// The period that each report covers. The default is a month.
    pub period: Option<ReportPeriod>,
    /// The IANA zone in which it is sent at 07:00, on the first day after the period. The default is UTC.
    #[schema(example = "Europe/Berlin")]
    pub time_zone: Option<String>,
}

/// Newest first.
pub async fn list(platform: &Platform, actor: &Actor, page: &PageRequest) -> Result<Page<ReportSchedule>> {
    actor.require(Action::ReadSchedules)?;
    let db = platform.db.read();
    let window = page.window::<Uuid>()?;
    let applications = Applications::of(db, actor.org).await?;
    let rows = window.newest_first(db, Entity::find_in(&actor.scope), Column::Id).await?;
    window.page(rows, |row| Ok((row.id, view(row, &applications))))
}

pub async fn create(platform: &Platform, actor: &Actor, new: NewReportSchedule) -> Result<ReportSchedule> {
    actor.require(Action::ScheduleReports)?;
    let recipients = mail::recipients("recipients", &new.recipients);
    let period = new.period.unwrap_or(ReportPeriod::Month);
    let cron = match period {
        ReportPeriod::Week => "0 7 * * 1",
        ReportPeriod::Month => "0 7 1 * *",
        ReportPeriod::Quarter => "0 7 1 1,4,7,10 *",
    };
    let timing = Timing::parse(cron, input::non_blank(new.time_zone).as_deref().unwrap_or("UTC"));
    try_all!(recipients, timing);
    let now = platform.now();
    let txn = platform.db.begin().await?;
    store::lock_organisation(&txn, actor.org).await?;
    let application_id = application_map::chosen(&txn, actor, new.application).await?;
    platform.mailer.as_ref().ok_or_else(|| Error::invalid("recipients", NO_SERVER))?;
    if Entity::find(actor.org).count(&txn).await? >= MAX_SCHEDULES {
        return Err(Error::invalid(
            "recipients",
            format!("an organisation can mail {MAX_SCHEDULES} reports. Delete one first."),
        ));
    }
    let row = Model {
        id: Uuid::now_v7(),
        org_id: actor.org,
        application_id,
        recipients: Json(recipients),
        period,
        next_run_at: timing.next_after(now),
        time_zone: timing.zone.name().to_owned(),
        cron: timing.expression,
        claimed_until: None,
        last_sent_at: None,
        problem: None,
        created_at: now,
    };
    Entity::insert(row.clone().into_active_model()).exec_without_returning(&txn).await?;
    audit::record(platform, &txn, actor, "report_schedule.created", row.id, row.recipients.join(", "))
        .await?;
    let schedule = view(row, &Applications::of(&txn, actor.org).await?);
    txn.commit().await?;
    Ok(schedule)
}

pub async fn delete(platform: &Platform, actor: &Actor, id: &str) -> Result<Uuid> {
    actor.require(Action::ScheduleReports)?;
    let txn = platform.db.begin().await?;
    let own = Entity::find_in(&actor.scope).filter(Column::Id.eq(input::id("report schedule", id)?));
    let row = own.one(&txn).await?.ok_or(Error::NotFound("report schedule"))?;
    Entity::delete_by_id(actor.org, row.id).exec(&txn).await?;
    audit::record(platform, &txn, actor, "report_schedule.deleted", row.id, row.recipients.join(", "))
        .await?;
    txn.commit().await?;
    Ok(row.id)
}

fn view(row: Model, applications: &Applications) -> ReportSchedule {
    ReportSchedule {
        id: row.id,
        application: applications.reference(row.application_id),
        recipients: row.recipients.0,
        period: row.period,
        time_zone: row.time_zone,
        next_run_at: row.next_run_at,
        last_sent_at: row.last_sent_at,
        problem: row.problem,
        created_at: row.created_at,
    }
}
