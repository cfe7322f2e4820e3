//! Scripts that turn a part of the address into code, and their near misses.

use std::convert::Infallible;

use axum::{body::Body, response::Response};
use futures::stream;
use parapet_scanner::Plan;

use super::in_browser;
use crate::{
    app::{App, html, links, status},
    report::scan,
};

const PAGES: [(&str, &str); 7] = [
    ("/markup", "out.innerHTML = decodeURIComponent(location.hash.slice(1))"),
    (
        "/asked",
        "document.write('<a title=\"' + new URLSearchParams(location.search).get('name') + '\">hi</a>')",
    ),
    ("/code", "eval(\"window.tab = '\" + decodeURIComponent(location.hash.slice(1)) + \"'\")"),
    (
        "/destination",
        "const next = new URLSearchParams(location.search).get('next'); if (next) location.href = next",
    ),
    ("/text", "out.textContent = decodeURIComponent(location.hash.slice(1))"),
    ("/encoded", "out.innerHTML = encodeURIComponent(location.hash)"),
    ("/unread", "out.innerHTML = '<b>Hello</b>'"),
];

#[tokio::test]
async fn only_what_ran_in_the_browser_is_reported_and_a_retest_runs_it_again() {
    let app = App::start(|visit| match PAGES.iter().find(|(path, _)| visit.path == *path) {
        Some((_, script)) => {
            html(format!("<h1>A page with a script</h1><div id=out></div><script>{script}</script>"))
        }
        None => links(PAGES.map(|(path, _)| path)),
    })
    .await;
    let report = scan(in_browser(&app.url("/"), &["dom-xss"])).await;

    report.assert_completed();
    let mut paths: Vec<_> = report
        .found("dom-xss")
        .iter()
        .map(|it| url::Url::parse(&it.url).unwrap().path().to_owned())
        .collect();
    paths.sort();
    assert_eq!(paths, ["/asked", "/code", "/destination", "/markup"]);
    let first = report.found("dom-xss")[0];
    let again = scan(Plan { retest: first.spot.clone(), ..in_browser(&app.url("/"), &[]) }).await;
    assert_eq!(again.one("dom-xss").fingerprint, first.fingerprint);
}

#[tokio::test]
async fn a_page_that_is_still_loading_when_the_wait_ends_is_listed() {
    let app = App::start(|visit| match visit.path.as_str() {
        "/" => html("<h1>A page whose content comes late</h1><script>fetch(atob('L2xhdGU='))</script>"),
        "/late" => Response::new(Body::from_stream(stream::pending::<Result<String, Infallible>>())),
        _ => status(404, "no"),
    })
    .await;
    let report = scan(in_browser(&app.url("/"), &["csp"])).await;
    assert!(report.explains("/", "still loading in the browser"), "{:#?}", report.ledger);
}
