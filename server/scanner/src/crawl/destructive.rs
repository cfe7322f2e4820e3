//! Recognises links and forms that would sign out, delete something or change a password.

use percent_encoding::percent_decode_str;
use url::Url;

use super::{
    FieldKind, Form,
    calls::Body,
    markup::Tag,
    page::Link,
    wording::{is_destructive_key, is_destructive_label, is_destructive_name, may_be_command},
};

/// The decoded parts of a URL that can name an action. The segments that the whole application shares cannot.
pub(super) fn address(url: &Url, shared_segments: usize) -> String {
    let own: Vec<_> = url.path().split('/').skip(1 + shared_segments).collect();
    let path = own.join("/");
    let mut parts = vec![percent_decode_str(&path).decode_utf8_lossy()];
    for (name, value) in url.query_pairs() {
        let (is_command, is_named) = (may_be_command(&name, &value), is_destructive_key(&name, &value));
        parts.extend((is_command || is_named).then_some(name));
        parts.extend(is_command.then_some(value));
    }
    parts.join("/")
}

pub(crate) fn is_destructive_url(url: &Url, shared_segments: usize) -> bool {
    is_destructive_name(&address(url, shared_segments))
}

/// For what a script posts.
pub(crate) fn is_destructive_call(url: &Url, shared_segments: usize, body: Option<&Body>) -> bool {
    let values = body.map(Body::values).unwrap_or_default();
    let is_harmful = |(name, value): &(String, String)| {
        is_destructive_key(name, value)
            || value.trim_start().starts_with("mutation")
            || (may_be_command(name, value) && is_destructive_label(value))
    };
    let sets_password =
        values.iter().filter(|(name, _)| name.to_lowercase().contains("password")).count() > 1;
    is_destructive_url(url, shared_segments) || sets_password || values.iter().any(is_harmful)
}

/// Whether a browser would ask "Are you sure?" first.
pub(super) fn asks_to_confirm(tag: &Tag) -> bool {
    ["onclick", "onsubmit"].iter().any(|name| tag.keyword(name).contains("confirm("))
        || ["data-confirm", "data-turbo-confirm", "hx-confirm"].iter().any(|name| tag.get(name).is_some())
}

/// The harmful caption of an icon, which has no text.
pub(super) fn destructive_caption(tag: &Tag) -> Option<&str> {
    ["alt", "title", "aria-label"]
        .iter()
        .filter_map(|name| tag.get(name))
        .find(|text| is_destructive_label(text))
}

pub(super) fn is_destructive_link(address: &str, link: &Link) -> bool {
    link.writes || is_destructive_label(&link.text) || is_destructive_name(address)
}

pub(super) fn is_destructive_form(address: &str, form: &Form) -> bool {
    let of_kind = |kind| form.fields.iter().filter(move |field| field.kind == kind);
    let overrides_method = of_kind(FieldKind::Hidden).any(|field| {
        field.name.to_ascii_lowercase().ends_with("method")
            && ["put", "patch", "delete"].iter().any(|method| field.value.eq_ignore_ascii_case(method))
    });
    let sets_password = form.count(FieldKind::Password) > 0 && !form.is_login();
    let mut buttons = of_kind(FieldKind::Submit).peekable();
    matches!(form.method.as_str(), "put" | "patch" | "delete")
        || form.asks_to_confirm
        || overrides_method
        || sets_password
        || is_destructive_name(address)
        || of_kind(FieldKind::Password).any(|field| is_destructive_name(&field.name))
        || of_kind(FieldKind::Hidden).any(|field| !field.is_token() && field.is_destructive())
        || (buttons.peek().is_some() && buttons.all(|button| button.is_destructive()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::crawl::Page;

    fn form(inner: &str) -> Form {
        let html = format!("<form method=post action=/do>{inner}</form>");
        Page::parse(&html, &"http://a.test/".parse().unwrap(), encoding_rs::UTF_8).forms.remove(0)
    }

    #[test]
    fn harmful_addresses_are_told_from_their_lookalikes() {
        for harmful in
            ["/logout", "/users/sign_out", "/LogOff.aspx", "/a?do=deleteUser", "/cart/clear", "/del/3"]
        {
            assert!(is_destructive_name(harmful), "{harmful}");
        }
        for harmless in ["/catalog/outdoor", "/blog/outlook", "/model/3", "/presets", "/clearance", "/banner"]
        {
            assert!(!is_destructive_name(harmless), "{harmless}");
        }
    }

    #[test]
    fn a_form_is_harmful_by_its_method_its_buttons_or_its_passwords() {
        for harmful in [
            "<input type=hidden name=_method value=PATCH>",
            "<input type=hidden name=op value=remove>",
            "<input name=id><button><i></i> Delete account</button>",
            "<input type=password name=a><input type=password name=b>",
        ] {
            assert!(is_destructive_form("do", &form(harmful)), "{harmful}");
        }
        assert!(!is_destructive_form(
            "do",
            &form("<input name=user><input type=password name=pw><input type=reset>")
        ));
    }

    #[test]
    fn harmful_buttons_and_options_of_a_harmless_form_are_passed_over() {
        let form = form(
            "<select name=op><option selected>delete_selected<option>export</select>\
             <input type=checkbox name=remove_photo><button name=x>Delete</button><input type=submit name=go value=Save>",
        );
        let sent: Vec<_> =
            form.filled().into_iter().map(|(field, value)| format!("{}={value}", field.name)).collect();
        assert!(!is_destructive_form("do", &form));
        assert_eq!(sent, ["op=export", "go=Save"]);
    }
}
