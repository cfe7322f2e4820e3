//! The portfolio report. Its first page stands alone, and the sections after it give the details.

use chrono::TimeDelta;
use parapet_scanner::{
    Severity,
    text::{count, shortened},
};

use super::{Badge, Block, Cell, Document, Figure, Stack, Tone, day, severity_bars};
use crate::portfolio::{ApplicationLine, Portfolio, Totals};

/// As many rows as fit on the first page.
const FIRST_PAGE_ROWS: usize = 5;
const FIRST_PAGE_GAPS: usize = 3;
const MAX_GAPS: usize = 200;
const NONE: &str = "–";

pub(crate) fn of_portfolio(report: &Portfolio) -> Document {
    let parts = [
        first_page(report),
        open(report),
        applications(report),
        overdue(report),
        time_to_fix(report),
        coverage(report),
    ];
    Document {
        title: "Portfolio report".into(),
        subject: report.subject.clone(),
        particulars: vec![
            ("Period", format!("{} (UTC)", report.period())),
            ("Made", report.made_at.format("%-d %B %Y, %H:%M UTC").to_string()),
        ],
        made_at: report.made_at,
        has_cover: false,
        blocks: parts.into_iter().flatten().collect(),
    }
}

fn first_page(report: &Portfolio) -> Vec<Block> {
    let stack = |open: &parapet_scanner::SeverityCounts| {
        Stack(Severity::ALL.iter().rev().map(|it| (open.of(*it), Tone::of(*it))).collect())
    };
    let mut blocks = vec![
        Block::Figures(figures(report)),
        Block::Text(report.summary()),
        Block::Trend(
            "Open findings each day, the most severe at the bottom",
            report.trend.iter().map(stack).collect(),
            [report.first_day, report.last_day].map(day),
        ),
    ];
    if !report.applications.is_empty() {
        let worst = &report.applications[..report.applications.len().min(FIRST_PAGE_ROWS)];
        blocks.extend([Block::Caption("The applications with the most risk"), application_table(worst)]);
    } else if !report.overdue.is_empty() {
        blocks.extend([Block::Caption("The worst overdue findings"), overdue_table(report, FIRST_PAGE_ROWS)]);
    }
    if !report.gaps.is_empty() {
        let mut named: Vec<_> =
            report.gaps.iter().take(FIRST_PAGE_GAPS).map(|gap| shortened(&gap.subject, 60)).collect();
        let rest = report.gaps.len() - named.len();
        named.extend((rest > 0).then(|| format!("and {rest} more")));
        blocks.push(Block::Warning(format!(
            "These figures may understate the risk. Not scanned or poorly covered: {}.",
            named.join(", ")
        )));
    }
    blocks
}

fn figures(report: &Portfolio) -> Vec<Figure> {
    let Totals { risk_score, open, new, fixed, overdue, inputs, inputs_tested } = report.totals;
    let figure =
        |label, value: &dyn ToString, note, tone| Figure { label, value: value.to_string(), note, tone };
    let late = if overdue.total() > 0 { Tone::of(Severity::High) } else { Tone::GOOD };
    vec![
        figure(
            "Risk score",
            &risk_score,
            format!("{} at the start", report.earlier_risk_score),
            Tone::of_score(risk_score),
        ),
        figure("Open", &open.total(), format!("{} at the start", report.earlier_open), Tone::ACCENT),
        figure("Fixed", &fixed, format!("against {new} new"), Tone::GOOD),
        figure(
            "Overdue today",
            &overdue.total(),
            format!("{} high or critical", overdue.critical + overdue.high),
            late,
        ),
        figure("Inputs tested", &tested(report.totals), format!("{inputs_tested} of {inputs}"), Tone::ACCENT),
    ]
}

fn tested(Totals { inputs, inputs_tested, .. }: Totals) -> String {
    (u64::from(inputs_tested) * 100)
        .checked_div(inputs.into())
        .map_or(NONE.into(), |share| format!("{share}%"))
}

fn open(report: &Portfolio) -> Vec<Block> {
    let rows = report.assignees.iter().map(|it| {
        vec![Cell::from(it.assignee.as_deref().unwrap_or("Unassigned")), it.open.into(), it.overdue.into()]
    });
    let mut blocks = vec![
        Block::Section("Open findings"),
        Block::Chart("At the end of the period", severity_bars(report.totals.open)),
    ];
    if !report.assignees.is_empty() {
        let columns = &[("Assignee", 0.6), ("Open", 0.2), ("Overdue", 0.2)];
        blocks.extend([Block::Caption("Who has them today"), Block::Table(columns, rows.collect())]);
    }
    blocks
}

