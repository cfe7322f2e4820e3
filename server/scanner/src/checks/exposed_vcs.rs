//! A Subversion or Mercurial working copy inside the web root.

use super::{
    Check, Family, Method,
    files::{WantedFile, find_exposed_files, with_all},
};
use crate::model::{Depth, Severity};

pub(super) const CHECK: Check = Check {
    id: "exposed-vcs",
    name: "Exposed Subversion or Mercurial folder",
    family: Family::Exposure,
    severity: Severity::High,
    cwe: 527,
    description: "A served .svn or .hg folder lets anyone rebuild the source code, with every secret in it.",
    impact: "An attacker can download the source code, with every secret in it.",
    remediation: "Deploy an export instead of a working copy, and refuse dot-folders in the web server. \
                  Replace any secret that the repository holds.",
    example: &["svn export . /srv/shop", "hg archive /srv/shop"],
    depth: Depth::Standard,
    budget: 2,
    method: Method::Root(|session, root| Box::pin(find_exposed_files(session, root, FILES))),
};

const FILES: &[WantedFile<'_>] = &[
    WantedFile {
        path: ".svn/wc.db",
        what: "A Subversion working copy",
        severity: Severity::High,
        sign: |text| {
            with_all(text, &["SQLite format 3"]).filter(|first| text.trim_start().starts_with(first))
        },
    },
    WantedFile {
        path: ".hg/requires",
        what: "A Mercurial repository",
        severity: Severity::High,
        sign: |text| {
            // The real file is a short list of feature names, so a long text is something else.
            text.lines().find(|line| ["revlogv1", "share-safe"].contains(line)).filter(|_| text.len() < 400)
        },
    },
];
