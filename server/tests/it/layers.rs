//! Each module of the scanner and of the platform uses only those below it, so none is part of a cycle.

use std::{
    fs,
    path::{Path, PathBuf},
};

/// The scanner's layers, lowest first.
const SCANNER: &[&str] = &["model", "egress", "client", "discovery", "checks", "engine"];

/// These modules may use one another, but no feature module.
const PLATFORM_BASE: &[&str] = &[
    "actor",
    "application_map",
    "audit",
    "clock",
    "detach",
    "error",
    "hidden_urls",
    "input",
    "jobs",
    "judgement",
    "mail",
    "page",
    "plans",
    "resources",
    "shares",
    "store",
    "tallies",
    "vault",
    "version",
];
/// The feature modules, lowest first. `platform` is left out: it is the handle that holds the state of them all.
const PLATFORM: &[&str] = &[
    "callbacks",
    "checks",
    "feeds",
    "auth",
    "orgs",
    "targets",
    "sso",
    "invitations",
    "scan_records",
    "events",
    "findings",
    "compliance",
    "dashboard",
    "applications",
    "intelligence",
    "scans",
    "api_scans",
    "login_tests",
    "playbooks",
    "schedules",
    "reports",
    "asm",
    "gate",
    "triggers",
    "operations",
    "parsers",
    "workflows",
    "worker",
];

/// Each file's path and its code, without comments and tests.
fn sources(path: &Path) -> Vec<(PathBuf, String)> {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().flat_map(|entry| sources(&entry.unwrap().path())).collect();
    }
    if path.extension().is_none_or(|it| it != "rs") || path.ends_with("tests.rs") {
        return Vec::new();
    }
    let text = fs::read_to_string(path).unwrap();
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let lines: Vec<_> = code.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    vec![(path.into(), lines.join("\n"))]
}

fn root_of(package: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(package).join("src")
}

fn module(package: &str, name: &str) -> Vec<(PathBuf, String)> {
    let directory = root_of(package).join(name);
    sources(&if directory.is_dir() { directory } else { directory.with_extension("rs") })
}

#[track_caller]
fn assert_uses_only(package: &str, name: &str, is_allowed: impl Fn(&str) -> bool) {
    for (path, code) in module(package, name) {
        assert_eq!(roots(&code).into_iter().find(|used| !is_allowed(used)), None, "{}", path.display());
    }
}

/// The first segments of the paths that start at the crate's root.
fn roots(code: &str) -> Vec<&str> {
    let mut found = Vec::new();
    for (at, _) in code.match_indices("crate::") {
        let rest = &code[at + "crate::".len()..];
        let name = |from: usize| {
            rest[from..].trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap()
        };
        if !rest.starts_with('{') {
            found.push(name(0));
            continue;
        }
        let mut depth = 0;
        for (index, c) in rest.char_indices() {
            depth += i32::from(c == '{') - i32::from(c == '}');
            if depth == 0 {
                break;
            }
            found.extend((depth == 1 && matches!(c, '{' | ',')).then(|| name(index + 1)));
        }
    }
    found.retain(|name| !name.is_empty());
    found
}

#[test]
fn a_layer_of_the_scanner_names_only_those_below_it() {
    assert_eq!(roots("use crate::{a::{b, c}, d,}; crate::e::f()"), ["a", "d", "e"]);
    for (height, layer) in SCANNER.iter().enumerate() {
        // Names that the crate root re-exports are refused too, because they would bypass the layering.
        assert_uses_only("scanner", layer, |used| SCANNER[..=height].contains(&used) || used == "locked");
    }
}

#[test]
fn a_module_of_the_platform_names_only_those_below_it() {
    let unlisted =
        fs::read_dir(root_of("platform")).unwrap().map(|entry| entry.unwrap().path()).find(|path| {
            let name = path.file_stem().unwrap().to_str().unwrap();
            ![PLATFORM_BASE, PLATFORM, &["lib", "platform"]].concat().contains(&name)
        });
    assert_eq!(unlisted, None, "it needs a place in the order");
    // The root exports nothing from a feature module, so its names count as part of the base.
    let exports =
        fs::read_to_string(root_of("platform").join("lib.rs")).unwrap().replace("pub use ", "crate::");
    assert_eq!(roots(&exports).into_iter().find(|name| PLATFORM.contains(name)), None);

    for name in PLATFORM_BASE {
        assert_uses_only("platform", name, |used| !PLATFORM.contains(&used));
    }
    for (height, name) in PLATFORM.iter().enumerate() {
        assert_uses_only("platform", name, |used| !PLATFORM[height + 1..].contains(&used));
    }
}

#[test]
fn egress_knows_no_plan_and_the_engine_names_no_check() {
    for (path, code) in module("scanner", "egress") {
        assert!(code.split(|c: char| !c.is_alphanumeric()).all(|word| word != "Plan"), "{}", path.display());
    }
    for (path, code) in module("scanner", "engine") {
        let named = parapet_scanner::CHECKS.iter().find(|check| code.contains(&format!("\"{}\"", check.id)));
        assert!(named.is_none() && !code.contains("::CHECK") && !code.contains(".cwe"), "{}", path.display());
    }
}

#[test]
fn every_table_of_a_tenant_refuses_a_query_without_a_scope() {
    let entities = sources(&root_of("../entity"));
    let (scoped, unscoped): (Vec<_>, Vec<_>) = entities
        .iter()
        .filter(|(_, code)| code.contains("pub org_id:"))
        .partition(|(_, code)| code.contains("scoped_to_tenant!("));
    assert!(!scoped.is_empty());
    let unscoped: Vec<_> = unscoped.iter().map(|(path, _)| path).collect();
    assert!(unscoped.is_empty(), "{unscoped:?}");
}