fn applications(report: &Portfolio) -> Vec<Block> {
    match report.applications.is_empty() {
        true => Vec::new(),
        false => vec![Block::Section("Applications"), application_table(&report.applications)],
    }
}

fn application_table(lines: &[ApplicationLine]) -> Block {
    let row = |ApplicationLine { name, owner, totals }: &ApplicationLine| {
        vec![
            Cell::Badge(Badge(totals.risk_score.to_string(), Tone::of_score(totals.risk_score))),
            name.into(),
            owner.as_deref().unwrap_or(NONE).into(),
            totals.open.total().into(),
            totals.new.into(),
            totals.fixed.into(),
            totals.overdue.total().into(),
            tested(*totals).into(),
        ]
    };
    let columns = &[
        ("Risk", 0.07),
        ("Application", 0.23),
        ("Owner", 0.28),
        ("Open", 0.08),
        ("New", 0.08),
        ("Fixed", 0.08),
        ("Overdue", 0.1),
        ("Tested", 0.08),
    ];
    Block::Table(columns, lines.iter().map(row).collect())
}

fn overdue(report: &Portfolio) -> Vec<Block> {
    let listed = report.overdue.len();
    let lead = match report.totals.overdue.total() as usize {
        0 => "No finding is overdue today.".to_owned(),
        all if all > listed => format!("The worst {listed} of {} today.", count(all, "overdue finding")),
        all => format!("{} today.", count(all, "overdue finding")),
    };
    let table = (listed > 0).then(|| overdue_table(report, listed));
    [Block::Section("Overdue findings"), Block::Text(lead)].into_iter().chain(table).collect()
}

fn overdue_table(report: &Portfolio, rows: usize) -> Block {
    let rows = report.overdue.iter().take(rows).map(|it| {
        let whose = [&it.application, &it.assignee].into_iter().flatten().cloned().collect::<Vec<_>>();
        vec![
            Cell::Badge(it.severity.into()),
            format!("{}\n{}", shortened(&it.title, 90), shortened(&it.url, 50)).trim_end().into(),
            whose.join("\n").into(),
            days(report.made_at - it.due_at).into(),
        ]
    });
    Block::Table(
        &[("Severity", 0.12), ("Finding", 0.47), ("Application and assignee", 0.29), ("Late by", 0.12)],
        rows.collect(),
    )
}

fn time_to_fix(report: &Portfolio) -> Vec<Block> {
    let rows = report.time_to_fix.iter().map(|it| {
        vec![
            Cell::Badge(it.severity.into()),
            it.fixed.into(),
            days(it.mean).into(),
            it.allowed.map_or(NONE.into(), days).into(),
        ]
    });
    let body = match report.time_to_fix.is_empty() {
        true => Block::Text("Nothing was fixed in the period.".into()),
        false => Block::Table(
            &[("Severity", 0.25), ("Fixed", 0.25), ("Mean time", 0.25), ("Allowed", 0.25)],
            rows.collect(),
        ),
    };
    vec![Block::Section("Time to fix"), body]
}

fn days(time: TimeDelta) -> String {
    match time.num_days().max(0) {
        0 => "under a day".into(),
        days => count(days as usize, "day"),
    }
}

fn coverage(report: &Portfolio) -> Vec<Block> {
    let mut blocks = vec![Block::Section("Not scanned or poorly covered")];
    if report.gaps.is_empty() {
        blocks
            .push(Block::Text("No saved target or application lacks a thorough scan in the period.".into()));
        return blocks;
    }
    let rows = report
        .gaps
        .iter()
        .take(MAX_GAPS)
        .map(|gap| vec![Cell::from(shortened(&gap.subject, 200)), (&gap.problem).into()]);
    blocks.push(Block::Table(&[("Target or application", 0.5), ("Problem", 0.5)], rows.collect()));
    let rest = report.gaps.len().saturating_sub(MAX_GAPS);
    blocks.extend((rest > 0).then(|| Block::Text(format!("And {rest} more."))));
    blocks
}
