//! Members, their roles, and invitations.

use chrono::TimeDelta;
use futures::future::join_all;
use parapet_platform::{
    OrgId, Role,
    orgs::provision::{self, NewUser},
};
use serde_json::json;

use crate::support::{App, Client, DownTarget, PASSWORD, Reply, strings};

async fn path_of(member: &Client) -> String {
    format!("/orgs/{}/members/{}", member.org, member.me("id").await)
}

async fn invite(admin: &Client, email: &str) -> Reply {
    admin.post(&format!("/orgs/{}/invitations", admin.org), json!({"email": email, "role": "Analyst"})).await
}

async fn accept(app: &App, token: &str) -> Reply {
    app.anonymous().post("/auth/invitations/accept", json!({"token": token, "password": PASSWORD})).await
}

#[apply(on_both_stores)]
async fn an_invitation_makes_one_member_and_is_stored_only_as_a_hash(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    let invited = invite(&admin, " QA@Example.com ").await;
    let token = invited.str("token");
    assert_eq!(invited.expect(201)["url"], format!("http://{}/join#{token}", admin.address));
    let listed = admin.get("/orgs/1/invitations").await;
    assert_eq!(strings(&listed.body["items"], "email"), ["qa@example.com"]);
    assert!(!listed.text.contains(token) && !stores.dump().contains(token));

    let short =
        app.anonymous().post("/auth/invitations/accept", json!({"token": token, "password": "short"})).await;
    assert!(short.refusal(422, "invalid_field").starts_with("password"));
    let mut replies = join_all((0..4).map(|_| accept(&app, invited.str("url")))).await;
    replies.sort_by_key(|reply| reply.status);
    for late in &replies[1..] {
        late.refusal(404, "invalid_link");
    }
    let members = app.anonymous().signed_in(&replies[0]).all("/orgs/1/members").await;
    assert_eq!(strings(&members, "role"), ["admin", "analyst"]);
    assert_eq!(app.login("qa@example.com").await.str("role"), "analyst");
    assert_eq!(admin.all("/orgs/1/invitations").await, json!([]));
    invite(&admin, "qa@example.com").await.refusal(409, "email_taken");
    assert!(invite(&admin, "qa").await.refusal(422, "invalid_field").starts_with("email"));
}

#[apply(on_both_stores)]
async fn an_invitation_ends_when_replaced_revoked_expired_or_its_admin_goes(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    let leaver = app.colleague_of(&admin, Role::Admin).await;
    let orphaned = invite(&leaver, "a@example.com").await;
    let reset = leaver.post_bytes(&format!("{}/password-reset", path_of(&admin).await), "").await;
    admin.delete(&path_of(&leaver).await).await.expect(204);
    let reset = json!({"token": reset.str("token"), "password": PASSWORD});
    app.anonymous().post("/auth/password/reset", reset).await.refusal(404, "invalid_link");

    let replaced = invite(&admin, "b@example.com").await;
    let timely = invite(&admin, "b@example.com").await;
    let revoked = invite(&admin, "c@example.com").await;
    let late = invite(&admin, "d@example.com").await;
    admin.delete(&format!("/orgs/1/invitations/{}", revoked.str("id"))).await.expect(204);
    for ended in [orphaned, replaced, revoked] {
        accept(&app, ended.str("token")).await.refusal(404, "invalid_link");
    }
    app.advance(TimeDelta::days(7) - TimeDelta::seconds(1));
    accept(&app, timely.str("token")).await.expect(200);
    app.advance(TimeDelta::seconds(1));
    accept(&app, late.str("token")).await.refusal(404, "invalid_link");
}

#[apply(on_both_stores)]
async fn an_invitation_does_not_outlive_an_account_that_was_made_otherwise(stores: Stores) {
    let app = App::start(&stores).await;
    let admin = app.admin().await;
    let email = "twice@example.com";
    let invitation = invite(&admin, email).await;
    let user = NewUser { email: email.parse().unwrap(), password: PASSWORD.into() };
    provision::create_user(app.server.platform(), OrgId(admin.org), Role::Viewer, &user).await.unwrap();
    admin.delete(&path_of(&app.anonymous().signed_in(&app.login(email).await)).await).await.expect(204);
    accept(&app, invitation.str("token")).await.refusal(404, "invalid_link");
}

