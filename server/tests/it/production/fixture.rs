//! Databases written by earlier versions, which every later version must open intact. A fixture is never changed.

use std::{
    collections::BTreeMap,
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use chrono::TimeDelta;
use flate2::read::GzDecoder;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::support::{App, Ran, SECRET_KEY, Stores, parapet_on, run};

pub const DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");

/// What was known of a database when it was written.
#[derive(Serialize, Deserialize)]
pub struct Record {
    pub tenants: Vec<Tenant>,
    /// How many values are encrypted.
    pub sealed: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Tenant {
    pub email: String,
    pub token: String,
    pub key: String,
    /// The recorded responses, keyed by path.
    pub answers: BTreeMap<String, Value>,
}

/// Where a fixture's database, and its record, are kept.
pub fn files(name: &str, stores: &Stores) -> [PathBuf; 2] {
    let kind = if stores.is_embedded() { "sqlite" } else { "postgres" };
    [format!("{kind}.gz"), format!("{kind}.json.gz")].map(|file| [DIRECTORY, name, &file].iter().collect())
}

pub fn unpack(file: &Path) -> Vec<u8> {
    let mut bytes = Vec::new();
    GzDecoder::new(File::open(file).unwrap()).read_to_end(&mut bytes).unwrap();
    bytes
}

pub fn load(name: &str, stores: &Stores) -> Record {
    let [image, record] = files(name, stores).map(|file| unpack(&file));
    stores.load_image(&image);
    serde_json::from_slice(&record).unwrap()
}

/// A server with the fixed public URL and time that are used when responses are recorded.
pub async fn reader(stores: &Stores, secret: &str) -> App {
    let app = App::launch(
        stores,
        &[("PARAPET_PUBLIC_URL", "http://localhost:8080"), ("SECRET_KEY", secret)],
        false,
    )
    .await;
    app.advance(TimeDelta::hours(1));
    app
}

pub async fn reseal(stores: &Stores, new: &str, previous: &str) -> Ran {
    let secrets = [("SECRET_KEY", new), ("PARAPET_PREVIOUS_SECRET_KEYS", previous)];
    run(parapet_on(stores, &["admin", "reseal"]).envs(secrets), "").await
}

impl Record {
    /// Asserts that passwords and keys work, no response has lost data, and every credential can be decrypted.
    pub async fn assert_whole(&self, stores: &Stores, secret: &str) {
        let app = reader(stores, secret).await;
        for Tenant { email, key, answers, .. } in &self.tenants {
            let admin = app.anonymous().signed_in(&app.login(email).await);
            for (path, then) in answers {
                assert_eq!(lost(then, admin.get(path).await.expect(200)), None, "{path}");
            }
            app.anonymous().with("x-svc-key", key).get("/security/scans").await.expect(200);
        }
        let resealed = reseal(stores, "the last secret", secret).await;
        assert_eq!(
            resealed.stdout.parse::<Value>().unwrap(),
            json!({"resealed": self.sealed, "unreadable": 0})
        );
    }
}

/// The first part of `then` that is missing from `now`. `now` may have more fields and more items.
fn lost(then: &Value, now: &Value) -> Option<String> {
    match (then, now) {
        (Value::Object(then), Value::Object(_)) => {
            then.iter().find_map(|(name, then)| Some(format!("{name}: {}", lost(then, &now[name])?)))
        }
        (Value::Array(then), Value::Array(now)) => {
            let is_kept = |then: &Value| now.iter().any(|now| then == now || lost(then, now).is_none());
            then.iter().find(|then| !is_kept(then)).map(Value::to_string)
        }
        _ => (then != now).then(|| then.to_string()),
    }
}

#[apply(on_both_stores)]
async fn every_database_fixture_opens_intact(template: Stores) {
    let names: Vec<_> =
        std::fs::read_dir(DIRECTORY).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert!(!names.is_empty());
    for name in names {
        let stores = Stores::new(if template.is_embedded() { Setup::Embedded } else { Setup::Servers }).await;
        let record = load(name.to_str().unwrap(), &stores);
        let app = reader(&stores, SECRET_KEY).await;
        app.anonymous().bearer(&record.tenants[0].token).get("/auth/me").await.expect(200);
        record.assert_whole(&stores, SECRET_KEY).await;
    }
}

#[apply(on_both_stores)]
async fn a_database_from_a_newer_version_is_refused_and_left_alone(stores: Stores) {
    App::without_worker(&stores).await.server.stop().await;
    stores.run_sql("INSERT INTO seaql_migrations (version, applied_at) VALUES ('m9999_of_the_future', 0)");
    for command in [&["serve"][..], &["worker"], &["admin", "reseal"]] {
        let ran = run(&mut parapet_on(&stores, command), "").await;
        assert!(ran.code == Some(1) && ran.stderr.contains("newer version of Parapet"), "{ran:?}");
    }
    assert_eq!(stores.number("SELECT count(*) FROM organisations"), 0);
}

#[apply(on_both_stores)]
async fn an_upgrade_marks_the_scans_that_schedules_and_triggers_started(stores: Stores) {
    let record = load("m0015", &stores);
    let app = reader(&stores, SECRET_KEY).await;
    let mut unattended = 0;
    for tenant in &record.tenants {
        let admin = app.anonymous().signed_in(&app.login(&tenant.email).await);
        let scans = admin.all("/security/scans").await;
        let is_unattended = |scan: &&Value| scan["schedule_id"].is_string() || scan["trigger_id"].is_string();
        unattended += scans.as_array().unwrap().iter().filter(is_unattended).count() as i64;
    }
    assert!(unattended > 0);
    assert_eq!(stores.number("SELECT count(*) FROM scans WHERE is_unattended"), unattended);
}

#[apply(on_both_stores)]
async fn an_upgrade_lets_stored_credentials_reach_the_origins_that_they_reached(stores: Stores) {
    load("m0015", &stores);
    let origins = r#"["https://api.test","http://[::1]"]"#;
    stores.run_sql(&format!("UPDATE targets SET origins = '{origins}', load_only_origins = '[]'"));
    let _app = reader(&stores, SECRET_KEY).await;
    for (table, credentials) in [("scans", "sealed_auth"), ("playbooks", "sealed_credentials")] {
        let count = |state: &str| {
            stores.number(&format!(
                "SELECT count(*) FROM {table} WHERE {credentials} IS {state} AND credential_origins LIKE '%api.test%[::1]%'"
            ))
        };
        assert!(count("NOT NULL") > 0, "{table}");
        assert_eq!(count("NULL"), 0, "{table}");
    }
}
