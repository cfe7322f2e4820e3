//! Folders whose files the web server lists.

use std::sync::LazyLock;

use regex::Regex;

use super::{Check, Family, Method, PassiveInput};
use crate::{
    client::Draft,
    model::{Depth, Severity},
};

pub(super) const CHECK: Check = Check {
    id: "directory-listing",
    name: "Directory listing",
    family: Family::Exposure,
    severity: Severity::Low,
    cwe: 548,
    description: "The server lists the files of a folder, those that nothing links to included.",
    impact: "An attacker can find and download files that nothing links to.",
    remediation: "Switch listings off in the web server, unless the folder is meant to be browsed.",
    example: &["# nginx", "autoindex off;", "# Apache", "Options -Indexes"],
    depth: Depth::Quick,
    budget: 0,
    method: Method::Served(examine),
};

fn examine(seen: &PassiveInput<'_>) -> Option<Vec<Draft>> {
    static HEADING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?i-u)<title>\s*(?:index of|directory listing for|listing directory) \[?/|>\[To Parent Directory\]</a>"#).expect("a valid pattern")
    });
    let response = seen.response;
    if !response.url().path().ends_with('/') {
        return None;
    }
    let heading =
        HEADING.find(&response.text).filter(|_| response.is_page() && !response.page().links.is_empty());
    let summary = "This page is the web server's own list of the files in a folder.";
    let draft = heading.map(|heading| {
        Draft::new(Severity::Low, "The files of a folder are listed", summary)
            .observed(response)
            .highlight(heading.as_str())
    });
    Some(draft.into_iter().collect())
}
