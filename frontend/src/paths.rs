//! The dashboard's URLs, and the check that a redirect after sign-in stays within them.

pub const APPLICATIONS: &str = "/applications";
pub const NEW_APPLICATION: &str = "/applications/new";
pub const TRIAGE_RULES: &str = "/findings/rules";
pub const SCANS: &str = "/scans";
pub const NEW_SCAN: &str = "/scans/new";
pub const API_SCAN: &str = "/api-scanner";
pub const PLAYBOOKS: &str = "/playbooks";
pub const NEW_PLAYBOOK: &str = "/playbooks/new";
pub const IMPORT_PLAYBOOK: &str = "/playbooks/import";
pub const TARGETS: &str = "/targets";
pub const NEW_TARGET: &str = "/targets/new";
pub const FINDINGS: &str = "/findings";
pub const NEW_FINDING: &str = "/findings/new";
pub const IMPORT_FINDINGS: &str = "/findings/import";
pub const REPORTS: &str = "/reports";
pub const COMPLIANCE: &str = "/compliance";
pub const TRIGGERS: &str = "/triggers";
pub const NEW_TRIGGER: &str = "/triggers/new";
pub const GATE: &str = "/triggers/ci-gate";
pub const DOMAINS: &str = "/asm";
pub const ASSETS: &str = "/asm/assets";
pub const CHANGES: &str = "/asm/changes";
pub const PRIORITIES: &str = "/intelligence";
pub const CORRELATIONS: &str = "/intelligence/correlations";
pub const CHAINS: &str = "/intelligence/attack-chains";
pub const COMPONENTS: &str = "/intelligence/components";
pub const CHECKS: &str = "/checks";
pub const SCHEDULES: &str = "/schedules";
pub const SETTINGS: &str = "/settings";
pub const API_KEYS: &str = "/settings/api-keys";
pub const MEMBERS: &str = "/settings/members";
pub const SSO: &str = "/settings/sso";
pub const PLAN: &str = "/settings/plan";
pub const AUDIT_LOG: &str = "/settings/audit-log";
pub const PASSWORD: &str = "/settings/password";
pub const JOIN: &str = "/join";
pub const RESET_PASSWORD: &str = "/reset-password";
pub const TRIAGE_POLICY: &str = "/settings/triage";
pub const SIGN_IN: &str = "/sign-in";
pub const SSO_SIGN_IN: &str = "/sign-in/sso";
pub const RESUME: &str = "/resume";
pub const GRAPHQL: &str = "/api/v1/graphql";
pub const GRAPHQL_DRY_RUN: &str = "/api/v1/graphql/dry-run";
pub const API_DOCS: &str = "/api/docs";
/// Where a fresh sign-in leads.
pub const HOME: &str = "/";

pub fn application(id: &str) -> String {
    format!("{APPLICATIONS}/{id}")
}

pub fn scan(id: &str) -> String {
    format!("{SCANS}/{id}")
}

pub fn journal(id: &str) -> String {
    format!("{SCANS}/{id}/journal")
}

pub fn ledger(id: &str) -> String {
    format!("{SCANS}/{id}/ledger")
}

pub fn check(id: &str) -> String {
    format!("{CHECKS}#{id}")
}

pub fn target(id: &str) -> String {
    format!("{TARGETS}/{id}")
}

pub fn edit_target(id: &str) -> String {
    format!("{TARGETS}/{id}/edit")
}

pub fn playbook(id: &str) -> String {
    format!("{PLAYBOOKS}/{id}")
}

pub fn edit_playbook(id: &str) -> String {
    format!("{PLAYBOOKS}/{id}/edit")
}

pub fn run_playbook(id: &str, target: Option<&str>) -> String {
    with_query(&format!("{PLAYBOOKS}/{id}/run"), &[("target", target)])
}

pub fn trigger(id: &str) -> String {
    format!("{TRIGGERS}/{id}")
}

pub fn domain(id: &str) -> String {
    format!("{DOMAINS}/domains/{id}")
}

pub fn asset(id: &str) -> String {
    format!("{ASSETS}/{id}")
}

pub fn schedule(id: &str) -> String {
    format!("{SCHEDULES}/{id}")
}

/// The form for a new scan, filled in. With `signed_in` it does not start without a choice of credentials.
pub fn new_scan(target: &str, depth: Option<&str>, signed_in: bool) -> String {
    filled_in(NEW_SCAN, target, depth, signed_in)
}

/// Like [`new_scan`], for an API scan.
pub fn new_api_scan(target: &str, depth: Option<&str>, signed_in: bool) -> String {
    filled_in(API_SCAN, target, depth, signed_in)
}

fn filled_in(form: &str, target: &str, depth: Option<&str>, signed_in: bool) -> String {
    let signed_in = signed_in.then_some("yes");
    with_query(form, &[("target", Some(target)), ("depth", depth), ("signed-in", signed_in)])
}

/// The URL of a finding with the proof from `scan`, or else with its latest proof.
pub fn finding(id: &str, scan: Option<&str>) -> String {
    with_query(&format!("{FINDINGS}/{id}"), &[("scan", scan)])
}

/// `path` with a query of the parameters that have a value.
pub fn with_query(path: &str, parameters: &[(&str, Option<&str>)]) -> String {
    let given = parameters.iter().filter_map(|(name, value)| Some((name, (*value)?)));
    let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish();
    if query.is_empty() { path.to_owned() } else { format!("{path}?{query}") }
}

/// Where to go after signing in: `next` if it is a page of this dashboard, and otherwise home.
pub fn destination(next: Option<&str>) -> &str {
    next.filter(|next| is_page(next)).unwrap_or(HOME)
}

fn is_page(url: &str) -> bool {
    // Browsers read `\` as `/`, drop tabs and newlines, and resolve dot segments, encoded or not.
    let plain = url.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    let path = url.split(['?', '#']).next().unwrap_or_default();
    let direct = path.starts_with('/') && !path.contains("//") && !path.contains(['.', '%']);
    let is_api = path.starts_with("/api/") && path != GRAPHQL;
    plain && direct && !is_api && ![SIGN_IN, SSO_SIGN_IN, RESUME].contains(&path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_of_the_dashboard_is_a_destination() {
        for next in ["/scans/0198", "/findings?severity=high", "/scans/new?target=https%3A%2F%2Fa.test"] {
            assert_eq!(destination(Some(next)), next);
        }
    }

    #[test]
    fn anything_else_leads_home() {
        let refused = [
            "",
            "scans",
            "https://other.test",
            "//other.test",
            "/\\other",
            "/\t/other",
            "/.//other",
            "/scans/%2e%2e/api/v1/auth/me",
            "javascript:alert(1)",
            "/api/v1/auth/me",
            "/sign-in?next=/scans",
            "/resume",
        ];
        for next in refused {
            assert_eq!(destination(Some(next)), HOME, "{next:?}");
        }
    }

    #[test]
    fn a_query_encodes_its_values_and_leaves_out_the_absent() {
        assert_eq!(with_query("/a", &[("x", Some("1&2")), ("y", None)]), "/a?x=1%262");
        assert_eq!(with_query("/a", &[("y", None)]), "/a");
    }
}
