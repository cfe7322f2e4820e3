//! Recognises links and forms that would sign out, delete something or change a password.

use percent_encoding::percent_decode_str;
use url::Url;

use super::{FieldKind, Form, page::Link};

/// These mean harm wherever they stand, even run together with other words.
const STEMS: &[&str] =
    &["delete", "destroy", "remove", "purge", "deactivate", "unsubscribe", "revoke", "truncate"];
/// These are also parts of harmless words, such as `dropdown` and `preset`.
const WORDS: &[&str] = &[
    "del",
    "drop",
    "erase",
    "wipe",
    "reset",
    "disable",
    "cancel",
    "terminate",
    "clear",
    "shutdown",
    "restart",
    "reboot",
    "uninstall",
    "trash",
    "flush",
    "ban",
    "suspend",
];
const PASSWORD_CHANGES: &[&str] =
    &["changepass", "passwordchange", "newpass", "passwordnew", "updatepass", "setpass"];

/// The lower-case words of a name, split at punctuation and at camel-case humps.
pub(crate) fn words(text: &str) -> Vec<String> {
    let (mut words, mut previous) = (Vec::<String>::new(), ' ');
    for c in text.chars().take(2100) {
        match words.last_mut() {
            _ if !c.is_alphabetic() => {}
            Some(word) if previous.is_alphabetic() && !(previous.is_lowercase() && c.is_uppercase()) => {
                word.extend(c.to_lowercase());
            }
            _ => words.push(c.to_lowercase().collect()),
        }
        previous = c;
    }
    words
}

pub(crate) fn is_logout(text: &str) -> bool {
    let is_phrase = |phrase: &str| {
        ["logout", "logoff", "signout", "signoff", "endsession"].iter().any(|word| phrase.ends_with(word))
    };
    let words = words(text);
    words.iter().any(|word| is_phrase(word) || word.starts_with("logout"))
        || words
            .windows(2)
            .any(|pair| matches!(pair[0].as_str(), "log" | "sign" | "end") && is_phrase(&pair.concat()))
}

/// For a path, a field's name or a value.
pub(super) fn is_destructive_name(text: &str) -> bool {
    let words = words(text);
    let joined = words.concat();
    is_logout(text)
        || PASSWORD_CHANGES.iter().any(|phrase| joined.contains(phrase))
        || words
            .iter()
            .any(|word| WORDS.contains(&word.as_str()) || STEMS.iter().any(|stem| word.contains(stem)))
}

/// For a caption. Only a short one is a command: "How to remove a stain from wool" is a title.
pub(super) fn is_destructive_label(text: &str) -> bool {
    text.split_whitespace().count() <= 4 && is_destructive_name(text)
}

/// The decoded path and query, without the leading segments that the whole application shares.
pub(super) fn address(url: &Url, shared_segments: usize) -> String {
    let own: Vec<_> = url.path().split('/').skip(1 + shared_segments).collect();
    let written = format!("{}?{}", own.join("/"), url.query().unwrap_or_default());
    percent_decode_str(&written).decode_utf8_lossy().into()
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
