//! Logins that take more than one form with a name and a password.

use axum::response::Response;
use parapet_scanner::Ending::Incomplete;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::{
    app::{App, Visit, html, json, links, redirect, status, with},
    browser::in_browser,
    checks::single_check::only,
    report::{quick, scan, signed_in},
};

fn ann(more: Value) -> Value {
    let mut fields = json!({"login_url": "/door", "username": "ann", "password": "open sesame"});
    fields.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    fields
}

fn let_in() -> Response {
    with(redirect("/"), &[("set-cookie", "member=0123456789; Path=/")])
}

/// `login_pages` handles every request under `/door`.
async fn club(login_pages: impl Fn(&Visit) -> Response + Send + Sync + 'static) -> App {
    App::start(move |visit| match visit.path.as_str() {
        path if path.starts_with("/door") => login_pages(visit),
        _ if !visit.header("cookie").contains("member=0123456789") => redirect("/door"),
        "/" => links(["/logout", "/lounge"]),
        "/lounge" => html("<p>The lounge <a href=/logout>Sign out</a>"),
        _ => status(404, ""),
    })
    .await
}

#[tokio::test]
async fn the_name_and_the_password_may_be_on_separate_pages() {
    let app = club(|visit| match (visit.get("email"), visit.get("who"), visit.get("secret")) {
        (_, "ann", "open sesame") => let_in(),
        ("ann", ..) | (_, "ann", _) => html(
            "<form method=post action=/door/two><input type=hidden name=who value=ann><input type=password name=secret></form>",
        ),
        _ => html("<form method=post action=/door><input name=email><button>Next</button></form>"),
    })
    .await;
    let with_fields = |more| scan(signed_in(quick(&app.url("/")), ann(more)));
    with_fields(json!({})).await.assert_completed();
    assert!(app.saw("/lounge"));
    with_fields(json!({"username": "bob"})).await.assert_ended(Incomplete, "did not ask for a password");
    with_fields(json!({"password": "wrong"})).await.assert_ended(Incomplete, "showed the login form again");
}

#[tokio::test]
async fn a_json_login_that_rejects_a_form_with_401_gets_email_and_further_fields() {
    let app = club(|visit| match visit.json() {
        sent if sent == json!({"email": "ann", "password": "open sesame", "client_id": "web", "grant_type": "password"}) => {
            with(json(200, json!({})), &[("set-cookie", "member=0123456789; Path=/")])
        }
        _ => json(401, json!({})),
    })
    .await;
    let with_fields = |more| scan(signed_in(quick(&app.url("/")), ann(more)));
    with_fields(json!({})).await.assert_ended(Incomplete, "further fields");
    for fields in ["client_id=web&grant_type=password", "client_id=web\r\ngrant_type=password\r\n"] {
        let report = with_fields(json!({"login_fields": fields})).await;
        report.assert_completed();
        assert!(report.explains("/door", "The login is not probed"));
    }
}

#[tokio::test]
async fn the_login_is_probed_without_one_failure_for_the_real_user() {
    let app = club(|visit| match (visit.get("user"), visit.get("pass")) {
        ("ann", "open sesame") => let_in(),
        (user, _) => html(format!(
            "<p>{user}<form method=post><input name=user><input type=password name=pass></form>"
        )),
    })
    .await;
    let report = scan(signed_in(only("reflected-xss", &app.url("/")), ann(json!({})))).await;
    assert_eq!(report.one("reflected-xss").parameter.as_deref(), Some("user"));
    let is_failure =
        |visit: &Visit| visit.get("user").starts_with("ann") && visit.get("pass") != "open sesame";
    assert!(!app.visits().iter().any(is_failure));
}

