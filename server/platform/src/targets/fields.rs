//! The fields that a caller can set on a target, and how they are validated and applied to the row.

use std::collections::BTreeMap;

use parapet_entity::{Json, target::Model};
use parapet_scanner::{Auth, AuthFields, CertificateFingerprint, Expectations, Target as TargetUrl, Writes};
use parapet_values::null_as_empty;
use serde::Deserialize;
use utoipa::ToSchema;

use super::{Importance, access_proxy, checked_expectations, credentials_associated_data, origin_of};
use crate::{
    Error, Platform, Result,
    error::{all_valid, try_all},
    hidden_urls::{HiddenUrls, refuse_masked},
    input, store,
};

/// Each origin needs its own proof, so this bounds the requests that verifying one target sends.
const MAX_ORIGINS: usize = 10;
const MAX_FINGERPRINTS: usize = 10;

/// A target to add.
#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewTarget {
    /// A scan of this URL uses the target's origins and credentials.
    #[schema(example = "https://staging.example.com/")]
    pub url: String,
    /// The id or name of its application. The default is the application that its URL is in already, if any.
    pub application: Option<String>,
    /// Up to 20 tags, stored in lower case.
    pub tags: Option<Vec<String>>,
    /// How much the target matters to the business. The default is `medium`.
    pub importance: Option<Importance>,
    /// Up to 10 further origins to crawl and probe. Each needs its own proof.
    pub origins: Option<Vec<String>>,
    /// Up to 10 origins that a login may pass through, and that are never probed.
    pub load_only_origins: Option<Vec<String>>,
    /// What the target's scans write by default, and the most that they may write. If omitted, there is no limit.
    pub writes: Option<Writes>,
    /// Up to 100 patterns that scans are limited to, unless a scan gives its own.
    pub include: Option<Vec<String>>,
    /// Up to 100 patterns that no scan of the target requests or probes, such as `POST /checkout`.
    pub exclude: Option<Vec<String>>,
    /// Up to 100 values for the parameters of operations, such as `owner=alice`, for scans that do not give their own.
    pub values: Option<Vec<String>>,
    /// What the target's scans and previews must achieve, unless they have their own expectations.
    pub expect: Option<Expectations>,
    /// Up to 10 SHA-256 fingerprints of TLS certificates to trust. A host that presents one is sent credentials even if
    /// the certificate is not valid.
    pub certificate_fingerprints: Option<Vec<String>>,
    /// Credentials for scans that give none. They are stored encrypted and never shown.
    pub auth: Option<AuthFields>,
    /// Headers for an access proxy in front of the target. Their values are stored encrypted and never shown.
    pub extra_headers: Option<BTreeMap<String, String>>,
    /// A client certificate, as PEM.
    pub client_certificate: Option<String>,
    /// The client certificate's private key, as PEM. Omit it if `client_certificate` includes the key.
    pub client_key: Option<String>,
}

/// Changes to a target. Omitted fields are unchanged.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TargetChanges {
    /// A URL on another origin removes the saved credentials, extra headers, client certificate and fingerprints.
    pub url: Option<String>,
    /// The id or name of the application to move it to, with its findings and scans; `null` means none.
    #[serde(default, deserialize_with = "null_as_empty")]
    pub application: Option<String>,
    /// Replaces the tags: up to 20, stored in lower case.
    pub tags: Option<Vec<String>>,
    /// How much the target matters to the business.
    pub importance: Option<Importance>,
    /// Replaces the further origins to crawl and probe: up to 10, each of which needs its own proof. When you add
    /// one, you must give the saved secrets again.
    pub origins: Option<Vec<String>>,
    /// Replaces the origins that a login may pass through, and that are never probed: up to 10. When you add one,
    /// you must give the saved secrets again.
    pub load_only_origins: Option<Vec<String>>,
    /// What the target's scans write by default, and the most that they may write; `null` removes the limit.
    #[serde(default, deserialize_with = "null_as_empty")]
    #[schema(value_type = Option<Writes>)]
    pub writes: Option<Option<Writes>>,
    /// Replaces the patterns that scans are limited to, unless a scan gives its own: up to 100.
    pub include: Option<Vec<String>>,
    /// Replaces the patterns that no scan of the target requests or probes: up to 100.
    pub exclude: Option<Vec<String>>,
    /// Up to 100 values for the parameters of operations, such as `owner=alice`, for scans that do not give their own.
    pub values: Option<Vec<String>>,
    /// Replaces what the target's scans must achieve; `null` or `{}` removes the expectations.
    #[serde(default, deserialize_with = "null_as_empty")]
    pub expect: Option<Expectations>,
    /// Replaces the pinned certificates: up to 10. When you add one, you must give the saved secrets again.
    pub certificate_fingerprints: Option<Vec<String>>,
    /// Replaces the saved credentials; `null` or `{}` removes them.
    #[serde(default, deserialize_with = "null_as_empty")]
    pub auth: Option<AuthFields>,
    /// Replaces the extra headers; `null` or `{}` removes them.
    #[serde(default, deserialize_with = "null_as_empty")]
    pub extra_headers: Option<BTreeMap<String, String>>,
    /// Replaces the client certificate and its key; `null` or an empty string removes both.
    #[serde(default, deserialize_with = "null_as_empty")]
    pub client_certificate: Option<String>,
    /// The private key of `client_certificate`, as PEM. Omit it if `client_certificate` includes the key.
    pub client_key: Option<String>,
}

