//! Secret keys in a page or a script. Only keys with a distinctive format are detected.

use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::{Check, Family, Method, PassiveInput};
use crate::{
    client::Draft,
    model::{Confidence, Depth, MASK, Severity},
};

pub(super) const CHECK: Check = Check {
    id: "leaked-secret",
    name: "Secret in a response",
    family: Family::Exposure,
    severity: Severity::High,
    cwe: 798,
    description: "A private key or a service's secret key is sent to the browser, where anyone who opens the \
                  page can copy it.",
    impact: "Anyone who opens the page can use the key as the application does.",
    remediation: "Revoke the key now. Keep its replacement on the server, and let the page call an endpoint \
                  of yours that uses it.",
    example: &[r#"const payment = await fetch("/api/payments", { method: "POST" });"#],
    depth: Depth::Quick,
    budget: 0,
    method: Method::Passive(examine),
};

const KINDS: [(&str, &str); 6] = [
    (
        "A private key",
        r"-----BEGIN (?:RSA |EC |OPENSSH )?PRIVATE KEY-----(?:\\[rn]|[\r\n ])+([A-Za-z0-9+/]{60,})",
    ),
    ("A Stripe secret key", r"[sr]k_live_([0-9A-Za-z]{24,})"),
    ("A GitHub token", r"gh[pousr]_([0-9A-Za-z]{36})"),
    ("A GitLab token", r"glpat-([0-9A-Za-z_-]{20,})"),
    ("A Slack token", r"xox[bp]-[0-9]{8,}-([0-9A-Za-z-]{24,})"),
    ("An AWS secret key", r#"(?i-u:secret_?access_?key)["']? ?[:=] ?["']?([0-9A-Za-z+/]{40})"#),
];

/// Whether a key is a placeholder from documentation: it has few distinct characters, or a word such as "example".
fn is_sample(secret: &str) -> bool {
    let distinct: std::collections::HashSet<_> = secret.bytes().collect();
    distinct.len() < 12
        || ["example", "xxxx", "your", "1234567"]
            .iter()
            .any(|word| secret.to_ascii_lowercase().contains(word))
}

fn examine(seen: &PassiveInput<'_>) -> Option<Vec<Draft>> {
    static PATTERNS: LazyLock<[Regex; 6]> =
        LazyLock::new(|| KINDS.map(|(_, pattern)| Regex::new(pattern).expect("a valid pattern")));
    let response = Some(seen.response).filter(|response| response.status.is_success())?;
    let drafts = KINDS.iter().zip(&*PATTERNS).filter_map(|((kind, _), pattern)| {
        let all: Vec<_> =
            pattern.captures_iter(&response.text).take(20).filter(|found| !is_sample(&found[1])).collect();
        let found = all.first()?;
        let shown = found[0].replace(&found[1], MASK);
        let summary = format!("{kind} appears in this response. It is masked here, and was not tried.");
        let draft = Draft::new(Severity::High, format!("{kind} is sent to the browser"), summary)
            .confidence(Confidence::Firm);
        Some(
            draft
                .variant(kind)
                .secrets(all.iter().map(|found| found[1].into()).collect())
                .observed(&Arc::new(response.showing(shown.clone())))
                .highlight(shown),
        )
    });
    Some(drafts.collect())
}
