//! JUnit XML: a case for the scan itself, one for each finding, and one for each check that found nothing.

use std::{collections::HashSet, io};

use parapet_scanner::{CHECKS, Severity, text::printable};
use quick_xml::{
    Writer,
    events::{BytesDecl, BytesText, Event},
};

use crate::{FindingInReport, Report, WriteError, Written, report::label};

const FAILURE: &str = "failure";
const ERROR: &str = "error";
const SKIPPED: &str = "skipped";

struct Case {
    class: String,
    name: String,
    /// The outcome's element name, message and text. `None` if the case passed.
    outcome: Option<(&'static str, String, String)>,
}

pub(super) fn write(report: &Report) -> Written {
    let whole = Case {
        class: "scan".into(),
        name: "The scan completed".into(),
        outcome: report.incomplete_reason().map(|why| (ERROR, why, String::new())),
    };
    let found: HashSet<_> = report.findings.iter().map(|finding| &*finding.details.check).collect();
    let quiet = CHECKS.iter().filter(|check| !found.contains(check.id)).map(|check| Case {
        class: check.id.into(),
        name: check.name.into(),
        outcome: (!report.tested.contains_key(check.id))
            .then(|| (SKIPPED, "Not tested".into(), String::new())),
    });
    let cases: Vec<_> = [whole].into_iter().chain(report.findings.iter().map(case)).chain(quiet).collect();
    document(report, &cases).map_err(WriteError::of)
}

fn case(finding: &FindingInReport) -> Case {
    let details = &finding.details;
    let severity = finding.severity();
    let evidence = &details.evidence;
    let place = finding.method_and_url();
    let proof =
        format!("{place}\n\n{}\n\n{}\n\nFix: {}", evidence.summary, evidence.curl, details.remediation);
    let outcome = match finding.status.filter(|_| !finding.is_open()) {
        Some(status) => (SKIPPED, label(status), finding.status_reason.clone().unwrap_or_default()),
        None if finding.in_baseline => (SKIPPED, "In the baseline".into(), proof),
        None if severity == Severity::Info => (SKIPPED, "For information".into(), proof),
        None => (FAILURE, format!("{}: {}", label(severity), details.title), proof),
    };
    // JUnit readers drop cases with duplicate names, and titles repeat, so add the fingerprint.
    let name = format!("{} [{}]", details.title, details.fingerprint);
    Case { class: details.check.clone(), name, outcome: Some(outcome) }
}

fn document(report: &Report, cases: &[Case]) -> io::Result<Vec<u8>> {
    let count =
        |kind| cases.iter().filter(|case| case.outcome.as_ref().is_some_and(|it| it.0 == kind)).count();
    let totals = [
        ("name", printable(&format!("Parapet: {}", report.target))),
        ("tests", cases.len().to_string()),
        ("failures", count(FAILURE).to_string()),
        ("errors", count(ERROR).to_string()),
        ("time", (report.finished_at - report.started_at).num_seconds().max(0).to_string()),
    ];
    let totals = || totals.iter().map(|(name, value)| (*name, value.as_str()));
    let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites").with_attributes(totals()).write_inner_content(|xml| {
        let suite = xml.create_element("testsuite").with_attributes(totals());
        let suite = suite.with_attribute(("skipped", &*count(SKIPPED).to_string()));
        let coverage = printable(&report.summary.coverage.sentence());
        let written = suite.write_inner_content(|xml| {
            cases.iter().try_for_each(|case| write_case(xml, case))?;
            xml.create_element("system-out").write_text_content(BytesText::new(&coverage)).map(drop)
        });
        written.map(drop)
    })?;
    Ok(xml.into_inner())
}

fn write_case(xml: &mut Writer<Vec<u8>>, case: &Case) -> io::Result<()> {
    let class = printable(&format!("parapet.{}", case.class));
    let name = printable(&case.name);
    let element = xml.create_element("testcase").with_attributes([("classname", &*class), ("name", &*name)]);
    let Some((kind, message, text)) = &case.outcome else { return element.write_empty().map(drop) };
    let written = element.write_inner_content(|xml| {
        let outcome = xml.create_element(*kind).with_attribute(("message", &*printable(message)));
        outcome.write_text_content(BytesText::new(&printable(text))).map(drop)
    });
    written.map(drop)
}
