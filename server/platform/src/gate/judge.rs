//! The rule that turns a scan into pass or fail, for the gate and for the command line alike.

use parapet_scanner::{Confidence, Finding, Severity, word_enum};

use crate::scans::ScanStatus;

word_enum! {
    /// The least severity that fails a build.
    #[derive(Default)]
    pub enum FailOn {
        /// Critical findings.
        Critical = "critical",
        /// High and critical findings.
        #[default]
        High = "high",
        /// Medium, high and critical findings.
        Medium = "medium",
        /// Nothing does, not even a scan that did not complete.
        Never = "never",
    }
}

word_enum! {
    /// Whether the build may go on.
    pub enum Verdict {
        /// It may.
        Pass = "pass",
        /// It may not.
        Fail = "fail",
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Judgement {
    pub verdict: Verdict,
    pub reason: String,
}

/// Fails on a finding at or above `fail_on` that is more than tentative, and on any scan that did not complete.
pub fn judge<'a>(
    fail_on: FailOn,
    status: ScanStatus,
    why_not_complete: Option<&str>,
    findings: impl IntoIterator<Item = &'a Finding>,
) -> Judgement {
    let unfinished = (status != ScanStatus::Completed).then(|| match why_not_complete {
        Some(why) => format!("The scan did not complete. {why}"),
        None => format!("The scan did not complete: it is {status}."),
    });
    let least = match fail_on {
        FailOn::Critical => Severity::Critical,
        FailOn::High => Severity::High,
        FailOn::Medium => Severity::Medium,
        FailOn::Never => {
            return decide(Verdict::Pass, [Some("The gate is set never to fail.".to_owned()), unfinished]);
        }
    };
    let blocking: Vec<_> = findings
        .into_iter()
        .filter(|finding| finding.severity >= least && finding.confidence != Confidence::Tentative)
        .collect();
    let found = blocking.iter().rev().max_by_key(|finding| finding.severity).map(|worst| {
        let count = match blocking.len() {
            1 => "1 finding".to_owned(),
            many => format!("{many} findings"),
        };
        format!(
            "{count} at or above {least}. The worst: {} ({}) at {}.",
            worst.title, worst.severity, worst.url
        )
    });
    if found.is_none() && unfinished.is_none() {
        return decide(
            Verdict::Pass,
            [Some(format!("The scan completed with no finding at or above {least}."))],
        );
    }
    decide(Verdict::Fail, [found, unfinished])
}

fn decide(verdict: Verdict, sentences: impl IntoIterator<Item = Option<String>>) -> Judgement {
    Judgement { verdict, reason: sentences.into_iter().flatten().collect::<Vec<_>>().join(" ") }
}

#[cfg(test)]
mod tests {
    use parapet_scanner::Evidence;

    use super::*;

    fn finding(severity: Severity, confidence: Confidence) -> Finding {
        Finding {
            fingerprint: String::new(),
            signature: String::new(),
            check: String::new(),
            title: format!("A {severity} weakness"),
            severity,
            confidence,
            cwe: 0,
            method: "GET".into(),
            url: "http://localhost/".into(),
            parameter: None,
            evidence: Evidence { summary: String::new(), exchanges: Vec::new(), curl: String::new() },
            remediation: String::new(),
            spot: None,
        }
    }

    #[test]
    fn each_threshold_fails_its_own_severity_and_passes_the_one_below() {
        for (fail_on, at, below) in [
            (FailOn::Critical, Severity::Critical, Severity::High),
            (FailOn::High, Severity::High, Severity::Medium),
            (FailOn::Medium, Severity::Medium, Severity::Low),
        ] {
            let verdict = |severity| {
                judge(fail_on, ScanStatus::Completed, None, &[finding(severity, Confidence::Firm)]).verdict
            };
            assert_eq!((verdict(at), verdict(below)), (Verdict::Fail, Verdict::Pass), "{fail_on}");
        }
    }

    #[test]
    fn a_tentative_finding_fails_nothing() {
        let findings = [finding(Severity::Critical, Confidence::Tentative)];
        assert_eq!(judge(FailOn::Medium, ScanStatus::Completed, None, &findings).verdict, Verdict::Pass);
    }

    #[test]
    fn only_a_completed_scan_passes_unless_the_gate_never_fails() {
        for &status in ScanStatus::ALL.iter().filter(|status| **status != ScanStatus::Completed) {
            assert_eq!(judge(FailOn::Critical, status, None, []).verdict, Verdict::Fail, "{status}");
            assert_eq!(judge(FailOn::Never, status, None, []).verdict, Verdict::Pass, "{status}");
        }
    }

    #[test]
    fn the_reason_names_the_worst_finding_and_why_the_scan_stopped() {
        let findings =
            [Severity::High, Severity::Critical].map(|severity| finding(severity, Confidence::Confirmed));
        assert_eq!(
            judge(FailOn::High, ScanStatus::Incomplete, Some("The target went down."), &findings).reason,
            "2 findings at or above high. The worst: A critical weakness (critical) at http://localhost/. \
             The scan did not complete. The target went down."
        );
    }
}
