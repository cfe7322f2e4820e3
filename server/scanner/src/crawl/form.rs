//! Reads forms out of a page, and fills them in with plausible, harmless values.

use url::Url;

use super::{
    destructive::{asks_to_confirm, destructive_caption},
    markup::{Tag, Token},
    wording::{is_destructive_button, is_destructive_key, is_destructive_label, may_be_command},
};
use crate::http::cookies::is_forgery_token;

const MOST_FIELDS: usize = 200;
const MOST_FORMS_READ: usize = 1000;

#[derive(Debug, Clone)]
pub(crate) struct Form {
    pub action: Url,
    /// In lower case; empty when the form does not say.
    pub method: String,
    pub fields: Vec<Field>,
    pub asks_to_confirm: bool,
}

#[derive(Debug, Clone)]
pub(crate) struct Field {
    pub name: String,
    pub kind: FieldKind,
    pub value: String,
    /// A button's caption, or a text field's `type`.
    pub label: String,
    /// A button that asks for confirmation, or whose icon has a harmful caption.
    pub warns: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum FieldKind {
    Text,
    Password,
    Hidden,
    /// One option of a select, radio group or checkbox.
    Choice {
        chosen: bool,
    },
    Submit,
    File,
}

impl Field {
    /// Whether this is a value that the server issued for one visit, to be fetched afresh and never probed.
    pub fn is_token(&self) -> bool {
        let is_named = is_forgery_token(&self.name) || self.name.to_ascii_lowercase().contains("token");
        self.kind == FieldKind::Hidden && (is_named || self.name.starts_with("__") || self.value.len() > 500)
    }

    pub fn is_destructive(&self) -> bool {
        let Self { name, value, label, .. } = self;
        if self.kind == FieldKind::Submit {
            let is_harmful_value = value.len() <= 200 && is_destructive_button(value);
            return self.warns
                || is_destructive_key(name, value)
                || is_destructive_button(label)
                || is_harmful_value;
        }
        // A long value is data, and a random one spells a short word now and then.
        is_destructive_key(name, value)
            || (value.len() <= 32 && may_be_command(name, value) && is_destructive_label(value))
    }

    fn plausible_value(&self) -> &str {
        let about = format!("{} {}", self.label, self.name).to_ascii_lowercase();
        let is = |parts: &[&str]| parts.iter().any(|part| about.contains(part));
        match self.kind {
            FieldKind::Password => "Parapet-scan-1",
            FieldKind::Text if self.value.is_empty() => match self.label.as_str() {
                "date" => "2020-01-02",
                "time" => "12:00",
                "datetime-local" => "2020-01-02T12:00",
                "color" => "#336699",
                "number" | "range" => "1",
                _ if is(&["mail"]) => "scan@parapet.invalid",
                _ if is(&["url", "website"]) => "https://parapet.invalid/",
                _ if is(&["tel ", "phone"]) => "5550100",
                // One common letter matches most of what can be searched for.
                _ if is(&["search", "query", "keyword"]) || matches!(self.name.as_str(), "q" | "s") => "a",
                _ if is(&["quantity", "qty", "amount", "number"]) || about.ends_with("id") => "1",
                _ => "parapet",
            },
            _ => &self.value,
        }
    }
}

impl Form {
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }

    pub fn count(&self, kind: FieldKind) -> usize {
        self.fields.iter().filter(|field| field.kind == kind).count()
    }

    pub fn is_login(&self) -> bool {
        self.count(FieldKind::Password) == 1 && (1..=3).contains(&self.count(FieldKind::Text))
    }

    /// What a browser would send if nothing were typed or ticked.
    pub fn as_served(&self) -> Vec<(String, String)> {
        let sent = self.submitted(|field| field.kind != FieldKind::Choice { chosen: false });
        sent.map(|field| (field.name.clone(), field.value.clone())).collect()
    }

    /// One field of each name with a value to send. Options and buttons that would delete are passed over.
    pub fn filled(&self) -> Vec<(&Field, String)> {
        let is_optional = |field: &Field| matches!(field.kind, FieldKind::Choice { .. } | FieldKind::Submit);
        let sent = self.submitted(move |field| !(is_optional(field) && field.is_destructive()));
        sent.map(|field| (field, field.plausible_value().to_owned())).collect()
    }

