//! What a playbook adds to a plan: path patterns and custom checks.

use parapet_scanner::{CoverageStatus, CustomCheck, Ending, PathRules, Plan, Severity, read_yaml};

use crate::{
    app::{App, html, links, status},
    report::{plan, quick, scan},
};

async fn site() -> App {
    App::start(|visit| match visit.path.as_str() {
        "/" => links(["/shop?q=1", "/shop/export?q=1", "/blog?q=1"]),
        "/shop" | "/shop/export" | "/blog" => html(visit.get("q")),
        "/build" => html("Version 7, DEBUG build"),
        _ => status(404, ""),
    })
    .await
}

#[tokio::test]
async fn only_what_is_included_and_not_excluded_is_requested() {
    let app = site().await;
    let narrowed = |include: &str| Plan {
        paths: PathRules::new(&[include.into()], &["*/export".into()]).unwrap(),
        ..plan(&app.url("/"))
    };
    let report = scan(narrowed("/shop")).await;

    report.assert_completed();
    assert!(report.one("reflected-xss").url.contains("/shop?"));
    assert!(app.visits().iter().all(|visit| ["/", "/shop"].contains(&visit.path.as_str())));
    assert!(
        report.explains("/blog", "patterns leave it out")
            && report.explains("/export", "patterns leave it out")
    );
    scan(narrowed("/shpo"))
        .await
        .assert_ended(Ending::Incomplete, "No page that the include and exclude patterns allow");
}

#[tokio::test]
async fn a_custom_check_reports_the_rule_that_was_broken() {
    let custom_checks: Vec<CustomCheck> = read_yaml(
        "- {name: No debug build, path: /build, must_not_contain: [debug], severity: High, remediation: Build for release.}\n\
         - {name: Has a version, path: build, must_contain: [version, 'content-type: text/html'], status: [200]}\n\
         - {name: Health is served, path: /health, status: [200]}",
    )
    .unwrap();
    assert!(custom_checks.iter().all(|check| check.problems().is_empty()));
    let expect = read_yaml("tested_paths: [/build]").unwrap();
    let report = scan(Plan { custom_checks, expect, ..quick(&site().await.url("/")) }).await;

    report.assert_completed();
    let found: Vec<_> = report
        .found("custom")
        .iter()
        .map(|it| (it.title.as_str(), it.severity, it.evidence.summary.as_str()))
        .collect();
    assert_eq!(
        found,
        [
            ("No debug build", Severity::High, "Twice, the response contained \"debug\"."),
            (
                "Health is served",
                Severity::Medium,
                "Twice, the response had the status 404 Not Found, not 200."
            ),
        ]
    );
    assert_eq!(report.found("custom")[0].remediation, "Build for release.");
    assert_eq!(
        report.ledger.iter().filter(|it| it.check == "custom" && it.status == CoverageStatus::Tested).count(),
        3
    );
}

#[test]
fn a_custom_check_that_cannot_fail_leaves_the_target_or_deletes_is_refused() {
    for (text, field) in [
        ("{name: a, path: /a}", "must_contain"),
        ("{name: a, path: 'http://other.test/', status: [200]}", "path"),
        (r"{name: a, path: '/\other.test/', status: [200]}", "path"),
        ("{name: a, path: /a, method: delete, status: [200]}", "method"),
        ("{name: a, path: /a, headers: {Host: b}, status: [200]}", "headers"),
    ] {
        assert_eq!(read_yaml::<CustomCheck>(text).unwrap().problems()[0].field, field);
    }
}