#[tokio::test]
async fn a_digest_challenge_is_answered_for_each_request() {
    let app = App::start(|visit| {
        let header = visit.header("authorization").trim_start_matches("Digest");
        let get = |name: &str| {
            let mut pairs = header.split(',').filter_map(|pair| pair.trim().split_once('='));
            pairs.find(|(other, _)| *other == name).map_or("", |(_, value)| value.trim_matches('"'))
        };
        let hash = |parts: &[&str]| hex::encode(Sha256::digest(parts.join(":")));
        let user = hash(&["ann", "club", "open sesame"]);
        let target = hash(&[&visit.method, &visit.target]);
        match get("response") == hash(&[&user, "n0nce", get("nc"), get("cnonce"), "auth", &target]) {
            true => links(["/lounge?seat=1"]),
            false => with(
                status(401, ""),
                &[(
                    "www-authenticate",
                    r#"Digest realm="club", nonce="n0nce", qop="auth", algorithm=SHA-256"#,
                )],
            ),
        }
    })
    .await;
    let with_password = |password| json!({"login_type": "digest", "username": "ann", "password": password});
    let report = scan(signed_in(quick(&app.url("/")), with_password("open sesame"))).await;
    report.assert_completed();
    assert!(app.saw("/lounge") && !report.json().contains("sesame"));
    scan(signed_in(quick(&app.url("/")), with_password("wrong"))).await.assert_ended(Incomplete, "401");
    scan(signed_in(quick(&app.url("/")), ann(json!({}))))
        .await
        .assert_ended(Incomplete, "asks for HTTP digest authentication. Use that kind of login");
}

const RENDERED_LOGIN: &str = r#"<div id=box></div><script>
    const send = () => fetch('/door/in', {method: 'POST', body: new URLSearchParams({t: t.value, u: u.value, p: p.value})})
        .then(() => location = '/');
    const draw = () => box.innerHTML = '<input id=t value=north><input id=u autocomplete=username><input id=p type=password><button id=go onclick=send()>Sign in</button>';
    if (location.hash == '#/staff') draw(); else box.innerHTML = '<span id=more onclick=draw()>Other ways</span>';
    </script>"#;

async fn club_of(tenant: &'static str) -> App {
    club(move |visit| match ["t", "u", "p"].map(|name| visit.get(name)) {
        sent if sent == [tenant, "ann", "open sesame"] => let_in(),
        _ if visit.method == "POST" => status(401, ""),
        _ => html(RENDERED_LOGIN),
    })
    .await
}

#[tokio::test]
async fn the_fragment_of_a_login_url_reaches_the_browser() {
    let app = club_of("north").await;
    let plan = signed_in(in_browser(&app.url("/"), &["csp"]), ann(json!({"login_url": "/door#/staff"})));
    scan(plan).await.assert_completed();
    assert!(app.saw("/lounge"));
}

#[tokio::test]
async fn a_recording_is_replayed_with_the_stored_name_and_password() {
    let app = club_of("south").await;
    let with_first_click = |selector: &str| {
        let steps = json!([
            {"type": "setViewport", "width": 800, "height": 600},
            {"type": "navigate", "url": "https://staging.test/door"},
            {"type": "click", "selectors": [["#gone"], [selector]]},
            {"type": "change", "selectors": [["#t"]], "value": "south"},
            {"type": "change", "selectors": [["xpath///*[@id=\"u\"]"]], "value": "someone"},
            {"type": "change", "selectors": [["#p"]], "value": "recorded-secret"},
            {"type": "click", "selectors": [["aria/Sign in"]]},
        ]);
        let fields = ann(json!({"login_recording": json!({"title": "Login", "steps": steps}).to_string()}));
        scan(signed_in(in_browser(&app.url("/"), &["csp"]), fields))
    };
    let report = with_first_click("text/Other ways").await;
    report.assert_completed();
    assert!(
        app.saw("/lounge") && !format!("{:?}{}", app.visits(), report.json()).contains("recorded-secret")
    );
    with_first_click("#renamed").await.assert_ended(Incomplete, "Record the login again");
}
