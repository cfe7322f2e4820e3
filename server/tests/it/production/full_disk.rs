//! A database that has run out of room.

use std::{collections::BTreeSet, fs::File, io::Write, process::Stdio};

use serde_json::json;
use tokio::process::Command;

use crate::support::{App, Client, Serving, Setup, Stores, eventually, parapet_on, shop, strings};

/// Writes until a write is refused. Reads must still work, and so must everything else once there is space.
async fn outlasts_a_full_disk(admin: &Client, fill: impl FnOnce(), make_room: impl FnOnce()) {
    let (key, _) = admin.key(&["scan:read"]).await;
    let mut acknowledged = BTreeSet::from([admin.enter("Before", "low").await]);
    fill();
    for number in 0.. {
        let reply = admin
            .post("/security/findings", json!({"title": format!("During {number}"), "severity": "low"}))
            .await;
        if reply.status != 201 {
            assert!(reply.refusal(503, "store_full").contains("disk is full"));
            break;
        }
        assert!(number < 1000, "the disk does not fill");
        acknowledged.insert(format!("/security/findings/{}", reply.str("id")));
    }
    admin.get("//ready").await.expect(503);
    for reader in [admin, &key] {
        reader.get("/security/findings").await.expect(200);
    }

    make_room();
    eventually("the server to be ready", async || admin.get("//ready").await.status == 200).await;
    acknowledged.insert(admin.enter("After", "low").await);
    let stored = strings(&admin.all("/security/findings").await, "id");
    assert_eq!(acknowledged, stored.iter().map(|id| format!("/security/findings/{id}")).collect());
    let shop = shop().await;
    let events = admin.scan_stream(json!({"target": shop.url(), "depth": "quick"})).await.rest().await;
    assert_eq!(events.last().unwrap()["status"], "completed");
}

#[tokio::test(flavor = "multi_thread")]
async fn sqlite_on_a_full_file_system() {
    let stores = Stores::new(Setup::Embedded).await;
    let plain = parapet_on(&stores, &[]);
    let plain = plain.as_std();
    let mut command = Command::new("unshare");
    let mount = r#"mount -t tmpfs -o size=24m none "$PARAPET_DATA_DIR" && exec "$0" serve"#;
    command.args(["--mount", "--map-root-user", "sh", "-c", mount]).arg(plain.get_program());
    command.env_clear().env("PATH", std::env::var("PATH").unwrap());
    command.envs(plain.get_envs().map(|(name, value)| (name, value.unwrap())));
    let server = Serving::start(command.stdout(Stdio::piped()).kill_on_drop(true)).await;

    let filler = format!("/proc/{}/root{}/filler", server.child.id().unwrap(), stores.data_dir().display());
    let fill = || {
        let error = File::create(&filler).unwrap().write_all(&vec![1; 25 << 20]).unwrap_err();
        assert_eq!(error.kind(), std::io::ErrorKind::StorageFull);
    };
    outlasts_a_full_disk(&server.admin().await, fill, || std::fs::remove_file(&filler).unwrap()).await;
}

/// A trigger raises the error that PostgreSQL gives when it cannot extend a table, and temporary files are refused.
#[tokio::test(flavor = "multi_thread")]
async fn postgres_that_cannot_extend_a_table() {
    let stores = Stores::new(Setup::OwnServers).await;
    let app = App::start(&stores).await;
    let fill = "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$; \
        CREATE TRIGGER no_room BEFORE INSERT ON finding_events EXECUTE FUNCTION refuse()";
    let make_room = "DROP TRIGGER no_room ON finding_events";
    let change = |statement: &str, temporary_files: i32| {
        stores.run_sql(statement);
        stores.run_sql(&format!("ALTER SYSTEM SET temp_file_limit = {temporary_files}"));
        stores.run_sql("SELECT pg_reload_conf()");
    };
    outlasts_a_full_disk(&app.admin().await, || change(fill, 0), || change(make_room, -1)).await;
}
