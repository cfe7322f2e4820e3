//! Playbooks.

use async_graphql::{ComplexObject, ID, InputObject, SimpleObject};
use chrono::{DateTime, Utc};
use parapet_platform::{judgement::FailOn, playbooks};
use parapet_scanner::{AuthFields, Depth, Expectations, Writes};

use super::{
    custom_checks::{CustomCheck, CustomCheckInput},
    each,
};
use crate::Result;

/// A named, reusable scan.
#[derive(SimpleObject)]
#[graphql(complex)]
pub struct Playbook {
    /// The built-in ones are `pull-request`, `production`, `api` and `deep`.
    id: ID,
    /// Built-in playbooks cannot be changed or deleted.
    built_in: bool,
    /// Its name, which is unique in the organisation, ignoring case. It can be used in place of the id.
    name: String,
    /// What it is for. Null if it has no description.
    description: Option<String>,
    /// The URL to scan, unless a run gives another. Null if the playbook has no target.
    target: Option<String>,
    /// How far its scans go.
    depth: Depth,
    /// The ids of the checks to run. Null means all the checks of its depth.
    checks: Option<Vec<String>>,
    /// What its scans may write. Null means the target's setting, or `CREATE` if the target has none.
    writes: Option<Writes>,
    /// Patterns that limit what is scanned. If empty, the target's patterns apply, or everything is scanned.
    include: Vec<String>,
    /// Patterns for what must never be requested or probed, in addition to the target's.
    exclude: Vec<String>,
    /// Values for API parameters, such as `owner=alice`.
    values: Vec<String>,
    /// What its scans must achieve. Null means the target's expectations.
    expect: Option<Expectations>,
    /// The maximum requests per second. It can only lower the operator's limit, which applies if this is null.
    max_rps: Option<u32>,
    /// The minutes after which a scan ends as incomplete. Null means 30.
    time_budget_minutes: Option<u32>,
    /// The URL of an API description, which is fetched again on each run. Null if there is none.
    spec_url: Option<String>,
    /// Whether links, forms and operations that change or delete things are used too.
    allow_destructive: bool,
    /// The lowest severity that fails a build.
    fail_on: FailOn,
    /// The playbook's own checks.
    custom_checks: Vec<CustomCheck>,
    /// Whether credentials are saved. They are never shown.
    has_credentials: bool,
    /// How many other users' credentials are saved, for comparing access.
    other_user_count: u32,
    /// When it was added. Null for a built-in one.
    created_at: Option<DateTime<Utc>>,
    /// When it was last changed. Null for a built-in one.
    updated_at: Option<DateTime<Utc>>,
    /// Changes with each edit. Send it with a change, so that the change is refused if someone else made one first.
    version: String,
    #[graphql(skip)]
    definition: playbooks::Definition,
}

#[ComplexObject]
impl Playbook {
    /// Its settings as a YAML file, without credentials.
    async fn yaml(&self) -> Result<String> {
        Ok(self.definition.to_yaml()?)
    }
}

impl From<playbooks::Playbook> for Playbook {
    fn from(playbook: playbooks::Playbook) -> Self {
        let playbooks::Definition { name, description, target, spec_url, depth, fail_on, settings } =
            playbook.definition.clone();
        Self {
            id: playbook.id.into(),
            built_in: playbook.built_in,
            name,
            description,
            target,
            depth,
            checks: settings.checks,
            writes: settings.writes,
            include: settings.include,
            exclude: settings.exclude,
            values: settings.values,
            expect: settings.expect,
            max_rps: settings.max_rps,
            time_budget_minutes: settings.time_budget_minutes,
            spec_url,
            allow_destructive: settings.allow_destructive,
            fail_on,
            custom_checks: each(settings.custom_checks),
            has_credentials: playbook.has_credentials,
            other_user_count: playbook.other_user_count,
            created_at: playbook.created_at,
            updated_at: playbook.updated_at,
            version: playbook.version,
            definition: playbook.definition,
        }
    }
}

/// All of a playbook's settings.
#[derive(InputObject)]
pub struct PlaybookInput {
    /// Its name, which is unique in the organisation, ignoring case.
    name: String,
    /// What it is for.
    description: Option<String>,
    /// The URL to scan, unless a run gives another.
    target: Option<String>,
    /// How far its scans go. Defaults to `STANDARD`.
    depth: Option<Depth>,
    /// The ids of the only checks to run, in addition to `customChecks`.
    checks: Option<Vec<String>>,
    /// What its scans may write. Defaults to the target's setting, then to `CREATE`.
    writes: Option<Writes>,
    /// Up to 100 patterns that limit what is scanned. They replace the target's.
    include: Option<Vec<String>>,
    /// Up to 100 patterns for what must never be requested or probed, in addition to the target's.
    exclude: Option<Vec<String>>,
    /// Up to 100 values for API parameters, such as `owner=alice`.
    values: Option<Vec<String>>,
    /// What its scans must achieve. Replaces the target's expectations.
    expect: Option<Expectations>,
    /// The maximum requests per second. It can only lower the operator's limit.
    max_rps: Option<u32>,
    /// The minutes after which a scan ends as incomplete. Defaults to 30.
    time_budget_minutes: Option<u32>,
    /// The URL of an API description, which is fetched again on each run.
    spec_url: Option<String>,
    /// Also use links, forms and operations that change or delete things.
    allow_destructive: Option<bool>,
    /// The lowest severity that fails a build. Defaults to `HIGH`.
    fail_on: Option<FailOn>,
    /// Up to 50 custom checks.
    custom_checks: Option<Vec<CustomCheckInput>>,
    /// Credentials, which require `target`. If omitted, the saved ones are kept. `{}` removes them and the other users.
    auth: Option<AuthFields>,
    /// Up to four other users. If omitted, the saved users are kept. `[]` removes them.
    other_users: Option<Vec<AuthFields>>,
}

impl From<PlaybookInput> for playbooks::PlaybookFields {
    fn from(input: PlaybookInput) -> Self {
        Self {
            name: input.name,
            description: input.description,
            target: input.target,
            depth: input.depth,
            checks: input.checks,
            writes: input.writes,
            include: input.include,
            exclude: input.exclude,
            values: input.values,
            expect: input.expect,
            max_rps: input.max_rps,
            time_budget_minutes: input.time_budget_minutes,
            spec_url: input.spec_url,
            allow_destructive: input.allow_destructive,
            fail_on: input.fail_on,
            custom_checks: input.custom_checks.map(each),
            auth: input.auth,
            other_users: input.other_users.map(each),
        }
    }
}
