//! Finds general-purpose administration tools that are deployed next to the application.

use super::{
    Check, Family, Method,
    files::{WantedFile, find_exposed_files, with_all},
};
use crate::model::{Depth, Severity};

pub(super) const CHECK: Check = Check {
    id: "admin-interface",
    name: "Exposed administration tool",
    family: Family::Exposure,
    severity: Severity::High,
    cwe: 419,
    description: "A tool that can read the database or deploy code is open to the world. It is protected \
                  only by a password, and only until its next vulnerability is found.",
    impact: "An attacker who guesses one password, or knows a flaw in the tool, controls the database or the \
        server.",
    remediation: "Remove it from production, or allow it only from an internal network or through an access \
                  proxy.",
    example: &["location /phpmyadmin/ { allow 10.0.0.0/8; deny all; }"],
    depth: Depth::Standard,
    budget: 4,
    method: Method::Root(|session, root| Box::pin(find_exposed_files(session, root, FILES))),
};

const FILES: &[WantedFile<'_>] = &[
    WantedFile {
        path: "phpmyadmin/",
        what: "phpMyAdmin",
        severity: Severity::Low,
        sign: |text| with_all(text, &["pma_username", "phpMyAdmin"]),
    },
    WantedFile {
        path: "adminer.php",
        what: "Adminer",
        severity: Severity::Low,
        sign: |text| with_all(text, &["auth[username]", "Adminer"]),
    },
    WantedFile {
        path: "h2-console/",
        what: "H2's console",
        severity: Severity::Medium,
        sign: |text| with_all(text, &["H2 Console", "login.jsp?jsessionid"]),
    },
    WantedFile {
        path: "manager/html",
        what: "Tomcat's manager",
        severity: Severity::High,
        sign: |text| with_all(text, &["Tomcat Web Application Manager", "/manager/html/"]),
    },
];
