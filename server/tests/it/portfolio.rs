//! The report for management, on request and by e-mail.

use chrono::TimeDelta;
use serde_json::json;

use crate::support::{App, mail::MailServer, results::HOSTILE, shop, strings};
use parapet_platform::reports::schedules::send_due;

#[apply(on_both_stores)]
async fn the_report_has_the_overviews_figures_and_names_what_needs_attention(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    let owner = admin.me("email").await;
    admin.application(json!({"name": "Shop", "owner": owner, "targets": ["https://shop.test/"]})).await;
    admin.enter(HOSTILE, "critical").await;
    admin.triage(&admin.enter("Mended", "low").await, json!({"status": "fixed"})).await.expect(200);
    app.advance(TimeDelta::days(8));
    let admin = app.anonymous().signed_in(&app.login(&owner).await);

    let risk = admin.get("/dashboard").await.body["risk_score"].take();
    let html = admin.get("/reports/portfolio?format=html").await.text;
    for words in [
        &format!("rose from 0 to {risk}"),
        "1 open finding",
        "2 new, 0 reopened and 1 fixed",
        "Overdue today: 1",
        &owner,
        "Never scanned.",
        "&lt;script&gt;",
    ] {
        assert!(html.contains(words), "{words}");
    }
    assert!(!html.contains("<script"));
    assert!(
        admin
            .get("/reports/portfolio?format=html&from=2099-02-01&to=2099-02-28")
            .await
            .text
            .contains("stayed at 0")
    );
    assert!(admin.get("/reports/portfolio?application=Shop").await.text.starts_with("%PDF"));
    for period in ["from=2099-03-02&to=2099-03-01", "from=2097-01-01", "to=March"] {
        admin.get(&format!("/reports/portfolio?{period}")).await.refusal(422, "invalid_field");
    }
}

#[apply(on_both_stores)]
async fn the_months_report_is_mailed_once_whichever_server_sends_it(stores: Stores) {
    let mail = MailServer::start().await;
    let app = App::launch(
        &stores,
        &[("PARAPET_SMTP_URL", &mail.url), ("PARAPET_SMTP_FROM", "parapet@example.com")],
        false,
    )
    .await;
    let admin = app.admin().await;
    let key = admin.key(&["posture:read"]).await.0;
    let new = json!({"recipients": ["Board@example.com"], "time_zone": "Europe/Berlin"});
    assert_eq!(admin.post("/reports/schedules", new).await.str("next_run_at"), "2099-04-01T05:00:00Z");
    let platform = app.server.platform();
    for days in [14, 1, 1] {
        app.advance(TimeDelta::days(days));
        tokio::try_join!(send_due(platform), send_due(platform)).unwrap();
    }

    let [message] = &mail.messages()[..] else { panic!("{} messages", mail.messages().len()) };
    for words in ["To: board@example.com", "parapet-portfolio-2099-03-01-2099-03-31.pdf", "JVBERi"] {
        assert!(message.contains(words), "{words}");
    }
    assert_eq!(key.all("/reports/schedules").await[0]["next_run_at"], "2099-05-01T05:00:00Z");
}

#[apply(on_both_stores)]
async fn a_scans_page_and_its_report_agree_on_what_is_open_after_triage(stores: Stores) {
    let app = App::start(&stores).await;
    let admin = app.admin().await;
    let shop = shop().await;
    let scan = admin.scan(&shop.url()).await;
    let findings = admin.all("/security/findings").await;
    for (index, change) in [
        json!({"status": "fixed", "reason": "Gone"}),
        json!({"status": "false_positive"}),
        json!({"severity": "info", "reason": "Internal"}),
    ]
    .into_iter()
    .enumerate()
    {
        admin
            .triage(&format!("/security/findings/{}", findings[index]["id"].as_str().unwrap()), change)
            .await
            .expect(200);
    }
    let query = "query($id: ID!) { scan(id: $id) { openNow { critical high medium low info } } }";
    assert_eq!(
        admin.graphql(query, json!({"id": scan})).await.data()["scan"]["openNow"],
        admin.get("/dashboard").await.body["open"]
    );
    let junit = admin.get(&format!("/reports/{scan}/export?format=junit")).await.text;
    let to_fix = strings(&admin.all("/security/findings?status=open").await, "severity")
        .into_iter()
        .filter(|it| *it != "info")
        .count();
    assert_eq!(junit.matches("<failure").count(), to_fix);
}
