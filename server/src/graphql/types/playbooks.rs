//! Playbooks.

use async_graphql::{ComplexObject, ID, InputObject, SimpleObject};
use chrono::{DateTime, Utc};
use parapet_platform::playbooks;

use super::{
    Depth, FailOn, TargetAuthInput,
    custom_checks::{CustomCheck, CustomCheckInput},
    each,
};
use crate::graphql::Result;

/// A named, reusable scan.
#[derive(SimpleObject)]
#[graphql(complex)]
pub struct Playbook {
    /// The built-in ones are `pull-request`, `production`, `api` and `deep`.
    id: ID,
    /// Built-in playbooks cannot be changed or deleted.
    built_in: bool,
    name: String,
    description: Option<String>,
    target: Option<String>,
    depth: Depth,
    /// The ids of the only checks to run. Null for all that the depth has.
    checks: Option<Vec<String>>,
    include: Vec<String>,
    exclude: Vec<String>,
    max_rps: Option<u32>,
    time_budget_minutes: Option<u32>,
    spec_url: Option<String>,
    allow_destructive: bool,
    fail_on: FailOn,
    custom_checks: Vec<CustomCheck>,
    has_credentials: bool,
    other_user_count: u32,
    created_at: Option<DateTime<Utc>>,
    updated_at: Option<DateTime<Utc>>,
    #[graphql(skip)]
    definition: playbooks::Definition,
}

#[ComplexObject]
impl Playbook {
    /// Its settings as a file, without credentials.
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
            depth: depth.into(),
            checks: settings.checks,
            include: settings.include,
            exclude: settings.exclude,
            max_rps: settings.max_rps,
            time_budget_minutes: settings.time_budget_minutes,
            spec_url,
            allow_destructive: settings.allow_destructive,
            fail_on: fail_on.into(),
            custom_checks: each(settings.custom_checks),
            has_credentials: playbook.has_credentials,
            other_user_count: playbook.other_user_count,
            created_at: playbook.created_at,
            updated_at: playbook.updated_at,
            definition: playbook.definition,
        }
    }
}

/// All of a playbook's settings.
#[derive(InputObject)]
pub struct PlaybookInput {
    name: String,
    description: Option<String>,
    target: Option<String>,
    depth: Option<Depth>,
    checks: Option<Vec<String>>,
    include: Option<Vec<String>>,
    exclude: Option<Vec<String>>,
    max_rps: Option<u32>,
    time_budget_minutes: Option<u32>,
    spec_url: Option<String>,
    allow_destructive: Option<bool>,
    fail_on: Option<FailOn>,
    custom_checks: Option<Vec<CustomCheckInput>>,
    /// They need `target`. Left out, they stay; `{}` removes them, and the other users too.
    auth: Option<TargetAuthInput>,
    /// Left out, they stay; `[]` removes them.
    other_users: Option<Vec<TargetAuthInput>>,
}

impl From<PlaybookInput> for playbooks::PlaybookFields {
    fn from(input: PlaybookInput) -> Self {
        Self {
            name: input.name,
            description: input.description,
            target: input.target,
            depth: input.depth.map(Into::into),
            checks: input.checks,
            include: input.include,
            exclude: input.exclude,
            max_rps: input.max_rps,
            time_budget_minutes: input.time_budget_minutes,
            spec_url: input.spec_url,
            allow_destructive: input.allow_destructive,
            fail_on: input.fail_on.map(Into::into),
            custom_checks: input.custom_checks.map(each),
            auth: input.auth.map(Into::into),
            other_users: input.other_users.map(each),
        }
    }
}

/// What one run has in place of the playbook's own.
#[derive(InputObject)]
pub struct RunPlaybookInput {
    /// Needed where the playbook names neither a target nor a description.
    target: Option<String>,
    spec_url: Option<String>,
    auth: Option<TargetAuthInput>,
    /// Up to four further users, whose access is compared with that of `auth`.
    other_users: Option<Vec<TargetAuthInput>>,
}

impl From<RunPlaybookInput> for playbooks::RunRequest {
    fn from(input: RunPlaybookInput) -> Self {
        Self {
            target: input.target,
            spec_url: input.spec_url,
            auth: input.auth.map(Into::into),
            other_users: input.other_users.map(each),
        }
    }
}
