//! Searching findings through the index.

use serde_json::json;

use crate::support::{App, shop, strings};

#[apply(on_both_stores)]
async fn a_search_finds_any_part_of_a_text_as_it_is_now_and_only_in_its_own_organisation(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    app.admin().await.enter("Übermäßig 100%_done", "low").await;
    let finding = admin.enter(r#"Übermäßig 100%_done "twice" a\b 跨站脚本"#, "low").await;
    admin.enter("Done 100 times", "low").await;
    let count = async |words: &str| {
        let words: String = form_urlencoded::byte_serialize(words.as_bytes()).collect();
        admin.listed("id", &format!("q={words}")).await.len()
    };
    for (words, found) in [
        ("Übermä", 1),
        ("DONE", 2),
        ("0%_d", 1),
        ("\"twice\"", 1),
        (r"a\b", 1),
        ("站脚本", 1),
        ("站脚", 1),
        ("one /CART", 2),
        ("done'--", 0),
        ("twice times", 0),
        ("NEAR(a* OR", 0),
    ] {
        assert_eq!(count(words).await, found, "{words}");
    }
    admin.triage(&finding, json!({"details": {"title": "Renamed"}})).await.expect(200);
    assert_eq!([count("twice").await, count("renamed").await], [0, 1]);
    admin.delete(&finding).await.expect(204);
    assert_eq!(count("renamed").await, 0);
}

#[apply(on_both_stores)]
async fn findings_are_found_by_their_cve_and_by_their_exact_host(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;

    for url in [
        "https://shop.test/",
        "http://shop.test:8080/a",
        "ssh://shop.test:22",
        "https://shop.test.example/",
        "https://old.shop.test/?to=https://shop.test/",
    ] {
        admin
            .post("/security/findings", json!({"title": "Old", "severity": "low", "url": url}))
            .await
            .expect(201);
    }
    assert_eq!(
        admin.listed("url", "host=Shop.test").await,
        ["http://shop.test:8080/a", "https://shop.test/", "ssh://shop.test:22"]
    );
    let described = json!({"title": "Logger", "severity": "low", "description": "It is CVE-2021-45046."});
    admin.post("/security/findings", described).await.expect(201);
    assert_eq!(admin.listed("title", "q=cve-2021-45046").await, ["Logger"]);
}

#[apply(on_both_stores)]
async fn targets_scans_and_ledgers_are_searched_for_any_part_of_their_text(stores: Stores) {
    let app = App::start(&stores).await;
    let admin = app.admin().await;

    let shop = shop().await;
    for url in ["https://pay.test/100%25", "https://blog.test/"] {
        admin.post("/security/targets", json!({"url": url, "tags": ["live"]})).await.expect(201);
    }
    assert_eq!(strings(&admin.all("/security/targets?q=BLOG+liv").await, "url"), ["https://blog.test/"]);
    assert_eq!(strings(&admin.all("/security/targets?q=%25").await, "url"), ["https://pay.test/100%25"]);
    let scan = admin.scan(&shop.url()).await;
    assert_eq!(
        strings(&admin.all(&format!("/security/scans?q={}", shop.address().port())).await, "id"),
        [&*scan]
    );
    assert_eq!(admin.all("/security/scans?q=blog").await, json!([]));
    let ledger = admin.all(&format!("/security/scans/{scan}/coverage?q=/track+sql")).await;
    let endpoints = strings(&ledger, "endpoint");
    assert!(!endpoints.is_empty() && endpoints.iter().all(|it| it.contains("/track")), "{ledger}");
}
