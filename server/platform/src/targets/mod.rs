//! Targets: the URLs that an organisation scans, and its proof that it controls them.

mod access_proxy;
pub(crate) mod challenge;
mod edit;
mod fields;
pub(crate) mod inspect;
pub(crate) mod proof;
mod read;
mod rules;
mod scanned;
mod scope;
mod verify;

use async_graphql::{ID, SimpleObject};
use chrono::{DateTime, Utc};
use parapet_entity::target;
use parapet_scanner::{Expectations, Target as TargetUrl, Writes};
use parapet_values::optional_id;
use sea_orm::{ColumnTrait, QueryFilter, Select};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{Actor, Platform, Result, hidden_urls::HiddenUrls, input, store, version};

pub use parapet_entity::target::Importance;

pub use self::{
    challenge::Challenge,
    edit::{create, delete, update},
    fields::{NewTarget, TargetChanges},
    proof::{Observation, Proof, ProofMethod, ProofStatus, Sighting},
    read::{get, list},
    verify::{recheck, verify},
};
pub(crate) use self::{
    edit::{draft, insert, insert_in_application},
    rules::{TargetRules, checked_expectations},
    scanned::update_last_scanned,
    scope::{
        TargetMatch, admit, check_masked, claims, extend, origins_of, proven_domains, recipients,
        saved_credentials, saved_recipients, with_saved_token,
    },
};

/// A URL that the organisation scans, with its settings.
#[derive(Debug, Clone, Serialize, ToSchema, SimpleObject)]
#[schema(as = SavedTarget)]
pub struct Target {
    /// The target's opaque id, which never changes.
    #[graphql(skip, owned, derived(name = "id", into = "ID"))]
    pub id: Uuid,
    /// The application's URL. A scan of exactly this URL uses the target's settings.
    pub url: String,
    /// The application that it belongs to, if any.
    #[graphql(skip, owned, derived(name = "application_id", into = "Option<ID>", with = "optional_id"))]
    pub application_id: Option<Uuid>,
    /// The target's tags, in lower case.
    pub tags: Vec<String>,
    /// How much the target matters to the business. This affects the priority of its findings.
    pub importance: Importance,
    /// Further origins that its scans crawl and probe.
    pub origins: Vec<String>,
    /// Origins that a login may pass through, and that are never probed.
    pub load_only_origins: Vec<String>,
    /// What the target's scans write by default, and the most that they may write. If null, there is no limit and the
    /// default is `create`.
    pub writes: Option<Writes>,
    /// The patterns that scans are limited to, unless a scan gives its own. If empty, everything is scanned.
    pub include: Vec<String>,
    /// The patterns that no scan of the target requests or probes.
    pub exclude: Vec<String>,
    /// Values for the parameters of operations, such as `owner=alice`.
    pub values: Vec<String>,
    /// What the target's scans and previews must achieve, unless they have their own expectations.
    pub expect: Expectations,
    /// The SHA-256 fingerprints of trusted TLS certificates. A host that presents one is sent credentials even if the
    /// certificate is not valid.
    pub certificate_fingerprints: Vec<String>,
    /// Whether credentials are saved. They are never shown.
    pub has_credentials: bool,
    /// The names of the extra headers. Their values are never shown.
    pub extra_header_names: Vec<String>,
    /// Whether a client certificate is saved. It is never shown.
    pub has_client_certificate: bool,
    /// When it was added.
    pub created_at: DateTime<Utc>,
    /// Whether every proof in `proofs` is currently valid.
    pub verified: bool,
    /// The token that the organisation publishes as proof. It is the same for all of its targets.
    pub token: String,
    /// The proof for the target's own origin, followed by one for each of `origins`.
    pub proofs: Vec<Proof>,
    /// Changes with each edit. Send it with a change, so that the change is refused if someone else made one first.
    pub version: String,
}

version::by_field!(Target);

/// The query for a target of the actor's organisation.
fn own(actor: &Actor, id: &str) -> Result<Select<target::Entity>> {
    Ok(target::Entity::find_in(&actor.scope).filter(target::Column::Id.eq(input::id("target", id)?)))
}

fn origin_of(target_url: &TargetUrl) -> String {
    target_url.url().origin().ascii_serialization()
}

/// The origins that a scan of this target probes, its own first.
fn probed_origins(row: &target::Model) -> Result<Vec<String>> {
    let mut origins: Vec<String> = row.origins.0.clone();
    origins.insert(0, origin_of(&store::parse(&row.url)?));
    Ok(origins)
}

/// The associated data for encrypting a target's secrets. It includes the URL, so that they cannot be decrypted for
/// another URL.
pub(crate) fn credentials_associated_data(row: &target::Model) -> Vec<u8> {
    [row.id.as_bytes(), row.url.as_bytes()].concat()
}

fn hidden_urls(platform: &Platform, row: &target::Model) -> HiddenUrls {
    HiddenUrls::open(platform, &credentials_associated_data(row), row.sealed_urls.as_deref())
}

/// Whether `url` equals `root` or lies under it. Both must be normalised by [`TargetUrl`].
pub(crate) fn covers(root: &str, url: &str) -> bool {
    url.strip_prefix(root.trim_end_matches('/'))
        .is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '?']))
}

fn version_of(row: &target::Model) -> String {
    let scope = (&row.url, &*row.origins, &*row.load_only_origins, &*row.certificate_fingerprints);
    let rules = (
        row.writes,
        &*row.include_patterns,
        &*row.exclude_patterns,
        &*row.parameter_values,
        &*row.expectations,
    );
    let secrets = (&row.sealed_auth, &row.sealed_headers, &row.sealed_certificate, &row.sealed_urls);
    version::of(&(&*row.tags, row.application_id, row.importance, scope, rules, secrets))
}
