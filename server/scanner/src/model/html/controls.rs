//! Finds the control by which a page offers to delete one record.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;
use reqwest::Method;
use url::Url;

use super::{Field, FieldKind, Form, Page, Tree, markup::Tag};
use crate::model::{Concept, Meaning, cookies::is_token_name, digest, wording::is_command_name};

/// More text than this around a control is a part of the page, not one record.
const MAX_RECORD_LENGTH: usize = 3000;
const MAX_BOXES: usize = 200;
/// Attributes by which scripts and their libraries are told where a button sends its request.
const SCRIPTED: [(&str, Method); 5] = [
    ("hx-delete", Method::DELETE),
    ("hx-post", Method::POST),
    ("data-url", Method::POST),
    ("data-href", Method::POST),
    ("data-action-url", Method::POST),
];

/// A request that a link, a button or a form stands for.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Control {
    pub method: Method,
    pub url: Url,
    pub fields: Vec<(String, String)>,
    /// A script sends it, with the page's anti-forgery token.
    pub is_scripted: bool,
    /// It says that it moves the record to a trash.
    pub only_trashes: bool,
}

impl Control {
    /// Names it across readings of its page, between which its tokens and its return address change.
    pub fn key(&self) -> String {
        let pairs = self.url.query_pairs().into_owned().chain(self.fields.iter().cloned());
        let lasting = pairs.filter(|(name, value)| !is_token_name(name) && !value.contains('/'));
        let lasting: Vec<_> = lasting.map(|(name, value)| format!("{name}={value}")).collect();
        digest(&[self.url.path(), &lasting.join("&")])
    }

    /// The form as its button for deleting sends it, or else its first.
    pub fn of_form(form: &Form) -> Self {
        let buttons = || form.fields.iter().filter(|field| field.kind == FieldKind::Submit);
        let deleting = buttons().find(|button| deletes(&format!("{}/{}", button.caption(), button.name)));
        let mut fields = form.values_as_served();
        let pressed = deleting.or_else(|| buttons().next()).filter(|button| !button.name.is_empty());
        fields.extend(pressed.map(|button| (button.name.clone(), button.value.clone())));
        let method = if form.method == "post" { Method::POST } else { Method::GET };
        let only_trashes = deleting.is_some_and(|button| Meaning::of(button.caption()).has(Concept::Trash));
        Self { method, url: form.action.clone(), fields, is_scripted: false, only_trashes }
    }
}

fn deletes(text: &str) -> bool {
    Meaning::of(text).has(Concept::Delete)
}

fn address_deletes(url: &Url) -> bool {
    let last =
        url.path_segments().into_iter().flatten().rfind(|segment| segment.contains(char::is_alphabetic));
    deletes(&percent_decode_str(last.unwrap_or_default()).decode_utf8_lossy())
}

/// A page's links to its own list's view of what has been deleted.
pub(crate) fn trash_views<'a>(page: &'a Page, url: &'a Url) -> impl Iterator<Item = Url> + 'a {
    let is_view = |link: &Url| {
        let is_filter = |(name, value): (Cow<str>, Cow<str>)| !is_command_name(&name) && deletes(&value);
        link.path() == url.path() && link.query_pairs().any(is_filter)
    };
    page.links().map(|(link, _)| link).filter(is_view)
}

impl Tree {
    /// Every control for deleting, with the index of its element.
    pub fn delete_controls(&self, page: &Page) -> Vec<(usize, Control)> {
        let mut found = Vec::new();
        let (mut forms_seen, mut forms) = (0, Vec::new());
        for (index, tag) in self.elements(self.all()) {
            let control = if tag.name == "form" {
                forms_seen += 1;
                page.forms.iter().find(|form| form.position == forms_seen).and_then(deleting_form)
            } else {
                self.deleting_link(index, tag, page)
            };
            found.extend(control.map(|control| (index, control)));
            forms.extend((tag.name == "form").then_some((index, forms_seen)));
        }
        for (index, position) in forms {
            // Where a record has a control of its own, that is the surer way.
            if found.iter().all(|(other, _)| !self.within(index).contains(other))
                && let Some(form) = page.forms.iter().find(|form| form.position == position)
            {
                found.extend(self.boxes_to_delete_by(index, form));
            }
        }
        found
    }

