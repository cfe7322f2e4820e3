//! `--baseline`: compares a local scan with an earlier report, since there is no server to keep a history.

use std::{collections::HashSet, path::Path};

use anyhow::Context;
use parapet_platform::judgement::VerdictRules;
use parapet_reports::{ReachStatus, Report};
use parapet_scanner::{Confidence, EarlierFinding, Ending, Plan, ScanReach, Severity, decode_text};
use serde::Deserialize;

use super::progress::print_line;

#[derive(Deserialize)]
pub struct Baseline {
    findings: Vec<BaselineFinding>,
    reach: Option<ScanReach>,
}

#[derive(Deserialize)]
struct BaselineFinding {
    #[serde(flatten)]
    identity: EarlierFinding,
    severity: Severity,
    confidence: Confidence,
}

impl Baseline {
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        serde_json::from_str(&decode_text(&bytes))
            .with_context(|| format!("{} is not a report as --format json writes it", path.display()))
    }

    /// Gives the plan the baseline's findings, so that they keep their signatures. If the settings match, the scan also
    /// starts from what the baseline discovered.
    pub fn apply_to(&self, plan: &mut Plan) {
        plan.earlier_findings = self.findings.iter().map(|finding| finding.identity.clone()).collect();
        let comparable = self.reach.as_ref().filter(|reach| reach.settings == plan.settings_digest());
        plan.earlier_model = comparable.map(|reach| reach.model.clone().into());
    }

    /// Marks the report's findings that the baseline has too, unless they have since become able to fail a build.
    pub fn mark(&self, report: &mut Report) {
        let known = self.signatures();
        let listed: HashSet<_> = self.findings.iter().map(|it| &it.identity.signature).collect();
        for finding in &mut report.findings {
            let signature = &finding.details.signature;
            let is_minor = !VerdictRules::counts_in_baseline(finding.severity(), finding.details.confidence);
            finding.in_baseline = known.contains(signature) || (is_minor && listed.contains(signature));
        }
    }

    /// Returns the signatures of the findings that do not count as new.
    pub fn signatures(&self) -> HashSet<String> {
        let excusing =
            self.findings.iter().filter(|it| VerdictRules::counts_in_baseline(it.severity, it.confidence));
        excusing.map(|finding| finding.identity.signature.clone()).collect()
    }
}

/// Marks the scan incomplete if it reached too little of the target, unless `is_accepted` is set.
///
/// Such a report keeps the baseline's reach instead of its own, so that using it as the next baseline does not lower
/// the expected reach.
pub fn judge_reach(report: &mut Report, baseline: Option<Baseline>, is_accepted: bool) {
    let has_baseline = baseline.is_some();
    let normal = baseline.and_then(|baseline| baseline.reach);
    let Some(reach) = &report.reach else { return report.reach = normal };
    match &normal {
        Some(normal) if normal.settings != reach.settings => {
            print_line(
                "The baseline is of a scan with other settings or another user, so only its findings are compared.",
            );
        }
        None if has_baseline => print_line(
            "The baseline has no reach, so only its findings are compared. `parapet scan` writes that for a scan that \
             completes; a server's reports omit it.",
        ),
        _ => {}
    }
    let summary = &mut report.summary;
    match reach.incomplete_reason(normal.as_ref(), summary.out_of_time) {
        None => summary.reach_status = Some(ReachStatus::Normal),
        Some(_) if is_accepted => summary.reach_status = Some(ReachStatus::Accepted),
        Some(shortfall) => {
            summary.reach_status = Some(ReachStatus::Short);
            summary.out_of_time = false;
            let how = "If the application is really like that now, scan once with --accept-reach, and keep that report as the baseline.";
            let sentences: Vec<_> = report.reason.take().into_iter().chain([shortfall, how.into()]).collect();
            report.reason = Some(sentences.join(" "));
            report.status = Ending::Incomplete;
            report.reach = normal;
        }
    }
}
