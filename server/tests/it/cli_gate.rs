//! `parapet scan` in CI: formats, a baseline, and a server's gate.

use serde_json::{Value, json};

use crate::support::{App, Client, DownTarget, Setup, Stores, parapet, repaired_shop, run, shop};

fn at_server(key: &Client, arguments: &[&str]) -> tokio::process::Command {
    let mut command = parapet(&["scan", "--server", &format!("http://{}", key.address)]);
    command.args(arguments).env("PARAPET_API_KEY", key.headers["x-svc-key"].to_str().unwrap());
    command
}

#[tokio::test]
async fn a_baseline_from_one_deployment_excuses_the_same_findings_on_another() {
    let first = shop().await;
    let second = shop().await;
    let directory = tempfile::tempdir().unwrap();
    let whole = directory.path().join("whole.json");
    let shallow = directory.path().join("shallow.json");
    for (file, depth) in [(&whole, "standard"), (&shallow, "quick")] {
        run(parapet(&["scan", &first.url(), "--depth", depth, "--format", "json", "--output"]).arg(file), "")
            .await;
    }
    let against = async |file: &std::path::Path| {
        run(parapet(&["scan", &second.url(), "--format", "sarif", "--baseline"]).arg(file), "").await
    };
    let passed = against(&whole).await;
    assert!(passed.code == Some(0) && passed.stderr.contains("known findings"), "{}", passed.stderr);
    assert_eq!(serde_json::from_str::<Value>(&passed.stdout).unwrap()["version"], "2.1.0");
    assert_eq!(against(&shallow).await.code, Some(1));
    let junit = run(parapet(&["scan", &second.url(), "--format", "junit", "--baseline"]).arg(&whole), "")
        .await
        .stdout;
    assert!(junit.contains("In the baseline") && !junit.contains("<failure"), "{junit}");

    std::fs::write(&shallow, passed.stdout).unwrap();
    let wrong = against(&shallow).await;
    assert!(wrong.code == Some(2) && wrong.stderr.contains("--baseline"), "{wrong:?}");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn the_server_scans_and_the_exit_code_is_its_verdict() {
    let app = App::start(&Stores::new(Setup::Embedded).await).await;
    let shop = shop().await;
    let twin = repaired_shop().await;
    let down = DownTarget::new();
    let admin = app.admin().await;
    let runner = admin.key(&["scan:run"]).await.0;
    let reader = admin.key(&["scan:run", "reports:read"]).await.0;
    let shop = shop.url();
    let twin = twin.url();
    let down = down.url();
    for (key, arguments, code, says) in [
        (&runner, vec![shop.as_str()], 1, "SQL injection"),
        (&reader, vec![&twin, "--format", "junit"], 0, "<testsuites"),
        (&reader, vec![&down], 3, "did not complete"),
        (&runner, vec![&down, "--format", "sarif"], 2, "reports:read"),
        (&runner, vec![&twin, "--playbook", "unknown"], 2, "no such playbook"),
        (&runner, vec![&twin, "--max-rps", "5"], 2, "--upload"),
        (&runner.with("x-svc-key", ""), vec![&twin], 2, "PARAPET_API_KEY"),
        (&runner.with("x-svc-key", "wrong"), vec![&twin], 2, "Invalid API key"),
    ] {
        let ran = run(
            at_server(key, &arguments).envs([("CI_COMMIT_SHA", "0a1b"), ("CI_COMMIT_REF_NAME", "main")]),
            "",
        )
        .await;
        assert!(
            ran.code == Some(code) && (ran.stdout.contains(says) || ran.stderr.contains(says)),
            "{arguments:?}: {ran:?}"
        );
    }
    assert_eq!(
        admin.all("/triggers/ci-gate/verdicts?commit=0a1b&branch=main").await.as_array().unwrap().len(),
        4
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn an_upload_is_scanned_here_and_judged_there_with_the_parents_triage() {
    let app = App::start(&Stores::new(Setup::Embedded).await).await;
    let parent = shop().await;
    let local = shop().await;
    let admin = app.admin().await;
    let (key, revoke) = admin.key(&["scan:run"]).await;
    let url = local.url();
    let parent_url = parent.url();
    let upload = async || {
        run(&mut at_server(&key, &[&url, "--upload", "--as-target", &parent_url, "--format", "json"]), "")
            .await
    };
    admin.put("/triggers/ci-gate", json!({"new_only": true})).await.expect(200);
    assert_eq!((upload().await.code, parent.requests()), (Some(1), 0));
    admin.scan(&parent_url).await;
    let passed = upload().await;
    assert!(passed.code == Some(0) && passed.stderr.contains("Kept on the server"), "{}", passed.stderr);

    admin.delete(&revoke).await.expect(204);
    let refused = upload().await;
    assert!(refused.code == Some(2) && refused.stdout.contains("sql-injection"), "{}", refused.stderr);
}
