//! Requiring single sign-on, and the ways in that remain.

use parapet_platform::{OrgId, Role, orgs::provision::set_plan, plans::Plan};
use serde_json::{Value, json};

use super::{Tenant, person, person_with, refused};
use crate::support::{PASSWORD, parapet, run};

#[apply(on_both_stores)]
async fn sso_can_be_required_only_by_an_admin_who_came_through_the_provider(stores: Stores) {
    let (_app, mut tenant) = Tenant::alone(&stores).await;
    refused(&tenant.set(json!({"required": true})).await, 422, "invalid_field", "required: ");
    tenant.require().await;
    let excluding = json!({"required": true, "allowed_domains": ["example.org"]});
    refused(&tenant.set(excluding).await, 422, "invalid_field", "allowed_domains: ");
    tenant.set(json!({"required": true, "default_role": "analyst"})).await.expect(200);
}

#[apply(on_both_stores)]
async fn passwords_and_links_give_no_session_and_reveal_nothing_to_an_outsider(stores: Stores) {
    let (app, mut tenant) = Tenant::alone(&stores).await;
    let member = app.colleague_of(&tenant.admin, Role::Viewer).await;
    let key = tenant.admin.key(&["scan:read"]).await.0;
    let email = member.me("email").await;
    let id = member.me("id").await;
    let by_password = app.login(&email).await;
    let by_sso = tenant.sign_in(&person("dev")).await;
    tenant.require().await;

    member.get("/auth/me").await.refusal(401, "invalid_token");
    for (session, status) in [(by_password, 401), (by_sso, 200)] {
        app.anonymous()
            .post("/auth/refresh", json!({"refresh_token": session.str("refresh_token")}))
            .await
            .expect(status);
    }
    key.get("/security/scans").await.expect(200);
    refused(&app.login(&email).await, 403, "sso_required", "Sign in with SSO");
    for route in ["/auth/login", "/auth/sso/enrol"] {
        for email in [email.as_str(), "dev@example.com", "nobody@example.com"] {
            let guess = app.anonymous().post(route, json!({"email": email, "password": "a guess"})).await;
            refused(&guess, 401, "invalid_credentials", "wrong");
        }
    }
    let invitation =
        tenant.admin.post("/orgs/1/invitations", json!({"email": "qa@example.com", "role": "analyst"})).await;
    let reset = tenant.admin.post_bytes(&format!("/orgs/1/members/{id}/password-reset"), "").await;
    for (route, link) in [("/auth/invitations/accept", invitation), ("/auth/password/reset", reset)] {
        let used =
            app.anonymous().post(route, json!({"token": link.str("token"), "password": PASSWORD})).await;
        refused(&used, 403, "sso_required", "Sign in with SSO");
    }
    assert_eq!(tenant.sign_in(&person("qa")).await.str("role"), "analyst");
}

#[apply(on_both_stores)]
async fn a_member_left_outside_connects_with_their_password_or_a_reset_link(stores: Stores) {
    let (app, mut tenant) = Tenant::alone(&stores).await;
    let member = app.colleague_of(&tenant.admin, Role::Analyst).await;
    let email = member.me("email").await;
    let id = member.me("id").await;
    tenant.require().await;
    let enrol = async |evidence: &Value, claims: Value| {
        tenant
            .follow(&app.anonymous().post("/auth/sso/enrol", evidence.clone()).await, &claims)
            .finish()
            .await
    };
    let password = json!({"email": email, "password": PASSWORD});
    let own = |subject| person_with(subject, json!({"email": email}));
    refused(&enrol(&password, person("colleague")).await, 409, "sso_cannot_connect", "same e-mail address");
    enrol(&password, own("first")).await.expect(200);
    assert_eq!(tenant.member(&own("first")).await.me("id").await, id);
    refused(&enrol(&password, own("second")).await, 409, "sso_cannot_connect", "only once");

    let reset = tenant.admin.post_bytes(&format!("/orgs/1/members/{id}/password-reset"), "").await;
    let link = json!({"token": reset.str("token")});
    enrol(&link, person("second")).await.expect(200);
    assert_eq!(tenant.member(&person("second")).await.me("id").await, id);
    refused(&tenant.sign_in(&own("first")).await, 409, "email_taken", "not connected");
    app.anonymous().post("/auth/sso/enrol", link).await.refusal(404, "invalid_link");
}

#[apply(on_both_stores)]
async fn the_operator_lets_passwords_back_in(stores: Stores) {
    let (app, mut tenant) = Tenant::alone(&stores).await;
    let email = tenant.admin.me("email").await;
    tenant.require().await;
    let disable = async |org| {
        run(parapet(&["admin", "disable-sso", "--org-id", org]).envs(stores.variables()), "").await
    };
    assert!(disable("7").await.stderr.contains("no such organisation"));
    assert_eq!(disable("1").await.code, Some(0));

    tenant.admin = app.anonymous().signed_in(&app.login(&email).await);
    refused(&tenant.login().await, 404, "sso_not_found", "not set up");
    assert_eq!(tenant.admin.all("/orgs/1/audit-log?action=sso.disabled").await[0]["actor"], "Operator");
    assert_eq!(tenant.set(json!({"client_secret": null})).await.expect(200)["enabled"], true);
    assert_eq!(tenant.member(&person("boss")).await.me("email").await, email);
}

#[apply(on_both_stores)]
async fn on_a_smaller_plan_the_requirement_is_suspended_with_the_rest_of_sso(stores: Stores) {
    let (app, mut tenant) = Tenant::alone(&stores).await;
    let email = tenant.admin.me("email").await;
    tenant.require().await;
    let under_way = tenant.trip(&person("dev")).await;
    set_plan(app.server.platform(), OrgId(1), Plan::Pro).await.unwrap();
    for reply in [tenant.login().await, under_way.finish().await] {
        refused(&reply, 403, "plan_required", "needs the enterprise plan");
    }
    let meanwhile = json!({"refresh_token": app.login(&email).await.str("refresh_token")});

    set_plan(app.server.platform(), OrgId(1), Plan::Enterprise).await.unwrap();
    app.login(&email).await.refusal(403, "sso_required");
    app.anonymous().post("/auth/refresh", meanwhile).await.refusal(401, "refresh_token_revoked");
}
