//! Applications: what belongs to each, the filters, and members and keys that are limited to some.

use parapet_platform::Role;
use serde_json::{Value, json};

use crate::support::{App, Client, Socket, receiver::Receiver, results::nuclei, shop};

async fn enter_at(client: &Client, url: &str) -> Value {
    client
        .post(
            "/security/findings",
            json!({"title": format!("Weakness at {url}"), "severity": "high", "url": url, "cwe": 89}),
        )
        .await
        .expect(201)
        .clone()
}

async fn open_high(client: &Client, application: &str) -> Value {
    client.get(&format!("/dashboard?application={application}")).await.expect(200)["open"]["high"].clone()
}

#[apply(on_both_stores)]
async fn findings_follow_the_nearest_target_and_new_ones_go_to_the_owner(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    let owner = app.colleague_of(&admin, Role::Analyst).await.me("email").await;
    enter_at(&admin, "https://acme.test/shop/cart").await;
    enter_at(&admin, "https://acme.test/shopping").await;
    let shop = admin
        .application(json!({"name": "Shop", "owner": owner, "targets": ["https://acme.test/shop"]}))
        .await;
    admin.application(json!({"name": "Site", "targets": ["https://acme.test/"]})).await;
    admin.post("/security/applications", json!({"name": "shop"})).await.refusal(409, "application_exists");

    let new = enter_at(&admin, "https://acme.test/shop/pay").await;
    assert_eq!([&new["application"]["name"], &new["assignee"]], ["Shop", owner.as_str()]);
    assert_eq!(admin.listed("url", "application=site").await, ["https://acme.test/shopping"]);
    assert_eq!(
        [open_high(&admin, "Shop").await, open_high(&admin, "Site").await, open_high(&admin, "none").await],
        [2, 1, 0]
    );

    admin.triage(&admin.finding("cart").await, json!({"application": "Site"})).await.expect(200);
    assert_eq!(admin.get(&shop).await.body["open"]["high"], 1);
    admin.delete(&shop).await.expect(204);
    assert_eq!(
        [open_high(&admin, "Site").await, open_high(&admin, "none").await, open_high(&admin, "").await],
        [2, 1, 3]
    );
}

#[apply(on_both_stores)]
async fn a_files_repository_finds_its_application_and_earlier_findings_move_there(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    admin.import_with("repository=acme/shop", nuclei(2)).await;
    admin.application(json!({"name": "Shop", "repositories": ["https://github.com/acme/shop.git"]})).await;
    let summary = admin.import_with("repository=acme/shop", nuclei(3)).await;
    assert_eq!((&summary["application"]["name"], &summary["added"]), (&json!("Shop"), &json!(1)));
    assert_eq!(admin.listed("title", "application=Shop").await.len(), 3);
}

#[apply(on_both_stores)]
async fn a_limited_member_sees_no_trace_of_another_application(stores: Stores) {
    let app = App::start(&stores).await;
    let admin = app.admin().await;
    let [own, other] = [shop().await, shop().await];
    for (name, site) in [("Own", &own), ("Other", &other)] {
        admin.application(json!({"name": name, "targets": [site.url()]})).await;
    }
    let member = app.colleague_of(&admin, Role::Analyst).await;
    admin.limit(&member, &["Own"]).await;
    let mut socket = Socket::of(&member).await;
    socket.subscribe("1", "subscription { findingAdded { url } }").await;
    admin.scan(&other.url()).await;
    member.post("/security/scans", json!({"target": other.url()})).await.refusal(404, "not_found");
    member.scan(&own.url()).await;

    let foreign = other.url().trim_end_matches('/').trim_start_matches("http://").to_owned();
    assert!(!socket.receive().await.to_string().contains(&foreign));
    for path in [
        "/security/findings?limit=200",
        "/security/findings?q=injection",
        "/security/scans",
        "/security/targets",
        "/security/applications",
        "/dashboard",
        "/intelligence/priorities",
        "/intelligence/correlations",
        "/intelligence/attack-chains",
        "/reports",
        "/reports/audit.csv",
    ] {
        assert!(admin.get(path).await.text.contains(&foreign), "{path}");
        let reply = member.get(path).await;
        assert!(reply.status == 200 && !reply.text.contains(&foreign), "{path}: {}", reply.text);
    }
    for (path, figures) in [("/dashboard", "trend"), ("/intelligence/compliance", "frameworks")] {
        let narrowed = admin.get(&format!("{path}?application=Own")).await.body;
        assert_eq!(member.get(path).await.body[figures], narrowed[figures]);
        assert_ne!(admin.get(path).await.body[figures], narrowed[figures]);
    }
    let total = async |client: &Client| {
        client.graphql("{ findings { totalCount } }", json!({})).await.data()["findings"]["totalCount"]
            .as_u64()
            .unwrap()
    };
    assert_eq!(total(&member).await * 2, total(&admin).await);
    assert!(!member.get("/reports/portfolio?format=html").await.text.contains("Other"));
}