impl From<NewTarget> for TargetChanges {
    fn from(new: NewTarget) -> Self {
        Self {
            url: Some(new.url),
            application: None,
            tags: new.tags,
            importance: new.importance,
            origins: new.origins,
            load_only_origins: new.load_only_origins,
            writes: Some(new.writes),
            include: new.include,
            exclude: new.exclude,
            values: new.values,
            expect: new.expect,
            certificate_fingerprints: new.certificate_fingerprints,
            auth: new.auth,
            extra_headers: new.extra_headers,
            client_certificate: new.client_certificate,
            client_key: new.client_key,
        }
    }
}

impl TargetChanges {
    pub(super) fn apply(self, platform: &Platform, mut row: Model) -> Result<Model> {
        let address = self.apply_address(platform, &mut row);
        let patterns = self.apply_patterns(&mut row);
        let expect = self
            .expect
            .iter()
            .try_for_each(|typed| checked_expectations(typed).map(|it| row.expectations = Json(it)));
        let tags =
            self.tags.iter().try_for_each(|typed| input::tags("tags", typed).map(|it| row.tags = Json(it)));
        let proxy_secrets = access_proxy::Changes {
            headers: self.extra_headers,
            certificate: self.client_certificate,
            key: self.client_key,
        };
        let proxy = proxy_secrets.apply(platform, &mut row);
        // A new target has no URL if it was invalid.
        let auth = match (self.auth, TargetUrl::parse(&row.url)) {
            (Some(fields), Ok(target_url)) => apply_auth(platform, &mut row, &fields, &target_url),
            (fields, _) => input::check_users(None, fields.as_ref(), &[]),
        };
        all_valid([address, patterns, expect, tags, proxy, auth])?;
        row.writes = self.writes.unwrap_or(row.writes);
        row.importance = self.importance.unwrap_or(row.importance);
        Ok(row)
    }

    /// Applies the URL, and the origins and pins that decide who else gets the secrets.
    fn apply_address(&self, platform: &Platform, row: &mut Model) -> Result<()> {
        let typed = input::parse_target_url("url", self.url.as_deref().unwrap_or(&row.url));
        let probed = origins("origins", self.origins.as_deref(), &row.origins);
        let load_only =
            origins("load_only_origins", self.load_only_origins.as_deref(), &row.load_only_origins);
        let pinned = self.certificate_fingerprints.as_deref().map(fingerprints).transpose();
        try_all!(typed, pinned, probed, load_only);
        let target_url = typed.masked();
        let has_new_token = target_url != typed;
        if target_url.as_str() != row.url {
            refuse_masked("url", typed.as_str())?;
            row.sealed_urls = None;
            change_url(platform, row, &target_url)?;
        }
        // A token that is given again may go to new recipients.
        row.sealed_urls.take_if(|_| has_new_token);
        if let Some(pinned) = pinned {
            if pinned.iter().any(|fingerprint| !row.certificate_fingerprints.contains(fingerprint)) {
                self.refuse_kept_secrets(row, "a host with the newly pinned certificate")?;
            }
            row.certificate_fingerprints = Json(pinned);
        }
        self.apply_origins(row, &target_url, probed, load_only)?;
        if has_new_token {
            let mut hidden = HiddenUrls::default();
            hidden.hide("url", &mut typed.to_string());
            row.sealed_urls = hidden.seal(platform, &credentials_associated_data(row))?;
        }
        Ok(())
    }

