//! Tokens in URLs are sent to their targets, and are shown and stored nowhere in clear.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use serde_json::{Value, json};

use crate::{
    production::fixture,
    support::{
        App, Client, SECRET_KEY, eventually,
        receiver::{Receiver, answer},
        site::{Content, Site},
        strings,
        surface::page,
    },
};

/// Every token here has this in it.
const CANARY: &str = "Canary7f3a9c1e5b";
const FORMATS: [&str; 7] = ["json", "sarif", "junit", "gitlab", "csv", "markdown", "html"];

#[track_caller]
fn assert_hidden(place: &str, text: &str) {
    if let Some(at) = text.find(CANARY) {
        panic!(
            "{place} shows a token after: {}",
            &text[text.floor_char_boundary(at.saturating_sub(300))..at]
        );
    }
}

async fn assert_nothing_shows_a_token(admin: &Client, scans: &[&str]) {
    let lists =
        ["targets", "scans", "findings", "playbooks", "schedules"].map(|it| format!("/security/{it}"));
    let mut paths = Vec::from(lists);
    paths.extend(["audit-log", "export"].map(|it| format!("/orgs/{}/{it}", admin.org)));
    paths.push("/triggers".into());
    for scan in scans {
        paths.extend(
            ["", "/events", "/coverage", "/findings"].map(|it| format!("/security/scans/{scan}{it}")),
        );
        paths.extend(FORMATS.map(|format| format!("/reports/{scan}/export?format={format}")));
    }
    for path in paths {
        let reply = admin.get(&path).await;
        reply.expect(200);
        assert_hidden(&path, &reply.text);
    }
}

async fn site_with_tokens() -> (Site, String) {
    let site = Site::start().await;
    let links = format!(
        r#"<a href="/cart;jsessionid={CANARY}B?item=1">Cart</a> <a href="/feed?api_key={CANARY}C">Feed</a>"#
    );
    site.serve("*", Content::Page(format!("<title>Shop</title>{links}")));
    let url = format!("{}/?access_token={CANARY}A", site.origin());
    (site, url)
}

#[apply(on_both_stores)]
async fn a_scan_its_rerun_and_a_retest_send_the_tokens_and_nothing_shows_them(stores: Stores) {
    let app = App::start(&stores).await;
    let admin = app.admin().await;
    let (site, url) = site_with_tokens().await;
    let hook = Receiver::accepting().await;
    let action = json!({"type": "webhook", "url": format!("{}/in?token={CANARY}D", hook.url)});
    admin.rule("finding.new", "", action).await;

    let scan = admin.scan(&url).await;
    let requested = site.take_log();
    assert!(["A", "B", "C"].iter().all(|end| requested.contains(&format!("{CANARY}{end}"))), "{requested}");

    let rerun = admin.ended(admin.post_bytes(&format!("/security/scans/{scan}/rerun"), "").await).await;
    assert!(rerun["status"] == "completed" && site.take_log().contains(&format!("{CANARY}A")), "{rerun}");
    let findings = admin.all("/security/findings").await;
    let masked =
        findings.as_array().unwrap().iter().find(|it| it["url"].as_str().unwrap().contains("=*****"));
    let retest = format!("/security/findings/{}/retest", masked.unwrap()["id"].as_str().unwrap());
    assert_eq!(admin.post(&retest, json!({})).await.expect(200)["finding"]["status"], "open");
    let requested = site.take_log();
    assert!(requested.contains(CANARY) && !requested.contains("*****"), "{requested}");

    eventually("a webhook", async || !hook.received().is_empty()).await;
    for request in hook.received() {
        assert!(request.uri.contains(CANARY));
        assert_hidden("a webhook", &request.body.to_string());
    }
    assert_nothing_shows_a_token(&admin, &[&scan, rerun["id"].as_str().unwrap()]).await;
    assert_hidden("the database", &stores.dump());
}

#[apply(on_both_stores)]
async fn a_saved_url_keeps_its_token_when_its_masked_form_is_sent_back_and_gives_it_to_no_other(
    stores: Stores,
) {
    let app = App::start(&stores).await;
    let admin = app.admin().await;
    let (site, url) = site_with_tokens().await;
    let description = json!({"openapi": "3.0.0", "paths": {"/items": {"get": {}}}});
    site.serve("/openapi.json", Content::Text(description.to_string()));

    let target = admin.post("/security/targets", json!({"url": url})).await;
    let from_target = admin.scan(target.str("url")).await;
    assert!(site.take_log().contains(&format!("{CANARY}A")));

    let spec_url = format!("{}/openapi.json?token={CANARY}E", site.origin());
    let saved = admin
        .post("/security/playbooks", json!({"name": "Ours", "target": site.origin(), "spec_url": spec_url}))
        .await;
    let with = |spec_url: &str| json!({"name": "Ours", "target": site.origin(), "spec_url": spec_url});
    admin.put("/security/playbooks/ours", with(saved.str("spec_url"))).await.expect(200);
    let moved =
        admin.put("/security/playbooks/ours", with(&saved.str("spec_url").replace("openapi", "echo"))).await;
    assert!(moved.refusal(422, "invalid_field").starts_with("spec_url: has a masked token"));
    let run = admin.ended(admin.post("/security/playbooks/ours/run", json!({})).await).await;
    assert!(site.take_log().contains(&format!("{CANARY}E")));

    let schedule = json!({"playbook_id": "deep", "cron": "@daily", "target": url});
    admin.post("/security/schedules", schedule).await.expect(201);
    admin
        .post("/security/findings", json!({"title": "Entered", "severity": "low", "url": url}))
        .await
        .expect(201);
    admin
        .import(
            json!({"template-id": "a", "info": {"name": "Imported", "severity": "low"}, "matched-at": url})
                .to_string(),
        )
        .await;
    let unreadable =
        json!({"target": site.origin(), "spec_url": format!("{}/page?token={CANARY}F", site.origin())});
    assert_hidden("an error", &admin.post("/security/playbooks/api/run", unreadable).await.text);

    assert_nothing_shows_a_token(&admin, &[&from_target, run["id"].as_str().unwrap()]).await;
    assert_hidden("the database", &stores.dump());
}