#[apply(on_both_stores)]
async fn a_new_role_and_a_removal_take_effect_at_once_on_open_streams_too(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let target = DownTarget::new();
    let admin = app.admin().await;
    let member = app.colleague_of(&admin, Role::Analyst).await;
    let path = path_of(&member).await;
    let email = member.me("email").await;
    let scan = member.start_scan(&target.url()).await;
    let mut stream = member.events(&scan).await;
    stream.until("start").await;

    assert_eq!(admin.patch(&path, json!({"role": "viewer"})).await.str("role"), "viewer");
    member.post("/security/scans", json!({"target": target.url()})).await.refusal(403, "forbidden");
    admin.delete(&path).await.expect(204);
    admin.post_bytes(&format!("/security/scans/{scan}/cancel"), "").await.expect(200);
    assert_eq!(stream.next().await, None);
    member.get("/auth/me").await.refusal(401, "invalid_token");
    app.login(&email).await.refusal(401, "invalid_credentials");
    admin.delete(&path).await.refusal(404, "not_found");
}

#[apply(on_both_stores)]
async fn the_last_admin_stays_even_when_all_step_down_together(stores: Stores) {
    let first = App::without_worker(&stores).await;
    let second = App::without_worker(&stores).await;
    let founder = first.admin().await;
    let own = path_of(&founder).await;
    founder.delete(&own).await.refusal(409, "last_admin");
    founder.patch(&own, json!({"role": "viewer"})).await.refusal(409, "last_admin");

    let onlooker = first.colleague_of(&founder, Role::Viewer).await;
    let mut admins = vec![(founder.clone(), own)];
    for app in [&second, &first, &second, &first, &second] {
        let admin = app.colleague_of(&founder, Role::Admin).await;
        admins.push((admin.clone(), path_of(&admin).await));
    }
    let replies = join_all(admins.iter().enumerate().map(async |(index, (admin, path))| {
        if index < 3 { admin.delete(path).await } else { admin.patch(path, json!({"role": "viewer"})).await }
    }))
    .await;
    let refusals: Vec<_> = replies.iter().filter_map(|reply| reply.body["code"].as_str()).collect();
    assert_eq!(refusals, ["last_admin"]);
    let roles = strings(&onlooker.all("/orgs/1/members").await, "role");
    assert_eq!(roles.iter().filter(|role| *role == "admin").count(), 1);
}

#[apply(on_both_stores)]
async fn a_link_says_whom_it_is_for_until_it_is_spent(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;

    let inspect =
        async |token: &str| app.anonymous().post("/auth/links/inspect", json!({"token": token})).await;
    let invitation = invite(&admin, "new@example.com").await;
    let holder = inspect(invitation.str("url")).await;
    assert_eq!((holder.str("email"), &holder.body["sso_required"]), ("new@example.com", &json!(false)));
    assert_eq!(admin.get(&format!("/orgs/{}", admin.org)).await.str("name"), holder.str("org_name"));
    accept(&app, invitation.str("url")).await.expect(200);
    inspect(invitation.str("url")).await.refusal(404, "invalid_link");
}

#[apply(on_both_stores)]
async fn the_invitations_that_a_demotion_revokes_are_in_the_audit_log(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;

    let other = app.colleague_of(&admin, Role::Admin).await;
    invite(&other, "theirs@example.com").await.expect(201);
    admin
        .patch(&format!("/orgs/{}/members/{}", admin.org, other.me("id").await), json!({"role": "viewer"}))
        .await
        .expect(200);
    let entries = admin.all(&format!("/orgs/{}/audit-log?q=THEIRS@+admin+revoked", admin.org)).await;
    assert_eq!(strings(&entries, "action"), ["invitation.revoked"]);
}
