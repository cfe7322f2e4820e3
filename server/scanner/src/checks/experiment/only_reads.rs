//! Shows that a form only reads the file that it is given, before it is sent a path outside its folder.

use std::sync::Arc;

use super::{
    Experiment,
    baseline::submit,
    compare::{differ, words},
};
use crate::{
    client::Untested,
    model::{
        Body, Class, Concept, Endpoint, FieldKind, Input, Meaning, Place, Request, Response, Tree, Value,
        marker,
    },
};

const NOT_FOUND: &[&str] = &["no such file", "not found", "notfound", "does not exist", "failed to open"];
const WRITING: &[Concept] = &[Concept::Save, Concept::Create, Concept::Edit, Concept::Delete];
/// A page that says that it has saved something is short. A longer one may be the file itself.
const MAX_NOTICE_LENGTH: usize = 200;

/// How an input can be sent paths.
pub(crate) enum PathSafety {
    /// As it is: it is a read, or has shown that it only reads.
    Safe,
    /// Through this GET, which the application answers as it does the form.
    ByGet(Box<(Endpoint, Input)>),
    MaySave,
}

/// Whether a value could name a file outside the folder that the original one names.
pub(super) fn leaves_folder(value: &str, original: &str) -> bool {
    let added = value.strip_prefix(original).filter(|_| !original.is_empty());
    let lower = added.unwrap_or(value).to_ascii_lowercase();
    let is_absolute =
        added.is_none() && ["/", "\\", "file:", "php:"].iter().any(|start| lower.starts_with(start));
    is_absolute || ["../", "..\\", "..%2f", "%2e%2e"].iter().any(|step| lower.contains(step))
}

/// Whether a response says that a file is missing where that to the original value does not. Words that both have
/// belong to the page around it.
pub(crate) fn is_not_found(response: &Response, original: &Response) -> bool {
    let count = |response: &Response| {
        let text = response.text.to_ascii_lowercase();
        NOT_FOUND.iter().map(|phrase| text.matches(phrase).count()).sum::<usize>()
    };
    (response.handled().is_missing() && !original.handled().is_missing()) || count(response) > count(original)
}

impl Experiment<'_> {
    pub async fn path_safety(&self) -> Result<PathSafety, Untested> {
        if !self.endpoint.writes() {
            return Ok(PathSafety::Safe);
        }
        if self.endpoint.class != Some(Class::Create)
            && !self.session.client.policy.permissions.allow_destructive()
        {
            return Ok(PathSafety::MaySave);
        }
        let Some(is_bare) = self.is_bare().await else { return Ok(PathSafety::MaySave) };
        // The marked value is a made-up name too. Only if that made a difference is the proof worth three more writes.
        let may_miss = |response: &Response, original: &Response| {
            is_not_found(response, original) || (is_bare && outline(response) != outline(original))
        };
        if may_miss(&self.marked, &self.baseline) {
            // It keeps the folder and the extension, since a form that saves may refuse others.
            let name = match self.original.rsplit_once('.') {
                Some((stem, extension)) if !extension.contains(['/', '\\']) => {
                    format!("{stem}{}.{extension}", marker())
                }
                _ => format!("{}{}", self.original, marker()),
            };
            // A form that saves would have the file the second time, and one that deletes would have lost the original.
            let first = self.send_unjudged(Value::Text(&name)).await?;
            let second = self.send_unjudged(Value::Text(&name)).await?;
            let original = self.send_unjudged(Value::Text(&self.original)).await?;
            if may_miss(&first, &original)
                && may_miss(&second, &original)
                && outline(&first) == outline(&second)
            {
                self.allow_paths();
                return Ok(PathSafety::Safe);
            }
        }
        match is_bare && self.is_full() {
            true => self.as_get().await,
            false => Ok(PathSafety::MaySave),
        }
    }

    /// `None` if it has a text or a file to save, or says that it saves. Else whether this is its only value.
    async fn is_bare(&self) -> Option<bool> {
        let Self { endpoint, input, baseline, .. } = self;
        let values = if endpoint.is_posted() { endpoint.body.values() } else { endpoint.fields() };
        let mut said = Meaning::of(endpoint.url.path())
            .and(Meaning::of_all(values.iter().map(|(name, _)| name.as_str())));
        let mut other_values = values.len().saturating_sub(1);
        if let Some(page) = endpoint.page.as_ref().filter(|_| endpoint.is_form()) {
            let page = self.session.fetch(&Request::read(page.clone())).await.ok()?;
            let form = page.page().form_like(&endpoint.url, &endpoint.fields())?;
            if form.count(FieldKind::File) > 0
                || form.typed_fields().any(|field| field.label == "textarea" && field.name != input.name)
            {
                return None;
            }
            let commands = form.fields.iter().filter(|field| {
                field.kind == FieldKind::Hidden && field.name != input.name && !field.is_token()
            });
            said = said
                .and(Meaning::of_all(form.button().into_iter().chain(commands).map(|field| field.caption())));
            other_values = form
                .fields
                .iter()
                .filter(|field| field.kind != FieldKind::Submit && field.name != input.name)
                .count();
        }
        let tree = Tree::parse(&baseline.text);
        let notice: Vec<_> = tree.texts(tree.all()).map(|(_, text)| text).collect();
        let notice = Some(notice.join(" ")).filter(|text| text.len() <= MAX_NOTICE_LENGTH);
        let says_it_saved = notice.is_some_and(|text| Meaning::of(&text).has(Concept::Save));
        (!said.has_any(WRITING) && !says_it_saved).then_some(other_values == 0)
    }

    /// An application that does the same for a GET treats the request as a safe one, as it would a link.
    async fn as_get(&self) -> Result<PathSafety, Untested> {
        let Some(fields) = self.endpoint.body.fields().filter(|_| self.input.place == Place::Form) else {
            return Ok(PathSafety::MaySave);
        };
        let mut link = Endpoint {
            body: Body::Empty,
            class: Some(Class::Read),
            extras: None,
            undo: None,
            ..self.endpoint.clone()
        };
        link.url.query_pairs_mut().extend_pairs(fields);
        let by_get: Arc<Response> =
            self.session.follow_redirects(submit(self.session, &link, &[]).await?).await?;
        let is_same = outline(&by_get) == outline(&self.baseline)
            && !differ(&words(&by_get), &words(&self.baseline), "");
        let shows_form = by_get.page().form_like(&self.endpoint.url, fields).is_some();
        Ok(match is_same && !shows_form {
            true => PathSafety::ByGet(Box::new((link, Input { place: Place::Query, ..self.input.clone() }))),
            false => PathSafety::MaySave,
        })
    }
}

/// What tells a file from a notice in any language.
fn outline(response: &Response) -> (u16, String) {
    (response.handled().status.as_u16(), response.handled().media_type())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_leaves_the_folder_by_a_step_up_or_by_a_root_of_its_own() {
        for value in ["../a", "x/..\\a", "..%2Fa", "/a", "//host/", "FILE:///a", "/srv/a.txt/../b"] {
            assert!(leaves_folder(value, "/srv/a.txt"), "{value}");
        }
        for value in ["/srv/a.txt'", "/srv/a.txt</p>", "https://host/", "wait..."] {
            assert!(!leaves_folder(value, "/srv/a.txt"), "{value}");
        }
    }
}
