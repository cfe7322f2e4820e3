//! Login, the access token, its cookie and logout.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use chrono::TimeDelta;
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Validation};
use parapet_platform::plans::Plan;
use serde_json::{Value, json};

use crate::support::{App, PASSWORD, Reply, SECRET_KEY, START, Stores};

pub const EMAIL: &str = "admin@example.com";

pub async fn signed_in(stores: &Stores) -> (App, Reply) {
    let app = App::start(stores).await;
    app.create_org(Plan::Pro, EMAIL).await;
    let login = app.login(EMAIL).await;
    login.expect(200);
    (app, login)
}

/// The claims of a token that is signed with HS256 and the deployment's secret.
pub fn claims(token: &str) -> Value {
    let mut validation = Validation::new(Algorithm::HS256);
    validation.validate_exp = false;
    jsonwebtoken::decode(token, &DecodingKey::from_secret(SECRET_KEY.as_bytes()).unwrap(), &validation)
        .unwrap()
        .claims
}

fn resigned(token: &str, claims: &Value, algorithm: Algorithm, secret: &str) -> String {
    let mut header = jsonwebtoken::decode_header(token).unwrap();
    header.alg = algorithm;
    jsonwebtoken::encode(&header, claims, &EncodingKey::from_secret(secret.as_bytes()).unwrap()).unwrap()
}

#[apply(on_both_stores)]
async fn login_returns_the_six_fields_and_tokens_of_six_claims(stores: Stores) {
    let (app, login) = signed_in(&stores).await;
    let token = login.str("token");
    let refresh_token = login.str("refresh_token");
    assert_eq!(
        login.body,
        json!({
            "status": "success", "token": token, "refresh_token": refresh_token,
            "role": "admin", "org_id": 1, "org_plan": "pro",
        })
    );
    assert_eq!(login.header("cache-control"), "no-store");

    let me = app.anonymous().bearer(token).get("/auth/me").await;
    assert_eq!(
        me.body,
        json!({"id": me.str("id"), "email": EMAIL, "role": "admin", "org_id": 1, "org_plan": "pro", "applications": null})
    );
    for (token, seconds) in [(token, 2 * 3600), (refresh_token, 7 * 24 * 3600)] {
        let claims = claims(token);
        assert_eq!(
            claims,
            json!({
                "sub": me.str("id"), "role": "admin", "org_id": 1,
                "jti": claims["jti"].as_str().unwrap(), "iat": START, "exp": START + seconds,
            })
        );
    }
    assert_ne!(claims(token)["jti"], claims(refresh_token)["jti"]);
}

#[apply(on_both_stores)]
async fn login_sets_both_cookies_and_they_are_secure_only_when_deployed(stores: Stores) {
    let (_, login) = signed_in(&stores).await;
    let access = vec!["HttpOnly", "Max-Age=7200", "Path=/", "SameSite=Strict"];
    let refresh = vec!["HttpOnly", "Max-Age=604800", "Path=/api/v1/auth", "SameSite=Strict"];
    assert_eq!(login.cookie("svc_access"), (login.str("token"), access.clone()));
    assert_eq!(login.cookie("svc_refresh"), (login.str("refresh_token"), refresh.clone()));

    for (environment, extra) in
        [("development", vec![]), ("staging", vec!["Secure"]), (" Production", vec!["Secure"])]
    {
        let login = App::with(&stores, &[("PARAPET_ENV", environment)]).await.login(EMAIL).await;
        assert_eq!(login.cookie("svc_access").1, [access.clone(), extra.clone()].concat());
        assert_eq!(login.cookie("svc_refresh").1, [refresh.clone(), extra].concat());
    }
}

#[apply(on_both_stores)]
async fn an_email_address_signs_in_however_it_is_typed_but_a_password_is_exact(stores: Stores) {
    let (app, _) = signed_in(&stores).await;
    app.login(" Admin@EXAMPLE.com\n").await.expect(200);
    for password in [PASSWORD.to_uppercase(), format!("{PASSWORD} ")] {
        let reply = app.anonymous().post("/auth/login", json!({"email": EMAIL, "password": password})).await;
        reply.refusal(401, "invalid_credentials");
    }
}

#[apply(on_both_stores)]
async fn an_unknown_email_address_gets_the_same_response_as_a_wrong_password(stores: Stores) {
    let (app, _) = signed_in(&stores).await;
    let wrong_password =
        app.anonymous().post("/auth/login", json!({"email": EMAIL, "password": "wrong"})).await;
    wrong_password.refusal(401, "invalid_credentials");
    for email in ["nobody@example.com", "not an address", "nul\0@example.com"] {
        let reply = app.login(email).await;
        assert_eq!((reply.status, &reply.text), (401, &wrong_password.text));
        assert!(!reply.headers.contains_key("set-cookie"));
    }
}

