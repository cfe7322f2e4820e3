//! What a caller can say about a target, and how it is read into the row.

use parapet_entity::target::Model;
use parapet_scanner::{Auth, AuthFields, Target as Address};
use serde::{Deserialize, Deserializer};
use utoipa::ToSchema;

use super::{Importance, credentials_owner, origin_of};
use crate::{Error, Platform, Result, input, store};

const MOST_TAGS: usize = 20;
const MOST_ORIGINS: usize = 10;

/// A target to add.
#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewTarget {
    /// A scan of this URL uses the target's origins and credentials.
    #[schema(example = "https://staging.example.com/")]
    pub url: String,
    /// Up to 20, kept in lower case.
    pub tags: Option<Vec<String>>,
    /// `medium` unless given.
    pub importance: Option<Importance>,
    /// Up to 10 further origins to crawl and probe. Each needs its own proof.
    pub origins: Option<Vec<String>>,
    /// Up to 10 origins that a login may pass through, and that are never probed.
    pub load_only_origins: Option<Vec<String>>,
    /// Credentials for scans that give none. They are stored encrypted and never shown.
    pub auth: Option<AuthFields>,
}

/// Changes to a target. What is left out stays as it is.
#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TargetChanges {
    /// A different URL drops the saved credentials.
    pub url: Option<String>,
    pub tags: Option<Vec<String>>,
    pub importance: Option<Importance>,
    pub origins: Option<Vec<String>>,
    pub load_only_origins: Option<Vec<String>>,
    /// Replaces the saved credentials; `null` or `{}` removes them.
    #[serde(default, deserialize_with = "null_as_empty")]
    pub auth: Option<AuthFields>,
}

fn null_as_empty<'de, D: Deserializer<'de>>(reader: D) -> Result<Option<AuthFields>, D::Error> {
    Ok(Some(Option::deserialize(reader)?.unwrap_or_default()))
}

impl From<NewTarget> for TargetChanges {
    fn from(NewTarget { url, tags, importance, origins, load_only_origins, auth }: NewTarget) -> Self {
        Self { url: Some(url), tags, importance, origins, load_only_origins, auth }
    }
}

impl TargetChanges {
    pub(super) fn apply(self, platform: &Platform, mut row: Model) -> Result<Model> {
        let typed = self.url.as_deref().unwrap_or(&row.url);
        let address = Address::parse(input::trim(typed)).map_err(|error| Error::invalid("url", error))?;
        if address.as_str() != row.url {
            (row.url, row.sealed_auth) = (address.to_string(), None);
        }
        if let Some(typed) = self.tags {
            let tags = distinct("tags", MOST_TAGS, &typed, |typed| tag("tags", typed))?;
            row.tags = store::to_json(&tags)?;
        }
        if let Some(importance) = self.importance {
            row.importance = importance.to_string();
        }

        let own = origin_of(&address);
        let mut probed = origins("origins", self.origins, &row.origins)?;
        probed.retain(|origin| *origin != own);
        let load_only = origins("load_only_origins", self.load_only_origins, &row.load_only_origins)?;
        if let Some(both) = load_only.iter().find(|origin| **origin == own || probed.contains(origin)) {
            let problem = format!("{both} is probed as part of this target, so it cannot be load-only.");
            return Err(Error::invalid("load_only_origins", problem));
        }
        (row.origins, row.load_only_origins) = (store::to_json(&probed)?, store::to_json(&load_only)?);

        if let Some(fields) = self.auth {
            let auth = Auth::from_fields(fields.clone(), &address)
                .map_err(|error| Error::invalid(format!("auth.{}", error.field), error.message))?;
            let seal = |_| platform.vault.seal(&credentials_owner(&row), store::to_json(&fields)?.as_bytes());
            row.sealed_auth = auth.map(seal).transpose()?;
        }
        Ok(row)
    }
}

pub(super) fn tag(field: &str, typed: &str) -> Result<String> {
    let tag = input::name(field, typed)?.to_lowercase();
    if tag.contains([',', '"', '\\']) {
        return Err(Error::invalid(field, "a tag cannot hold a comma, a double quote or a backslash."));
    }
    Ok(tag)
}

fn origins(field: &str, typed: Option<Vec<String>>, stored: &str) -> Result<Vec<String>> {
    let Some(typed) = typed else { return store::from_json(stored) };
    distinct(field, MOST_ORIGINS, &typed, |typed| {
        let address = Address::parse(input::trim(typed)).map_err(|error| Error::invalid(field, error))?;
        let origin = origin_of(&address);
        if address.url().path() != "/" || address.url().query().is_some() {
            return Err(Error::invalid(field, format!("an origin has no path or query: give {origin}.")));
        }
        Ok(origin)
    })
}

fn distinct(
    field: &str,
    most: usize,
    typed: &[String],
    read: impl Fn(&str) -> Result<String>,
) -> Result<Vec<String>> {
    if typed.len() > most {
        return Err(Error::invalid(field, format!("give at most {most}.")));
    }
    let mut values = typed.iter().map(|typed| read(typed)).collect::<Result<Vec<_>>>()?;
    values.sort();
    values.dedup();
    Ok(values)
}
