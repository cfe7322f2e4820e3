//! `parapet serve` and `parapet admin`, as processes.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::{App, DownTarget, PASSWORD, Serving, Setup, Stores, parapet, run};

#[apply(on_both_stores)]
async fn the_first_start_prints_a_password_once_and_the_demo_can_be_gated(stores: Stores) {
    let first = Serving::start(parapet(&["serve", "--demo"]).envs(stores.variables())).await;
    let credentials = json!({"email": first.printed("E-mail:"), "password": first.printed("Password:")});
    let login = first.anonymous().post("/auth/login", credentials).await;
    assert_eq!((login.str("role"), login.str("org_plan")), ("admin", "enterprise"));

    let admin = first.anonymous().signed_in(&login);
    let offered = admin.graphql("{ deployment { practiceTargets { url } } }", json!({})).await;
    let (key, _) = admin.key(&["scan:run"]).await;
    for (index, (label, verdict)) in
        [("Practice shop:", "fail"), ("Repaired twin:", "pass")].into_iter().enumerate()
    {
        let target = first.printed(label).unwrap();
        assert_eq!(offered.data()["deployment"]["practiceTargets"][index]["url"], target);
        assert_eq!(
            key.post("/webhook/scan", json!({"target": target, "fail_on": "medium"})).await.str("verdict"),
            verdict
        );
    }
    assert_eq!(first.terminate().await, Some(0));
    assert_eq!(stores.data_dir().join("secret_key").metadata().unwrap().permissions().mode() & 0o077, 0);

    let second = Serving::start(parapet(&["serve"]).envs(stores.variables())).await;
    assert_eq!((second.printed("Password:"), second.printed("Practice shop:")), (None, None));
    let scans = second.anonymous().signed_in(&login).all("/security/scans").await;
    assert_eq!(scans.as_array().unwrap().len(), 2, "the generated secret and the data are kept");
}

#[apply(on_both_stores)]
async fn create_org_works_beside_a_running_server_and_refuses_another_accounts_login(stores: Stores) {
    let app = App::start(&stores).await;
    let create = async |email, password: &str| {
        let arguments =
            ["admin", "create-org", "--name", "Shop team", "--plan", "Pro", "--admin-email", email];
        run(parapet(&arguments).envs(stores.variables()), password).await
    };
    let created = create("Lead@Example.com", &format!("\u{feff}{PASSWORD}\r\n")).await;
    assert_eq!((created.code, created.stdout.as_str()), (Some(0), "{\"org_id\":1}\n"), "{created:?}");
    assert_eq!(app.login("lead@example.com").await.str("org_plan"), "pro");

    for (email, password, code, cause) in [
        ("lead@example.com", PASSWORD, 2, "has this one in organisation 1"),
        ("new@example.com", "", 2, "password: must be 8 to 256 characters"),
        ("not an address", PASSWORD, 2, "--admin-email"),
    ] {
        let refused = create(email, password).await;
        assert!(refused.code == Some(code) && refused.stderr.contains(cause), "{refused:?}");
    }

    let arguments =
        ["admin", "create-user", "--org-id", "1", "--email", "qa@example.com", "--role", "viewer"];
    assert_eq!(run(parapet(&arguments).envs(stores.variables()), PASSWORD).await.code, Some(0));
    assert_eq!(app.login("qa@example.com").await.str("role"), "viewer");
}

#[tokio::test]
async fn a_chosen_admin_password_is_used_and_not_printed() {
    let stores = Stores::new(Setup::Embedded).await;
    let admin = [("PARAPET_ADMIN_EMAIL", "Ops@example.com"), ("PARAPET_ADMIN_PASSWORD", PASSWORD)];
    let server = Serving::start(parapet(&["serve"]).envs(stores.variables()).envs(admin)).await;
    assert_eq!(server.printed("Password:"), None);
    server
        .anonymous()
        .post("/auth/login", json!({"email": "ops@example.com", "password": PASSWORD}))
        .await
        .expect(200);
}

#[tokio::test]
async fn a_server_that_cannot_start_says_why() {
    let stores = Stores::new(Setup::Embedded).await;
    let down = DownTarget::new();
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    for (name, value, code, cause) in [
        ("PARAPET_ENV", "production".to_owned(), 2, "SECRET_KEY"),
        ("PARAPET_LISTEN", taken.local_addr().unwrap().to_string(), 1, "PARAPET_LISTEN"),
        (
            "DATABASE_URL",
            down.url().replace("http://", "postgres://parapet:hunter2@"),
            1,
            "cannot open the database",
        ),
        ("REDIS_URL", down.url().replace("http://", "redis://:hunter2@"), 1, "cannot open Redis"),
        ("PARAPET_CA_FILE", "missing.pem".to_owned(), 1, "missing.pem"),
    ] {
        let ran = run(parapet(&["serve"]).envs(stores.variables()).env(name, value), "").await;
        assert!(
            ran.code == Some(code) && ran.stderr.contains(cause) && !ran.stderr.contains("hunter2"),
            "{ran:?}"
        );
    }
}

#[tokio::test]
async fn bash_completes_a_command_from_the_printed_script() {
    let script = run(&mut parapet(&["completions", "bash"]), "").await.stdout;
    let complete =
        "COMP_WORDS=(parapet admin res); COMP_CWORD=2; _parapet parapet res admin; echo ${COMPREPLY[@]}";
    let mut bash = tokio::process::Command::new("bash");
    bash.stdin(std::process::Stdio::piped()).stdout(std::process::Stdio::piped());
    assert_eq!(run(&mut bash, &format!("{script}\n{complete}")).await.stdout, "reset-password reseal\n");
}

#[apply(on_both_stores)]
async fn the_practice_shops_keep_their_addresses(stores: Stores) {
    let mut addresses = Vec::new();
    for _ in 0..2 {
        let server = Serving::start(parapet(&["serve", "--demo"]).envs(stores.variables())).await;
        addresses.push(
            ["Practice shop:", "Repaired twin:"].map(|label| server.printed(label).unwrap().to_owned()),
        );
        assert_eq!(server.terminate().await, Some(0));
    }
    assert_eq!(addresses[0], addresses[1]);
}

#[apply(on_both_stores)]
async fn the_practice_shop_lets_one_customer_read_the_others_invoice_and_its_twin_does_not(stores: Stores) {
    let server = Serving::start(parapet(&["serve", "--demo"]).envs(stores.variables())).await;
    let credentials = json!({"email": server.printed("E-mail:"), "password": server.printed("Password:")});
    let admin = server.anonymous().signed_in(&server.anonymous().post("/auth/login", credentials).await);
    let user = |name, password| json!({"login_url": "/login", "username": name, "password": password});
    for (label, is_found) in [("Practice shop:", true), ("Repaired twin:", false)] {
        let request = json!({"target": server.printed(label), "auth": user(parapet_practice::USERNAME, parapet_practice::PASSWORD), "other_users": [user(parapet_practice::OTHER_USERNAME, parapet_practice::OTHER_PASSWORD)]});
        let scan = admin.ended(admin.post("/security/scans", request).await).await;
        let found =
            admin.listed("title", &format!("scan_id={}&q=invoices", scan["id"].as_str().unwrap())).await;
        assert_eq!(!found.is_empty(), is_found, "{found:?} {scan}");
    }
}
