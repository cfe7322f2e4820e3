//! The compliance posture.

use chrono::TimeDelta;
use parapet_platform::plans::Plan;
use serde_json::{Value, json};

use crate::support::{App, Client, repaired_shop, strings};

async fn control(client: &Client, framework: &str, id: &str) -> Value {
    let posture = client.get(&format!("/intelligence/compliance?framework={framework}")).await;
    let controls = posture.expect(200)["frameworks"][0]["controls"].as_array().unwrap();
    controls.iter().find(|control| control["id"].as_str().unwrap().starts_with(id)).unwrap().clone()
}

#[apply(on_both_stores)]
async fn a_control_is_untested_until_a_check_reaches_it_and_its_evidence_goes_stale(stores: Stores) {
    let app = App::start(&stores).await;
    let twin = repaired_shop().await;
    app.create_org(Plan::Pro, "owner@example.com").await;
    let sign_in = async || app.anonymous().signed_in(&app.login("owner@example.com").await);
    let admin = sign_in().await;
    let frameworks = admin.get("/intelligence/compliance").await.body["frameworks"].clone();
    assert_eq!(
        strings(&frameworks, "framework"),
        ["owasp-top-10", "owasp-api", "pci-dss", "soc2", "iso-27001", "nist-800-53", "hipaa", "gdpr"]
    );
    assert!(
        frameworks
            .as_array()
            .unwrap()
            .iter()
            .all(|it| it["not_tested"] == it["controls"].as_array().unwrap().len())
    );

    // A quick scan sends no probe.
    admin.ended(admin.post("/security/scans", json!({"target": twin.url(), "depth": "quick"})).await).await;
    assert_eq!(control(&admin, "nist-800-53", "SI-10").await["status"], "not_tested");
    let scan = admin.scan(&twin.url()).await;
    let tested = control(&admin, "nist-800-53", "SI-10").await;
    assert_eq!([&tested["status"], &tested["stale"]], [&json!("none_observed"), &json!(false)]);
    // The shop has no TLS that could have been examined.
    assert_eq!(control(&admin, "pci-dss", "4.2.1").await["status"], "not_tested");
    assert_eq!(control(&admin, "owasp-top-10", "A09").await["status"], "not_tested");
    for framework in strings(&frameworks, "framework") {
        assert!(
            admin
                .get(&format!("/reports/{scan}/compliance.pdf?framework={framework}"))
                .await
                .text
                .starts_with("%PDF-")
        );
    }

    app.advance(TimeDelta::days(91));
    let old = control(&sign_in().await, "nist-800-53", "SI-10").await;
    assert_eq!([&old["stale"], &old["stale_origins"]], [&json!(true), &json!(1)]);
    app.admin_on(Plan::Free).await.get("/intelligence/compliance").await.refusal(403, "plan_required");
}

#[apply(on_both_stores)]
async fn a_control_leads_to_its_findings_of_which_an_accepted_one_still_counts(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    let [accepted, mistaken, _] =
        [admin.enter("A", "high").await, admin.enter("B", "low").await, admin.enter("C", "info").await];
    admin.triage(&accepted, json!({"status": "accepted", "reason": "Soon"})).await.expect(200);
    admin.triage(&mistaken, json!({"status": "false_positive"})).await.expect(200);
    let injection = control(&admin, "pci-dss", "6.2.4").await;
    assert_eq!(injection["status"], "issues_found");
    assert_eq!(injection["findings"], json!({"critical": 0, "high": 1, "medium": 0, "low": 0, "info": 0}));
    let of = async |control: &str| {
        strings(&admin.all(&format!("/security/findings?control={control}")).await, "title")
    };
    assert_eq!(of(injection["filter"].as_str().unwrap()).await, ["A"]);
    assert!(of("pci-dss/4.2.1").await.is_empty());
    admin.get("/security/findings?control=pci-dss/99").await.refusal(422, "invalid_field");
}

#[apply(on_both_stores)]
async fn a_finding_counts_in_owasps_category_or_else_is_shown_as_unmapped(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    for (title, cwe) in
        [("Built-in password", json!(259)), ("Overflow", json!(787)), ("Unclassified", Value::Null)]
    {
        admin
            .post("/security/findings", json!({"title": title, "severity": "critical", "cwe": cwe}))
            .await
            .expect(201);
    }
    for (framework, id) in [("owasp-top-10", "A07"), ("iso-27001", "A.8.5")] {
        assert_eq!(control(&admin, framework, id).await["findings"]["critical"], 1);
        let posture = &admin.get(&format!("/intelligence/compliance?framework={framework}")).await.body["frameworks"]
            [0];
        assert_eq!(posture["unmapped"]["critical"], 2);
        let list = format!("/security/findings?control={}", posture["unmapped_filter"].as_str().unwrap());
        assert_eq!(strings(&admin.all(&list).await, "title"), ["Unclassified", "Overflow"]);
    }
}
