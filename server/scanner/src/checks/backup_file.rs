//! Archives, dumps and copies of settings that were left in the web root.

use super::{
    Check, Family, Method,
    files::{WantedFile, find_exposed_files, with_all},
};
use crate::model::{Depth, Severity};

pub(super) const CHECK: Check = Check {
    id: "backup-file",
    name: "Exposed backup",
    family: Family::Exposure,
    severity: Severity::High,
    cwe: 530,
    description: "A database dump, an archive or a copy of the settings can be downloaded by anyone who \
                  guesses its name.",
    impact: "An attacker can download the data or settings that the backup holds.",
    remediation: "Move it out of the web root, and have backups written elsewhere. Replace the passwords and \
                  keys that it holds.",
    example: &[r#"location ~* \.(sql|zip|bak|old)$ { deny all; }"#],
    depth: Depth::Standard,
    budget: 7,
    method: Method::Root(|session, root| Box::pin(find_exposed_files(session, root, FILES))),
};

const FILES: &[WantedFile<'_>] = &[
    WantedFile {
        path: "backup.sql",
        what: "A database dump",
        severity: Severity::High,
        sign: |text| dump(text),
    },
    WantedFile {
        path: "dump.sql",
        what: "A database dump",
        severity: Severity::High,
        sign: |text| dump(text),
    },
    WantedFile {
        path: "database.sql",
        what: "A database dump",
        severity: Severity::High,
        sign: |text| dump(text),
    },
    WantedFile {
        path: "backup.zip",
        what: "An archive of the site",
        severity: Severity::Medium,
        sign: |text| text.get(..2).filter(|_| text.starts_with("PK\x03\x04")),
    },
    WantedFile {
        path: "www.zip",
        what: "An archive of the site",
        severity: Severity::Medium,
        sign: |text| text.get(..2).filter(|_| text.starts_with("PK\x03\x04")),
    },
    WantedFile {
        path: "config.php.bak",
        what: "A copy of the settings",
        severity: Severity::High,
        sign: |text| with_all(text, &["<?php"]).filter(|first| text.trim_start().starts_with(first)),
    },
    WantedFile {
        path: "wp-config.php.bak",
        what: "A copy of the settings",
        severity: Severity::High,
        sign: |text| with_all(text, &["<?php"]).filter(|first| text.trim_start().starts_with(first)),
    },
];

fn dump(text: &str) -> Option<&str> {
    with_all(text, &["CREATE TABLE"])
        .or_else(|| with_all(text, &["INSERT INTO"]))
        .filter(|_| !text.trim_start().starts_with(['<', '{']))
}
