//! The document that presents one scan as evidence for one compliance framework.

use parapet_scanner::{Severity, text::count};

use super::{Badge, Bar, Block, Cell, Document, Tone, finding, given, scan};
use crate::{
    FindingStatus, Report,
    compliance::{Control, ControlStatus, Framework, MIN_SEVERITY},
};

const NO_AUDIT: &str = "A scan is evidence, not an audit. It can show that a control has issues, and never that the \
    control is met. The controls are described here in Parapet's words.";

struct Assessed<'a> {
    control: &'a Control,
    status: ControlStatus,
    /// Indices into the report's findings.
    findings: Vec<usize>,
}

pub(crate) fn of_compliance(report: &Report, framework: Framework) -> Document {
    let mapping = framework.mapping();
    let assessed: Vec<_> = mapping.controls.iter().map(|control| assess(report, control)).collect();
    let bar = |&status: &ControlStatus| {
        let Badge(label, tone) = badge(status);
        Bar { label, tone, value: assessed.iter().filter(|it| it.status == status).count() as u32 }
    };
    let row = |it: &Assessed<'_>| {
        vec![
            Cell::from(&it.control.id),
            (&it.control.title).into(),
            Cell::Badge(badge(it.status)),
            it.findings.len().into(),
        ]
    };
    let mut blocks = vec![Block::Section("Summary")];
    blocks.extend(report.incomplete_reason().map(Block::Warning));
    blocks.extend([NO_AUDIT, &mapping.note].map(|text| Block::Text(text.into())));
    blocks.push(Block::Chart("Controls", ControlStatus::ALL.iter().map(bar).collect()));
    let columns = &[("Control", 0.17), ("Subject", 0.53), ("Result", 0.19), ("Findings", 0.11)];
    blocks.push(Block::Table(columns, assessed.iter().map(row).collect()));
    let mapped = mapping.cwes();
    let unmapped = issues(report, |cwe| !mapped.contains(&cwe));
    if !unmapped.is_empty() {
        let counted = count(unmapped.len(), "finding");
        blocks.push(Block::Warning(format!(
            "No control names the CWE of {counted}. \
             Only controls that take every finding reflect the following."
        )));
        blocks.push(table_of(report, &unmapped));
    }
    blocks.extend(scan::scope(report));
    blocks.push(Block::Section("Controls"));
    blocks.push(Block::Text(
        "Findings have the numbers of the scan's own report, which holds their proof and fix.".into(),
    ));
    blocks.extend(assessed.iter().flat_map(|it| details(report, it)));
    blocks.extend(scan::not_tested(report));
    Document::about(report, format!("Evidence for {}", mapping.name), blocks)
}

/// An accepted risk is still an issue, and so is one that was fixed after this scan.
fn issues(report: &Report, counts_cwe: impl Fn(u32) -> bool) -> Vec<usize> {
    let issues = report.findings.iter().enumerate().filter(|(_, finding)| {
        finding.status != Some(FindingStatus::FalsePositive)
            && finding.severity() >= MIN_SEVERITY
            && counts_cwe(finding.details.cwe)
    });
    issues.map(|(index, _)| index).collect()
}

fn table_of(report: &Report, findings: &[usize]) -> Block {
    let rows = findings.iter().map(|&index| finding::row(index + 1, &report.findings[index]));
    Block::Table(finding::COLUMNS, rows.collect())
}

fn assess<'a>(report: &Report, control: &'a Control) -> Assessed<'a> {
    let findings = issues(report, |cwe| control.concerns(cwe));
    let was_reached = control.checks().any(|check| report.has_evidence_of(check));
    Assessed { control, status: ControlStatus::of(!findings.is_empty(), was_reached), findings }
}

fn details(report: &Report, Assessed { control, status, findings }: &Assessed<'_>) -> Vec<Block> {
    let names = |was_run| {
        let checks = control.checks().filter(|check| report.has_evidence_of(check) == was_run);
        let names: Vec<_> = checks.map(|check| check.name).collect();
        (!names.is_empty()).then(|| format!("{}: {}", count(names.len(), "check"), names.join("; ")))
    };
    let unseen =
        control.checks().next().is_none().then(|| "No Parapet check can test this from outside.".to_owned());
    let mut blocks = vec![
        Block::Entry(badge(*status), format!("{} {}", control.id, control.title)),
        Block::Facts(given([
            ("Tested by", names(true)),
            ("Not reached by", names(false)),
            ("Reason", unseen),
        ])),
    ];
    if !findings.is_empty() {
        blocks.push(table_of(report, findings));
    }
    blocks
}

fn badge(status: ControlStatus) -> Badge {
    let tone = match status {
        ControlStatus::IssuesFound => Tone::of(Severity::High),
        ControlStatus::NoneObserved => Tone::GOOD,
        ControlStatus::NotTested => Tone::NEUTRAL,
    };
    Badge(crate::report::label(status), tone)
}
