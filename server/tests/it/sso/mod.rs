//! Single sign-on, against a provider that misbehaves on request.

mod accounts;
mod domains;
mod lockouts;
mod protocol;
mod providers;
mod requirement;
mod settings;

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{App, Client, Reply, Stores, idp::Idp};

/// An organisation with a provider.
struct Tenant {
    admin: Client,
    idp: Idp,
}

/// A browser that has been to the provider, and the callback that it was sent back to.
struct Trip {
    browser: Client,
    callback: String,
}

impl Trip {
    async fn finish(&self) -> Reply {
        self.browser.get(&self.callback).await
    }
}

impl Tenant {
    async fn of(app: &App, changes: Value) -> Self {
        let tenant = Self { admin: app.admin().await, idp: Idp::start().await };
        tenant.set(changes).await.expect(200);
        tenant
    }

    async fn alone(stores: &Stores) -> (App, Self) {
        let app = App::without_worker(stores).await;
        let tenant = Self::of(&app, json!({})).await;
        (app, tenant)
    }

    fn path(&self, rest: &str) -> String {
        format!("/orgs/{}/{rest}", self.admin.org)
    }

    async fn set(&self, changes: Value) -> Reply {
        Reply::to(self.admin.request(Method::PUT, &self.path("sso")).json(&self.idp.settings(changes))).await
    }

    fn nobody(&self) -> Client {
        Client::of(self.admin.address)
    }

    async fn login(&self) -> Reply {
        self.nobody().get(&format!("/auth/sso/login?org_id={}", self.admin.org)).await
    }

    /// `departure` is the response that redirected the browser to the provider.
    fn follow(&self, departure: &Reply, claims: &Value) -> Trip {
        let url = if departure.status == 303 { departure.header("location") } else { departure.str("url") };
        let cookie = format!("svc_sso={}", departure.cookie("svc_sso").0);
        let browser = self.nobody().with("cookie", &cookie).with("accept", "application/json");
        Trip { browser, callback: self.idp.authorize(url, claims) }
    }

    async fn trip(&self, claims: &Value) -> Trip {
        self.follow(&self.login().await, claims)
    }

    async fn sign_in(&self, claims: &Value) -> Reply {
        self.trip(claims).await.finish().await
    }

    async fn member(&self, claims: &Value) -> Client {
        self.nobody().signed_in(&self.sign_in(claims).await)
    }

    async fn connect(&self, member: &Client, claims: &Value) -> Reply {
        self.follow(&member.post_bytes("/auth/sso/connection", "").await, claims).finish().await
    }

    /// The admin connects as `boss`, switches to that session, and makes SSO required.
    async fn require(&mut self) {
        self.admin = self.nobody().signed_in(&self.connect(&self.admin, &person("boss")).await);
        self.set(json!({"required": true})).await.expect(200);
    }
}

fn person(name: &str) -> Value {
    json!({"sub": name, "email": format!("{name}@example.com"), "email_verified": true})
}

/// A null in `changes` is kept, which makes the provider omit that claim.
fn person_with(name: &str, changes: Value) -> Value {
    let mut claims = person(name);
    claims.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    claims
}

/// Checks a refusal that names its cause and gives no session.
#[track_caller]
fn refused(reply: &Reply, status: u16, code: &str, cause: &str) {
    assert!(reply.refusal(status, code).contains(cause), "{cause}: {}", reply.text);
    assert!(!reply.headers.contains_key("set-cookie"));
}
