//! URLs that have tokens in them. A row stores such a URL masked, and keeps the whole of it in its `sealed_urls` column.
//!
//! Whatever reads the row therefore shows, exports and compares the masked URL, with no further care.

use std::collections::BTreeMap;

use parapet_scanner::{has_masked_token, mask_tokens};
use serde::{Deserialize, Serialize};

use crate::{Error, Platform, Result};

/// The whole URLs of one row, each under a key that names its field.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct HiddenUrls(BTreeMap<String, String>);

impl HiddenUrls {
    /// `owner` is the row's associated data. URLs that cannot be decrypted stay masked, and are refused when used.
    pub fn open(platform: &Platform, owner: &[u8], sealed: Option<&str>) -> Self {
        sealed.and_then(|sealed| platform.vault.decrypt_json(owner, sealed).ok()).unwrap_or_default()
    }

    /// The value for the row's column.
    pub fn seal(&self, platform: &Platform, owner: &[u8]) -> Result<Option<String>> {
        (!self.0.is_empty()).then(|| platform.vault.encrypt_json(owner, self)).transpose()
    }

    /// Masks a URL, or a text with URLs in it, and keeps the original.
    pub fn hide(&mut self, key: &str, text: &mut String) {
        let masked = mask_tokens(text).into_owned();
        if masked != *text {
            self.0.insert(key.to_owned(), std::mem::replace(text, masked));
        }
    }

    /// Like [`Self::hide`], for a URL from a user, who may send back the masked one that `earlier` has kept.
    pub fn save(&mut self, earlier: &Self, key: &str, field: &str, url: &mut String) -> Result<()> {
        earlier.reveal(key, url);
        // A masked target may be a saved target's URL, whose token is looked up for each scan.
        if field != "target" {
            refuse_masked(field, url)?;
        }
        self.hide(key, url);
        Ok(())
    }

    /// Restores the tokens, if the text is otherwise exactly the one that was hidden. A token can thus never be moved to
    /// another URL.
    pub fn reveal(&self, key: &str, text: &mut String) {
        // An upgrade lengthens a mask where two targets would otherwise have the same URL.
        let without_mask = |text: &str| text.replace('*', "");
        let fits = |whole: &&String| without_mask(&mask_tokens(whole)) == without_mask(text);
        if let Some(whole) = self.0.get(key).filter(fits) {
            text.clone_from(whole);
        }
    }
}

pub(crate) fn refuse_masked(field: &str, url: &str) -> Result<()> {
    match has_masked_token(url) {
        true => Err(Error::invalid(
            field,
            "has a masked token, and no saved one belongs to this URL. Give it with the token itself.",
        )),
        false => Ok(()),
    }
}
