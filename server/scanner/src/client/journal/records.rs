//! Deletes the records that a form created, through the site's own control for each.
//!
//! A control is used only if it stands beside the record's marker, and was not there before the scan wrote.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, LazyLock},
};

use regex::Regex;
use reqwest::Method;
use url::Url;

use super::{Write, outcome::NOT_YET};
use crate::{
    client::{
        SendError, Session,
        policy::{Address, Classed},
    },
    model::{
        Body, Control, Field, FieldKind, FormUndo, PageLink, Request, Response, Tree, WriteState, shape,
        trash_views,
    },
};

/// Listings and their views of the trash.
const MAX_PAGES: usize = 8;
/// One to move a record to the trash, and one to delete it there.
const MAX_TRIES: usize = 2;

#[derive(Default)]
struct Progress {
    tries: usize,
    /// The first page that showed it.
    seen_at: Option<Url>,
    /// The pages on which its absence shows it to be gone.
    deleted_at: HashSet<Url>,
    /// Whether the last control that was used only moves it to a trash.
    is_in_trash: bool,
}

/// Gives each write's new state, or why its record remains.
pub(super) async fn remove(
    session: &Session,
    form: &FormUndo,
    writes: &[Write],
) -> Vec<Result<WriteState, String>> {
    let mut remover = Remover {
        session,
        form,
        pages: form.listings.clone(),
        progress: HashMap::new(),
        has_read_listing: false,
    };
    // After a crash, no listing may be known yet.
    if remover.pages.is_empty() {
        let landing = writes.iter().find_map(|write| write.task.as_ref()?.location.clone());
        remover.pages.extend([form.page.clone()].into_iter().chain(landing));
        remover.pages.dedup();
    }
    let mut index = 0;
    while let Some(page) = remover.pages.get(index).filter(|_| index < MAX_PAGES).cloned() {
        remover.clear_listing(&page, writes).await;
        index += 1;
    }
    for write in writes {
        remover.delete_at_location(write).await;
    }
    remover.verify(writes).await
}

/// The anti-forgery token that a page hands to its scripts.
fn token_in_script(page: &str) -> Option<&str> {
    static ASSIGNED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?i-u)[cx]srf[_-]?token["']?\s*[:=]\s*["']([\w+/=.:-]{8,})["']"#)
            .expect("a valid pattern")
    });
    Some(ASSIGNED.captures(page)?.get(1)?.as_str())
}

struct Remover<'a> {
    session: &'a Session,
    form: &'a FormUndo,
    pages: Vec<Url>,
    /// By marker.
    progress: HashMap<String, Progress>,
    /// Whether a page that is known to show the form's records has opened.
    has_read_listing: bool,
}

