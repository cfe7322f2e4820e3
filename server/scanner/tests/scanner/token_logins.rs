//! Logins by JSON, by OAuth client and with a one-time code, and testing a login without a scan.

use std::sync::{Arc, Mutex};

use parapet_scanner::{Auth, Ending::Incomplete, Plan, test_login};
use serde_json::{Value, json};

use crate::{
    app::{App, Visit, html, json, links, redirect, status, with},
    report::{egress, local, plan, scan, signed_in},
};

pub const TOTP_SECRET: &str = "GEZD GNBV GY3T QOJQ GEZD GNBV GY3T QOJQ";

/// The one-time codes that are valid in the first two minutes of the tests' clock.
pub fn good_codes() -> Vec<String> {
    let fields = json!({"login_url": "/", "username": "a", "password": "b", "totp_secret": TOTP_SECRET});
    let Plan { auth: Some(Auth::Form(login)), now, .. } = signed_in(plan("localhost"), fields) else {
        panic!()
    };
    (0..4).map(|step| login.totp.as_ref().unwrap().code(now + chrono::Duration::seconds(30 * step))).collect()
}

/// Returns `Ok` for a valid login request, or else the status to reject it with.
type Login = fn(&Visit) -> Result<(), u16>;

/// Each token lasts twelve requests.
async fn api(log_in: Login, wrap: fn(String) -> Value) -> (App, Arc<Mutex<(u32, u32)>>) {
    let state = Arc::new(Mutex::new((0, 0)));
    let shared = state.clone();
    let app = App::start(move |visit| {
        let (logins, left) = &mut *shared.lock().unwrap();
        match (visit.path.as_str(), log_in(visit)) {
            ("/login", Ok(())) => {
                *logins += 1;
                *left = 12;
                json(200, wrap(format!("issued-token-{logins}")))
            }
            ("/login", Err(code)) => json(code, json!({"error": "invalid_client"})),
            _ if *left == 0 || visit.header("authorization") != format!("Bearer issued-token-{logins}") => {
                status(401, "")
            }
            (path, _) => {
                *left -= 1;
                if path == "/" { links(["/a?q=1", "/b?q=1"]) } else { html(visit.get("q")) }
            }
        }
    });
    (app.await, state)
}

fn by_json(visit: &Visit) -> Result<(), u16> {
    match visit.json() {
        Value::Null => Err(415),
        sent if sent["email"].is_null() => Err(422),
        sent => (sent["password"] == "open sesame").then_some(()).ok_or(200),
    }
}

fn person(password: &str) -> Value {
    json!({"login_url": "/login", "username": "ann@shop.test", "password": password})
}

#[tokio::test]
async fn a_json_login_is_detected_and_repeated_whenever_its_token_runs_out() {
    let (app, state) =
        api(by_json, |token| json!({"data": {"refreshToken": "other", "accessToken": token}})).await;
    let report = scan(signed_in(plan(&app.url("/")), person("open sesame"))).await;

    report.assert_completed();
    assert_eq!(report.found("reflected-xss").len(), 2);
    assert!(
        state.lock().unwrap().0 > 2
            && !report.json().contains("issued-token")
            && !report.json().contains("sesame")
    );
    scan(signed_in(plan(&app.url("/")), person("wrong"))).await.assert_ended(Incomplete, "The login failed");
}

#[tokio::test]
async fn a_failed_login_blames_the_password_only_if_the_application_judged_it() {
    let cases: [(Login, &str); 6] = [
        (|_| Err(401), "rejected the user name or password"),
        (|_| Err(200), "rejected the user name or password"),
        (|_| Err(429), "limits logins"),
        (|_| Err(415), "does not take this kind of login"),
        (|_| Err(500), "failed during the login"),
        (|_| Ok(()), "gave no session"),
    ];
    for (log_in, advice) in cases {
        let (app, _) = api(log_in, |_| json!({})).await;
        let mut fields = person("open sesame");
        fields["login_type"] = "json".into();
        let summary = test_login(egress(local()), signed_in(plan(&app.url("/")), fields)).await.summary;
        assert!(summary.contains(advice), "{advice}: {summary}");
    }
}

#[tokio::test]
async fn an_oauth_client_shows_its_secret_in_the_header_or_else_in_the_body() {
    let ways: [Login; 2] = [
        |visit| {
            (visit.header("authorization") == "Basic Y2k6czNjcmV0JTJCMQ=="
                && visit.get("scope") == "read all")
                .then_some(())
                .ok_or(401)
        },
        |visit| {
            (visit.get("client_secret") == "s3cret+1" && visit.get("grant_type") == "client_credentials")
                .then_some(())
                .ok_or(400)
        },
    ];
    for way in ways {
        let (app, _) = api(way, |token| json!({"access_token": token, "token_type": "bearer"})).await;
        let client = |secret: &str| {
            signed_in(
                plan(&app.url("/")),
                json!({"token_url": "/login", "client_id": "ci", "client_secret": secret, "scope": "read all"}),
            )
        };
        let report = scan(client("s3cret+1")).await;
        report.assert_completed();
        assert!(report.found("reflected-xss").len() == 2 && !report.json().contains("s3cret"));
        scan(client("wrong")).await.assert_ended(Incomplete, "invalid_client");
    }
}

#[tokio::test]
async fn testing_a_login_with_a_second_step_reports_each_step_and_probes_nothing() {
    let app = App::start(|visit| match (visit.path.as_str(), visit.header("cookie")) {
        ("/login", _) if visit.get("password") == "open sesame" => {
            with(redirect("/second"), &[("set-cookie", "sid=half-0123456789")])
        }
        ("/login", _) => {
            html("<form method=post><input name=user><input type=password name=password></form>")
        }
        ("/second", _) if good_codes().iter().any(|code| code == visit.get("otp_code")) => {
            with(redirect("/"), &[("set-cookie", "sid=whole-0123456789")])
        }
        ("/second", _) => html("<form method=post><input name=otp_code></form>"),
        (_, "sid=whole-0123456789") => html("<a href=/logout>Sign out</a> <a href=/find?q=1>Find</a>"),
        _ => redirect("/login"),
    })
    .await;
    let with_secret = async |secret: Option<&str>| {
        let fields = json!({"login_url": "/login", "username": "ann", "password": "open sesame", "totp_secret": secret});
        test_login(egress(local()), signed_in(plan(&app.url("/")), fields)).await
    };

    let trial = with_secret(Some(TOTP_SECRET)).await;
    let steps = trial.steps.join("\n");
    assert!(trial.succeeded && trial.confirmed, "{trial:#?}");
    for step in [
        "Found the login form: user and password",
        "set the cookie sid",
        "one-time code",
        "/ opens with the credentials",
    ] {
        assert!(steps.contains(step), "{step}: {steps}");
    }
    assert!(!steps.contains("sesame") && !steps.contains("0123456789") && !app.saw("/find"));
    for (secret, cause) in
        [(None, "give the one-time code secret"), (Some("AAAAAAAAAAAAAAAA"), "rejected the one-time code")]
    {
        let trial = with_secret(secret).await;
        assert!(!trial.succeeded && trial.summary.contains(cause), "{trial:#?}");
    }
}
