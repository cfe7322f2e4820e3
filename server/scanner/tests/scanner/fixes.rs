//! When a clean scan or retest shows an open finding to be fixed, and when it only looks so.

use std::sync::{Arc, Mutex};

use axum::response::Response;
use parapet_scanner::{CustomCheck, Depth, Ending, Finding, OpenFinding, PathRules, Plan, Recheck, Severity};

use crate::{
    app::{App, Visit, escape, html, redirect, status, with},
    report::{Report, plan, scan},
};

/// Answers in the weak site's place, where it answers.
type Change = fn(&Visit) -> Option<Response>;
type AnyChange = Arc<dyn Fn(&Visit) -> Option<Response> + Send + Sync>;
type Breakage = fn(&Visit) -> Response;

/// Each check with a planted vulnerability, and the page that has it.
const PLANTED: [(&str, &str); 10] = [
    ("reflected-xss", "/item/1"),
    ("path-traversal", "/manual"),
    ("sql-injection", "/loans"),
    ("open-redirect", "/leave"),
    ("cors", "/me"),
    ("csp", "/about"),
    ("cookie-httponly", "/basket"),
    ("custom", "/health"),
    ("exposed-env", "/.env"),
    ("directory-listing", "/files/"),
];
const FILES: [&str; 2] = ["exposed-env", "directory-listing"];
const MENU: [&str; 8] =
    ["/item/1?q=a", "/about", "/basket", "/manual?file=a.txt", "/desk", "/leave?to=/about", "/me", "/files/"];
const POLICY: (&str, &str) = ("content-security-policy", "default-src 'none'");
const DESK: &str =
    "<form method=post action=/loans><input name=reader><button name=go value=1>Search</button></form>";

fn page(body: impl Into<String>) -> Response {
    with(html(body), &[POLICY])
}

fn home(menu: &[&str]) -> Response {
    let links: String = menu.iter().map(|to| format!("<a href='{to}'>More</a>")).collect();
    let welcome = "Welcome to the town library, where you can borrow books, maps and music on each day of the week \
        from nine until six, or simply sit by our fire with some tea";
    page(format!("<p>{welcome}</p><a href=/hours?day=1>Hours</a>{links}"))
}

fn weak(visit: &Visit) -> Response {
    match visit.path.as_str() {
        "/" => home(&MENU),
        "/hours" => page("<p>Open from nine"),
        "/item/1" | "/item/2" => page(format!("<h1>An atlas of the northern seas</h1><p>{}", visit.get("q"))),
        "/about" => html("<p>About the library and its staff"),
        "/manual" if visit.get("file").ends_with("../etc/passwd") => page("root:x:0:0:root:/root:/bin/sh"),
        "/manual" if visit.get("file") == "a.txt" => page("Chapter one"),
        "/basket" => with(page("<p>Your basket is empty"), &[("set-cookie", "sessionid=0123456789abcdef")]),
        "/desk" => page(DESK),
        "/loans" if visit.get("go") == "1" && visit.get("reader").matches('\'').count() % 2 == 1 => with(
            status(
                500,
                "You have an error in your SQL syntax; check the manual that corresponds to your MySQL server",
            ),
            &[POLICY],
        ),
        "/loans" => page("<p>No loans are known of that reader"),
        "/leave" => redirect(visit.get("to")),
        "/me" => with(
            page("<p>You have borrowed two books"),
            &[
                ("access-control-allow-origin", visit.header("origin")),
                ("access-control-allow-credentials", "true"),
            ],
        ),
        "/health" => page("<p>All parts of the service are well. debug=on"),
        "/.env" => page("DB_PASSWORD=hunter2hunter2\nAPP_KEY=abcdef\n"),
        "/files/" => page("<title>Index of /files/</title><a href=../>Up</a>"),
        _ => status(404, "no"),
    }
}

fn repaired(visit: &Visit) -> Option<Response> {
    Some(match visit.path.as_str() {
        "/item/1" => page(format!("<h1>An atlas of the northern seas</h1><p>{}", escape(visit.get("q")))),
        "/about" => with(weak(visit), &[POLICY]),
        "/manual" if visit.get("file") != "a.txt" => status(404, "no"),
        "/basket" => {
            with(page("<p>Your basket is empty"), &[("set-cookie", "sessionid=0123456789abcdef; HttpOnly")])
        }
        "/loans" => page("<p>No loans are known of that reader"),
        "/leave" if visit.get("to") != "/about" => redirect("/"),
        "/me" => page("<p>You have borrowed two books"),
        "/health" => page("<p>All parts of the service are well."),
        "/.env" | "/files/" => status(403, "Forbidden"),
        _ => return None,
    })
}

