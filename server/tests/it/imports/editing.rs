//! Editing and deleting findings that were imported or entered.

use serde_json::json;

use super::code_scan;
use crate::support::{App, shop};

#[apply(on_both_stores)]
async fn an_edit_is_recorded_and_outlasts_later_imports(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    admin.import(code_scan("Lint", &[("db.py", 7, "run(a)")]).to_string()).await;
    let finding = admin.finding("db.py").await;
    admin.triage(&finding, json!({"details": {"title": " "}})).await.refusal(422, "invalid_field");
    admin
        .triage(
            &finding,
            json!({"details": {"title": "Orders can be read", "cwe": 89, "remediation": "Bind it."}}),
        )
        .await
        .expect(200);
    assert_eq!(admin.all(&format!("{finding}/history")).await[0]["value"], "title, remediation");

    assert_eq!(admin.import(code_scan("Lint", &[("db.py", 8, "run(a)")]).to_string()).await["added"], 0);
    assert_eq!(admin.finding("orders").await, finding);
}

#[apply(on_both_stores)]
async fn a_deleted_finding_leaves_no_figure_and_a_scans_finding_cannot_be_deleted(stores: Stores) {
    let app = App::start(&stores).await;
    let admin = app.admin().await;
    let before = admin.get("/dashboard").await.body;
    let entered = admin.enter("Entered twice", "high").await;
    admin.triage(&entered, json!({"status": "fixed"})).await.expect(200);
    admin.delete(&entered).await.expect(204);
    admin.get(&entered).await.expect(404);
    assert_eq!(admin.get("/dashboard").await.body, before);

    let shop = shop().await;
    admin.scan(&shop.url()).await;
    let proved = admin.finding("redirect").await;
    admin.delete(&proved).await.refusal(409, "not_editable");
    admin.triage(&proved, json!({"details": {"title": "Harmless"}})).await.refusal(409, "not_editable");
}