    /// For a table with a box in each row and a button that deletes what is ticked: the form with one box ticked.
    fn boxes_to_delete_by(&self, element: usize, form: &Form) -> Vec<(usize, Control)> {
        let is_button = |field: &&Field| {
            field.kind == FieldKind::Submit && !field.name.is_empty() && deletes(field.caption())
        };
        let mut buttons = form.fields.iter().filter(is_button);
        let (Some(button), None, "post") = (buttons.next(), buttons.next(), form.method.as_str()) else {
            return Vec::new();
        };
        // Another button may delete everything, or the record that the table belongs to.
        if !Meaning::of(button.caption()).has(Concept::Selection) {
            return Vec::new();
        }
        let hidden = form.fields.iter().filter(|field| field.kind == FieldKind::Hidden);
        let sent: Vec<_> =
            hidden.chain([button]).map(|field| (field.name.clone(), field.value.clone())).collect();
        let boxes = self.elements(self.within(element)).filter(|(index, tag)| {
            tag.keyword("type") == "checkbox"
                && tag.get("checked").is_none()
                && self.ancestors(*index).any(|up| self.name(up) == "tr")
        });
        let control = |(index, tag): (usize, &Tag)| {
            let ticked = (tag.get("name")?.to_owned(), tag.get("value")?.to_owned());
            let fields = sent.iter().cloned().chain([ticked]).collect();
            Some((index, Control { fields, ..Control::of_form(form) }))
        };
        boxes.take(MAX_BOXES).filter_map(control).collect()
    }

    /// The control beside the record that shows this word.
    pub fn delete_control_of(&self, word: &str, controls: &[(usize, Control)]) -> Option<Control> {
        let is_caption = |text: &str| {
            let concepts = [Concept::Delete, Concept::Edit, Concept::Search, Concept::Command];
            !text.contains(word)
                && text.split_whitespace().count() <= 2
                && Meaning::of(text).has_any(&concepts)
        };
        let belongs = |(index, control): &&(usize, Control)| {
            if control.url.path().contains(word) {
                return true;
            }
            let record = match self.name(*index) {
                "form" if self.text(*index).contains(word) => Some(*index),
                _ => self.record_around(*index, is_caption),
            };
            record.is_some_and(|record| {
                // With a further record's control in it, nothing says which of them the word belongs to.
                let mut within = controls.iter().filter(|(other, _)| self.within(record).contains(other));
                self.mentions(record, word)
                    && self.text(record).len() <= MAX_RECORD_LENGTH
                    && within.all(|(_, other)| other.key() == control.key())
            })
        };
        controls.iter().find(belongs).map(|(_, control)| control.clone())
    }

    fn deleting_link(&self, index: usize, tag: &Tag, page: &Page) -> Option<Control> {
        let scripted = SCRIPTED.iter().find_map(|(name, method)| Some((tag.get(name)?, method.clone())));
        let named_method = ["data-method", "data-turbo-method"].iter().find_map(|name| tag.get(name));
        let named_method = named_method.and_then(|method| method.to_ascii_uppercase().parse().ok());
        let (written, method) = scripted.or_else(|| {
            let href = tag.get("href").filter(|href| tag.name == "a" && !href.starts_with('#'))?;
            Some((href, Method::GET))
        })?;
        let method = named_method.unwrap_or(method);
        let url = page.resolve(written).filter(|url| matches!(url.scheme(), "http" | "https"))?;
        let titles = self.elements(self.within(index)).flat_map(|(_, tag)| tag.captions());
        let caption = titles.fold(self.text(index), |caption, title| format!("{caption}/{title}"));
        let said = Meaning::of(&caption);
        // "Restore from the trash" has a word for deleting too.
        let says_so = said.has(Concept::Delete) && !(said.has(Concept::Trash) && said.has(Concept::Command));
        let is_delete = method == Method::DELETE || address_deletes(&url) || says_so;
        let only_trashes = said.has(Concept::Trash);
        let id = tag.get("data-id").filter(|_| method == Method::POST);
        let fields = id.map(|id| ("id".to_owned(), id.to_owned())).into_iter().collect();
        is_delete.then(|| Control { is_scripted: method != Method::GET, method, url, fields, only_trashes })
    }
}

