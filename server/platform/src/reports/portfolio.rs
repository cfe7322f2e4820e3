//! Gathers the portfolio report, from the same figures as the overview.

use std::{
    cmp::Reverse,
    collections::HashMap,
    ops::{Range, RangeInclusive},
};

use chrono::{DateTime, NaiveDate, NaiveTime, TimeDelta, Utc};
use parapet_entity::{ApplicationScope, import, organisation};
use parapet_reports::{
    FindingStatus, Format,
    portfolio::{
        ApplicationLine, AssigneeLine, CoverageGap, FixTime, OverdueLine, Portfolio, PortfolioFormat, Totals,
    },
};
use parapet_scanner::text;
use sea_orm::{ColumnTrait, Condition, EntityTrait, QueryFilter, QuerySelect};
use uuid::Uuid;

use super::File;
use crate::{
    Actor, Error, Platform, Result,
    actor::Action,
    application_map,
    application_map::Applications,
    dashboard::{self, LatestScans, Period},
    detach::off_thread,
    findings,
    findings::TriagePolicy,
    input,
};

const DEFAULT_DAYS: i64 = 30;
const MAX_OVERDUE: u64 = 25;
/// Above what an organisation is expected to have, so that the report's count of gaps is whole.
const MAX_STALE_TARGETS: u64 = 5000;
/// A scan that tested a smaller percentage of its inputs covers its target poorly.
const MIN_TESTED: u64 = 80;

#[derive(Debug, Default)]
pub struct PortfolioRequest {
    pub application: Option<String>,
    pub from: Option<String>,
    pub to: Option<String>,
    pub format: PortfolioFormat,
}

pub async fn portfolio(platform: &Platform, actor: &Actor, request: PortfolioRequest) -> Result<File> {
    actor.require(Action::ReadReports)?;
    let scope = application_map::narrow(platform, actor, request.application.as_deref()).await?;
    let today = platform.now().date_naive();
    let day = |field, typed| {
        Ok::<_, Error>(input::bound(field, typed, input::start)?.map(|time| time.date_naive()))
    };
    let last = day("to", &request.to)?.map_or(today, |last| Ord::min(last, today));
    let first = day("from", &request.from)?.unwrap_or(last - TimeDelta::days(DEFAULT_DAYS - 1));
    if first > last {
        return Err(Error::invalid("from", "must not be after the end of the period, or in the future."));
    }
    if (last - first).num_days() >= dashboard::MAX_DAYS.into() {
        return Err(Error::invalid("from", format!("a report covers at most {} days.", dashboard::MAX_DAYS)));
    }
    Ok(write(platform, &scope, first..=last, request.format).await?.1)
}

pub(super) async fn write(
    platform: &Platform,
    scope: &ApplicationScope,
    days: RangeInclusive<NaiveDate>,
    format: PortfolioFormat,
) -> Result<(Portfolio, File)> {
    let permit = platform.resources.reports.acquire(scope.org).await?;
    let name = format!("parapet-portfolio-{}-{}.{format}", days.start(), days.end());
    let portfolio =
        Reader { platform, days, applications: Applications::of(platform.db.read(), scope.org).await? }
            .portfolio(scope)
            .await?;
    let (written, portfolio) = off_thread(move || {
        let _permit = permit;
        (portfolio.write(format), portfolio)
    })
    .await?;
    Ok((
        portfolio,
        File {
            name,
            media_type: Format::from(format).media_type(),
            bytes: written.map_err(Error::internal)?,
        },
    ))
}

struct Reader<'a> {
    platform: &'a Platform,
    days: RangeInclusive<NaiveDate>,
    applications: Applications,
}

struct Figures {
    totals: Totals,
    period: Period,
    scans: LatestScans,
}

