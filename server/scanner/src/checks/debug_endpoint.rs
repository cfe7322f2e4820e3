//! Pages for developers and operators that show how the application runs.

use super::{
    Check, Family, Method,
    files::{WantedFile, find_exposed_files, with_all},
};
use crate::model::{Depth, Severity};

pub(super) const CHECK: Check = Check {
    id: "debug-endpoint",
    name: "Exposed debug page",
    family: Family::Exposure,
    severity: Severity::High,
    cwe: 489,
    description: "A diagnostic page shows the application's settings, its requests or its memory, often with \
                  secrets and other users' sessions among them.",
    impact: "An attacker can read settings and requests, which often hold secrets and other users' sessions.",
    remediation: "Switch it off outside development, or serve it on an internal port only. Replace any secret \
                  that it has shown.",
    example: &["# Spring Boot", "management.endpoints.web.exposure.include=health"],
    depth: Depth::Standard,
    budget: 11,
    method: Method::Root(|session, root| Box::pin(find_exposed_files(session, root, FILES))),
};

const FILES: &[WantedFile<'_>] = &[
    WantedFile {
        path: "phpinfo.php",
        what: "PHP's information page",
        severity: Severity::Medium,
        sign: |text| with_all(text, &["PHP Version", "php.ini", "Server API"]),
    },
    WantedFile {
        path: "info.php",
        what: "PHP's information page",
        severity: Severity::Medium,
        sign: |text| with_all(text, &["PHP Version", "php.ini", "Server API"]),
    },
    WantedFile {
        path: "server-status",
        what: "Apache's status page",
        severity: Severity::Medium,
        sign: |text| with_all(text, &["Apache Server Status for", "Server uptime"]),
    },
    WantedFile {
        path: "actuator/env",
        what: "Spring's environment",
        severity: Severity::High,
        sign: |text| with_all(text, &[r#""propertySources""#, r#""activeProfiles""#]),
    },
    WantedFile {
        path: "debug/pprof/",
        what: "Go's profiler",
        severity: Severity::Medium,
        sign: |text| with_all(text, &["Types of profiles available", "goroutine"]),
    },
    WantedFile {
        path: "debug/vars",
        what: "Go's runtime state",
        severity: Severity::Low,
        sign: |text| with_all(text, &[r#""memstats""#, r#""cmdline""#]),
    },
    WantedFile {
        path: "_profiler/",
        what: "Symfony's profiler",
        severity: Severity::High,
        sign: |text| with_all(text, &["Symfony Profiler", "/_profiler/search"]),
    },
    WantedFile {
        path: "console",
        what: "Werkzeug's debugger",
        severity: Severity::High,
        sign: |text| with_all(text, &["Interactive Console", "__debugger__"]),
    },
    WantedFile {
        path: "elmah.axd",
        what: "ELMAH's error log",
        severity: Severity::High,
        sign: |text| with_all(text, &["Error Log for", "ELMAH"]),
    },
    WantedFile {
        path: "trace.axd",
        what: "ASP.NET's request trace",
        severity: Severity::High,
        sign: |text| with_all(text, &["Application Trace", "Physical Directory"]),
    },
    WantedFile {
        path: "metrics",
        what: "The list of Prometheus metrics",
        severity: Severity::Low,
        sign: |text| with_all(text, &["# TYPE ", "# HELP "]).filter(|_| text.starts_with("# ")),
    },
];
