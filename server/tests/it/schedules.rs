//! Playbooks that run at set times.

use chrono::TimeDelta;
use parapet_platform::{OrgId, orgs::provision, plans::Plan, schedules::fire_due};
use serde_json::{Value, json};

use crate::support::{App, Client, DownTarget, eventually, strings};

/// Creates a schedule and returns its path.
async fn schedule(admin: &Client, target: &DownTarget, cron: &str) -> String {
    let new = json!({"playbook_id": "production", "target": target.url(), "cron": cron});
    let reply = admin.post("/security/schedules", new).await;
    format!("/security/schedules/{}", reply.expect(201)["id"].as_str().unwrap())
}

async fn fire_after(app: &App, minutes: i64) {
    app.advance(TimeDelta::minutes(minutes));
    fire_due(app.server.platform()).await.unwrap();
}

#[apply(on_both_stores)]
async fn two_servers_fire_a_schedule_once_and_missed_runs_become_one(stores: Stores) {
    let one = App::without_worker(&stores).await;
    let two = App::without_worker(&stores).await;
    let down = DownTarget::new();
    let admin = one.admin().await;
    let path = schedule(&admin, &down, "*/15 * * * *").await;
    for (minutes, scans, next) in [(13, 0, "18:00"), (1, 1, "18:15"), (0, 1, "18:15"), (80, 2, "19:30")] {
        tokio::join!(
            fire_after(&one, minutes),
            fire_after(&two, minutes),
            fire_after(&one, 0),
            fire_after(&two, 0)
        );
        assert_eq!(admin.scans_today().await, scans);
        assert_eq!(admin.get(&path).await.str("next_run_at"), format!("2099-03-17T{next}:00Z"));
    }
    let firings = admin.all(&format!("{path}/firings")).await;
    let scans = admin.all("/security/scans").await;
    assert_eq!(strings(&firings, "scan_id"), strings(&scans, "id"));
    assert!(
        path.ends_with(scans[0]["schedule_id"].as_str().unwrap())
            && scans[0]["playbook"]["id"] == "production"
    );
    assert_eq!(
        strings(&admin.all("/orgs/1/audit-log?action=scan.started").await, "actor"),
        ["Schedule", "Schedule"]
    );
    let export = admin.get("/orgs/1/export").await;
    assert_eq!(
        ["schedules", "schedule_firings"].map(|table| export.body[table].as_array().unwrap().len()),
        [1, 2]
    );
}

#[apply(on_both_stores)]
async fn a_worker_fires_a_schedule_by_itself_unless_it_is_paused(stores: Stores) {
    let app = App::start(&stores).await;
    let down = DownTarget::new();
    let admin = app.admin().await;
    let paused = schedule(&admin, &down, "0 18 * * *").await;
    let running = schedule(&admin, &down, "0 18 * * *").await;
    assert_eq!(admin.patch(&paused, json!({"paused": true})).await.expect(200)["next_run_at"], Value::Null);
    app.advance(TimeDelta::minutes(20));
    eventually("the firing", async || admin.get(&running).await.body["last_firing"]["scan_id"].is_string())
        .await;
    let resumed = admin.patch(&paused, json!({"paused": false, "time_zone": "asia/tokyo"})).await;
    assert_eq!(
        (resumed.str("next_run_at"), resumed.str("time_zone")),
        ("2099-03-18T09:00:00Z", "Asia/Tokyo")
    );
    assert_eq!(admin.scans_today().await, 1);
}

#[apply(on_both_stores)]
async fn a_refused_firing_is_shown_with_its_reason(stores: Stores) {
    let plans = tempfile::NamedTempFile::new().unwrap();
    let down = DownTarget::new();
    std::fs::write(&plans, "[pro]\nscans_per_day = 1\n").unwrap();
    let app = App::launch(&stores, &[("PARAPET_PLANS_FILE", plans.path().to_str().unwrap())], false).await;
    let guarded = App::launch(&stores, &[("PARAPET_ENV", "production")], false).await;
    let admin = app.admin_on(Plan::Pro).await;
    let path = schedule(&admin, &down, "*/15 * * * *").await;
    fire_after(&app, 15).await;
    fire_after(&app, 15).await;
    fire_after(&guarded, 45).await;
    provision::set_plan(app.server.platform(), OrgId(admin.org), Plan::Free).await.unwrap();
    fire_after(&app, 30).await;

    let firings = admin.all(&format!("{path}/firings")).await;
    let codes: Vec<_> = firings.as_array().unwrap().iter().map(|firing| firing["code"].as_str()).collect();
    assert_eq!(codes, [Some("plan_required"), Some("target_forbidden"), Some("quota_exceeded"), None]);
    let listed = admin.graphql("{ schedules { nodes { lastFiring { scanId reason } } } }", json!({})).await;
    assert!(
        listed.data()["schedules"]["nodes"][0]["lastFiring"]["reason"]
            .as_str()
            .unwrap()
            .contains("needs the pro plan")
    );
    assert_eq!(admin.scans_today().await, 1);
    admin.patch(&path, json!({"paused": true})).await.expect(200);
    admin.delete(&path).await.expect(204);
}

#[apply(on_both_stores)]
async fn a_wrong_schedule_is_refused_and_a_schedule_keeps_its_playbook_and_its_target(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let down = DownTarget::new();
    let admin = app.admin().await;
    admin.post("/security/playbooks", json!({"name": "Ours", "target": down.url()})).await.expect(201);
    for (new, field) in [
        (json!({"playbook_id": "ours", "cron": "*/5 * * * *"}), "cron: "),
        (json!({"playbook_id": "ours", "cron": "every day"}), "cron: "),
        (json!({"playbook_id": "ours", "cron": "@daily", "time_zone": "Berlin"}), "time_zone: "),
        (json!({"playbook_id": "deep", "cron": "@daily"}), "target: "),
    ] {
        assert!(
            admin.post("/security/schedules", new).await.refusal(422, "invalid_field").starts_with(field)
        );
    }
    admin
        .post("/security/schedules", json!({"playbook_id": "ours", "cron": "0 3 * * MON-FRI"}))
        .await
        .expect(201);
    assert_eq!(admin.all("/security/schedules?playbook_id=deep").await, json!([]));
    assert_eq!(admin.all("/security/schedules?playbook_id=ours").await[0]["playbook"]["name"], "Ours");
    let playbook = "/security/playbooks/ours";
    assert!(admin.delete(playbook).await.refusal(409, "playbook_in_use").contains("a schedule"));
    admin.put(playbook, json!({"name": "Ours"})).await.refusal(409, "playbook_in_use");
    let schedule = admin.all("/security/schedules").await[0]["id"].as_str().unwrap().to_owned();
    admin.delete(&format!("/security/schedules/{schedule}")).await.expect(204);
    admin.delete(playbook).await.expect(204);
}
