//! Users, organisations, API keys and the deployment.

use async_graphql::{ComplexObject, Context, ID, SimpleObject};
use chrono::{DateTime, Utc};
use parapet_platform::{
    Role,
    auth::Me,
    orgs::{self, keys::ApiKey},
    plans::Plan,
};

use crate::{CallContext, Result, caller};

/// A member of an organisation.
#[derive(SimpleObject)]
#[graphql(complex)]
pub struct User {
    /// Its opaque id, which never changes.
    id: ID,
    /// The e-mail address that the user signs in with.
    email: String,
    /// What the user may do in the organisation.
    role: Role,
    /// The ids of the applications that the user is limited to. Null for the whole organisation.
    applications: Option<Vec<ID>>,
}

#[ComplexObject]
impl User {
    /// The organisation that the user belongs to.
    async fn organisation(&self, context: &Context<'_>) -> Result<Organisation> {
        let (platform, actor) = caller(context);
        let org = orgs::get(platform, actor, actor.org()).await?;
        Ok(Organisation { id: org.id.into(), name: org.name, plan: org.plan, created_at: org.created_at })
    }
}

impl From<Me> for User {
    fn from(me: Me) -> Self {
        Self {
            id: me.id.into(),
            email: me.email,
            role: me.role,
            applications: me.applications.map(super::each),
        }
    }
}

/// A tenant. Users, keys, scans and findings each belong to one.
#[derive(SimpleObject)]
#[graphql(complex)]
pub struct Organisation {
    /// Its number, which REST routes take as `org_id`.
    id: ID,
    /// Its display name.
    name: String,
    /// The plan that sets its daily scan quota and its features.
    plan: Plan,
    /// When it was created.
    created_at: DateTime<Utc>,
}

#[ComplexObject]
impl Organisation {
    /// How much of the plan's daily scan quota has been used today.
    async fn usage(&self, context: &Context<'_>) -> Result<orgs::Usage> {
        let (platform, actor) = caller(context);
        Ok(orgs::usage(platform, actor, actor.org()).await?)
    }
}

/// A new API key, with its secret.
#[derive(SimpleObject)]
pub struct IssuedApiKey {
    /// The key's record, as later lists show it.
    pub api_key: ApiKey,
    /// Send it as `X-Svc-Key`. It is never shown again.
    pub key: String,
}

/// This installation of Parapet.
#[derive(SimpleObject)]
pub struct Deployment {
    /// The release of Parapet that the server runs.
    version: &'static str,
    /// The URL at which users reach it, without a trailing slash.
    public_url: String,
    /// The practice shop and its patched copy, when the server runs with `--demo`.
    practice_targets: Vec<PracticeTarget>,
}

impl Deployment {
    pub fn of(call: &CallContext) -> Self {
        Self {
            version: env!("CARGO_PKG_VERSION"),
            public_url: call.platform.public_url().origin().ascii_serialization(),
            practice_targets: call.practice_targets.to_vec(),
        }
    }
}

/// A site that `--demo` runs, to try a scan on.
#[derive(Debug, Clone, SimpleObject)]
pub struct PracticeTarget {
    /// The site's display name.
    pub name: String,
    /// The site's URL.
    pub url: String,
}