    fn submitted(&self, wanted: impl Fn(&Field) -> bool) -> impl Iterator<Item = &Field> {
        let (mut sent, mut has_button) = (Vec::<&Field>::new(), false);
        for field in self.fields.iter().filter(|field| field.kind != FieldKind::File && wanted(field)) {
            if field.kind == FieldKind::Submit && std::mem::replace(&mut has_button, true) {
                continue;
            }
            match sent.iter_mut().find(|other| other.name == field.name) {
                Some(other)
                    if other.value.is_empty() || field.kind == (FieldKind::Choice { chosen: true }) =>
                {
                    *other = field;
                }
                Some(_) => {}
                None => sent.push(field),
            }
        }
        sent.into_iter().filter(|field| !field.name.is_empty())
    }
}

/// Gathers forms from a page's tokens.
#[derive(Default)]
pub(super) struct FormReader {
    /// Each form's action as written, its method, its fields and whether it asks for confirmation.
    forms: Vec<(String, String, Vec<Field>, bool)>,
    is_open: bool,
    select: String,
    /// Text goes to the latest field: to its value, or to its label.
    text_is_value: Option<bool>,
}

impl FormReader {
    pub fn read(&mut self, token: &Token) {
        match token {
            Token::Open(tag) if tag.name == "form" && !self.is_open && self.forms.len() < MOST_FORMS_READ => {
                let action = tag.get("action").unwrap_or_default().trim().into();
                self.forms.push((action, tag.keyword("method"), Vec::new(), asks_to_confirm(tag)));
                self.is_open = true;
            }
            Token::Open(tag) if self.is_open => self.open(tag),
            Token::Close(name)
                if matches!(name.as_str(), "form" | "textarea" | "option" | "select" | "button") =>
            {
                self.is_open &= name != "form";
                self.text_is_value = None;
            }
            Token::Text(text) => {
                let field = self.forms.last_mut().and_then(|form| form.2.last_mut());
                match (field, self.text_is_value) {
                    (Some(field), Some(true)) => field.value.push_str(text.trim()),
                    (Some(field), Some(false)) => field.label.push_str(text),
                    _ => {}
                }
            }
            _ => {}
        }
    }

    fn open(&mut self, tag: &Tag) {
        let text = |name| tag.get(name).unwrap_or_default().to_owned();
        let (mut name, mut value, kind_written) = (text("name"), text("value"), tag.keyword("type"));
        let (kind, text_is_value) = match (tag.name.as_str(), kind_written.as_str()) {
            ("select", _) => return self.select = name.chars().take(200).collect(),
            ("option", _) => {
                name = self.select.clone();
                (
                    FieldKind::Choice { chosen: tag.get("selected").is_some() },
                    Some(tag.get("value").is_none()),
                )
            }
            ("textarea", _) => (FieldKind::Text, Some(true)),
            ("button" | "input", "button" | "reset") => return,
            ("button", _) => (FieldKind::Submit, Some(false)),
            ("input", "submit" | "image") => (FieldKind::Submit, None),
            ("input", "hidden") => (FieldKind::Hidden, None),
            ("input", "password") => (FieldKind::Password, None),
            ("input", "file") => (FieldKind::File, None),
            ("input", "checkbox" | "radio") => {
                value = tag.get("value").unwrap_or("on").into();
                (FieldKind::Choice { chosen: tag.get("checked").is_some() }, None)
            }
            ("input", _) => (FieldKind::Text, None),
            _ => {
                let button = self.forms.last_mut().and_then(|form| form.2.last_mut());
                if let Some(button) = button.filter(|_| self.text_is_value == Some(false)) {
                    button.warns |= destructive_caption(tag).is_some();
                }
                return;
            }
        };
        self.text_is_value = None;
        let Some((_, _, fields, _)) = self.forms.last_mut() else { return };
        let is_spare_option = tag.name == "option"
            && tag.get("selected").is_none()
            && fields.iter().rev().take_while(|field| field.name == name).count() >= 5;
        let is_sent = tag.get("disabled").is_none() && (!name.is_empty() || kind == FieldKind::Submit);
        if is_sent && !is_spare_option && fields.len() < MOST_FIELDS {
            let label = if kind == FieldKind::Text { kind_written } else { String::new() };
            let warns = asks_to_confirm(tag) || destructive_caption(tag).is_some();
            fields.push(Field { name, kind, value, label, warns });
            self.text_is_value = text_is_value;
        }
    }

    pub fn finish(self, resolve: impl Fn(&str) -> Option<Url>) -> impl Iterator<Item = Form> {
        self.forms.into_iter().filter(|(_, method, ..)| method != "dialog").filter_map(
            move |(action, method, fields, asks_to_confirm)| {
                let mut action = resolve(&action).filter(|url| matches!(url.scheme(), "http" | "https"))?;
                action.set_fragment(None);
                Some(Form { action, method, fields, asks_to_confirm })
            },
        )
    }
}