#[apply(on_both_stores)]
async fn the_cookie_works_alone_and_the_header_takes_precedence(stores: Stores) {
    let (app, login) = signed_in(&stores).await;
    let cookie =
        app.anonymous().with("cookie", &format!("other=caf\u{e9}; svc_access={}", login.str("token")));
    assert_eq!(cookie.get("/auth/me").await.str("email"), EMAIL);

    app.create_org(Plan::Free, "other@example.com").await;
    let other = cookie.signed_in(&app.login("other@example.com").await);
    assert_eq!(other.get("/auth/me").await.str("email"), "other@example.com");
    for header in ["Bearer nonsense", "Bearer", "Basic YTpi", ""] {
        let reply = cookie.with("authorization", header).get("/auth/me").await;
        assert_eq!(reply.refusal(401, "invalid_token"), "Invalid auth token", "{header}");
    }
}

#[apply(on_both_stores)]
async fn no_credential_is_not_authenticated(stores: Stores) {
    let (app, login) = signed_in(&stores).await;
    let only_refresh = app.anonymous().with("cookie", &format!("svc_refresh={}", login.str("refresh_token")));
    for client in [app.anonymous(), only_refresh] {
        assert_eq!(client.get("/auth/me").await.refusal(401, "not_authenticated"), "Not authenticated");
        assert_eq!(
            client.post_bytes("/auth/logout", "").await.refusal(401, "not_authenticated"),
            "Not authenticated"
        );
    }
}

#[apply(on_both_stores)]
async fn a_token_that_we_did_not_issue_as_an_access_token_is_invalid(stores: Stores) {
    let (app, login) = signed_in(&stores).await;
    let token = login.str("token");
    let claims = claims(login.str("token"));
    app.anonymous()
        .bearer(&resigned(token, &claims, Algorithm::HS256, SECRET_KEY))
        .get("/auth/me")
        .await
        .expect(200);

    let mut unknown = claims.clone();
    unknown["jti"] = json!(uuid::Uuid::new_v4());
    let none = URL_SAFE_NO_PAD.encode(r#"{"alg":"none","typ":"access+jwt"}"#);
    for forged in [
        resigned(token, &claims, Algorithm::HS256, "another secret, which is also 32 bytes long"),
        resigned(token, &claims, Algorithm::HS384, SECRET_KEY),
        resigned(token, &unknown, Algorithm::HS256, SECRET_KEY),
        format!("{none}.{}.", token.split('.').nth(1).unwrap()),
        login.str("refresh_token").to_owned(),
    ] {
        let reply = app.anonymous().bearer(&forged).get("/auth/me").await;
        assert_eq!(reply.refusal(401, "invalid_token"), "Invalid auth token");
    }
}

#[apply(on_both_stores)]
async fn an_access_token_lasts_two_hours_to_the_second(stores: Stores) {
    let (app, login) = signed_in(&stores).await;
    let user = app.anonymous().signed_in(&login);
    app.advance(TimeDelta::hours(2) - TimeDelta::seconds(1));
    user.get("/auth/me").await.expect(200);
    app.advance(TimeDelta::seconds(1));
    assert_eq!(user.get("/auth/me").await.refusal(401, "invalid_token"), "Invalid auth token");
}

#[apply(on_both_stores)]
async fn logout_ends_both_tokens_on_every_server_and_clears_both_cookies(stores: Stores) {
    let (app, login) = signed_in(&stores).await;
    let second_server = App::without_worker(&stores).await;
    let user = app.anonymous().signed_in(&login);
    let elsewhere = app.anonymous().signed_in(&app.login(EMAIL).await);
    second_server.as_user(&user).get("/auth/me").await.expect(200);

    let by_cookie = app.anonymous().with("cookie", &format!("svc_access={}", login.str("token")));
    let logout = by_cookie.post_bytes("/auth/logout", "").await;
    logout.expect(200);
    assert_eq!(logout.cookie("svc_access"), ("", vec!["HttpOnly", "Max-Age=0", "Path=/", "SameSite=Strict"]));
    assert_eq!(
        logout.cookie("svc_refresh"),
        ("", vec!["HttpOnly", "Max-Age=0", "Path=/api/v1/auth", "SameSite=Strict"])
    );

    for client in [user.clone(), second_server.as_user(&user)] {
        assert_eq!(client.get("/security/scans").await.refusal(401, "invalid_token"), "Invalid auth token");
    }
    let refresh =
        app.anonymous().post("/auth/refresh", json!({"refresh_token": login.str("refresh_token")})).await;
    assert_eq!(refresh.refusal(401, "refresh_token_revoked"), "Refresh token revoked");
    elsewhere.get("/auth/me").await.expect(200);
}
