//! A finding's stored location, whose URLs have their tokens masked except for the scanner.

use parapet_entity::{LazyJson, finding};
use parapet_scanner::FindingLocation;
use uuid::Uuid;

use crate::{Platform, Result, hidden_urls::HiddenUrls};

/// The key of a location among a row's hidden URLs.
pub(crate) const LOCATION: &str = "location";

/// The location for comparing scans. One that this version cannot parse is treated as absent, and the next scan that
/// sees the finding replaces it.
pub(super) fn stored_location(row: &finding::Model) -> Option<FindingLocation> {
    row.location.as_ref()?.parse().ok()
}

/// The location with its tokens, for a scan that tests it again.
pub(crate) fn retest_location(platform: &Platform, row: &finding::Model) -> Option<FindingLocation> {
    whole_location(platform, row.id, row.sealed_urls.as_deref(), row.location.as_ref()?).ok()
}

/// `owner` is the id of the finding or the retest that stores the location.
pub(crate) fn whole_location(
    platform: &Platform,
    owner: Uuid,
    sealed_urls: Option<&str>,
    location: &LazyJson<FindingLocation>,
) -> Result<FindingLocation> {
    let mut location = location.clone();
    HiddenUrls::open(platform, owner.as_bytes(), sealed_urls).reveal(LOCATION, location.text_mut());
    Ok(location.parse()?)
}

/// Masks the tokens in a row's new location, and encrypts the original.
pub(crate) fn hide_urls(platform: &Platform, row: &mut finding::Model) -> Result<()> {
    let mut hidden = HiddenUrls::default();
    row.location.iter_mut().for_each(|location| hidden.hide(LOCATION, location.text_mut()));
    row.sealed_urls = hidden.seal(platform, row.id.as_bytes())?;
    Ok(())
}
