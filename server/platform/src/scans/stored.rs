//! Rebuilds a scan's request from its row, for the worker that runs it or to run it again.

use std::sync::Arc;

use parapet_entity::{scan, scan_description};
use parapet_scanner::{AuthFields, Checkpoint, Depth, Description, Writes};
use sea_orm::EntityTrait;
use serde::de::DeserializeOwned;
use uuid::Uuid;

use super::{DeploymentWait, PreparedRequest};
use crate::{Error, Platform, Result, detach::off_thread, findings, hidden_urls::HiddenUrls, store};

/// Returns the request that a scan was started with. A value that cannot be decrypted is reported as an invalid field.
pub(crate) async fn stored_request(platform: &Platform, row: &scan::Model) -> Result<PreparedRequest> {
    // Never `None`, which would give a scan that was signed out the target's saved credentials.
    let auth = decrypted(platform, row, "auth", row.sealed_auth.as_deref())?;
    let order = with_auth(platform, row, Some(auth)).await?;
    Ok(PreparedRequest { credential_origins: Some(row.credential_origins.0.clone()), ..order })
}

/// Returns a request that repeats a scan. `auth`, if given, replaces the first user's credentials. A scan that used the
/// target's saved credentials uses the ones that are saved now.
pub(crate) async fn repeated_request(
    platform: &Platform,
    row: &scan::Model,
    auth: Option<AuthFields>,
) -> Result<PreparedRequest> {
    if row.uploaded.is_some() {
        return Err(Error::NotRepeatable);
    }
    if auth.is_none() && !row.has_saved_auth {
        return stored_request(platform, row).await;
    }
    let order = with_auth(platform, row, auth).await?;
    match order.clone().with_saved_credentials(platform, row.org_id).await?.auth {
        Some(_) => Ok(order),
        None => Err(Error::invalid(
            "auth",
            "is needed: the target's saved credentials, which the scan used, are gone.",
        )),
    }
}

async fn with_auth(
    platform: &Platform,
    row: &scan::Model,
    auth: Option<AuthFields>,
) -> Result<PreparedRequest> {
    let provenance = row.provenance.clone().unwrap_or_default().0;
    // A signed-out scan has no first user to compare the other users with.
    let other_users = row.sealed_other_users.as_deref().filter(|_| auth != Some(AuthFields::default()));
    let depth = row.depth;
    let admitted_writes = match (row.writes, depth) {
        (Some(writes), _) => writes,
        (None, Depth::Quick) => Writes::None,
        (None, _) => Writes::default(),
    };
    let mut target = row.target.clone();
    let mut settings = row.settings.clone();
    let hidden = hidden_urls(platform, row);
    hidden.reveal("target", &mut target);
    settings.iter_mut().for_each(|json| hidden.reveal("settings", json));
    Ok(PreparedRequest {
        target: Some(target),
        new_target: None,
        depth,
        admitted_writes: Some(admitted_writes),
        other_users: decrypted(platform, row, "other_users", other_users)?,
        credential_origins: other_users.map(|_| row.credential_origins.0.clone()),
        auth,
        settings: store::from_json_or_default(settings.as_deref())?,
        description: match provenance.description {
            Some(_) => Some(stored_description(platform, row.id).await?),
            None => None,
        },
        playbook: provenance.playbook,
        fail_on: None,
        as_target: row.as_target.clone(),
        awaited: stored_wait(platform, row)?,
    })
}

/// The scan's checkpoint. One that cannot be read only costs time: the scan starts over.
pub(crate) fn stored_checkpoint(platform: &Platform, row: &scan::Model) -> Option<Checkpoint> {
    platform.vault.decrypt_json(row.id.as_bytes(), row.checkpoint.as_ref()?).ok()
}

pub(crate) fn stored_wait(platform: &Platform, row: &scan::Model) -> Result<Option<DeploymentWait>> {
    let Some(mut json) = row.awaited.clone() else { return Ok(None) };
    hidden_urls(platform, row).reveal("awaited", &mut json);
    store::from_json(&json)
}

/// Masks the tokens in a new row's URLs, and encrypts the originals.
pub(crate) fn hide_urls(platform: &Platform, row: &mut scan::Model) -> Result<()> {
    let mut hidden = HiddenUrls::default();
    hidden.hide("target", &mut row.target);
    row.awaited.iter_mut().for_each(|json| hidden.hide("awaited", json));
    row.settings.iter_mut().for_each(|json| hidden.hide("settings", json));
    row.location.iter_mut().for_each(|location| hidden.hide(findings::LOCATION, location.text_mut()));
    row.sealed_urls = hidden.seal(platform, row.id.as_bytes())?;
    Ok(())
}

fn hidden_urls(platform: &Platform, row: &scan::Model) -> HiddenUrls {
    HiddenUrls::open(platform, row.id.as_bytes(), row.sealed_urls.as_deref())
}

fn decrypted<T: Default + DeserializeOwned>(
    platform: &Platform,
    row: &scan::Model,
    field: &str,
    encrypted: Option<&str>,
) -> Result<T> {
    let Some(encrypted) = encrypted else { return Ok(T::default()) };
    platform.vault.decrypt_json(row.id.as_bytes(), encrypted).map_err(|why| {
        Error::invalid(field, format!("The credentials for the target cannot be read: {why}."))
    })
}

pub(super) async fn encrypted_description(
    platform: &Platform,
    scan_id: Uuid,
    description: Arc<Description>,
) -> Result<scan_description::Model> {
    let platform = platform.clone();
    let encrypted = off_thread(move || platform.vault.encrypt_json(scan_id.as_bytes(), &*description));
    Ok(scan_description::Model { scan_id, sealed_description: encrypted.await?? })
}

async fn stored_description(platform: &Platform, scan_id: Uuid) -> Result<Arc<Description>> {
    let row = scan_description::Entity::find_by_id(scan_id).one(platform.db.read()).await?;
    let platform = platform.clone();
    let row = row.ok_or(Error::NotFound("scan"))?;
    let decrypted =
        off_thread(move || platform.vault.decrypt_json(scan_id.as_bytes(), &row.sealed_description));
    let unreadable = |why| Error::invalid("spec", format!("The scan's operations cannot be read: {why}."));
    decrypted.await?.map(Arc::new).map_err(unreadable)
}
