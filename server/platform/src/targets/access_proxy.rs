//! A target's extra headers and client certificate, which get its scans through an access proxy.

use std::collections::BTreeMap;

use parapet_entity::{Json, target::Model};
use parapet_scanner::AccessProxyAuth;
use serde::de::DeserializeOwned;

use super::credentials_associated_data;
use crate::{Error, Platform, Result, error::all_valid, input};

type Headers = Vec<(String, String)>;
/// A certificate and its key.
type Identity = (Option<String>, Option<String>);

/// A field that is `None` is left unchanged.
pub(super) struct Changes {
    pub headers: Option<BTreeMap<String, String>>,
    pub certificate: Option<String>,
    pub key: Option<String>,
}

impl Changes {
    pub fn apply(self, platform: &Platform, row: &mut Model) -> Result<()> {
        let owner = credentials_associated_data(row);
        let headers: Option<Headers> = self.headers.map(Vec::from_iter);
        let key = input::non_blank(self.key);
        let identity =
            (self.certificate.is_some() || key.is_some()).then(|| (input::non_blank(self.certificate), key));
        all_valid([
            headers.iter().try_for_each(|headers| checked(headers, &Identity::default()).map(drop)),
            identity.iter().try_for_each(|identity| checked(&[], identity).map(drop)),
        ])?;
        if let Some(headers) = headers {
            let names = headers.iter().map(|(name, _)| name.trim().trim_end_matches(':'));
            row.header_names = Json(names.map(str::to_owned).collect());
            let encrypted = (!headers.is_empty()).then(|| platform.vault.encrypt_json(&owner, &headers));
            row.sealed_headers = encrypted.transpose()?;
        }
        if let Some(identity) = identity {
            let encrypted = identity.0.is_some().then(|| platform.vault.encrypt_json(&owner, &identity));
            row.sealed_certificate = encrypted.transpose()?;
        }
        Ok(())
    }
}

pub(super) fn forget(row: &mut Model) {
    row.sealed_headers = None;
    row.header_names = Json::default();
    row.sealed_certificate = None;
}

pub(super) fn saved(platform: &Platform, row: &Model) -> Result<AccessProxyAuth> {
    let headers: Headers = decrypted(platform, row, "extra_headers", row.sealed_headers.as_deref())?;
    checked(&headers, &decrypted(platform, row, "client_certificate", row.sealed_certificate.as_deref())?)
}

fn checked(headers: &[(String, String)], (certificate, key): &Identity) -> Result<AccessProxyAuth> {
    Ok(AccessProxyAuth::new(headers, certificate.as_deref(), key.as_deref())?)
}

fn decrypted<T: Default + DeserializeOwned>(
    platform: &Platform,
    row: &Model,
    field: &str,
    encrypted: Option<&str>,
) -> Result<T> {
    let Some(encrypted) = encrypted else { return Ok(T::default()) };
    platform.vault.decrypt_json(&credentials_associated_data(row), encrypted).map_err(|why| {
        Error::invalid(field, format!("the target's saved values cannot be read: {why}. Save them again."))
    })
}
