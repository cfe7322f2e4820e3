//! Writes a fixture with the current schema, with rows in every table of long-lived data.

use std::{collections::BTreeMap, fs::File, io::Write};

use flate2::{Compression, write::GzEncoder};
use parapet_platform::{Role, schedules::fire_due};
use serde_json::{Value, json};

use super::fixture::{Record, Tenant, files, reader, reseal};
use crate::{
    matrix::{
        expectations::{Access, EXPECTATIONS},
        operations::{Outcome, send},
        world::World,
    },
    support::{
        App, Client, SECRET_KEY, Setup, Stores, eventually,
        guestbook::Guestbook,
        notes::{ALICE, BOB, Notes},
        parapet_on,
        receiver::{Receiver, answer},
        results::nuclei,
        run, strings,
        surface::Surface,
    },
};

const LISTS: [&str; 13] = [
    "/security/applications",
    "/security/imports",
    "/security/triage-rules",
    "/reports/schedules",
    "/security/scans",
    "/security/findings",
    "/security/targets",
    "/security/schedules",
    "/triggers",
    "/triggers/ci-gate/verdicts",
    "/asm/domains",
    "/asm/assets",
    "/asm/changes",
];

#[tokio::test(flavor = "multi_thread")]
#[ignore = "run by hand, with the new fixture's name in PARAPET_FIXTURE"]
async fn write_a_fixture() {
    let name = std::env::var("PARAPET_FIXTURE").unwrap();
    for setup in [Setup::Embedded, Setup::Servers] {
        let stores = Stores::new(setup).await;
        let emails = [use_everything(&stores).await, watch_a_zone(&stores).await];
        load_feeds(&stores).await;

        let app = reader(&stores, SECRET_KEY).await;
        let mut tenants = Vec::new();
        fire_due(app.server.platform()).await.unwrap();
        for email in emails {
            tenants.push(record(&app, email).await);
        }
        app.server.stop().await;
        for table in tenants[0].answers["/orgs/1/export"]
            .as_object()
            .unwrap()
            .keys()
            .filter(|name| *name != "exported_at")
        {
            assert_ne!(stores.number(&format!("SELECT count(*) FROM {table}")), 0, "nothing fills {table}");
        }

        let image = stores.image();
        let resealed: Value = reseal(&stores, "another", SECRET_KEY).await.stdout.parse().unwrap();
        let record = Record { tenants, sealed: resealed["resealed"].as_u64().unwrap() };
        for (file, bytes) in files(&name, &stores).iter().zip([image, serde_json::to_vec(&record).unwrap()]) {
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            GzEncoder::new(File::create_new(file).unwrap(), Compression::best()).write_all(&bytes).unwrap();
        }
    }
}

