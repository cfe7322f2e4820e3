//! How an identity at the provider maps to a Parapet user and a role.

use parapet_platform::{OrgId, Role, orgs::provision};
use serde_json::json;

use super::{Tenant, person, person_with, refused};
use crate::support::strings;

#[apply(on_both_stores)]
async fn an_asserted_address_opens_no_account_here_or_in_another_organisation(stores: Stores) {
    let (app, tenant) = Tenant::alone(&stores).await;
    let neighbour = Tenant::of(&app, json!({})).await;
    let dev = tenant.member(&person("dev")).await;
    for member in [&tenant.admin, &dev] {
        let email = member.me("email").await;
        let claims = person_with(&member.me("id").await, json!({"email": email.to_uppercase()}));
        refused(&tenant.sign_in(&claims).await, 409, "email_taken", "not connected");
        let namesake = neighbour.member(&claims).await;
        assert_eq!((namesake.org, namesake.me("role").await), (2, "viewer".into()));
    }

    // The same issuer and subject are another person in another organisation.
    let same_provider = Tenant { admin: neighbour.admin, idp: tenant.idp.clone() };
    same_provider.set(json!({})).await.expect(200);
    let renamed = person_with("dev", json!({"email": "renamed@example.com"}));
    assert_eq!(tenant.member(&renamed).await.me("id").await, dev.me("id").await);
    assert_eq!(same_provider.member(&renamed).await.org, 2);
}

#[apply(on_both_stores)]
async fn an_address_must_be_given_verified_and_at_an_allowed_domain(stores: Stores) {
    let (_app, tenant) = Tenant::alone(&stores).await;
    tenant.idp.conduct().user_info = json!({"sub": "dev"});
    for (changes, cause) in [
        (json!({"email_verified": false}), "not verified"),
        (json!({"email_verified": "false"}), "not verified"),
        (json!({"email": null}), "no e-mail address"),
        (json!({"email": "dev@sub.example.com"}), "domain"),
        (json!({"email": "dev@badexample.com"}), "domain"),
    ] {
        refused(&tenant.sign_in(&person_with("dev", changes)).await, 403, "sso_not_admitted", cause);
    }
}

#[apply(on_both_stores)]
async fn a_signed_in_member_connects_an_identity_that_no_other_user_has(stores: Stores) {
    let (app, tenant) = Tenant::alone(&stores).await;
    let analyst = app.colleague_of(&tenant.admin, Role::Analyst).await;
    tenant.member(&person("dev")).await;
    refused(&tenant.connect(&analyst, &person("dev")).await, 409, "sso_cannot_connect", "another member");
    assert!(analyst.get("/auth/sso/connection").await.expect(200)["connected_as"].is_null());
    tenant.connect(&analyst, &person("qa")).await.expect(200);
    assert_eq!(analyst.get("/auth/sso/connection").await.str("connected_as"), "qa@example.com");
    let again = tenant.member(&person("qa")).await;
    assert_eq!([again.me("id").await, again.me("role").await], [analyst.me("id").await, "analyst".into()]);

    let abandoned = tenant.follow(&analyst.post_bytes("/auth/sso/connection", "").await, &person("ops"));
    analyst.post_bytes("/auth/logout", "").await.expect(200);
    refused(&abandoned.finish().await, 401, "sso_invalid_state", "Start again");
}

#[apply(on_both_stores)]
async fn groups_set_the_role_at_each_sign_in_but_leave_an_admin(stores: Stores) {
    let (_app, tenant) = Tenant::alone(&stores).await;
    let roles = json!([{"group": "security", "role": "analyst"}, {"group": "it", "role": "Admin"}]);
    tenant
        .set(json!({"default_role": null, "groups_claim": "realm.roles", "group_roles": roles}))
        .await
        .expect(200);
    let within = |name, groups| person_with(name, json!({"realm": {"roles": groups}}));
    assert_eq!(
        tenant.connect(&tenant.admin, &within("boss", json!(["security"]))).await.str("role"),
        "admin"
    );
    refused(&tenant.sign_in(&within("dev", json!(["IT"]))).await, 403, "sso_not_admitted", "groups");
    assert_eq!(tenant.sign_in(&within("dev", json!(["security", "it"]))).await.str("role"), "admin");
    let dev = tenant.member(&within("dev", json!("security"))).await;
    assert_eq!(dev.me("role").await, "analyst");
    refused(&tenant.sign_in(&within("dev", json!([]))).await, 403, "sso_not_admitted", "groups");
    dev.get("/auth/me").await.refusal(401, "invalid_token");
    let log = tenant.admin.all("/orgs/1/audit-log?action=member.role_changed").await;
    assert_eq!(strings(&log, "detail"), ["dev@example.com: admin to analyst, by the provider's groups"]);

    tenant.set(json!({"group_roles": roles})).await.expect(200);
    tenant.connect(&tenant.admin, &person_with("boss", json!({"groups": ["it"]}))).await.expect(200);
    tenant.idp.conduct().user_info = json!({"sub": "dev", "groups": ["it"]});
    assert_eq!(tenant.sign_in(&person("dev")).await.str("role"), "admin");
    assert_eq!(tenant.sign_in(&person_with("dev", json!({"groups": []}))).await.str("role"), "viewer");
}

#[apply(on_both_stores)]
async fn the_operator_removes_one_of_the_accounts_that_an_address_has(stores: Stores) {
    let (app, owner) = Tenant::alone(&stores).await;
    let other = Tenant::of(&app, json!({})).await.member(&person("dev")).await;
    let own = owner.member(&person("dev")).await;

    let email = "dev@example.com".parse().unwrap();
    let remove = |org| provision::remove_user(app.server.platform(), &email, org);
    assert!(remove(None).await.unwrap_err().to_string().contains("organisations 1, 2"));
    remove(Some(OrgId(2))).await.unwrap();
    other.get("/auth/me").await.refusal(401, "invalid_token");
    own.get("/auth/me").await.expect(200);
}

#[apply(on_both_stores)]
async fn a_person_who_could_not_sign_in_cannot_be_invited(stores: Stores) {
    let (_app, mut tenant) = Tenant::alone(&stores).await;
    tenant.require().await;
    for (email, status) in [("qa@other.test", 422), ("qa@example.com", 201)] {
        tenant
            .admin
            .post(&tenant.path("invitations"), json!({"email": email, "role": "viewer"}))
            .await
            .expect(status);
    }
}

#[apply(on_both_stores)]
async fn a_removed_member_comes_back_only_by_invitation(stores: Stores) {
    let (app, tenant) = Tenant::alone(&stores).await;
    let dev = tenant.member(&person("dev")).await;
    let unconnected = app.colleague_of(&tenant.admin, Role::Viewer).await;
    let never_connected = person_with("qa", json!({"email": unconnected.me("email").await}));
    for member in [dev, unconnected] {
        tenant.admin.delete(&tenant.path(&format!("members/{}", member.me("id").await))).await.expect(204);
    }
    for claims in [person("dev"), person_with("dev", json!({"email": "alias@example.com"})), never_connected]
    {
        refused(&tenant.sign_in(&claims).await, 403, "sso_not_admitted", "removed");
    }
    tenant
        .admin
        .post("/orgs/1/invitations", json!({"email": "dev@example.com", "role": "analyst"}))
        .await
        .expect(201);
    assert_eq!(tenant.sign_in(&person("dev")).await.str("role"), "analyst");
    assert_eq!(tenant.admin.all("/orgs/1/invitations").await, json!([]));
}
