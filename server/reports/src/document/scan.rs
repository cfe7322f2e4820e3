//! The report that goes to a client: summary, scope and method, chains, findings, writes, and what was not tested.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap},
};

use parapet_scanner::{CHECKS, Depth, Severity, SeverityCounts, Writes, text::count};

use super::{Bar, Block, Cell, Document, Tone, finding, journal, severity_bars};
use crate::{
    Report, VERSION,
    report::{check, label},
};

const FIRST_TO_FIX: usize = 5;
const MAX_ENDPOINTS_PER_GAP: usize = 5;

pub(crate) fn of_scan(report: &Report) -> Document {
    let parts = [
        summary(report),
        scope(report),
        chains(report),
        findings(report),
        journal::section(report),
        not_tested(report),
    ];
    Document::about(report, "Security test report".into(), parts.into_iter().flatten().collect())
}

fn summary(report: &Report) -> Vec<Block> {
    let found = report.summary.severity_counts;
    let counts: SeverityCounts = report.unresolved_findings().map(|finding| finding.severity()).collect();
    let unresolved = counts.total() as usize;
    let coverage = &report.summary.coverage;
    let mut sentences = format!(
        "Parapet found {} with {}, and sent them {}. ",
        count(coverage.endpoints as usize, "endpoint"),
        count(coverage.inputs as usize, "input"),
        count(coverage.requests as usize, "request"),
    );
    sentences += &match (found.total() as usize, found.critical + found.high) {
        (0, _) => "It has no finding to report on what it tested.".to_owned(),
        (all, 0) => format!("It reports {}, none of high or critical severity.", count(all, "finding")),
        (all, severe) => {
            format!("It reports {}, {severe} of high or critical severity.", count(all, "finding"))
        }
    };
    if counts != found {
        let severe = counts.critical + counts.high;
        sentences += &format!(
            " After triage and fixes, {unresolved} of them are open, {severe} of high or critical severity."
        );
    }
    let mut blocks = vec![Block::Section("Summary")];
    blocks.extend(
        report
            .incomplete_reason()
            .map(|why| Block::Warning(format!("{why} Vulnerabilities may be missing from this report."))),
    );
    blocks.extend(journal::warning(report));
    blocks.extend(report.unseen_warning().map(Block::Warning));
    blocks.extend([Block::Text(sentences), Block::Score(report.summary.risk_score)]);
    blocks.extend(tested_inputs(report));
    blocks.extend((found.total() > 0).then(|| Block::Chart("Found by this scan", severity_bars(found))));
    blocks.extend((counts != found).then(|| Block::Chart("Open now", severity_bars(counts))));
    if unresolved > 0 {
        blocks.push(Block::Chart("Open findings by kind", kinds(report)));
    }
    let serious =
        (1..).zip(&report.findings).filter(|(_, it)| it.is_open() && it.severity() >= Severity::Medium);
    let first: Vec<_> = serious.take(FIRST_TO_FIX).map(|(number, it)| finding::row(number, it)).collect();
    if !first.is_empty() {
        blocks.extend([Block::Caption("Fix these first"), Block::Table(finding::COLUMNS, first)]);
    }
    blocks
}

/// The coverage figure, and what to do to get the remaining inputs tested.
fn tested_inputs(report: &Report) -> Vec<Block> {
    let coverage = &report.summary.coverage;
    let rows = coverage
        .untested
        .iter()
        .map(|it| vec![Cell::from(it.inputs), it.reason.as_str().into(), it.advice.as_str().into()]);
    let columns = &[("Inputs", 0.1), ("Why they were not tested", 0.42), ("What to do", 0.48)];
    let table = (!coverage.untested.is_empty()).then(|| Block::Table(columns, rows.collect()));
    [Block::Caption("Coverage"), Block::Text(format!("{}.", coverage.figure()))]
        .into_iter()
        .chain(table)
        .collect()
}

fn kinds(report: &Report) -> Vec<Bar> {
    let mut kinds = BTreeMap::new();
    for finding in report.unresolved_findings() {
        *kinds
            .entry(check(&finding.details.check).map_or("other", |check| check.family.as_str()))
            .or_default() += 1;
    }
    let mut bars: Vec<_> = kinds
        .into_iter()
        .map(|(kind, value)| Bar { label: label(kind), value, tone: Tone::ACCENT })
        .collect();
    bars.sort_by_key(|bar| Reverse(bar.value));
    bars
}