/// The weak site after its first scan.
struct Library {
    app: App,
    change: Arc<Mutex<AnyChange>>,
    first: Report,
}

impl Library {
    async fn scanned() -> Self {
        let change: Arc<Mutex<AnyChange>> = Arc::new(Mutex::new(Arc::new(|_| None)));
        let current = change.clone();
        let app = App::start(move |visit| {
            let change = current.lock().unwrap().clone();
            change(visit).unwrap_or_else(|| weak(visit))
        })
        .await;
        let first = scan(Self::plan_for(&app)).await;
        Self { app, change, first }
    }

    fn plan_for(app: &App) -> Plan {
        let custom = CustomCheck {
            name: "Debugging is on".into(),
            path: "/health".into(),
            must_not_contain: vec!["debug=on".into()],
            ..CustomCheck::default()
        };
        let checks = Some(PLANTED.map(|(check, _)| check.into()).into());
        Plan { checks, custom_checks: vec![custom], ..plan(&app.url("/")) }
    }

    fn plan(&self) -> Plan {
        let open_findings = self.first.findings.iter().cloned().filter_map(OpenFinding::of).collect();
        Plan { open_findings, ..Self::plan_for(&self.app) }
    }

    fn set(&self, change: impl Fn(&Visit) -> Option<Response> + Send + Sync + 'static) {
        *self.change.lock().unwrap() = Arc::new(change);
    }

    async fn retest(&self, check: &str) -> Report {
        let finding = self.first.one(check);
        let open_findings = OpenFinding::of(finding.clone()).into_iter().collect();
        scan(Plan { retest: finding.spot.clone(), open_findings, ..self.plan() }).await
    }

    /// What a rescan, and a retest, make of the check's finding.
    async fn results(&self, check: &str) -> [Option<Recheck>; 2] {
        [scan(self.plan()).await, self.retest(check).await]
            .map(|report| result(&report, self.first.one(check)))
    }
}

/// `None` if it was seen again.
fn result(report: &Report, finding: &Finding) -> Option<Recheck> {
    match report.outcome.rechecks.get(&finding.fingerprint)? {
        Recheck::Fixed(_) if report.outcome.status != Ending::Completed => {
            Some(Recheck::NotRetested(report.outcome.reason.clone()?))
        }
        other => Some(other.clone()),
    }
}

#[tokio::test]
async fn each_repair_is_shown_by_a_scan_and_by_a_retest() {
    let library = Library::scanned().await;
    assert!(scan(library.plan()).await.outcome.rechecks.is_empty());
    library.set(repaired);
    let rescan = scan(library.plan()).await;

    for (check, _) in PLANTED {
        for report in [&rescan, &library.retest(check).await] {
            let result = result(report, library.first.one(check));
            assert!(matches!(result, Some(Recheck::Fixed(_))), "{check}: {result:?}");
        }
    }
}

