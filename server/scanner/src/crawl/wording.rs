//! Tells from English wording whether a name, a value or a caption asks for harm.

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
/// What may stand before the verb of a command.
const OPENERS: &[&str] =
    &["yes", "ok", "please", "permanently", "really", "confirm", "and", "i", "want", "to", "click", "here"];
/// What a command points at, and a title seldom does.
const OBJECTS: &[&str] = &["this", "these", "my", "me", "all", "selected", "account", "everything"];
const COMMAND_NAMES: &[&str] = &[
    "action",
    "act",
    "do",
    "op",
    "cmd",
    "command",
    "task",
    "submit",
    "button",
    "btn",
    "commit",
    "mode",
    "intent",
    "operation",
];
const TEXT_NAMES: &[&str] =
    &["q", "query", "search", "keyword", "keywords", "term", "city", "tag", "category", "color", "brand"];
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
    let mut words = words(text);
    words.retain(|word| word != "me");
    words.iter().any(|word| is_phrase(word) || word.starts_with("logout"))
        || words
            .windows(2)
            .any(|pair| matches!(pair[0].as_str(), "log" | "sign" | "end") && is_phrase(&pair.concat()))
}

/// Whether a path, a tag, a scope or a role is that of those who run the application.
pub(crate) fn is_about_admins(text: &str) -> bool {
    let names =
        ["admin", "admins", "administration", "administrator", "administrators", "superuser", "superadmin"];
    words(text).iter().any(|word| names.contains(&word.as_str()))
}

/// For a path, a field's name or a value.
pub(crate) fn is_destructive_name(text: &str) -> bool {
    is_plainly_harmful(text) || words(text).iter().any(|word| WORDS.contains(&word.as_str()))
}

/// For a caption. A long one is a command only if it reads as one: "How to remove a stain from wool" is a title.
pub(super) fn is_destructive_label(text: &str) -> bool {
    if text.split_whitespace().count() <= 4 {
        return is_destructive_name(text);
    }
    let words: Vec<_> = words(text).into_iter().skip_while(|word| OPENERS.contains(&word.as_str())).collect();
    let opening = words[..words.len().min(3)].join(" ");
    words.first().is_some_and(|verb| match verb.as_str() {
        "log" | "sign" => is_logout(&opening),
        "close" => closes_account(&words),
        verb => is_destructive_name(verb) && words.iter().any(|word| OBJECTS.contains(&word.as_str())),
    })
}

/// A button's caption is a command at any length.
pub(crate) fn is_destructive_button(text: &str) -> bool {
    is_destructive_label(text) || is_plainly_harmful(text)
}

/// Whether a parameter or a field asks for harm by its name.
pub(super) fn is_destructive_key(name: &str, value: &str) -> bool {
    if is_way_back(name, value) { has_stem(name) } else { is_destructive_name(name) }
}

/// Whether a value may choose an action, rather than be something to look for or an address to return to.
pub(super) fn may_be_command(name: &str, value: &str) -> bool {
    let is_named = |names: &[&str]| words(name).last().is_some_and(|word| names.contains(&word.as_str()));
    let is_prose = value.trim().contains(' ') && !is_named(COMMAND_NAMES);
    !is_named(TEXT_NAMES) && !is_way_back(name, value) && (!is_prose || is_plainly_harmful(value))
}

/// As `cancel_url=/cart`.
fn is_way_back(name: &str, value: &str) -> bool {
    words(name).last().is_some_and(|word| ["url", "uri", "return", "redirect"].contains(&word.as_str()))
        && (value.is_empty() || value.starts_with('/') || value.starts_with("http"))
}

/// Wording that has no harmless reading.
pub(super) fn is_plainly_harmful(text: &str) -> bool {
    let words = words(text);
    let joined = words.concat();
    has_stem(text)
        || is_logout(text)
        || closes_account(&words)
        || PASSWORD_CHANGES.iter().any(|phrase| joined.contains(phrase))
}

fn has_stem(text: &str) -> bool {
    words(text).iter().any(|word| STEMS.iter().any(|stem| word.contains(stem)))
}

fn closes_account(words: &[String]) -> bool {
    let mut rest = words.iter().skip_while(|word| *word != "close").take(4);
    rest.any(|word| ["account", "acct", "profile", "membership"].contains(&word.as_str()))
}
