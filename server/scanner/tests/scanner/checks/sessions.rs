//! What is taken for a session and for a forgeable form, and cross-origin rules that only a POST shows.

use serde_json::json;

use super::bench::{alone, only, tells_apart};
use crate::{
    app::{App, html, json, links, redirect, with},
    report::{scan, signed_in},
};

#[tokio::test]
async fn a_cookie_that_tests_for_support_is_no_session() {
    for (cookie, is_session) in
        [("session_test=1", false), ("auth_probe=Cookies%20work", false), ("session=k3J9x0qLmZ", true)]
    {
        let report =
            alone("cookie-httponly", "/", move |_| with(html("<p>Welcome"), &[("set-cookie", cookie)])).await;
        assert_eq!(report.findings.len(), usize::from(is_session), "{cookie}");
    }
}

#[tokio::test]
async fn a_search_by_post_is_not_forgeable() {
    let app = App::start(|visit| match (visit.header("cookie"), visit.method.as_str()) {
        ("", _) => redirect("/login"),
        (_, "POST") => redirect("/"),
        _ => html("<form method=post action=/find><input name=q><button>Search</button></form><a href=/logout>Sign out</a>"),
    })
    .await;
    let credentials = json!({"header_name": "Cookie", "header_value": "sid=k3J9x0qLmZ"});
    scan(signed_in(only("csrf", &app.url("/")), credentials)).await.assert_clean("csrf");
}

#[tokio::test]
async fn an_id_that_is_carried_to_every_page_is_a_session_and_a_talks_is_not() {
    const ID: &str = "9f8e7d6c5b4a39281706";
    let report = tells_apart("session-in-url", "/", |_, is_weak| {
        let carried = if is_weak { format!("?session_id={ID}") } else { String::new() };
        links([format!("/talk?session_id={ID}"), format!("/news{carried}"), format!("/help{carried}")])
    })
    .await;
    assert!(!format!("{:?}", report.findings).contains(ID));
}

#[tokio::test]
async fn a_user_called_admin_is_no_administrative_data() {
    tells_apart("admin-data", "/", |visit, is_weak| match visit.path.as_str() {
        "/" => links([if is_weak { "/api/admin/users" } else { "/api/users/admin" }]),
        _ => json(200, json!([{"name": "ann", "email": "ann@shop.test"}])),
    })
    .await;
}

#[tokio::test]
async fn cross_origin_rules_that_only_a_post_shows_are_found() {
    let report = tells_apart("cors", "/", |visit, is_weak| match visit.method.as_str() {
        "POST" if is_weak => with(
            json(200, json!([])),
            &[
                ("access-control-allow-origin", visit.header("origin")),
                ("access-control-allow-credentials", "true"),
            ],
        ),
        "POST" => json(200, json!([])),
        _ => html("<p>Orders<script>axios.post('/search', {q: box.value})</script>"),
    })
    .await;
    assert!(report.one("cors").evidence.summary.ends_with("shows a signed-in visitor."));
}
