//! A target's extra headers and client certificate.

use serde_json::json;

use crate::support::{
    App, DownTarget,
    site::{Content, Site},
};

const SECRET: &str = "proxy-secret-41c9";
/// A self-signed certificate and its key, which nothing trusts.
const IDENTITY: &str = include_str!("support/client-identity.pem");

#[apply(on_both_stores)]
async fn extra_headers_reach_the_target_and_are_never_shown_or_moved(stores: Stores) {
    let app = App::start(&stores).await;
    let site = Site::start().await;
    let elsewhere = DownTarget::new();
    site.serve("/", Content::Page("<p>Staging".into()));
    let admin = app.admin().await;
    let new =
        json!({"url": site.origin(), "extra_headers": {"X-Access": SECRET}, "client_certificate": IDENTITY});
    let target = admin.post("/security/targets", new).await;
    assert_eq!(
        (&target.expect(201)["extra_header_names"], &target.body["has_client_certificate"]),
        (&json!(["X-Access"]), &json!(true))
    );

    admin
        .ended(admin.post("/security/scans", json!({"target": site.origin(), "depth": "quick"})).await)
        .await;
    assert!(site.take_log().lines().next().unwrap().contains(SECRET));
    for text in [&target.text, &admin.get("/orgs/1/export").await.text] {
        assert!(!text.contains(SECRET) && !text.contains("PRIVATE KEY"));
    }

    let path = format!("/security/targets/{}", target.str("id"));
    let wider = admin.patch(&path, json!({"origins": [elsewhere.url()]})).await;
    assert!(wider.refusal(422, "invalid_field").starts_with("extra_headers: "));
    let without = admin.patch(&path, json!({"client_certificate": null})).await;
    assert_eq!(
        (&without.body["extra_header_names"], &without.body["has_client_certificate"]),
        (&json!(["X-Access"]), &json!(false))
    );
    assert_eq!(
        admin.patch(&path, json!({"url": elsewhere.url()})).await.body["extra_header_names"],
        json!([])
    );
}

#[apply(on_both_stores)]
async fn a_wrong_header_or_certificate_is_refused_by_name(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let down = DownTarget::new();
    let admin = app.admin().await;
    for (field, value, named) in [
        ("extra_headers", json!({"Host": "a"}), "extra_headers"),
        ("client_certificate", json!("not PEM"), "client_certificate"),
        ("client_key", json!(IDENTITY), "client_certificate"),
        ("client_certificate", json!(IDENTITY.split("-----BEGIN PRIVATE").next()), "client_key"),
    ] {
        let reply = admin.post("/security/targets", json!({"url": down.url(), field: value})).await;
        assert!(reply.refusal(422, "invalid_field").starts_with(named), "{}", reply.text);
    }
}

#[apply(on_both_stores)]
async fn a_new_path_on_the_same_origin_keeps_the_login_and_the_headers(stores: Stores) {
    let app = App::start(&stores).await;
    let admin = app.admin().await;

    let site = Site::start().await;
    site.serve("/shop/", Content::Page("<p>Staging".into()));
    let [old, new] = ["/shop", "/shop/"].map(|path| format!("{}{path}", site.origin()));
    let target =
        json!({"url": old, "extra_headers": {"X-Access": SECRET}, "auth": {"token": "login-secret"}});
    let path = format!("/security/targets/{}", admin.post("/security/targets", target).await.str("id"));
    admin.patch(&path, json!({"url": new})).await.expect(200);
    admin.ended(admin.post("/security/scans", json!({"target": new, "depth": "quick"})).await).await;
    let log = site.take_log();
    assert!(log.contains(SECRET) && log.contains("login-secret"), "{log}");
}
