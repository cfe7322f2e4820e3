//! Each layer of the scanner uses only those below it.

use std::{fs, path::Path};

use regex::Regex;

/// From the bottom up.
const LAYERS: [&str; 6] = ["model", "egress", "client", "discovery", "checks", "engine"];

/// Each file's path and its code, without comments and tests.
fn sources(directory: &Path) -> Vec<(String, String)> {
    let mut found = Vec::new();
    for path in fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            found.extend(sources(&path));
        } else if path.extension().is_some_and(|it| it == "rs") && !path.ends_with("tests.rs") {
            let text = fs::read_to_string(&path).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            let lines: Vec<_> = code.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
            found.push((path.display().to_string(), lines.join("\n")));
        }
    }
    found
}

fn of_layer(layer: &str) -> Vec<(String, String)> {
    sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(layer))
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
fn a_layer_names_only_those_below_it() {
    assert_eq!(roots("use crate::{a::{b, c}, d,}; crate::e::f()"), ["a", "d", "e"]);
    for (height, layer) in LAYERS.iter().enumerate() {
        for (path, code) in of_layer(layer) {
            // The root's own exports would be a way round the order.
            let is_allowed = |name: &&str| {
                LAYERS[..=height].contains(name) || ["locked", "word_enum", "UnknownWord"].contains(name)
            };
            assert_eq!(roots(&code).into_iter().find(|name| !is_allowed(name)), None, "{path}");
        }
    }
}

#[test]
fn egress_knows_no_plan_and_the_engine_names_no_check() {
    let plan = Regex::new(r"\bPlan\b").unwrap();
    for (path, code) in of_layer("egress") {
        assert!(!plan.is_match(&code), "{path}");
    }
    for (path, code) in of_layer("engine") {
        let named = parapet_scanner::CHECKS.iter().find(|check| code.contains(&format!("\"{}\"", check.id)));
        assert!(named.is_none() && !code.contains("::CHECK") && !code.contains(".cwe"), "{path}");
    }
}
