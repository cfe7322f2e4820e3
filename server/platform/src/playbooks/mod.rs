//! Playbooks: named, reusable scans.

mod built_in;
mod credentials;
mod dependants;
mod edit;
mod fields;
mod file;
mod read;
mod run;

use chrono::{DateTime, Utc};
use parapet_entity::playbook;
use parapet_scanner::Depth;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::{
    built_in::{built_in, built_in_ids},
    credentials::Credentials,
    edit::{create, delete, import, update},
    fields::PlaybookFields,
    file::read_file,
    read::{get, list},
    run::{RunRequest, run},
};
pub(crate) use self::{
    credentials::credentials_owner,
    read::{FoundPlaybook, find, require_place},
    run::{build_scan_request, draft_scan_request},
};
use crate::{
    Actor, Platform, Result, actor::Action, hidden_urls::HiddenUrls, judgement::FailOn, plans::Feature,
    scan_records::ScanSettings, store, version,
};

/// A named, reusable scan.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Playbook {
    /// The built-in ones are `pull-request`, `production`, `api` and `deep`.
    pub id: String,
    /// Built-in playbooks cannot be changed or deleted.
    pub built_in: bool,
    #[serde(flatten)]
    pub definition: Definition,
    /// Whether credentials are saved. They are never shown.
    pub has_credentials: bool,
    /// How many other users' credentials are saved, for comparing access.
    pub other_user_count: u32,
    /// When it was added. Null for a built-in one.
    pub created_at: Option<DateTime<Utc>>,
    /// When it was last changed. Null for a built-in one.
    pub updated_at: Option<DateTime<Utc>>,
    /// Changes with each edit. Send it with a change, so that the change is refused if someone else made one first.
    pub version: String,
}

version::by_field!(Playbook);

/// A playbook's validated settings, without its credentials.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = PlaybookDefinition)]
pub struct Definition {
    /// Its name, which is unique in the organisation, ignoring case. It can be used in place of the id.
    pub name: String,
    /// What it is for. Null if it has no description.
    pub description: Option<String>,
    /// The URL to scan, unless a run gives another. Null if the playbook has no target.
    pub target: Option<String>,
    /// The URL of an API description, which is fetched again on each run. Null if there is none.
    pub spec_url: Option<String>,
    /// How far its scans go.
    pub depth: Depth,
    /// The lowest severity that fails a build.
    pub fail_on: FailOn,
    #[serde(flatten)]
    pub settings: ScanSettings,
}

impl Definition {
    /// The URL that decides which application it belongs to. A playbook without one is the whole organisation's.
    pub(crate) fn place(&self) -> Option<&str> {
        self.target.as_deref().or(self.spec_url.as_deref())
    }

    /// Its URLs, each with the name of its field.
    pub(crate) fn urls_mut(&mut self) -> impl Iterator<Item = UrlField<'_>> {
        // A path's token belongs to one origin.
        let origin = self.origin().ok().flatten().unwrap_or_default();
        let paths = self.settings.custom_checks.iter_mut().enumerate().map(move |(index, check)| {
            let field = format!("custom_checks[{index}].path");
            UrlField { key: format!("{field} {origin}"), field, text: &mut check.path }
        });
        let whole = [("target", &mut self.target), ("spec_url", &mut self.spec_url)].into_iter();
        let whole = whole.filter_map(|(field, url)| {
            Some(UrlField { key: field.into(), field: field.into(), text: url.as_mut()? })
        });
        whole.chain(paths)
    }
}

/// A field that may have a token in it.
pub(crate) struct UrlField<'a> {
    /// Its key among the playbook's hidden URLs.
    pub key: String,
    pub field: String,
    pub text: &'a mut String,
}

fn hidden_urls(platform: &Platform, row: &playbook::Model) -> Result<HiddenUrls> {
    let Some(sealed) = &row.sealed_urls else { return Ok(HiddenUrls::default()) };
    Ok(HiddenUrls::open(platform, &credentials_owner(row)?, Some(sealed)))
}

pub(crate) fn require(platform: &Platform, actor: &Actor, action: Action) -> Result<()> {
    actor.require(action)?;
    platform.plans.require(actor, Feature::Playbooks)
}

fn view(row: &playbook::Model) -> Result<Playbook> {
    Ok(Playbook {
        id: row.id.to_string(),
        version: version::of(&(&row.definition, &row.sealed_credentials, &row.sealed_urls)),
        built_in: false,
        definition: store::from_json(&row.definition)?,
        has_credentials: row.sealed_credentials.is_some(),
        other_user_count: row.other_user_count.unsigned_abs(),
        created_at: Some(row.created_at),
        updated_at: Some(row.updated_at),
    })
}

/// Loads the playbook that a request's `playbook` field names. An unknown playbook is an error on that field.
pub(crate) async fn named(platform: &Platform, actor: &Actor, typed: &str) -> Result<Playbook> {
    get(platform, actor, typed).await.map_err(|error| match error {
        crate::Error::NotFound(_) => {
            crate::Error::invalid("playbook", "is not the id or name of a playbook.")
        }
        error => error,
    })
}
