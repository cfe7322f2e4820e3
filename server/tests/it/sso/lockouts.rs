//! Changes and providers that could lock people out.

use parapet_platform::Role;
use serde_json::{Value, json};

use super::{Tenant, person, person_with, refused};
use crate::support::{App, idp::Idp};

fn admins_are(group: &str) -> Value {
    json!({"group_roles": [{"group": group, "role": "admin"}]})
}

fn in_group(name: &str, group: &str) -> Value {
    person_with(name, json!({"groups": [group]}))
}

#[apply(on_both_stores)]
async fn while_sso_is_required_a_change_takes_effect_only_after_it_has_signed_an_admin_in(stores: Stores) {
    let (_app, mut tenant) = Tenant::alone(&stores).await;
    tenant.require().await;

    let saved = tenant.set(json!({"required": true, "client_secret": "mistyped"})).await;
    assert!(saved.expect(200)["pending"].is_object() && !saved.text.contains("mistyped"), "{}", saved.text);
    assert!(!stores.dump().contains("mistyped"));
    assert_ne!(tenant.connect(&tenant.admin, &person("boss")).await.status, 200);
    let dev = tenant.member(&person("dev")).await;

    let moved = Tenant { admin: tenant.admin.clone(), idp: Idp::start().await };
    assert_eq!(moved.set(json!({"required": true})).await.str("issuer"), tenant.idp.issuer);
    // Only an admin tries the pending settings.
    tenant.connect(&dev, &person("dev")).await.expect(200);
    let boss = moved.nobody().signed_in(&moved.connect(&moved.admin, &person("boss")).await);
    let now = boss.get("/orgs/1/sso").await;
    assert_eq!((now.str("issuer"), &now.body["pending"]), (&*moved.idp.issuer, &Value::Null));
    assert_eq!(moved.sign_in(&person("boss")).await.str("role"), "admin");
}

#[apply(on_both_stores)]
async fn a_mapping_that_would_demote_its_author_is_not_applied(stores: Stores) {
    let (app, tenant) = Tenant::alone(&stores).await;
    app.colleague_of(&tenant.admin, Role::Admin).await;
    tenant.connect(&tenant.admin, &person("boss")).await.expect(200);

    assert!(tenant.set(admins_are("it")).await.expect(200)["pending"].is_object());
    refused(
        &tenant.connect(&tenant.admin, &in_group("boss", "sales")).await,
        409,
        "sso_cannot_connect",
        "admin",
    );
    let unknown = person_with("boss", json!({"hasgroups": true}));
    tenant.idp.conduct().user_info = json!({"sub": "boss"});
    refused(
        &tenant.connect(&tenant.admin, &unknown).await,
        409,
        "sso_cannot_connect",
        "left out your groups",
    );
    assert_eq!(tenant.sign_in(&in_group("boss", "sales")).await.str("role"), "admin");
    assert_eq!(tenant.sign_in(&in_group("dev", "it")).await.str("role"), "viewer");

    tenant.connect(&tenant.admin, &in_group("boss", "it")).await.expect(200);
    assert_eq!(tenant.sign_in(&in_group("dev", "it")).await.str("role"), "admin");
}

#[apply(on_both_stores)]
async fn sso_cannot_be_removed_unless_an_admin_has_a_password(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let tenant = Tenant::of(&app, admins_are("it")).await;
    let dev = tenant.member(&in_group("dev", "it")).await;
    let with_password = tenant.path(&format!("members/{}", tenant.admin.me("id").await));

    // Nobody has signed in with this secret.
    let mut mistyped = admins_are("it");
    mistyped["client_secret"] = "mistyped".into();
    tenant.set(mistyped).await.expect(200);
    dev.delete(&with_password).await.refusal(409, "last_admin");
    tenant.set(admins_are("it")).await.expect(200);
    tenant.member(&in_group("dev", "it")).await.delete(&with_password).await.expect(204);

    assert!(dev.delete("/orgs/1/sso").await.refusal(409, "last_admin").contains("password"));
    tenant.sign_in(&in_group("dev", "it")).await.expect(200);
    app.colleague_of(&dev, Role::Admin).await;
    dev.delete("/orgs/1/sso").await.expect(204);
}

#[apply(on_both_stores)]
async fn a_member_keeps_their_role_when_the_provider_omits_their_many_groups(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let tenant = Tenant::of(&app, admins_are("it")).await;
    tenant.member(&in_group("dev", "it")).await;

    let elsewhere = json!({"_claim_names": {"groups": "src1"}, "_claim_sources": {"src1": {"endpoint": "https://graph.test"}}});
    for overage in [elsewhere, json!({"hasgroups": true})] {
        tenant.idp.conduct().user_info = json!({"sub": "dev"});
        assert_eq!(tenant.sign_in(&person_with("dev", overage.clone())).await.str("role"), "admin");
        tenant.idp.conduct().user_info = json!({"sub": "new"});
        refused(&tenant.sign_in(&person_with("new", overage)).await, 403, "sso_not_admitted", "groups");
    }
    assert_eq!(
        tenant.admin.all("/orgs/1/audit-log?action=sso.groups_omitted").await.as_array().unwrap().len(),
        2
    );
}
