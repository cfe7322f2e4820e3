//! Standing rules that accept or dismiss findings.

use chrono::TimeDelta;
use parapet_platform::Role;
use serde_json::{Value, json};

use crate::support::{App, results::nuclei};
use parapet_platform::findings::expire_acceptances;

const RULES: &str = "/security/triage-rules";

fn rule(more: Value) -> Value {
    let mut rule =
        json!({"status": "false_positive", "reason": "A decoy", "ends_at": "2099-03-17T17:50:00Z"});
    rule.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    rule
}

#[apply(on_both_stores)]
async fn a_rule_decides_present_and_later_findings_until_it_ends(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    let trigger = admin.rule("finding.new", "", json!({"type": "tag", "tags": ["new"]})).await;
    admin.import(nuclei(2)).await;
    let made = admin
        .post(RULES, rule(json!({"title": "PANEL", "url": "https://*.test/", "max_severity": "medium"})))
        .await;
    assert_eq!(made.expect(201)["findings"], 1);
    admin.import(nuclei(4).lines().skip(2).collect::<Vec<_>>().join("\n")).await;
    assert_eq!(admin.listed("title", "status=false_positive").await, ["Panel 1", "Panel 3"]);
    assert_eq!(admin.listed("status_reason", "status=false_positive").await, ["A decoy"; 2]);
    assert_eq!(admin.all(&format!("{trigger}/deliveries")).await.as_array().unwrap().len(), 3);

    app.advance(TimeDelta::minutes(4));
    expire_acceptances(app.server.platform()).await.unwrap();
    assert_eq!(admin.listed("status", "").await, ["open"; 4]);
    assert_eq!(admin.get("/dashboard").await.body["open"]["low"], 2);
}

#[apply(on_both_stores)]
async fn deleting_a_rule_reopens_its_findings_and_not_those_that_a_person_decided(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    admin.import(nuclei(3)).await;
    let id = admin
        .post(RULES, rule(json!({"check": "nuclei:panel", "status": "accepted"})))
        .await
        .str("id")
        .to_owned();
    admin.triage(&admin.finding("shop.test/1").await, json!({"status": "false_positive"})).await.expect(200);
    admin.delete(&format!("{RULES}/{id}")).await.expect(204);
    assert_eq!(admin.listed("status", "").await, ["false_positive", "open", "open"]);
}

#[apply(on_both_stores)]
async fn a_rule_needs_a_condition_an_end_and_the_right_to_accept(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    for (wrong, field) in [
        (json!({"url": "*"}), "check"),
        (json!({"cwe": 79, "ends_at": "2099-01-01"}), "ends_at"),
        (json!({"cwe": 79, "status": "fixed"}), "status"),
        (json!({"cwe": 79, "reason": " "}), "reason"),
    ] {
        assert!(admin.post(RULES, rule(wrong)).await.refusal(422, "invalid_field").starts_with(field));
    }
    let policy = json!({"critical_days": 1, "high_days": 2, "medium_days": 3, "low_days": 4, "only_admins_accept": true});
    admin.put(&format!("/orgs/{}/triage-policy", admin.org), policy).await.expect(200);
    let analyst = app.colleague_of(&admin, Role::Analyst).await;
    analyst.post(RULES, rule(json!({"cwe": 79, "status": "accepted"}))).await.expect(403);
    analyst.post(RULES, rule(json!({"cwe": 79}))).await.expect(201);
}