#[apply(on_both_stores)]
async fn an_upgrade_hides_stored_tokens_and_keeps_them_usable(stores: Stores) {
    let record = fixture::load("m0015", &stores);
    let (site, url) = site_with_tokens().await;
    for (table, column) in
        [("scans", "target"), ("findings", "url"), ("occurrences", "url"), ("audit_entries", "detail")]
    {
        stores.run_sql(&format!("UPDATE {table} SET {column} = '{url}'"));
    }
    // Targets that differ only in their tokens.
    stores.run_sql(&format!(
        "UPDATE targets SET url = '{url}' || replace(url, '/', '') WHERE sealed_auth IS NULL"
    ));

    let app = fixture::reader(&stores, SECRET_KEY).await;
    let admin = app.anonymous().signed_in(&app.login(&record.tenants[0].email).await);
    let scans = admin.all("/security/scans").await;
    assert!(strings(&scans, "target").iter().all(|target| target.ends_with("?access_token=*****")));
    assert_nothing_shows_a_token(&admin, &[]).await;

    let _worker = App::start(&stores).await;
    let is_plain = |scan: &&Value| scan["authenticated"] == false && scan["status"] == "completed";
    let scan = scans.as_array().unwrap().iter().rev().find(is_plain).unwrap()["id"].as_str().unwrap();
    admin.post_bytes(&format!("/security/scans/{scan}/rerun"), "").await.expect(201);
    eventually("the token to be sent", async || site.take_log().contains(&format!("{CANARY}A"))).await;
}

#[apply(on_both_stores)]
async fn a_custom_checks_token_is_sent_only_to_the_playbooks_origin(stores: Stores) {
    let app = App::start(&stores).await;
    let admin = app.admin().await;
    let (site, _) = site_with_tokens().await;
    let elsewhere = Site::start().await.origin();
    let with = |target: &str, path: &str| json!({"name": "Ours", "target": target, "custom_checks": [{"name": "Feed", "path": path, "must_contain": ["Shop"]}]});
    admin
        .post("/security/playbooks", with(&site.origin(), &format!("/a?api_key={CANARY}G")))
        .await
        .expect(201);
    admin.put("/security/playbooks/ours", with(&site.origin(), "/a?api_key=*****")).await.expect(200);
    let run = admin.ended(admin.post("/security/playbooks/ours/run", json!({})).await).await;
    assert!(site.take_log().contains(&format!("{CANARY}G")));
    assert_nothing_shows_a_token(&admin, &[run["id"].as_str().unwrap()]).await;
    assert_hidden("the database", &stores.dump());

    let masked = format!("{elsewhere}/?token=*****");
    let expect = json!({"signed_in_page": format!("/a?token={CANARY}"), "signed_in_text": "Ann"});
    for reply in [
        admin.put("/security/playbooks/ours", with(&elsewhere, "/a?api_key=*****")).await,
        admin.post("/security/playbooks/ours/run", json!({"target": elsewhere})).await,
        admin.put("/security/playbooks/ours", with(&masked, "/a")).await,
        admin
            .post("/security/schedules", json!({"playbook_id": "deep", "cron": "@daily", "target": masked}))
            .await,
        admin.post("/security/targets", json!({"url": elsewhere, "expect": expect})).await,
    ] {
        reply.refusal(422, "invalid_field");
    }
}

#[apply(on_both_stores)]
async fn a_finding_behind_a_session_id_in_its_path_is_fixed_by_a_scan_with_another_id(stores: Stores) {
    let is_repaired = Arc::new(AtomicBool::new(false));
    let state = is_repaired.clone();
    let site = Receiver::start(move |request, earlier| {
        let url = url::Url::parse(&format!("http://site{}", request.uri)).unwrap();
        let typed = url.query_pairs().next().unwrap_or_default().1;
        let shown = if state.load(Relaxed) { typed.replace('<', "&lt;") } else { typed.into() };
        match url.path() {
            "/" => {
                page(&format!(r#"<a href="/find;jsessionid={CANARY}{:016X}?q=a">Find</a>"#, earlier.len()))
            }
            path if path.starts_with(&format!("/find;jsessionid={CANARY}")) => {
                page(&format!("<h1>Results</h1><p>For {shown}</p>"))
            }
            path => answer(if path.starts_with("/find") { 403 } else { 404 }, &[], "No"),
        }
    })
    .await;
    let app = App::start(&stores).await;
    let admin = app.admin().await;
    for status in ["open", "fixed"] {
        admin.scan(&site.url).await;
        assert_eq!(strings(&admin.all("/security/findings?check=reflected-xss").await, "status"), [status]);
        is_repaired.store(true, Relaxed);
    }
    assert!(site.received().iter().all(|request| !request.uri.contains("*****")));
}
