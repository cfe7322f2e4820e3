//! Scans in a real Chromium.

mod containment;
mod dom_xss;
mod routers;
mod single_page;
mod templates;
mod traffic;

use parapet_scanner::{Depth, Plan, find_browser};

use crate::report::plan;

/// A full scan with only these checks.
pub fn in_browser(url: &str, checks: &[&str]) -> Plan {
    let browser = find_browser(std::env::var("PARAPET_CHROMIUM").ok().as_deref()).unwrap();
    assert!(browser.is_some(), "these tests need Chromium, which scripts/test installs");
    let mut plan = Plan {
        browser,
        depth: Depth::Full,
        checks: Some(checks.iter().map(|it| (*it).into()).collect()),
        ..plan(url)
    };
    // Several browsers start at once, on few cores.
    plan.limits.request_time *= 4;
    plan
}