/// Makes each write in the authorisation matrix, and those that the matrix omits. Returns the admin's e-mail address.
async fn use_everything(stores: &Stores) -> String {
    let mut world = World::new(stores).await;
    let notes = Notes::start().await;
    let owner = world.owner.clone();
    let key = world.owner.key(&["scan:run"]).await.0;
    for &(access, request) in EXPECTATIONS {
        let is_write = ["POST ", "PUT ", "PATCH ", "GET /auth/sso/callback"]
            .iter()
            .any(|start| request.starts_with(start));
        if is_write
            && !["POST /auth/logout", "POST /auth/password "].iter().any(|start| request.starts_with(start))
        {
            let caller = if matches!(access, Access::Keys(_)) { &key } else { &owner };
            let (outcome, answer) = send(caller, &world.fill(request).await.text).await;
            assert_eq!(outcome, Outcome::Allowed, "{request}: {answer}");
        }
    }
    let leaver = world.app.colleague_of(&owner, Role::Viewer).await.me("id").await;
    owner.delete(&format!("/orgs/1/members/{leaver}")).await.expect(204);

    let auth = json!({"token": ALICE});
    owner.post("/security/targets", json!({"url": notes.url, "auth": auth})).await.expect(201);
    owner
        .ended(
            owner
                .post("/api-scanner/scans", json!({"spec": notes.spec(), "other_users": [{"token": BOB}]}))
                .await,
        )
        .await;
    let guestbook = Guestbook::start().await;
    let rules = json!({"url": guestbook.url, "writes": "create", "exclude": ["/book"], "certificate_fingerprints": ["ab".repeat(32)]});
    owner.post("/security/targets", rules).await.expect(201);
    owner.ended(owner.post("/api-scanner/scans", json!({"spec": guestbook.spec()})).await).await;
    let playbook = owner
        .post("/security/playbooks", json!({"name": "Nightly", "target": notes.url, "auth": auth}))
        .await;
    owner
        .post("/security/schedules", json!({"playbook_id": playbook.str("id"), "cron": "0 * * * *"}))
        .await
        .expect(201);

    let github = Receiver::start(|request, _| match request.method.as_str() {
        "POST" => answer(201, &[], json!({"html_url": "https://github.test/1"})),
        _ => answer(200, &[], "[]"),
    })
    .await;
    owner
        .rule(
            "finding.new",
            "",
            json!({"type": "github", "url": github.url, "repository": "acme/shop", "token": "t"}),
        )
        .await;
    owner.post("/security/applications", json!({"name": "Notes", "targets": [notes.url]})).await.expect(201);
    owner.import(nuclei(2)).await;
    let finding = owner.enter("跨站脚本 \"quoted\"", "high").await;
    let accepted = json!({"status": "accepted", "reason": "Behind the VPN", "accepted_until": "2099-06-30"});
    eventually("the issue", async || stores.number("SELECT count(*) FROM finding_issues") > 0).await;
    owner.triage(&finding, accepted).await.expect(200);
    finish(stores, world.app, &owner).await
}

async fn watch_a_zone(stores: &Stores) -> String {
    let mut surface = Surface::start(stores, "").await;
    surface.refresh().await;
    surface.serve("staging.example.test A 127.0.0.1");
    surface.refresh().await;
    finish(stores, surface.app, &surface.admin).await
}

async fn finish(stores: &Stores, app: App, admin: &Client) -> String {
    let email = admin.me("email").await;
    eventually("every scan to end", async || {
        stores.number("SELECT count(*) FROM scans WHERE finished_at IS NULL") == 0
    })
    .await;
    app.server.stop().await;
    email
}

async fn load_feeds(stores: &Stores) {
    let advisories = json!({"lib": {"vulnerabilities": [{"below": "2.0.0", "severity": "high", "identifiers": {"CVE": ["CVE-2099-0001"]}}]}});
    for (command, content) in
        [("update", advisories.to_string()), ("epss", "cve,epss,percentile\nCVE-2099-0001,0.25,0.9\n".into())]
    {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, content).unwrap();
        let ran = run(parapet_on(stores, &["feeds", command]).arg(file.path()), "").await;
        assert_eq!(ran.code, Some(0), "{ran:?}");
    }
}

async fn record(app: &App, email: String) -> Tenant {
    let login = app.login(&email).await;
    let admin = app.anonymous().signed_in(&login);
    let key = admin.key(&["scan:read"]).await.0.headers["x-svc-key"].to_str().unwrap().to_owned();
    let mut paths: Vec<_> = LISTS.iter().map(|list| format!("{list}?limit=200")).collect();
    for (list, part) in [
        ("/security/findings", "history"),
        ("/security/scans", "coverage"),
        ("/security/scans", "journal"),
        ("/triggers", "deliveries"),
    ] {
        paths.extend(strings(&admin.all(list).await, "id").iter().map(|id| format!("{list}/{id}/{part}")));
    }
    paths.extend(
        ["members", "api-keys", "triage-policy", "export"].map(|part| format!("/orgs/{}/{part}", admin.org)),
    );
    paths.extend(["/triggers/ci-gate", "/intelligence/feeds"].map(String::from));
    let mut answers = BTreeMap::new();
    for path in paths {
        answers.insert(path.clone(), admin.get(&path).await.expect(200).clone());
    }
    Tenant { email, token: login.str("token").to_owned(), key, answers }
}