/// A form with boxes to tick deletes whatever is ticked, so it is no one record's control.
fn deleting_form(form: &Form) -> Option<Control> {
    let says_so = |kind| {
        let mut fields = form.fields.iter().filter(|field| field.kind == kind && !field.is_token());
        fields.any(|field| {
            !field.value.contains('/') && deletes(&format!("{}/{}", field.caption(), field.value))
        })
    };
    let has_boxes = form.fields.iter().any(|field| matches!(field.kind, FieldKind::Toggle { .. }));
    let is_delete = address_deletes(&form.action) || says_so(FieldKind::Submit) || says_so(FieldKind::Hidden);
    (is_delete && !has_boxes).then(|| Control::of_form(form))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn control_in(html: &str) -> Option<String> {
        let page = Page::parse(html, &"http://a.test/list".parse().unwrap(), encoding_rs::UTF_8);
        let tree = Tree::parse(html);
        let control = tree.delete_control_of("pqmine", &tree.delete_controls(&page))?;
        Some(format!("{} {} {:?}", control.method, &control.url[url::Position::BeforePath..], control.fields))
    }

    #[test]
    fn a_records_own_control_is_found_in_each_style() {
        for (row, expected) in [
            ("<li>NAME <a href=/e/ID>Edit</a> <a href='/x?n=ID'>Löschen</a>", "GET /x?n=2 []"),
            (
                "<tr><td><a href=/ID>NAME</a><td>today<td><a href=/n/ID data-method=delete>x</a>",
                "DELETE /n/2 []",
            ),
            (
                "<div><b>NAME</b><form method=post><input type=hidden name=id value=ID><button>削除</button></form></div>",
                r#"POST /list [("id", "2")]"#,
            ),
            (
                "<li><h3>NAME</h3><div><span>3 open tasks</span><div><a href=/n/ID/delete>x</a></div></div></li>",
                "GET /n/2/delete []",
            ),
            (
                "<p>NAME <button data-url=/n/delete data-id=ID><svg></svg></button>",
                r#"POST /n/delete [("id", "2")]"#,
            ),
        ] {
            let rows = [("Ash", "1"), ("pqmine", "2"), ("Elm", "3")];
            let html = rows.map(|(name, id)| row.replace("NAME", name).replace("ID", id)).concat();
            assert_eq!(control_in(&html).as_deref(), Some(expected), "{row}");
        }
    }

    #[test]
    fn a_table_with_boxes_is_sent_with_only_the_records_own_and_only_if_its_button_goes_by_them() {
        let table = |caption: &str| {
            format!(
                "<form method=post><table><tr><td><input type=checkbox name=n value=1 checked>Ash<tr><td>
                <input type=checkbox name=n value=2>pqmine</table><input type=submit name=go value='{caption}'></form>"
            )
        };
        let expected = r#"POST /list [("go", "Remove selected items"), ("n", "2")]"#;
        assert_eq!(control_in(&table("Remove selected items")).as_deref(), Some(expected));
        assert_eq!(control_in(&table("Remove all")), None);
    }

    #[test]
    fn no_control_is_found_that_may_be_another_records() {
        for html in [
            "<div><p>Added pqmine</p><div><a href=/1>Ash</a> <a href=/delete/1>Delete</a></div></div>",
            "<div>Ash <a href=/delete/1>Delete</a><br>pqmine <a href=/delete/2>Delete</a></div>",
            "<article><header>Ash <a href=/delete/1>Delete</a></header><p>A comment: pqmine</p></article>",
            "<body>pqmine <a href=/account/delete>Delete my account</a></body>",
            "<form method=post><p>pqmine <input type=checkbox name=n value=2><button>Delete</button></form>",
        ] {
            assert_eq!(control_in(html), None, "{html}");
        }
    }
}
