//! Pages that the same code serves are sampled, and pages that only look alike are not.

use axum::response::Response;

use crate::{
    app::{App, Visit, escape, html, links, status},
    checks::bench::only,
    report::{Report, scan},
};

const XSS: &str = "reflected-xss";

async fn scan_for_xss(handler: impl Fn(&Visit) -> Response + Send + Sync + 'static) -> (App, Report) {
    let app = App::start(handler).await;
    let report = scan(only(XSS, &app.url("/"))).await;
    report.assert_completed();
    (app, report)
}

fn word(number: usize) -> String {
    format!("{number:03}").bytes().map(|digit| char::from(digit - b'0' + b'k')).collect()
}

#[tokio::test]
async fn numbered_pages_that_are_built_differently_are_each_tested() {
    let (_, report) = scan_for_xss(|visit| match visit.path.strip_prefix("/Report").map(str::parse) {
        Some(Ok(number)) => {
            let field = word(number);
            html(format!("<form><input name={field}></form><p>{}", visit.get(&field)))
        }
        _ if visit.path == "/" => links((1..=20).map(|number| format!("/Report{number:05}"))),
        _ => status(404, ""),
    })
    .await;
    assert_eq!(report.found(XSS).len(), 20);
}

#[tokio::test]
async fn each_entry_of_a_menu_is_a_page_however_alike_they_look() {
    let (_, report) = scan_for_xss(|visit| {
        let screen = escape(visit.get("screen"));
        let menu: String = (1..=12).map(|it| format!("<a href='/?screen={it}'>{}</a>", word(it))).collect();
        let term = if screen == "11" { visit.get("q").into() } else { escape(visit.get("q")) };
        let form = format!("<form><input type=hidden name=screen value='{screen}'><input name=q></form>");
        html(format!("{menu}<h1>Screen {screen}</h1>{form}<p>{term}"))
    })
    .await;
    assert!(report.one(XSS).url.contains("screen=11"));
}

/// Projects that are addressed by name, each with the same views and numbered tickets.
fn forge(projects: usize, visit: &Visit) -> Response {
    const VIEWS: [&str; 6] = ["tickets", "releases", "people", "wiki", "history", "labels"];
    let is_project = |name: &str| (0..projects).any(|it| word(it) == name);
    match visit.path.split('/').skip(1).collect::<Vec<_>>()[..] {
        [""] => links((0..projects).map(|it| format!("/p/{}", word(it)))),
        ["p", name] if is_project(name) => {
            let views = VIEWS.map(|view| format!("<a href=/p/{name}/{view}>{view}</a>"));
            html(format!("<h1>{name}</h1>{}", views.concat()))
        }
        ["p", name, "tickets"] if is_project(name) => {
            links((1..=projects).map(|number| format!("/p/{name}/tickets/{number}")))
        }
        ["p", name, "tickets", _] if is_project(name) => html("<h1>A ticket</h1><p>It is open"),
        ["p", name, view] if is_project(name) && VIEWS.contains(&view) => {
            let term = if view == "wiki" { visit.get("q").into() } else { escape(visit.get("q")) };
            html(format!("<h1>{view}</h1><form><input name=q></form><p>{term}"))
        }
        _ => status(404, ""),
    }
}

#[tokio::test]
async fn ten_times_the_records_cost_little_more_and_their_flaw_is_one_finding() {
    let mut requests = Vec::new();
    for projects in [20, 200] {
        let (app, report) = scan_for_xss(move |visit| forge(projects, visit)).await;
        assert!(report.one(XSS).url.contains("/wiki"));
        requests.push(app.visits().len());
    }
    assert!(2 * requests[1] <= 3 * requests[0], "{requests:?}");
}

#[tokio::test]
async fn named_pages_that_share_a_layout_but_no_views_are_each_tested() {
    let (_, report) = scan_for_xss(|visit| match visit.path.strip_prefix("/tools/") {
        Some(name) => {
            let term = if name == word(7) { visit.get("q").into() } else { escape(visit.get("q")) };
            html(format!("<h1>{}</h1><form><input name=q></form><p>{term}", escape(name)))
        }
        None => links((0..8).map(|it| format!("/tools/{}", word(it)))),
    })
    .await;
    assert!(report.one(XSS).url.contains(&word(7)));
}
