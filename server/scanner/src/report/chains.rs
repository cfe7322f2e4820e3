//! Attack chains: findings on one origin that are worse together. They are inferred, never carried out.

use std::{cmp::Reverse, collections::BTreeMap};

use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::ToSchema;

use super::{Confidence, Finding, Severity};

/// A way in which an attacker could combine findings.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AttackChain {
    /// What the attacker gains.
    pub title: String,
    pub severity: Severity,
    /// How the steps lead there.
    pub narrative: String,
    /// The findings, in the order of their use.
    pub steps: Vec<ChainStep>,
}

/// One finding's part in a chain.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ChainStep {
    /// The finding's id.
    pub finding_id: String,
    /// The finding's title.
    pub title: String,
    /// What the attacker does with it.
    pub description: String,
}

struct Rule {
    title: &'static str,
    severity: Severity,
    narrative: &'static str,
    /// For each step, the check whose finding it needs and what the attacker does with it.
    steps: &'static [(&'static str, &'static str)],
}

const RULES: &[Rule] = &[
    Rule {
        title: "Session theft through cross-site scripting",
        severity: Severity::Critical,
        narrative: "A crafted link runs the attacker's script in a signed-in user's browser. Scripts can read \
                    the session cookie, so the attacker can copy it and go on as that user.",
        steps: &[
            ("reflected-xss", "Get a user to open a link that injects a script."),
            ("cookie-httponly", "Read the session cookie from that script."),
        ],
    },
    Rule {
        title: "Database access guided by leaked source code",
        severity: Severity::Critical,
        narrative: "The repository shows the schema and the queries, which turns a SQL injection from slow \
                    guesswork into direct reads of the tables that matter.",
        steps: &[
            ("exposed-git", "Download the repository to learn table and column names."),
            ("sql-injection", "Query those tables through the injectable input."),
        ],
    },
    Rule {
        title: "Theft of server secrets guided by leaked source code",
        severity: Severity::Critical,
        narrative: "The repository shows where keys and configuration are kept on the server, and the path \
                    traversal reads files by name.",
        steps: &[
            ("exposed-git", "Find the paths of configuration and key files in the repository."),
            ("path-traversal", "Read those files from the server."),
        ],
    },
    Rule {
        title: "Session capture on the network",
        severity: Severity::High,
        narrative: "Nothing stops a browser from trying plain HTTP first, and the session cookie travels with \
                    that request, where anyone on the same network can read it.",
        steps: &[
            ("hsts", "Make the victim's browser send one request over plain HTTP."),
            ("cookie-secure", "Read the session cookie from that request."),
        ],
    },
    Rule {
        title: "Account data read from a trusted-looking link",
        severity: Severity::High,
        narrative: "A link on the application's own domain forwards a signed-in user to the attacker's page, \
                    which the application then allows to read its answers with that user's cookies.",
        steps: &[
            ("open-redirect", "Send a link on the real domain that lands on the attacker's page."),
            ("cors", "Read the user's data from that page."),
        ],
    },
];

pub(super) fn infer(findings: &[(&str, &Finding)]) -> Vec<AttackChain> {
    let mut by_origin: BTreeMap<String, Vec<(&str, &Finding)>> = BTreeMap::new();
    for &(id, finding) in findings {
        let counts = finding.confidence > Confidence::Tentative && finding.severity > Severity::Info;
        if let (true, Ok(url)) = (counts, Url::parse(&finding.url)) {
            by_origin.entry(url.origin().ascii_serialization()).or_default().push((id, finding));
        }
    }
    let mut chains: Vec<_> =
        by_origin.values().flat_map(|found| RULES.iter().filter_map(|rule| rule.apply(found))).collect();
    chains.sort_by_key(|chain| Reverse(chain.severity));
    chains
}

impl Rule {
    fn apply(&self, findings: &[(&str, &Finding)]) -> Option<AttackChain> {
        let steps = self.steps.iter().map(|(check, description)| {
            let (id, finding) = findings
                .iter()
                .filter(|(_, finding)| finding.check == *check)
                .min_by_key(|(_, finding)| (Reverse(finding.severity), &finding.fingerprint))?;
            Some(ChainStep {
                finding_id: (*id).into(),
                title: finding.title.clone(),
                description: (*description).into(),
            })
        });
        Some(AttackChain {
            title: self.title.into(),
            severity: self.severity,
            narrative: self.narrative.into(),
            steps: steps.collect::<Option<_>>()?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Evidence;

    fn findings_for(rule: &Rule) -> Vec<Finding> {
        let finding = |(check, _): &(&str, &str)| Finding {
            fingerprint: check.to_string(),
            signature: check.to_string(),
            check: check.to_string(),
            title: check.to_string(),
            severity: Severity::Medium,
            confidence: Confidence::Firm,
            cwe: 1,
            method: "GET".into(),
            url: format!("https://shop.test/{check}"),
            parameter: None,
            evidence: Evidence { summary: String::new(), exchanges: Vec::new(), curl: String::new() },
            remediation: String::new(),
            spot: None,
        };
        rule.steps.iter().map(finding).collect()
    }

    fn chains_of(findings: &[Finding]) -> Vec<AttackChain> {
        infer(&findings.iter().map(|finding| (finding.check.as_str(), finding)).collect::<Vec<_>>())
    }

    #[test]
    fn each_rule_fires_on_its_findings_and_names_them_in_order() {
        for rule in RULES {
            let chains = chains_of(&findings_for(rule));
            assert_eq!(chains.iter().map(|chain| chain.title.as_str()).collect::<Vec<_>>(), [rule.title]);
            let named = chains[0].steps.iter().map(|step| step.finding_id.as_str());
            assert!(named.eq(rule.steps.iter().map(|step| step.0)));
        }
    }

    #[test]
    fn no_rule_fires_on_a_near_miss() {
        let near_misses: [fn(&mut Finding); 4] = [
            |finding| finding.check = "framing".into(),
            |finding| finding.url = "https://shop.test:8443/".into(),
            |finding| finding.confidence = Confidence::Tentative,
            |finding| finding.severity = Severity::Info,
        ];
        for rule in RULES {
            for (step, spoil) in (0..rule.steps.len()).flat_map(|step| near_misses.map(|spoil| (step, spoil)))
            {
                let mut findings = findings_for(rule);
                spoil(&mut findings[step]);
                assert_eq!(chains_of(&findings), [], "{}", rule.title);
            }
        }
    }
}