#[tokio::test]
async fn no_way_of_breaking_the_site_or_the_page_fixes_a_finding_or_excuses_it() {
    let breakages: [(&str, Breakage); 7] = [
        ("404", |_| status(404, "no")),
        ("403", |_| status(403, "Forbidden")),
        ("500", |_| status(500, "Oops")),
        ("503", |_| status(503, "Unavailable")),
        ("maintenance", |_| page("<p>We will be back shortly")),
        ("login", |_| redirect("/login")),
        ("cut", |_| page(format!("<!--{}", "x ".repeat(3000)))),
    ];
    let library = Library::scanned().await;
    let mut faults = Vec::new();
    for (name, broken) in breakages {
        for is_whole in [true, false] {
            library.set(move |visit| {
                (is_whole || PLANTED.iter().any(|(_, path)| *path == visit.path)).then(|| broken(visit))
            });
            let mut plan = library.plan();
            plan.limits.response_bytes = 4096;
            let rescan = scan(plan).await;
            for (check, _) in PLANTED {
                // A file may be refused in any way, and nothing has ever linked to the custom check's page.
                let is_repair = !is_whole
                    && ((FILES.contains(&check) && ["404", "403", "login"].contains(&name))
                        || (check, name) == ("custom", "404"));
                for (how, report) in [("scan", &rescan), ("retest", &library.retest(check).await)] {
                    let result = result(report, library.first.one(check));
                    if !is_repair && !matches!(result, Some(Recheck::NotRetested(_))) {
                        faults.push(format!("{check} by {how}, {name}, whole site: {is_whole}: {result:?}"));
                    }
                }
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[tokio::test]
async fn a_notice_in_the_sites_own_layout_is_no_refusal() {
    let library = Library::scanned().await;
    for is_everywhere in [true, false] {
        library.set(move |visit| match is_everywhere || visit.path == "/" {
            true => Some(home(&[])),
            false => Some(status(404, "no")),
        });
        for check in FILES {
            let results = library.results(check).await;
            assert!(
                results.iter().all(|it| matches!(it, Some(Recheck::NotRetested(_)))),
                "{check}: {results:?}"
            );
        }
    }
}

#[tokio::test]
async fn removal_is_a_repair_and_is_given_as_the_reason() {
    let removals: [(&str, &str, Change); 5] = [
        ("path-traversal", "nothing links to it", |visit| match visit.path.as_str() {
            "/" => Some(home(&[&MENU[..3], &MENU[4..]].concat())),
            path => (path == "/manual").then(|| status(410, "Gone")),
        }),
        ("reflected-xss", "no longer shows the input", |visit| {
            (visit.path == "/item/1").then(|| page("<h1>An atlas of the northern seas</h1><p>"))
        }),
        ("cookie-httponly", "no longer sets the cookie", |visit| {
            (visit.path == "/basket").then(|| page("<p>Your basket is empty"))
        }),
        ("directory-listing", "refuses it", |visit| {
            (visit.path == "/files/").then(|| status(403, "Forbidden"))
        }),
        ("exposed-env", "first page", |visit| (visit.path == "/.env").then(|| home(&MENU))),
    ];
    let library = Library::scanned().await;
    for (check, reason, removal) in removals {
        library.set(removal);
        for result in library.results(check).await {
            assert!(
                matches!(&result, Some(Recheck::Fixed(Some(it))) if it.contains(reason)),
                "{check}: {result:?}"
            );
        }
    }
}

#[tokio::test]
async fn a_change_that_only_hides_the_vulnerability_is_named() {
    let disguises: [(&str, &str, Change); 4] = [
        ("reflected-xss", "server error", |visit| {
            visit.get("q").contains(['<', '"']).then(|| status(500, "Oops"))
        }),
        ("sql-injection", "no longer has \"go\"", |visit| match visit.path.as_str() {
            "/desk" => Some(page(DESK.replace(" name=go", ""))),
            _ => repaired(visit).filter(|_| visit.path == "/loans"),
        }),
        ("sql-injection", "no longer answers as it did", |visit| {
            (visit.path == "/loans").then(|| page("<p>Formulaire refusé, veuillez recommencer"))
        }),
        ("reflected-xss", "still leads to it", |visit| (visit.path == "/item/1").then(|| status(404, "no"))),
    ];
    let library = Library::scanned().await;
    for (check, reason, disguise) in disguises {
        library.set(disguise);
        for result in library.results(check).await {
            assert!(
                matches!(&result, Some(Recheck::NotRetested(it)) if it.contains(reason)),
                "{check}: {result:?}"
            );
        }
    }
}

#[tokio::test]
async fn a_finding_that_the_crawl_no_longer_comes_to_is_still_retested() {
    let library = Library::scanned().await;
    library.set(|visit| (visit.path == "/").then(|| home(&[])));
    let rescan = scan(library.plan()).await;

    assert_eq!(rescan.outcome.rechecks, [].into());
    assert_eq!(rescan.findings.len(), library.first.findings.len());
}

#[tokio::test]
async fn a_scan_answers_only_for_what_its_settings_cover() {
    let library = Library::scanned().await;
    let narrowed = [
        Plan { depth: Depth::Quick, ..library.plan() },
        Plan { checks: Some(vec!["csp".into()]), ..library.plan() },
        Plan { paths: PathRules::new(&[], &["/manual".into()]).unwrap(), ..library.plan() },
        Plan { paths: PathRules::new(&[], &["param:file".into()]).unwrap(), ..library.plan() },
    ];
    for plan in narrowed {
        let result = result(&scan(plan).await, library.first.one("path-traversal"));
        assert!(matches!(result, Some(Recheck::NotCovered(_))), "{result:?}");
    }
}

#[tokio::test]
async fn a_custom_check_whose_defaults_have_been_filled_in_still_fixes_its_finding() {
    let library = Library::scanned().await;
    library.set(repaired);
    let mut plan = library.plan();
    plan.custom_checks[0].method = Some("GET".into());
    plan.custom_checks[0].severity = Some(Severity::Medium);

    assert_eq!(result(&scan(plan).await, library.first.one("custom")), Some(Recheck::Fixed(None)));
}