impl Remover<'_> {
    async fn read(&self, url: &Url) -> Option<Arc<Response>> {
        self.session.fetch(&Request::cleanup(Method::GET, url.clone())).await.ok()
    }

    /// The page is read anew for each record, since tokens and positions change with each deletion.
    async fn clear_listing(&mut self, url: &Url, writes: &[Write]) {
        let mut followed = HashSet::new();
        let mut has_deleted = false;
        while let Some(page) = self.read(url).await.filter(|page| page.is_page()) {
            self.has_read_listing |= self.form.listings.contains(url);
            if has_deleted {
                self.note_trash_views(&page);
            }
            let tree = Tree::parse(&page.text);
            let controls = tree.delete_controls(page.page());
            let mut was_used = false;
            for marker in writes.iter().filter_map(|write| write.entry.marker.as_deref()) {
                if !page.text.contains(marker) {
                    continue;
                }
                let progress = self.progress.entry(marker.into()).or_default();
                progress.seen_at.get_or_insert_with(|| url.clone());
                if progress.tries < MAX_TRIES {
                    was_used = match tree.delete_control_of(marker, &controls) {
                        Some(control) => self.press(&control, &page, marker).await,
                        // Its row may yet move up from a later page, while what it links to stays the same.
                        None if !followed.insert(marker) => false,
                        None => self.delete_behind_link(&page, marker).await,
                    };
                }
                if was_used {
                    self.progress.entry(marker.into()).or_default().deleted_at.insert(url.clone());
                    break;
                }
            }
            if !was_used {
                return;
            }
            has_deleted = true;
        }
    }

    /// Deleting may only have moved the record to a view of the same list.
    fn note_trash_views(&mut self, page: &Response) {
        for url in trash_views(page.page(), page.url()) {
            let classed =
                self.session.client.policy.classify_link(&Address::of(&url, 0), &PageLink::default(), None);
            if classed == Classed::READ && !self.pages.contains(&url) {
                self.pages.push(url);
            }
        }
    }

    /// A list may only link to the record's own page, which has the control.
    async fn delete_behind_link(&mut self, listing: &Response, marker: &str) -> bool {
        let link = listing.page().links().find(|(_, link)| link.text.contains(marker));
        let Some((url, _)) = link.filter(|(url, _)| url != listing.url()) else { return false };
        self.delete_on_own_page(&Request::read(url).url, marker).await
    }

    async fn delete_at_location(&mut self, write: &Write) {
        let location = write.task.as_ref().and_then(|task| task.location.clone());
        let Some((url, marker)) = location.zip(write.entry.marker.as_deref()) else { return };
        let is_listing = self
            .pages
            .iter()
            .chain([&self.form.page])
            .any(|page| page.path() == url.path() && shape::ids(page) == shape::ids(&url));
        if !is_listing && self.progress.get(marker).is_none_or(|progress| progress.tries == 0) {
            self.delete_on_own_page(&Request::read(url).url, marker).await;
        }
    }

    async fn delete_on_own_page(&mut self, url: &Url, marker: &str) -> bool {
        // Unlike a control, this URL has not been shown to be about the scan's record, so the policy judges it.
        let Ok(page) = self.session.fetch(&Request::read(url.clone())).await else { return false };
        let tree = Tree::parse(&page.text);
        // A page that only shows the marker somewhere may be that of a post on which the scan commented.
        let is_named = tree
            .elements(tree.all())
            .any(|(at, tag)| matches!(tag.name.as_str(), "title" | "h1") && tree.text(at).contains(marker));
        let holds_it = |field: &Field| field.kind == FieldKind::Text && field.value.contains(marker);
        let is_edited = page.page().forms.iter().flat_map(|form| &form.fields).any(holds_it);
        if !page.is_page() || !(is_named || is_edited || url.as_str().contains(marker)) {
            return false;
        }
        self.progress.entry(marker.into()).or_default().seen_at = Some(url.clone());
        let own_ids = shape::ids(url);
        let is_about_page = |control: &Control| {
            let sent =
                control.fields.iter().map(|(_, value)| value.clone()).filter(|value| own_ids.contains(value));
            let mut ids: Vec<_> = shape::ids(&control.url).into_iter().chain(sent).collect();
            ids.dedup();
            (!own_ids.is_empty() && ids == own_ids) || control.url.path().contains(marker)
        };
        let controls = tree.delete_controls(page.page());
        let mut own = controls.iter().map(|(_, control)| control).filter(|control| is_about_page(control));
        // Among several, one may be for something else that has the same number.
        let Some(control) = own.next().filter(|first| own.all(|other| other.key() == first.key())) else {
            return false;
        };
        let was_used = self.press(control, &page, marker).await;
        self.progress.entry(marker.into()).or_default().deleted_at.extend(was_used.then(|| url.clone()));
        was_used
    }

    /// False if the control is not the scan's to use.
    async fn press(&mut self, control: &Control, page: &Response, marker: &str) -> bool {
        if self.form.existing_controls.contains(&control.key()) {
            return false;
        }
        let progress = self.progress.entry(marker.into()).or_default();
        (progress.tries, progress.is_in_trash) = (progress.tries + 1, control.only_trashes);
        let Ok(response) = self.send(control, page).await else { return true };
        // A link often leads to a page that asks "Are you sure?".
        let asks = |form: &&crate::model::Form| {
            form.method == "post"
                && form.action.path() == control.url.path()
                && form.typed_fields().next().is_none()
        };
        let mut questions = response.page().forms.iter().filter(asks).map(Control::of_form);
        let ids = shape::ids(&control.url);
        let is_same_record = |yes: &Control| {
            let named: Vec<_> = shape::ids(&yes.url)
                .into_iter()
                .chain(yes.fields.iter().map(|(_, value)| value.clone()))
                .collect();
            ids.iter().all(|id| named.contains(id)) && !self.form.existing_controls.contains(&yes.key())
        };
        if control.method == Method::GET
            && response.text.contains(marker)
            && let (Some(yes), None) = (questions.next().filter(is_same_record), questions.next())
        {
            let _ = self.send(&yes, &response).await;
        }
        true
    }

    async fn send(&self, control: &Control, page: &Response) -> Result<Arc<Response>, SendError> {
        let mut request = Request::cleanup(Method::GET, control.url.clone());
        let mut fields = control.fields.clone();
        if control.method == Method::GET {
            if !fields.is_empty() {
                request.url.query_pairs_mut().clear().extend_pairs(&fields);
            }
            return self.session.fetch(&request.with_header("Referer", page.url().as_str())).await;
        }
        if control.is_scripted {
            let in_form =
                page.page().forms.iter().flat_map(|form| &form.fields).find(|field| field.is_token());
            fields.extend(in_form.map(|field| (field.name.clone(), field.value.clone())));
            let token = page.page().token.as_deref().or(in_form.map(|field| field.value.as_str()));
            if let Some(token) = token.or_else(|| token_in_script(&page.text)) {
                request = request.with_header("X-CSRF-Token", token).with_header("X-CSRFToken", token);
            }
        }
        let request =
            Request { method: control.method.clone(), ..request.posting(&Body::Form(fields), page.url()) };
        self.session.fetch(&request).await
    }

    async fn verify(&self, writes: &[Write]) -> Vec<Result<WriteState, String>> {
        let trashes = &self.pages[self.form.listings.len().max(1).min(self.pages.len())..];
        let deleted_at: HashSet<_> =
            self.progress.values().flat_map(|progress| &progress.deleted_at).collect();
        let mut pages = HashMap::new();
        for url in deleted_at.iter().copied().chain(trashes.iter().filter(|_| !deleted_at.is_empty())) {
            if !pages.contains_key(url) {
                pages.insert(url, self.read(url).await);
            }
        }
        let verdict = |write: &Write| {
            let Some(marker) = write.entry.marker.as_deref() else {
                return Err(
                    "It was accepted, and had no place for a marker by which a record could be found."
                        .to_owned(),
                );
            };
            let Some((progress, seen_at)) =
                self.progress.get(marker).and_then(|it| Some((it, it.seen_at.as_ref()?)))
            else {
                // Had it been stored, it would show where the form's other records do, unless those crowd it out.
                let is_doubtful = write.task.as_ref().is_some_and(|task| task.is_doubtful);
                let is_clear = self.progress.values().all(|other| !other.deleted_at.is_empty());
                let was_refused = write.task.as_ref().is_some_and(|task| task.was_refused);
                return match was_refused || (is_doubtful && is_clear && self.has_read_listing) {
                    true => Ok(WriteState::Refused),
                    // An earlier try may have learnt more.
                    false => Err(write
                        .entry
                        .note
                        .clone()
                        .filter(|note| note != NOT_YET)
                        .unwrap_or("No page showed it. It may have been stored or mailed.".into())),
                };
            };
            let lacks_it = |url: &Url| {
                let page = pages.get(url).and_then(Option::as_ref);
                page.is_some_and(|page| {
                    // A record's own page may now lead to the list, or offer to create it.
                    let leads_away = !self.pages.contains(url)
                        && page.redirect().is_some()
                        && self.session.sign(page).is_none();
                    page.is_missing()
                        || leads_away
                        || (page.is_page() && page.cut.is_none() && !page.text.contains(marker))
                })
            };
            if progress.deleted_at.is_empty() {
                let shown = self.session.client.journal.shown(seen_at);
                self.session
                    .client
                    .journal
                    .update(write.entry.id, |write| write.entry.object_url = Some(shown));
                Err("No control for deleting it was found.".into())
            } else if self.session.client.policy.has_seen_trash()
                && !progress.is_in_trash
                && trashes.is_empty()
            {
                Err("It was deleted from its list, and may be in the site's trash.".into())
            } else if progress.is_in_trash {
                Err("It was moved to the site's trash, and could not be deleted there.".into())
            } else if progress.deleted_at.iter().chain(trashes).all(lacks_it) {
                Ok(WriteState::Removed)
            } else {
                Err("Its control for deleting was used, and a page still shows it.".into())
            }
        };
        writes.iter().map(verdict).collect()
    }
}
