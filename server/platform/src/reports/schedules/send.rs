//! Mails the reports that are due. Each is sent at least once, always with the same `Message-ID`.

use std::ops::RangeInclusive;

use chrono::{DateTime, Datelike, Months, NaiveDate, TimeDelta, Utc};
use lettre::message::{Attachment, MultiPart, SinglePart, header::ContentType};
use parapet_entity::{
    AllTenants, ApplicationScope, Within,
    report_schedule::{Column, Entity, Model, ReportPeriod},
};
use parapet_reports::portfolio::PortfolioFormat;
use parapet_scanner::text;
use sea_orm::{ColumnTrait, ExprTrait, QueryFilter, QueryOrder};

use crate::{
    Error, Platform, Result,
    mail::{NO_SERVER, SendError},
    reports::portfolio,
    schedules::Timing,
};

/// How long a server has to send a report, and so the wait before another attempt.
const CLAIM_DURATION: TimeDelta = TimeDelta::minutes(15);

/// Any number of servers may call this at once.
pub async fn send_due(platform: &Platform) -> Result<()> {
    loop {
        let now = platform.now();
        let is_free =
            Column::NextRunAt.lte(now).and(Column::ClaimedUntil.is_null().or(Column::ClaimedUntil.lte(now)));
        let next = Entity::find(AllTenants).filter(is_free.clone()).order_by_asc(Column::NextRunAt);
        let Some(row) = next.one(platform.db.read()).await? else { return Ok(()) };
        let own = || Entity::update_many(Within(row.org_id)).filter(Column::Id.eq(row.id));
        let claim = own().col_expr(Column::ClaimedUntil, (now + CLAIM_DURATION).into()).filter(is_free);
        if claim.exec(platform.db.write()).await?.rows_affected == 0 {
            continue;
        }
        let timing = Timing::parse(&row.cron, &row.time_zone)?;
        let advanced = own()
            .col_expr(Column::NextRunAt, timing.next_after(now).into())
            .col_expr(Column::ClaimedUntil, None::<DateTime<Utc>>.into());
        let outcome = send(platform, &row, now.with_timezone(&timing.zone).date_naive()).await;
        let (change, problem) = match outcome
            .unwrap_or_else(|error| Err(SendError::Unavailable(error.to_string())))
        {
            Ok(refused) => (
                advanced.col_expr(Column::LastSentAt, now.into()),
                (!refused.is_empty()).then(|| format!("The mail server refused {}.", refused.join(", "))),
            ),
            Err(SendError::Refused(why)) => (advanced, Some(format!("The mail server refused it: {why}"))),
            Err(SendError::Unavailable(why)) => (own(), Some(format!("It is not sent yet: {why}"))),
        };
        change
            .col_expr(Column::Problem, problem.map(|why| text::line(&why, 500)).into())
            .exec(platform.db.write())
            .await?;
    }
}

async fn send(platform: &Platform, row: &Model, today: NaiveDate) -> Result<Result<Vec<String>, SendError>> {
    let Some(mailer) = &platform.mailer else { return Ok(Err(SendError::Unavailable(NO_SERVER.into()))) };
    let days = last_whole(row.period, today);
    let id = format!("{}-{}", row.id, days.start());
    let scope = ApplicationScope::of(row.org_id, row.application_id);
    let (report, file) = portfolio::write(platform, &scope, days, PortfolioFormat::Pdf).await?;
    let subject = format!("{}, {}", report.subject, report.period());
    let words = format!(
        "{}\n\nThe report is attached. To stop it, delete its schedule at {}reports\n",
        report.summary(),
        platform.public_url()
    );
    let attachment = Attachment::new(file.name)
        .body(file.bytes, ContentType::parse(file.media_type).map_err(Error::internal)?);
    let parts = MultiPart::mixed().singlepart(SinglePart::plain(words)).singlepart(attachment);
    let message = mailer
        .notification(id, &row.recipients, &subject, platform.now())?
        .multipart(parts)
        .map_err(Error::internal)?;
    Ok(mailer.send(&message).await)
}

fn last_whole(period: ReportPeriod, today: NaiveDate) -> RangeInclusive<NaiveDate> {
    let months = |length: u32| {
        let current = today - TimeDelta::days(today.day0().into()) - Months::new(today.month0() % length);
        current - Months::new(length)..=current - TimeDelta::days(1)
    };
    match period {
        ReportPeriod::Week => {
            let monday = today - TimeDelta::days(today.weekday().num_days_from_monday().into());
            monday - TimeDelta::days(7)..=monday - TimeDelta::days(1)
        }
        ReportPeriod::Month => months(1),
        ReportPeriod::Quarter => months(3),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_covers_the_last_whole_period() {
        for (period, today, first, last) in [
            (ReportPeriod::Week, "2028-01-03", "2027-12-27", "2028-01-02"),
            (ReportPeriod::Month, "2028-03-01", "2028-02-01", "2028-02-29"),
            (ReportPeriod::Quarter, "2028-02-10", "2027-10-01", "2027-12-31"),
        ] {
            assert_eq!(
                last_whole(period, today.parse().unwrap()),
                first.parse().unwrap()..=last.parse().unwrap()
            );
        }
    }
}
