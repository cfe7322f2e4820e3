//! One e-mail address with accounts in several organisations.

use chrono::TimeDelta;
use serde_json::json;

use crate::support::{App, Client, PASSWORD, Reply};

const OTHER_PASSWORD: &str = "another long password";

async fn invite(admin: &Client, email: &str) -> Reply {
    admin.post(&format!("/orgs/{}/invitations", admin.org), json!({"email": email, "role": "viewer"})).await
}

async fn join(app: &App, admin: &Client, email: &str, password: &str) -> Client {
    app.advance(TimeDelta::seconds(1));
    let acceptance = json!({"token": invite(admin, email).await.str("token"), "password": password});
    app.anonymous().signed_in(&app.anonymous().post("/auth/invitations/accept", acceptance).await)
}

async fn log_in(app: &App, email: &str, password: &str) -> Reply {
    app.anonymous().post("/auth/login", json!({"email": email, "password": password})).await
}

#[apply(on_both_stores)]
async fn an_invitation_neither_reveals_nor_takes_an_address_of_another_organisation(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let owner = app.admin().await;
    let stranger = app.admin().await;

    let known = owner.me("email").await;
    for email in [&known, "future@example.com"] {
        assert_eq!(join(&app, &stranger, email, OTHER_PASSWORD).await.org, stranger.org);
    }
    assert_eq!(join(&app, &owner, "future@example.com", PASSWORD).await.org, owner.org);
    for email in [&known, "future@example.com"] {
        assert_eq!(log_in(&app, email, PASSWORD).await.expect(200)["org_id"], owner.org);
        assert_eq!(log_in(&app, email, OTHER_PASSWORD).await.expect(200)["org_id"], stranger.org);
        log_in(&app, email, "neither of the two").await.refusal(401, "invalid_credentials");
        invite(&owner, email).await.refusal(409, "email_taken");
    }
}

#[apply(on_both_stores)]
async fn giving_ones_own_account_a_guessed_password_does_not_confirm_the_guess(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let owner = app.admin().await;
    let stranger = app.admin().await;
    let email = owner.me("email").await;

    let namesake = join(&app, &stranger, &email, PASSWORD).await;
    assert_eq!(log_in(&app, &email, PASSWORD).await.expect(200)["org_id"], stranger.org);

    // A person who has used one password twice gets both accounts back by changing it.
    let change = json!({"current_password": PASSWORD, "new_password": OTHER_PASSWORD});
    assert!(namesake.post("/auth/password", change).await.status < 300);
    assert_eq!(log_in(&app, &email, PASSWORD).await.expect(200)["org_id"], owner.org);
}

#[apply(on_both_stores)]
async fn removing_a_member_unassigns_their_findings_in_that_organisation_alone(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let mut assigned = Vec::new();
    for password in [PASSWORD, OTHER_PASSWORD] {
        let admin = app.admin().await;
        let member = join(&app, &admin, "dev@example.com", password).await.me("id").await;
        let finding = admin.enter("Open redirect", "low").await;
        admin.patch(&finding, json!({"assignee": "dev@example.com"})).await.expect(200);
        assigned.push((admin, member, finding));
    }
    let (admin, member, _) = &assigned[0];
    admin.delete(&format!("/orgs/1/members/{member}")).await.expect(204);
    for ((admin, _, finding), assignee) in assigned.iter().zip([None, Some("dev@example.com")]) {
        assert_eq!(admin.get(finding).await.body["assignee"].as_str(), assignee);
    }
}
