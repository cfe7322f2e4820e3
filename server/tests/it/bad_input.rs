//! Bad input gets a 4xx that names the cause and uses no quota. Untidy input works as clean input does.

use reqwest::Method;
use serde_json::json;

use crate::support::{App, DownTarget, Reply};

#[apply(on_both_stores)]
async fn a_bad_scan_request_is_refused_by_field_on_every_route_and_uses_no_quota(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let down = DownTarget::new();
    let admin = app.admin().await;
    let (key, _) = admin.key(&["scan:run"]).await;
    let url = down.url();
    for (body, field) in [
        (json!({}), "target"),
        (json!([url]), "body"),
        (json!({"target": null}), "target"),
        (json!({"target": 7}), "target"),
        (json!({"target": "  "}), "target"),
        (json!({"target": "file:///etc/passwd"}), "target"),
        (json!({"target": "http://"}), "target"),
        (json!({"target": format!("{url}\0")}), "target"),
        (json!({"target": format!("{url}{}", "a".repeat(100_000))}), "target"),
        (json!({"target": url.replace("//", "//user:hunter2@")}), "target"),
        (json!({"target": url, "depth": "deep"}), "depth"),
        (json!({"target": url, "dpeth": "quick"}), "dpeth"),
        (json!({"target": url, "auth": "hunter2"}), "auth"),
        (json!({"target": url, "auth": {"token": ""}}), "auth.token"),
        (json!({"target": url, "auth": {"token": null}}), "auth.token"),
        (json!({"target": url, "auth": {"username": null, "password": null}}), "auth.username"),
        (json!({"target": url, "auth": {"tokn": "hunter2"}}), "auth.tokn"),
        (json!({"target": url, "auth": {"token": "hunter2\r\nX-Injected: 1"}}), "auth.token"),
        (json!({"target": url, "auth": {"header_name": "X-Key"}}), "auth.header_value"),
        (
            json!({"target": url, "auth": {"header_name": "X Key", "header_value": "hunter2"}}),
            "auth.header_name",
        ),
        (json!({"target": url, "auth": {"login_url": url, "username": "a"}}), "auth.password"),
    ] {
        for (client, path) in
            [(&admin, "/pentest/scan-stream"), (&admin, "/security/scans"), (&key, "/webhook/scan")]
        {
            let reply = client.post(path, body.clone()).await;
            let detail = reply.refusal(422, "invalid_field");
            assert!(detail.starts_with(&format!("{field}: ")), "{field}: {detail}");
            assert!(!detail.contains("hunter2") && detail.len() < 1000, "{detail}");
        }
    }
    let low = key.post("/webhook/scan", json!({"target": url, "fail_on": "low"})).await;
    assert!(low.refusal(422, "invalid_field").contains("critical, high, medium, never"));
    assert_eq!((admin.scans_today().await, admin.all("/security/scans").await), (0, json!([])));
}

#[apply(on_both_stores)]
async fn a_body_that_is_not_json_or_too_large_is_refused(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    let deep = "[".repeat(100_000);
    for path in ["/auth/login", "/pentest/scan-stream", "/orgs/1/api-keys"] {
        for body in [b"".as_slice(), b"{", b"email=a", b"{\"a\": \"\xff\"}", b"{} {}", deep.as_bytes()] {
            admin.post_bytes(path, body).await.refusal(400, "malformed_json");
        }
        admin.post_bytes(path, vec![b' '; 1024 * 1024 + 1]).await.refusal(413, "body_too_large");
    }
}

#[apply(on_both_stores)]
async fn bad_names_queries_and_ids_are_refused(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    for (path, body, field) in [
        ("/auth/login", json!({"email": "a@example.com"}), "password"),
        ("/auth/login", json!({"email": " ", "password": "x"}), "email"),
        ("/auth/refresh", json!({"refreshToken": "x"}), "refreshToken"),
        ("/orgs/1/api-keys", json!({"name": "", "scopes": ["scan:run"]}), "name"),
        ("/orgs/1/api-keys", json!({"name": "a\0b", "scopes": ["scan:run"]}), "name"),
        ("/orgs/1/api-keys", json!({"name": "a".repeat(101), "scopes": ["scan:run"]}), "name"),
        ("/orgs/1/api-keys", json!({"name": "CI", "scopes": []}), "scopes"),
        ("/orgs/1/api-keys", json!({"name": "CI", "scopes": ["scan:run", "root"]}), "scopes[1]"),
    ] {
        let reply = admin.post(path, body).await;
        assert!(reply.refusal(422, "invalid_field").starts_with(&format!("{field}: ")), "{}", reply.text);
    }
    for query in [
        "limit=0",
        "limit=201",
        "limit=ten",
        "limit=1&limit=2",
        "cursor=%00",
        "cursor=MQ",
        "severity=bad",
        "sevrity=high",
    ] {
        let reply = admin.get(&format!("/security/findings?{query}")).await;
        assert!(
            reply.refusal(422, "invalid_field").starts_with(query.split('=').next().unwrap()),
            "{}",
            reply.text
        );
    }
    for path in [
        "/security/scans/1",
        "/security/scans/%00",
        "/security/findings/%ff",
        "/orgs/x",
        "/orgs/99999999999999999999",
        "/nothing",
        "//api/v2/auth/me",
    ] {
        admin.get(path).await.refusal(404, "not_found");
    }
    let wrong_method = Reply::to(admin.request(Method::PUT, "/auth/login")).await;
    wrong_method.refusal(405, "method_not_allowed");
    assert_eq!(wrong_method.header("allow"), "POST");
}

#[apply(on_both_stores)]
async fn a_request_means_the_same_however_it_was_typed_or_saved(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let down = DownTarget::new();
    let admin = app.admin().await;
    let bare = down.url().replace("http://", "");
    let typed = json!({"target": format!(" {bare}\n"), "depth": " QUICK ", "auth": null}).to_string();
    let utf16 = format!("\u{feff}{typed}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for body in [typed.clone().into_bytes(), format!("\u{feff}{typed}\r\n").into_bytes(), utf16] {
        let scan = admin.post_bytes("/security/scans", body).await;
        assert_eq!((scan.str("target"), scan.str("depth")), (down.url().as_str(), "quick"));
    }
}
