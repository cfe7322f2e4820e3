//! Probes that get a redirect in response.

use url::form_urlencoded::byte_serialize;

use crate::{
    app::{App, escape, html, redirect, status, with},
    report::{plan, scan, scan_app},
};

#[tokio::test]
async fn a_probe_is_followed_to_the_page_that_shows_it() {
    for (method, code) in [("get", 301), ("get", 302), ("post", 303), ("post", 307), ("post", 308)] {
        for is_escaped in [false, true] {
            let report = scan_app("/", move |visit| match visit.path.as_str() {
                "/" => html(format!("<form method={method} action=/s><input name=q></form>")),
                "/s" if code >= 307 => with(status(code, ""), &[("location", "/s/")]),
                "/s" => {
                    let query: String = byte_serialize(visit.get("q").as_bytes()).collect();
                    with(status(code, ""), &[("location", &format!("/s/?q={query}"))])
                }
                _ if is_escaped => html(escape(visit.get("q"))),
                _ => html(visit.get("q")),
            })
            .await;
            report.assert_completed();
            if is_escaped {
                report.assert_clean("reflected-xss");
            } else {
                let finding = report.one("reflected-xss");
                assert!(
                    finding.method.eq_ignore_ascii_case(method) && finding.evidence.curl.contains(" -L ")
                );
            }
        }
    }
}

#[tokio::test]
async fn a_probe_is_not_followed_into_harm_or_out_of_the_scope() {
    let other = App::start(|_| html("elsewhere")).await;
    for to in ["/app/logout", "/app/exit", "/outside", &other.url("/app/")].map(String::from) {
        let app = App::start(move |visit| match visit.path.as_str() {
            "/app/s" => with(status(307, ""), &[("location", &to)]),
            _ => {
                html("<a href=/app/exit>Log me out</a><form method=post action=/app/s><input name=q></form>")
            }
        })
        .await;
        assert!(scan(plan(&app.url("/app/"))).await.explains("/app/s", "refused harmless values"));
        assert!(!app.saw("/app/logout") && !app.saw("/app/exit") && !app.saw("/outside"));
    }
    assert_eq!(other.visits().len(), 0);
}

#[tokio::test]
async fn an_open_redirect_is_found_behind_a_corrected_url() {
    let report = scan_app("/", |visit| match visit.path.as_str() {
        "/go" => with(status(308, ""), &[("location", "/go/")]),
        "/go/" => redirect(visit.get("next")),
        _ => html("<form method=post action=/go><input name=next value=/home></form>"),
    });
    report.await.one("open-redirect");
}