#[apply(on_both_stores)]
async fn a_limited_key_imports_only_into_its_own_application(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    admin.application(json!({"name": "Own"})).await;
    admin
        .application(
            json!({"name": "Other", "targets": ["https://shop.test/"], "repositories": ["acme/shop"]}),
        )
        .await;
    admin.import_with("repository=acme/shop", nuclei(2)).await;
    let key = admin.limited_key(&["findings:write", "scan:read"], "Own").await;
    let summary = key.import_with("repository=acme/shop&close_missing=true", nuclei(1)).await;
    assert_eq!([&summary["added"], &summary["known"], &summary["fixed"]], [1, 0, 0]);
    assert_eq!(key.listed("title", "").await, ["Panel 1"]);
    assert_eq!(admin.listed("status", "application=Other").await, ["open", "open"]);
    key.triage(&key.finding("Panel").await, json!({"application": null})).await.expect(403);
}

#[apply(on_both_stores)]
async fn a_trigger_of_an_application_hears_only_of_that_application(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    let receiver = Receiver::accepting().await;
    admin.application(json!({"name": "Shop", "targets": ["https://shop.test/"]})).await;
    let rule = admin
        .rule("finding.new", "application.name != ''", json!({"type": "webhook", "url": receiver.url}))
        .await;
    admin.patch(&rule, json!({"application": "Shop"})).await.expect(200);
    admin.application(json!({"name": "Blog", "targets": ["https://blog.test/"]})).await;
    for url in ["https://blog.test/", "https://shop.test/"] {
        enter_at(&admin, url).await;
    }
    app.deliver().await;

    let [delivery] = &receiver.received()[..] else { panic!("{:?}", receiver.received()) };
    assert_eq!(delivery.body["data"]["application"]["name"], "Shop");
    assert_eq!(admin.post_bytes(&format!("{rule}/test"), "").await.body["tried"], 1);
    assert_eq!(admin.all("/triggers?application=Blog").await, json!([]));
}

#[apply(on_both_stores)]
async fn findings_are_filtered_by_their_targets_tag_and_scans_by_date(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    admin
        .post("/security/targets", json!({"url": "https://acme.test/shop", "tags": ["pci"]}))
        .await
        .expect(201);
    for path in ["shop", "shop?a=b", "shop/cart", "shopping"] {
        enter_at(&admin, &format!("https://acme.test/{path}")).await;
    }
    assert_eq!(admin.listed("url", "target_tag=PCI").await.len(), 3);
    assert_eq!(admin.listed("url", "target_tag=other").await, [""; 0]);

    admin.start_scan(&crate::support::DownTarget::new().url()).await;
    for (filter, count) in
        [("since=2099-03-17&until=2099-03-17", 1), ("since=2099-03-18", 0), ("until=2099-03-16", 0)]
    {
        assert_eq!(
            admin.all(&format!("/security/scans?{filter}")).await.as_array().unwrap().len(),
            count,
            "{filter}"
        );
    }
}

#[apply(on_both_stores)]
async fn nothing_is_given_to_a_member_who_cannot_see_it(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;

    admin.application(json!({"name": "Shop"})).await;
    let pay = admin.application(json!({"name": "Pay"})).await;
    let ann = app.colleague_of(&admin, Role::Analyst).await;
    admin.limit(&ann, &["Shop"]).await;
    let email = ann.me("email").await;
    let finding = admin.enter("Open redirect", "low").await;
    admin.triage(&finding, json!({"assignee": email})).await.refusal(422, "invalid_field");
    admin.patch(&pay, json!({"owner": email})).await.refusal(422, "invalid_field");
    admin.triage(&finding, json!({"assignee": email, "application": "Shop"})).await.expect(200);
    assert_eq!(
        admin.triage(&finding, json!({"application": "Pay"})).await.expect(200)["assignee"],
        json!(null)
    );
}
