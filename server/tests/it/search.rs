//! Searching findings through the index.

use chrono::TimeDelta;
use parapet_platform::Role;
use serde_json::{Value, json};

use crate::support::Stores;
use crate::support::{App, Client, Deployment, Socket, eventually, shop, strings};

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
