//! How API keys, and the tokens of links, are stored.

use parapet_entity::api_key::Model;
use secrecy::{ExposeSecret, SecretString};
use sha2::{Digest, Sha256};

use crate::{Result, Scope, input, store};

/// A key is 238 random bits, so a fast hash is as safe as a slow one.
pub(crate) fn hash(key: &SecretString) -> String {
    hex::encode(Sha256::digest(input::trim(key.expose_secret())))
}

pub(crate) fn scopes_of(row: &Model) -> Result<Vec<Scope>> {
    row.scopes.split(' ').map(store::parse).collect()
}
