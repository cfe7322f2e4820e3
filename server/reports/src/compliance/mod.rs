//! Maps findings and checks to compliance controls. The mappings are in `frameworks.toml`.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::LazyLock,
};

use async_graphql::Enum;
use parapet_scanner::{CHECKS, Check, Severity};
use parapet_values::word_enum;
use serde::Deserialize;

use crate::{Report, Written, document, pdf};

/// Findings below this severity do not count against any control.
pub const MIN_SEVERITY: Severity = Severity::Low;
/// In place of a control's id, selects the findings whose CWE no control names.
pub const UNMAPPED: &str = "unmapped";

/// The check whose finding shows that there was no TLS to test.
pub const PLAIN_HTTP: &str = "plain-http";

/// Running these checks is no evidence for a control: `technology` only records what it sees, and `custom` tests
/// whatever a playbook defines.
const NO_EVIDENCE: [&str; 2] = ["technology", "custom"];

word_enum! {
    /// A standard or law to whose controls findings are mapped.
    #[derive(Enum)]
    pub enum Framework {
        /// The OWASP Top 10 of 2025.
        OwaspTop10 = "owasp-top-10",
        /// The OWASP API Security Top 10 of 2023.
        OwaspApi = "owasp-api",
        /// The Payment Card Industry Data Security Standard, version 4.0.1.
        PciDss = "pci-dss",
        /// The Trust Services Criteria of SOC 2.
        #[graphql(name = "SOC2")]
        Soc2 = "soc2",
        /// ISO/IEC 27001:2022, on managing information security.
        Iso27001 = "iso-27001",
        /// The controls of NIST SP 800-53, revision 5.
        #[graphql(name = "NIST_800_53")]
        Nist80053 = "nist-800-53",
        /// The Security Rule of the US law on health information.
        Hipaa = "hipaa",
        /// The EU's General Data Protection Regulation.
        Gdpr = "gdpr",
    }
}

word_enum! {
    /// The result of scanning for a control. No status means that the control is met.
    #[derive(Enum)]
    pub enum ControlStatus {
        /// An open or accepted finding of `LOW` or above counts against it.
        IssuesFound = "issues_found",
        /// A check tested the control, and no finding counts against it.
        NoneObserved = "none_observed",
        /// No check tested the control.
        NotTested = "not_tested",
    }
}

impl ControlStatus {
    pub fn of(has_findings: bool, was_reached: bool) -> Self {
        match (has_findings, was_reached) {
            (true, _) => Self::IssuesFound,
            (false, true) => Self::NoneObserved,
            (false, false) => Self::NotTested,
        }
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mapping {
    pub name: String,
    /// A caveat on how far a scan serves as evidence for this framework.
    pub note: String,
    pub controls: Vec<Control>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Control {
    pub id: String,
    pub title: String,
    /// The control's own CWEs. The related ones and those of its groups are added when the file is loaded.
    #[serde(default)]
    pub cwes: BTreeSet<u32>,
    #[serde(default)]
    related: Vec<u32>,
    #[serde(default)]
    groups: Vec<String>,
    /// Whether every vulnerability counts against the control, whatever its CWE.
    #[serde(default)]
    pub any: bool,
}

impl Mapping {
    /// The CWEs that some control names. A control that takes every finding does not make a finding mapped.
    pub fn cwes(&self) -> BTreeSet<u32> {
        self.controls.iter().flat_map(|control| &control.cwes).copied().collect()
    }
}

/// The category of the OWASP Top 10 that a CWE belongs to, such as `A05:2025`.
pub fn owasp_category(cwe: u32) -> Option<&'static str> {
    let mut categories = Framework::OwaspTop10.mapping().controls.iter();
    categories.find(|category| category.concerns(cwe)).map(|category| category.id.as_str())
}

impl Control {
    pub fn concerns(&self, cwe: u32) -> bool {
        self.any || self.cwes.contains(&cwe)
    }

    /// The checks that can provide evidence for this control.
    pub fn checks(&self) -> impl Iterator<Item = &'static Check> {
        CHECKS.iter().filter(|check| !NO_EVIDENCE.contains(&check.id) && self.concerns(check.cwe))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Data {
    groups: BTreeMap<String, Vec<u32>>,
    frameworks: BTreeMap<Framework, Mapping>,
}

static MAPPINGS: LazyLock<BTreeMap<Framework, Mapping>> = LazyLock::new(|| {
    let Data { groups, mut frameworks } =
        toml::from_str(include_str!("frameworks.toml")).expect("a test reads frameworks.toml");
    for control in frameworks.values_mut().flat_map(|mapping| &mut mapping.controls) {
        control.cwes.extend(control.groups.iter().flat_map(|group| &groups[group]).chain(&control.related));
    }
    frameworks
});

impl Framework {
    pub fn mapping(self) -> &'static Mapping {
        &MAPPINGS[&self]
    }

    /// Writes a PDF with the scan's result for each control.
    pub fn write(self, report: &Report) -> Written {
        pdf::write(&document::of_compliance(report, self))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_framework_has_its_controls() {
        let counts: Vec<_> =
            Framework::ALL.iter().map(|framework| framework.mapping().controls.len()).collect();
        assert_eq!(counts, [10, 10, 8, 6, 8, 10, 6, 3]);
    }

    #[test]
    fn every_check_has_a_top_ten_category() {
        for check in CHECKS {
            assert!(owasp_category(check.cwe).is_some(), "{} has CWE-{}", check.id, check.cwe);
        }
    }

    #[test]
    fn the_top_ten_has_each_of_its_249_cwes_in_one_category() {
        let mapping = Framework::OwaspTop10.mapping();
        let sizes: Vec<_> = mapping.controls.iter().map(|it| it.cwes.len() - it.related.len()).collect();
        assert_eq!(sizes, [40, 16, 6, 32, 37, 39, 36, 14, 5, 24]);
        assert_eq!(mapping.controls.iter().map(|it| it.cwes.len()).sum::<usize>(), mapping.cwes().len());
        for (cwe, category) in
            [(259, "A07"), (564, "A05"), (732, "A01"), (295, "A07"), (347, "A04"), (644, "A05")]
        {
            assert_eq!(owasp_category(cwe), Some(&*format!("{category}:2025")));
        }
    }

    #[test]
    fn only_what_cannot_be_seen_from_outside_has_no_check() {
        let controls = Framework::ALL.iter().flat_map(|framework| &framework.mapping().controls);
        let unseen: Vec<_> =
            controls.filter(|it| it.checks().next().is_none()).map(|it| it.id.as_str()).collect();
        assert_eq!(unseen, ["A09:2025", "API4:2023", "API6:2023", "API9:2023", "API10:2023"]);
    }
}