    fn apply_origins(
        &self,
        row: &mut Model,
        target_url: &TargetUrl,
        mut probed: Vec<String>,
        load_only: Vec<String>,
    ) -> Result<()> {
        let own = origin_of(target_url);
        probed.retain(|origin| *origin != own);
        if let Some(both) = load_only.iter().find(|origin| **origin == own || probed.contains(origin)) {
            let problem = format!("{both} is probed as part of this target, so it cannot be load-only.");
            return Err(Error::invalid("load_only_origins", problem));
        }
        // A login can pass through a load-only origin, so both kinds count.
        let is_wider = probed.iter().any(|origin| !row.origins.contains(origin))
            || load_only
                .iter()
                .any(|origin| !row.load_only_origins.contains(origin) && !row.origins.contains(origin));
        if is_wider {
            self.refuse_kept_secrets(row, "a new origin")?;
        }
        row.origins = Json(probed);
        row.load_only_origins = Json(load_only);
        Ok(())
    }

    /// For a change that lets another host receive the saved secrets, or the tokens and cookies made from them.
    /// Otherwise anyone who may edit the target could have them sent to a host of their own.
    fn refuse_kept_secrets(&self, row: &Model, receiver: &str) -> Result<()> {
        let kept = [
            ("url", row.sealed_urls.is_some()),
            ("auth", row.sealed_auth.is_some() && self.auth.is_none()),
            ("extra_headers", row.sealed_headers.is_some() && self.extra_headers.is_none()),
            ("client_certificate", row.sealed_certificate.is_some() && self.client_certificate.is_none()),
        ];
        let problem = format!("give it again, or remove it: {receiver} would be sent what is saved.");
        all_valid(
            kept.into_iter()
                .filter(|(_, is_kept)| *is_kept)
                .map(|(field, _)| Err(Error::invalid(field, &problem))),
        )
    }

    fn apply_patterns(&self, row: &mut Model) -> Result<()> {
        let read = |typed: &Option<Vec<String>>, stored: &[String]| match typed {
            Some(typed) => input::patterns(typed),
            None => stored.to_vec(),
        };
        let include = read(&self.include, &row.include_patterns);
        let exclude = read(&self.exclude, &row.exclude_patterns);
        let values = read(&self.values, &row.parameter_values);
        input::check_patterns(&include, &exclude, &values)?;
        row.include_patterns = Json(include);
        row.exclude_patterns = Json(exclude);
        row.parameter_values = Json(values);
        Ok(())
    }
}

/// Saved secrets and pins are meant for one origin, and must not be sent to another.
fn change_url(platform: &Platform, row: &mut Model, url: &TargetUrl) -> Result<()> {
    if !TargetUrl::parse(&row.url).is_ok_and(|old| origin_of(&old) == origin_of(url)) {
        row.sealed_auth = None;
        row.certificate_fingerprints = Json::default();
        access_proxy::forget(row);
    }
    let old_owner = credentials_associated_data(row);
    row.url = url.to_string();
    let owner = credentials_associated_data(row);
    // The ciphertexts are bound to the URL. One that cannot be read stays so, and a scan asks for it again.
    for sealed in
        [&mut row.sealed_auth, &mut row.sealed_headers, &mut row.sealed_certificate].into_iter().flatten()
    {
        if let Ok(plain) = platform.vault.decrypt(&old_owner, sealed) {
            *sealed = platform.vault.encrypt(&owner, &plain)?;
        }
    }
    Ok(())
}

fn origins(field: &str, typed: Option<&[String]>, stored: &[String]) -> Result<Vec<String>> {
    let Some(typed) = typed else { return Ok(stored.to_vec()) };
    input::distinct(field, MAX_ORIGINS, typed, |typed| {
        let target_url =
            TargetUrl::parse(input::trim(typed)).map_err(|error| Error::invalid(field, error))?;
        let origin = origin_of(&target_url);
        if target_url.url().path() != "/" || target_url.url().query().is_some() {
            return Err(Error::invalid(field, format!("an origin has no path or query: give {origin}.")));
        }
        Ok(origin)
    })
}

fn fingerprints(typed: &[String]) -> Result<Vec<String>> {
    const FIELD: &str = "certificate_fingerprints";
    input::distinct(FIELD, MAX_FINGERPRINTS, typed, |typed| {
        let fingerprint = input::trim(typed).parse::<CertificateFingerprint>();
        Ok(fingerprint.map_err(|error| Error::invalid(FIELD, error))?.to_string())
    })
}

fn apply_auth(
    platform: &Platform,
    row: &mut Model,
    fields: &AuthFields,
    target_url: &TargetUrl,
) -> Result<()> {
    let auth = Auth::from_fields(fields.clone(), target_url).map_err(|error| error.within("auth"))?;
    let encrypt =
        |_| platform.vault.encrypt(&credentials_associated_data(row), store::to_json(fields)?.as_bytes());
    row.sealed_auth = auth.map(encrypt).transpose()?;
    Ok(())
}