pub(super) fn scope(report: &Report) -> Vec<Block> {
    let method = match report.depth {
        Depth::Quick => "Quick: pages were read, and no input was probed",
        Depth::Standard => "Standard: pages were read, and inputs probed",
        Depth::Full => "Full: pages were read, and inputs, headers and cookies probed",
    };
    let writes = match report.writes {
        Some(Writes::None) => "None: only reads and searches were sent",
        Some(Writes::Create) => "Create: the scan could add records of its own",
        Some(Writes::Edit) => "Edit: the scan could also change existing records, and restore them",
        None => "Not recorded",
    };
    let identities = match (&report.access, report.authenticated) {
        (Some(matrix), _) if !matrix.identities.is_empty() => matrix.identities.join(", "),
        (_, true) => "One signed-in user".to_owned(),
        (_, false) => "A visitor who is not signed in".to_owned(),
    };
    let mut blocks = vec![
        Block::Section("Scope and method"),
        Block::Facts(vec![
            ("Target", report.target.clone()),
            ("Depth", method.to_owned()),
            ("Writes", writes.to_owned()),
            ("Tested as", identities),
            ("Phases done", Some(report.summary.phases_completed.join(", ")).filter(|it| !it.is_empty()).unwrap_or("None".into())),
            ("Tool", format!("Parapet {VERSION}")),
        ]),
        Block::Text(
            "The test was automatic, and made from outside over HTTP. A confirmed finding was seen directly or shown by \
             a controlled experiment, a firm one has strong evidence short of that, and a tentative one needs a \
             person's judgement. Nothing was exploited. Such a test does not find flaws in business logic, or in \
             parts of the application that it did not reach."
                .into(),
        ),
    ];
    let coverage = &report.summary.coverage;
    if let Some(tested) = coverage.inputs_tested.filter(|_| coverage.inputs > 0) {
        let bar = |label: &str, value, tone| Bar { label: label.into(), value, tone };
        let rest = coverage.inputs.saturating_sub(tested);
        let bars =
            vec![bar("Tested", tested, Tone::GOOD), bar("Not tested", rest, Tone::of(Severity::Medium))];
        blocks.push(Block::Chart("Inputs", bars));
    }
    blocks
}

fn chains(report: &Report) -> Vec<Block> {
    let unresolved = (1..).zip(&report.findings).filter(|(_, finding)| finding.is_open());
    let numbers: HashMap<_, usize> = unresolved.map(|(number, finding)| (&finding.id, number)).collect();
    let chains = report.summary.attack_chains.iter().filter_map(|chain| {
        let steps = chain.steps.iter().map(|step| {
            Some(format!("{} (Finding {}: {})", step.description, numbers.get(&step.finding_id)?, step.title))
        });
        let steps = Block::Steps(steps.collect::<Option<_>>()?);
        Some([
            Block::Entry(chain.severity.into(), chain.title.clone()),
            Block::Text(chain.narrative.clone()),
            steps,
        ])
    });
    let chains: Vec<_> = chains.flatten().collect();
    let lead = match chains.is_empty() {
        true => "No findings were seen to combine into something worse.",
        false => {
            "These findings are worse together. Each chain is inferred and was not carried out. Fixing any one step breaks it."
        }
    };
    [Block::Section("Attack chains"), Block::Text(lead.into())].into_iter().chain(chains).collect()
}

fn findings(report: &Report) -> Vec<Block> {
    let numbered = || (1..).zip(&report.findings);
    let index = match report.findings.is_empty() {
        true => Block::Text("None.".into()),
        false => {
            Block::Table(finding::COLUMNS, numbered().map(|(number, it)| finding::row(number, it)).collect())
        }
    };
    let each = numbered().flat_map(|(number, it)| finding::blocks(number, it));
    [Block::Section("Findings"), index].into_iter().chain(each).collect()
}

pub(super) fn not_tested(report: &Report) -> Vec<Block> {
    let mut blocks = vec![Block::Section("What was not tested")];
    blocks.extend(report.incomplete_reason().map(Block::Warning));
    if !report.open_unseen.is_empty() {
        let rows = report.open_unseen.iter().map(|it| {
            vec![
                Cell::Badge(it.severity.into()),
                format!("{}\n{}", it.title, it.url).into(),
                it.reason.as_str().into(),
            ]
        });
        let columns = &[("Severity", 0.14), ("Open finding that was not seen", 0.46), ("Why", 0.4)];
        blocks.push(Block::Table(columns, rows.collect()));
    }
    let rows = report.gaps().into_iter().map(|gap| {
        let mut endpoints: Vec<_> =
            gap.endpoints.iter().take(MAX_ENDPOINTS_PER_GAP).map(ToString::to_string).collect();
        let rest = gap.endpoints.len() - endpoints.len();
        endpoints.extend((rest > 0).then(|| format!("and {rest} more")));
        vec![Cell::from(gap.reason), gap.count.into(), endpoints.join("\n").into()]
    });
    let rows: Vec<_> = rows.collect();
    if !rows.is_empty() {
        blocks.push(Block::Table(&[("Reason", 0.42), ("Tests", 0.08), ("Where", 0.5)], rows));
    }
    let idle = CHECKS.iter().filter(|check| check.id != "custom" && !report.tested.contains_key(check.id));
    let idle: Vec<_> = idle.map(|check| check.name).collect();
    blocks.push(Block::Caption("Checks that reached no verdict anywhere"));
    blocks.push(Block::Text(match idle.is_empty() {
        true => "None.".into(),
        false => format!(
            "These need a greater depth, credentials, or something that the scan did not find: {}.",
            idle.join("; ")
        ),
    }));
    blocks
}
