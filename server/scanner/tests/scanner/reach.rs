//! Targets that respond without letting the scan reach the application, and healthy sites that resemble them.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use axum::response::{IntoResponse, Response};
use parapet_scanner::{CoverageStatus, Ending::Incomplete};

use crate::{
    app::{escape, html, links, redirect, status},
    report::scan_app,
};

const PAGES: [&str; 3] = ["/s?q=1", "/t?q=1", "/u?q=1"];
const LOGIN_FORM: &str = "<form method=post action=/login><input name=u><input type=password name=p></form>";

#[tokio::test]
async fn a_target_that_refuses_every_page_halfway_is_incomplete() {
    let deaths: [fn() -> Response; 3] = [|| status(404, ""), || redirect("/maint"), || status(500, "")];
    for death in deaths {
        for (lifetime, home_survives) in [(5, false), (12, false), (12, true), (22, true)] {
            let served = AtomicU32::new(0);
            let report = scan_app("/", move |visit| {
                let is_dead = served.fetch_add(1, Relaxed) >= lifetime;
                match visit.path.as_str() {
                    "/maint" => html("Back soon"),
                    "/" if home_survives || !is_dead => links(PAGES),
                    _ if is_dead => death(),
                    _ => html(escape(visit.get("q"))),
                }
            });
            report.await.assert_ended(Incomplete, "went down");
        }
    }
}

#[tokio::test]
async fn an_input_whose_page_dies_under_its_probes_is_not_tested() {
    let served = AtomicU32::new(0);
    let report = scan_app("/", move |visit| match visit.path.as_str() {
        "/s" if served.fetch_add(1, Relaxed) < 3 => html("Results"),
        "/s" => status(404, ""),
        _ => links(["/s?q=1"]),
    })
    .await;
    report.assert_ended(Incomplete, "went down");
    assert!(!report.has_entry("sql-injection", CoverageStatus::Tested));
}

#[tokio::test]
async fn one_open_page_does_not_compensate_for_a_closed_or_broken_application() {
    for code in [401, 403, 500, 503] {
        for pages in [&PAGES[..], &PAGES[..1], &["/a", "/b", "/c"]] {
            let report =
                scan_app("/", move |visit| if visit.path == "/" { links(pages) } else { status(code, "") });
            report.await.assert_ended(Incomplete, &code.to_string());
        }
    }
    let health = scan_app("/", |visit| match visit.path.as_str() {
        "/robots.txt" => "Allow: /health".into_response(),
        "/health" => html("ok"),
        _ => status(401, ""),
    });
    health.await.assert_ended(Incomplete, "401");
    let wall =
        scan_app("/", |visit| if visit.path == "/login" { html(LOGIN_FORM) } else { redirect("/login") });
    wall.await.assert_ended(Incomplete, "no credentials");
}

#[tokio::test]
async fn a_public_site_with_closed_or_broken_corners_is_complete() {
    let sites: [&[&str]; 5] = [
        &["/admin", "/account"],
        &["/broken"],
        &["/status/500", "/status/503", "/status/401"],
        &["/s?q=1", "/admin?tab=1", "/account", "/broken?id=1"],
        &["/about", "/admin?tab=1"],
    ];
    for (pages, header) in sites.into_iter().flat_map(|pages| [(pages, ""), (pages, LOGIN_FORM)]) {
        let report = scan_app("/", move |visit| match visit.path.as_str() {
            "/" => links(pages),
            "/admin" => status(403, ""),
            "/account" => redirect("/login"),
            "/broken" => status(500, ""),
            path => match path.strip_prefix("/status/") {
                Some(code @ ("500" | "503" | "401")) => status(code.parse().unwrap(), ""),
                Some(_) => status(400, ""),
                None => html(format!("{header} A page")),
            },
        });
        report.await.assert_completed();
    }
}

#[tokio::test]
async fn a_form_that_never_accepts_a_request_is_not_tested_unless_it_shows_a_vulnerability() {
    const FORM: &str = "<form method=post action=/s><input name=q></form>";
    for code in [400, 415, 422, 500] {
        let report =
            scan_app("/", move |visit| if visit.path == "/" { html(FORM) } else { status(code, "No") }).await;
        assert!(
            report.explains("/s", "refused harmless values")
                && !report.has_entry("reflected-xss", CoverageStatus::Tested)
        );
    }
    let echo =
        scan_app("/", |visit| if visit.path == "/" { html(FORM) } else { status(422, visit.get("q")) }).await;
    echo.one("reflected-xss");
    assert!(!echo.explains("/s", "refused harmless values"));
}

#[tokio::test]
async fn routes_that_share_a_shape_are_each_probed_or_listed() {
    for pages in
        [["/how-to-find-us?q=x", "/search-all-our-products?q=x"], ["/i?p=about&q=x", "/i?p=search&q=x"]]
    {
        let report = scan_app("/", move |visit| match visit.target.contains("search") {
            true => html(visit.get("q")),
            false => links(pages),
        });
        report.await.one("reflected-xss");
    }
    let forms: String =
        ('a'..='h').map(|it| format!("<form action=/find-a-store-{it}><input name=q></form>")).collect();
    assert!(scan_app("/", move |_| html(&forms)).await.explains("/{slug}", "not probed"));
}

#[tokio::test]
async fn links_outside_the_targets_path_are_listed() {
    let report = scan_app("/home", |_| links(["/s?q=x", "/logo.png"])).await;
    assert!(report.explains("/s", "outside the scope") && !report.explains("/logo.png", "outside the scope"));
}

#[tokio::test]
async fn a_static_link_beside_an_empty_frame_does_not_stand_in_for_the_application() {
    let site = |root: &'static str| {
        scan_app("/", move |visit| match visit.path.as_str() {
            "/" => html(format!(
                "<div id=root>{root}</div><a href=/privacy>Privacy</a><script src=/app.js></script>"
            )),
            _ => html("We keep nothing."),
        })
    };
    site("").await.assert_ended(Incomplete, "needs a browser");
    site("<h1>Our pottery</h1>").await.assert_completed();
}

#[tokio::test]
async fn pages_that_have_all_become_one_notice_are_missed() {
    let reach = async |is_closed: bool| {
        let report = scan_app("/", move |visit| match visit.path.as_str() {
            "/" => links(["/maps?q=1", "/music?q=1", "/films?q=1", "/games?q=1"]),
            _ if visit.get("q").is_empty() => status(404, ""),
            _ if is_closed => html("This section is closed for now"),
            path => html(format!("All about {path}")),
        });
        report.await.outcome.reach.unwrap()
    };
    let open = reach(false).await;
    let closed = reach(true).await;

    let shortfall = closed.incomplete_reason(Some(&open), false).unwrap();
    assert!(shortfall.ends_with("Missing: GET /films, GET /games, GET /music."), "{shortfall}");
    assert_eq!(closed.incomplete_reason(Some(&closed), false), None);
}
