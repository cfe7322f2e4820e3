//! A Git repository inside the web root.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    Check, Family, Method,
    files::{WantedFile, find_exposed_files},
};
use crate::model::{Depth, Severity};

pub(super) const CHECK: Check = Check {
    id: "exposed-git",
    name: "Exposed Git repository",
    family: Family::Exposure,
    severity: Severity::High,
    cwe: 527,
    description: "A served .git folder lets anyone rebuild the source code and its history, with every secret \
                  that was ever committed.",
    impact: "An attacker can download the source code, with every secret that was ever committed.",
    remediation: "Deploy a build or a `git archive` instead of a working copy, and refuse dot-folders in the web \
                  server (nginx: `location ~ /\\.(?!well-known) { deny all; }`). Replace any secret that the history holds.",
    example: &["git archive HEAD | tar -x -C /srv/shop"],
    depth: Depth::Standard,
    budget: 1,
    method: Method::Directory(|session, directory| Box::pin(find_exposed_files(session, directory, HEAD))),
};

const HEAD: &[WantedFile<'_>] =
    &[WantedFile { path: ".git/HEAD", what: "Git repository", severity: Severity::High, sign: head }];

/// The whole of what a HEAD file holds: a branch or a commit.
fn head(text: &str) -> Option<&str> {
    static WHOLE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(ref: refs/\S+|[0-9a-f]{40}|[0-9a-f]{64})$").expect("a valid pattern")
    });
    Some(text.trim()).filter(|text| WHOLE.is_match(text))
}