impl Reader<'_> {
    async fn portfolio(&self, scope: &ApplicationScope) -> Result<Portfolio> {
        let db = self.platform.db.read();
        let policy = TriagePolicy::of(db, scope.org).await?;
        let Figures { totals, period, scans } = self.figures(scope).await?;
        let mut gaps = self.target_gaps(scope, &scans).await?;
        let mut applications = self.application_lines(scope, &mut gaps).await?;
        let organisation = organisation::Entity::find_by_id(scope.org)
            .one(db)
            .await?
            .ok_or(Error::NotFound("organisation"))?
            .name;
        let subject = match &applications[..] {
            _ if !scope.is_limited() => organisation,
            [only] => {
                let subject = format!("{organisation}: {}", only.name);
                applications.clear();
                subject
            }
            several => format!("{organisation}: {}", text::count(several.len(), "application")),
        };
        let overdue =
            findings::overdue_now(self.platform, scope, MAX_OVERDUE).await?.into_iter().filter_map(|it| {
                Some(OverdueLine {
                    severity: it.details.severity,
                    title: it.details.title,
                    url: it.details.url,
                    application: it.application.map(|application| application.name),
                    assignee: it.assignee,
                    due_at: it.due_at?,
                })
            });
        let time_to_fix = period.time_to_fix.iter().map(|it| FixTime {
            severity: it.severity,
            fixed: it.fixed,
            mean: TimeDelta::seconds(it.mean_seconds.into()),
            allowed: policy.time_to_fix(it.severity),
        });
        Ok(Portfolio {
            subject,
            first_day: *self.days.start(),
            last_day: *self.days.end(),
            made_at: self.platform.now(),
            totals,
            earlier_risk_score: period.start.1,
            earlier_open: period.start.0.total(),
            reopened: period.reopened.total(),
            trend: period.days.iter().map(|day| day.open).collect(),
            time_to_fix: time_to_fix.collect(),
            applications,
            overdue: overdue.collect(),
            assignees: self.assignees(scope, &policy).await?,
            gaps,
        })
    }

    fn times(&self) -> Range<DateTime<Utc>> {
        let start_of = |day: &NaiveDate| day.and_time(NaiveTime::MIN).and_utc();
        start_of(self.days.start())..start_of(self.days.end()) + TimeDelta::days(1)
    }

    async fn figures(&self, scope: &ApplicationScope) -> Result<Figures> {
        let db = self.platform.db.read();
        let now = self.platform.now();
        let length =
            u16::try_from((*self.days.end() - *self.days.start()).num_days() + 1).map_err(Error::internal)?;
        let period = dashboard::read_trend(db, scope, *self.days.start(), length, now.date_naive()).await?;
        let scans = LatestScans::within(db, scope, self.times()).await?;
        let last = period.days.last().cloned().unwrap_or_default();
        let coverage = scans.coverage("");
        let totals = Totals {
            risk_score: last.risk_score,
            open: last.open,
            new: period.new.total(),
            fixed: period.fixed.total(),
            overdue: dashboard::count_overdue(db, scope, now).await?,
            inputs: coverage.inputs,
            inputs_tested: coverage.inputs_tested,
        };
        Ok(Figures { totals, period, scans })
    }

    /// The worst first. An application that nothing tested in the period is added to `gaps`.
    async fn application_lines(
        &self,
        scope: &ApplicationScope,
        gaps: &mut Vec<CoverageGap>,
    ) -> Result<Vec<ApplicationLine>> {
        let mut lines = Vec::new();
        for application in self.applications.iter().filter(|it| scope.includes(Some(it.id))) {
            let own = ApplicationScope::of(scope.org, Some(application.id));
            let Figures { totals, scans, .. } = self.figures(&own).await?;
            let imports = import::Entity::find_in(&own)
                .filter(import::Column::CreatedAt.gte(self.times().start))
                .filter(import::Column::CreatedAt.lt(self.times().end))
                .filter(import::Column::UndoneAt.is_null());
            if scans.0.is_empty() {
                let problem = match imports.one(self.platform.db.read()).await? {
                    Some(_) => "Not scanned in the period. Only other tools' results were imported.",
                    None => "Not scanned in the period, and nothing was imported.",
                };
                gaps.insert(
                    0,
                    CoverageGap { subject: application.name.clone(), problem: problem.to_owned() },
                );
            }
            lines.push(ApplicationLine {
                name: application.name.clone(),
                owner: application.owner.clone(),
                totals,
            });
        }
        if scope.includes(None) && !self.applications.is_empty() {
            let totals = self.figures(&ApplicationScope::of(scope.org, Some(Uuid::nil()))).await?.totals;
            let has_any = scope.is_limited() || totals.open.total() + totals.new + totals.fixed > 0;
            lines.extend(has_any.then(|| ApplicationLine {
                name: "In no application".to_owned(),
                owner: None,
                totals,
            }));
        }
        lines.sort_by_key(|line| Reverse((line.totals.risk_score, line.totals.open.total())));
        Ok(lines)
    }

    async fn target_gaps(&self, scope: &ApplicationScope, scans: &LatestScans) -> Result<Vec<CoverageGap>> {
        let (stale, _) =
            dashboard::stale(self.platform.db.read(), scope, *self.days.start(), MAX_STALE_TARGETS).await?;
        let unscanned = stale
            .into_iter()
            .filter(|target| scans.0.iter().all(|scan| scan.target != target.url))
            .map(|target| {
                let problem = target.last_scanned_at.map_or("Never scanned.".to_owned(), |at| {
                    format!("Last scanned on {}.", at.format("%-d %B %Y"))
                });
                CoverageGap { subject: target.url, problem }
            });
        let poor = scans.0.iter().filter_map(|scan| {
            let inputs = scan.coverage.inputs;
            let problem = match scan.coverage.inputs_tested {
                _ if !scan.has_completed => "Its last scan did not complete.".to_owned(),
                Some(tested) if u64::from(tested) * 100 < u64::from(inputs) * MIN_TESTED => {
                    format!("Its last scan tested {tested} of {inputs} inputs.")
                }
                _ => return None,
            };
            Some(CoverageGap { subject: scan.target.clone(), problem })
        });
        Ok(unscanned.chain(poor).collect())
    }

    /// Those with the most overdue findings first.
    async fn assignees(&self, scope: &ApplicationScope, policy: &TriagePolicy) -> Result<Vec<AssigneeLine>> {
        use parapet_entity::finding::{Column, Entity};
        let count = |which: Condition| {
            Entity::find_in(scope)
                .filter(which)
                .select_only()
                .column(Column::Assignee)
                .expr(Column::OrgId.count())
                .group_by(Column::Assignee)
                .into_tuple::<(Option<String>, i64)>()
                .all(self.platform.db.read())
        };
        let overdue: HashMap<_, _> =
            count(findings::is_overdue(policy, self.platform.now())).await?.into_iter().collect();
        let open = count(
            Condition::all().add(Column::Status.eq(FindingStatus::Open)).add(findings::is_not_preview()),
        )
        .await?;
        let line = |(assignee, open): (Option<String>, i64)| AssigneeLine {
            overdue: overdue.get(&assignee).map_or(0, |count| u32::try_from(*count).unwrap_or(u32::MAX)),
            open: u32::try_from(open).unwrap_or(u32::MAX),
            assignee,
        };
        let mut lines: Vec<_> = open.into_iter().map(line).collect();
        lines.sort_by_key(|line| (Reverse((line.overdue, line.open)), line.assignee.clone()));
        Ok(lines)
    }
}
