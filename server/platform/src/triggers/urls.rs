//! The tokens in the URLs of a rule's actions.

use parapet_entity::trigger::Model;
use parapet_scanner::mask_tokens;

use crate::{Platform, Result, events::ActionFields, hidden_urls::HiddenUrls};

/// The rule's actions, with the tokens in their URLs.
pub(super) fn whole_actions(platform: &Platform, row: &Model) -> Vec<ActionFields> {
    let hidden = HiddenUrls::open(platform, row.id.as_bytes(), row.sealed_urls.as_deref());
    let mut actions = row.actions.0.clone();
    for action in &mut actions {
        let key = action.key().to_string();
        url_of(action).into_iter().for_each(|url| hidden.reveal(&key, url));
    }
    actions
}

/// Gives an action that was sent back with a masked URL the token that is saved for it.
pub(super) fn restore_token(typed: &mut ActionFields, saved: &mut [ActionFields]) {
    let (id, kind) = (typed.id, typed.kind);
    let Some(url) = url_of(typed) else { return };
    let same = saved.iter_mut().filter(|old| old.kind == kind && id.is_none_or(|id| old.key() == id));
    if let Some(whole) = same.filter_map(url_of).find(|whole| mask_tokens(whole) == *url) {
        url.clone_from(whole);
    }
}

/// Masks the tokens in a row's new actions, and encrypts the whole URLs.
pub(crate) fn hide_urls(platform: &Platform, row: &mut Model) -> Result<()> {
    let mut hidden = HiddenUrls::default();
    for action in row.actions.iter_mut() {
        let key = action.key().to_string();
        url_of(action).into_iter().for_each(|url| hidden.hide(&key, url));
        action.summary = action.summary.as_deref().map(|summary| mask_tokens(summary).into_owned());
    }
    row.sealed_urls = hidden.seal(platform, row.id.as_bytes())?;
    Ok(())
}

/// No kind of action has both.
fn url_of(action: &mut ActionFields) -> Option<&mut String> {
    action.url.as_mut().or(action.target.as_mut())
}
