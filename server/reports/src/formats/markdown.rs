//! A comment for a pull request: the worst findings first, within GitHub's limit on a comment.

use parapet_scanner::{
    Severity, SeverityCounts,
    text::{count, shortened},
};

use crate::{
    FindingInReport, Report, Written,
    journal::leftovers,
    markdown::{block, code, text},
    report::label,
};

/// GitHub allows 65,536 characters in a comment. This leaves room for the closing sections.
const MAX_BYTES: usize = 50_000;
const MAX_ROWS: usize = 50;
const MAX_PROOFS: usize = 10;
const MAX_GAPS: usize = 5;
const MAX_LEFTOVERS: usize = 10;
const MAX_WRITES_BYTES: usize = 6000;

pub(super) fn write(report: &Report) -> Written {
    let unresolved: Vec<_> = report.unresolved_findings().filter(|finding| !finding.in_baseline).collect();
    let mut comment = format!("## Parapet: {}\n\n", code(&shortened(&report.target, 200)));
    for why in report.incomplete_reason().into_iter().chain(report.unseen_warning()) {
        comment += &format!("> **Warning:** {}\n\n", text(&shortened(&why, 1500)));
    }
    comment += &totals(report, &unresolved);
    if !unresolved.is_empty() {
        comment += "| Severity | Finding | Where |\n|---|---|---|\n";
    }
    // The table may use only half of the space, so that there is room for the proofs.
    let listed = append(&mut comment, unresolved.iter().take(MAX_ROWS).map(|it| row(it)), MAX_BYTES / 2);
    if listed < unresolved.len() {
        comment += &format!("\nAnd {} more, in the full report.\n", unresolved.len() - listed);
    }
    let serious = unresolved.iter().filter(|finding| finding.severity() >= Severity::Medium);
    append(&mut comment, serious.take(MAX_PROOFS).map(|it| proof(it)), MAX_BYTES);
    comment += &writes(report);
    comment += &not_tested(report);
    if let Some(url) = &report.report_url {
        comment += &format!("\n[The full report]({url})\n");
    }
    Ok(comment.into_bytes())
}

/// Adds whole parts while the comment stays within `limit`, and returns how many.
fn append(comment: &mut String, parts: impl Iterator<Item = String>, limit: usize) -> usize {
    parts.map_while(|part| (comment.len() + part.len() <= limit).then(|| *comment += &part)).count()
}

fn totals(report: &Report, unresolved: &[&FindingInReport]) -> String {
    let counts: SeverityCounts = unresolved.iter().map(|finding| finding.severity()).collect();
    let present = Severity::ALL.iter().rev().filter(|severity| counts.of(**severity) > 0);
    let present: Vec<_> = present.map(|severity| format!("{} {severity}", counts.of(*severity))).collect();
    let found = if present.is_empty() { "No findings".to_owned() } else { present.join(", ") };
    let known = match report.unresolved_findings().count() - unresolved.len() {
        0 => String::new(),
        known => format!(" Left out as in the baseline: {}.", count(known, "finding")),
    };
    let dismissed = match report.findings.len() - report.unresolved_findings().count() {
        0 => String::new(),
        dismissed => format!(" Left out as accepted, false or fixed since: {}.", count(dismissed, "finding")),
    };
    format!(
        "**{found}.** Risk score {} of 100, from a {} scan. {}{known}{dismissed}\n\n",
        report.summary.risk_score,
        report.depth,
        text(&report.summary.coverage.sentence())
    )
}

fn row(finding: &FindingInReport) -> String {
    let input = finding.details.parameter.as_ref().map(|name| format!(", {}", code(&shortened(name, 60))));
    let title = text(&finding.details.title);
    let place = code(&shortened(&finding.method_and_url(), 120));
    format!("| {} | {title} | {place}{} |\n", label(finding.severity()), input.unwrap_or_default())
}

fn proof(finding: &FindingInReport) -> String {
    let details = &finding.details;
    let summary = shortened(&details.evidence.summary, 1000);
    let fix = shortened(&details.remediation, 1000);
    let heading = format!("### {}: {}", label(finding.severity()), text(&details.title));
    format!(
        "\n{heading}\n\n{}\n\n{}\n\n**Fix:** {}\n",
        text(&summary),
        block(&details.evidence.curl),
        text(&fix)
    )
}

fn writes(report: &Report) -> String {
    let sentences = report.write_sentences();
    if sentences.is_empty() {
        return String::new();
    }
    let mut section = format!("\n### Writes\n\n{}\n", text(&sentences.join(" ")));
    let leftovers = leftovers(&report.journal);
    if !leftovers.is_empty() {
        section += "\n| State | Request | Writes | Markers | Note |\n|---|---|---|---|---|\n";
    }
    let rows = leftovers.iter().take(MAX_LEFTOVERS).map(|leftover| {
        let markers = leftover.markers().as_deref().map(code).unwrap_or_default();
        let notes = leftover.notes().as_deref().map(text).unwrap_or_default();
        let request = code(&leftover.request());
        format!("| {} | {request} | {} | {markers} | {notes} |\n", leftover.label(), leftover.count())
    });
    let listed = append(&mut section, rows, MAX_WRITES_BYTES);
    if listed < leftovers.len() {
        section += &format!("\nAnd {} more, in the full report.\n", leftovers.len() - listed);
    }
    section
}

fn not_tested(report: &Report) -> String {
    let gaps = report.gaps();
    let lines = gaps
        .iter()
        .take(MAX_GAPS)
        .map(|gap| format!("- {} ({})\n", text(&shortened(gap.reason, 200)), gap.count));
    let rest =
        (gaps.len() > MAX_GAPS).then(|| format!("- And {}.\n", count(gaps.len() - MAX_GAPS, "more reason")));
    match gaps.is_empty() {
        true => String::new(),
        false => format!("\n### Not tested\n\n{}", lines.chain(rest).collect::<String>()),
    }
}
