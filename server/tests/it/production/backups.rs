//! `parapet backup`, `parapet restore` and `parapet admin reseal`, on a database that has something in every table.

use std::path::Path;

use parapet_platform::plans::Plan;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::fixture::{self, Record, reader, reseal};
use crate::support::{App, Ran, SECRET_KEY, Setup, Stores, parapet_on, run};

const FIXTURE: &str = "m0015";

async fn restore(stores: &Stores, file: &Path, more: &[(&str, &str)], flags: &[&str]) -> Ran {
    run(parapet_on(stores, &["restore"]).arg(file).args(flags).envs(more.iter().copied()), "").await
}

/// Takes a backup while a server is running. The backup is the file `backup` in the directory.
async fn backed_up(stores: &Stores) -> (Record, TempDir) {
    let record = fixture::load(FIXTURE, stores);
    let directory = tempfile::tempdir().unwrap();
    let _running = reader(stores, SECRET_KEY).await;
    for _ in 0..2 {
        let ran = run(parapet_on(stores, &["backup", "backup"]).current_dir(&directory), "").await;
        assert_eq!(ran.code, Some(0), "{ran:?}");
    }
    assert_eq!(std::fs::read_dir(&directory).unwrap().count(), 1, "nothing is left beside it");
    (record, directory)
}

#[track_caller]
fn assert_refused(ran: &Ran, cause: &str) {
    assert!(ran.code == Some(1) && ran.stderr.contains(cause), "{ran:?}");
}

#[apply(on_both_stores)]
async fn a_backup_restores_whole_into_either_database_but_revives_no_session(stores: Stores) {
    let (record, directory) = backed_up(&stores).await;
    let file = directory.path().join("backup");
    for setup in [Setup::Embedded, Setup::Servers] {
        let fresh = Stores::new(setup).await;
        assert_refused(&restore(&fresh, &file, &[("SECRET_KEY", "wrong")], &[]).await, "another SECRET_KEY");
        let ran = restore(&fresh, &file, &[], &[]).await;
        assert_eq!(
            ran.stdout.parse::<Value>().expect(&ran.stderr)["findings"],
            stores.number("SELECT count(*) FROM findings")
        );
        assert_refused(&restore(&fresh, &file, &[], &[]).await, "already holds an organisation");

        let app = reader(&fresh, SECRET_KEY).await;
        app.anonymous().bearer(&record.tenants[0].token).get("/auth/me").await.refusal(401, "invalid_token");
        record.assert_whole(&fresh, SECRET_KEY).await;
        assert_eq!(app.admin_on(Plan::Free).await.org, 3, "numbers go on from the last");
    }
}

#[apply(on_both_stores)]
async fn a_backup_that_an_earlier_release_wrote_restores_whole(stores: Stores) {
    let earlier = Path::new(fixture::DIRECTORY).join(FIXTURE);
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, fixture::unpack(&earlier.join("backup.gz"))).unwrap();
    let ran = restore(&stores, file.path(), &[], &[]).await;
    assert_eq!(ran.code, Some(0), "{ran:?}");
    let record: Record = serde_json::from_slice(&fixture::unpack(&earlier.join("sqlite.json.gz"))).unwrap();
    record.assert_whole(&stores, SECRET_KEY).await;
}

#[apply(on_both_stores)]
async fn reseal_retires_the_old_secret_and_reports_what_it_could_not_read(stores: Stores) {
    let elsewhere = reseal(&Stores::new(Setup::Embedded).await, "new", SECRET_KEY).await;
    assert!(elsewhere.code != Some(0) && elsewhere.stderr.contains("no organisation"), "{elsewhere:?}");
    let record = fixture::load(FIXTURE, &stores);
    assert_refused(
        &reseal(&stores, "new", "not the old one").await,
        &format!("{} stored credentials", record.sealed),
    );
    for resealed in [record.sealed, 0] {
        let ran = reseal(&stores, "new, with a comma", SECRET_KEY).await;
        assert_eq!(ran.stdout.parse::<Value>().unwrap(), json!({"resealed": resealed, "unreadable": 0}));
    }
    // No server has run under the new secret yet.
    let file = tempfile::NamedTempFile::new().unwrap();
    assert_eq!(run(parapet_on(&stores, &["backup"]).arg(file.path()), "").await.code, Some(0));
    assert_refused(
        &restore(&Stores::new(Setup::Embedded).await, file.path(), &[], &[]).await,
        "another SECRET_KEY",
    );
    record.assert_whole(&stores, "new, with a comma").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_invalid_backup_file_restores_nothing_and_a_lost_secret_can_be_overridden() {
    let stores = Stores::new(Setup::Embedded).await;
    let fresh = Stores::new(Setup::Embedded).await;
    let (record, directory) = backed_up(&stores).await;
    let [file, bad] = ["backup", "bad"].map(|name| directory.path().join(name));
    let whole = std::fs::read(&file).unwrap();
    assert_refused(&restore(&fresh, &bad, &[], &[]).await, "bad");
    for bytes in [&whole[..whole.len() / 2], b"", b"name,value\n"] {
        std::fs::write(&bad, bytes).unwrap();
        assert_refused(&restore(&fresh, &bad, &[], &[]).await, "not a whole backup");
    }
    let live = stores.data_dir().join("parapet.sqlite3");
    let other = directory.path().join("other.db");
    assert_refused(&restore(&fresh, &live, &[], &[]).await, "a server's own database");
    assert_refused(&restore(&fresh, &file, &[("SECRET_KEY", "")], &[]).await, "another SECRET_KEY");
    assert_eq!(std::fs::read_dir(fresh.data_dir()).unwrap().count(), 0, "no stray secret or copy is left");
    rusqlite::Connection::open(&other).unwrap().execute_batch("CREATE TABLE precious (x)").unwrap();
    for precious in [bad, live, other] {
        assert_refused(&run(parapet_on(&stores, &["backup"]).arg(precious), "").await, "left alone");
    }
    assert_refused(&run(parapet_on(&fresh, &["backup"]).arg(&file), "").await, "there is no database");
    assert_eq!(std::fs::read(&file).unwrap(), whole);

    let ran = restore(&fresh, &file, &[("SECRET_KEY", "wrong")], &["--ignore-secret"]).await;
    assert_eq!(ran.stdout.parse::<Value>().unwrap()["unreadable_credentials"], record.sealed);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_backup_taken_during_writes_is_a_consistent_snapshot() {
    let stores = Stores::new(Setup::Embedded).await;
    let fresh = Stores::new(Setup::Embedded).await;
    let app = App::without_worker(&stores).await;
    let directory = tempfile::tempdir().unwrap();
    let admin = app.admin().await;
    let file = directory.path().join("backup");
    admin.enter("First", "low").await;
    let keep_writing = async {
        for number in 0.. {
            admin.enter(&format!("Number {number}"), "low").await;
        }
    };
    let mut backup = parapet_on(&stores, &["backup"]);
    tokio::select! {
        () = keep_writing => {}
        ran = run(backup.arg(&file), "") => assert_eq!(ran.code, Some(0), "{ran:?}"),
    }
    // The backup contains no credential, but restoring it still checks the secret.
    assert_refused(&restore(&fresh, &file, &[("SECRET_KEY", "wrong")], &[]).await, "another SECRET_KEY");
    let previous = [("SECRET_KEY", "new"), ("PARAPET_PREVIOUS_SECRET_KEYS", SECRET_KEY)];
    assert_eq!(restore(&fresh, &file, &previous, &[]).await.code, Some(0));
    let [findings, histories] = ["id) FROM findings", "finding_id) FROM finding_events"]
        .map(|rest| fresh.number(&format!("SELECT count(DISTINCT {rest}")));
    assert!(findings >= 1 && findings == histories, "{findings} and {histories}");
}
