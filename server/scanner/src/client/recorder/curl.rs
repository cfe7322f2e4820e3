//! Writes a request as a `curl` command that is safe to paste into a POSIX shell.
//!
//! Secrets are left to shell variables: `$CREDENTIAL` for the token or header, `$COOKIES` for the session,
//! `$EXTRA_1` and so on for the target's extra headers, `$LOGIN_FORM` for a login's body, and `$BODY_FILE` for a body
//! that is not text.

use crate::model::{Purpose, Response, Secrets, text::printable};

/// A longer value is left to a variable too, since a command cut short could leave a quote open.
const MAX_WORD_LENGTH: usize = 6000;

pub(super) fn command(response: &Response, secrets: &Secrets) -> String {
    let word = |text: &str| match text.len() {
        0..=MAX_WORD_LENGTH => quoted(&secrets.shown_unless_word(text)),
        _ => r#""$LONG_VALUE""#.into(),
    };
    let request = &response.request;
    let mut words = vec!["curl -sig --path-as-is".to_owned()];
    if !response.certificate_faults.is_empty() {
        words.push("-k".into());
    }
    if !["GET", "POST"].contains(&request.method.as_str()) {
        words.push(format!("-X {}", request.method));
    }
    if response.hops.len() > 1 {
        // An empty `-b` keeps the cookies that are set on the way.
        words.push(format!("-L --max-redirs {} -b ''", response.hops.len() - 1));
    }
    words.extend(
        request.headers.iter().map(|(name, value)| format!("-H {}", word(&format!("{name}: {value}")))),
    );
    for (index, name) in response.sent.extra_headers.iter().enumerate() {
        words.push(format!(r#"-H {}"$EXTRA_{}""#, word(&format!("{name}: ")), index + 1));
    }
    if let Some(name) = &response.sent.credential_header {
        words.push(format!(r#"-H {}"$CREDENTIAL""#, word(&format!("{name}: "))));
    }
    match (&request.cookie, response.sent.cookie_names.is_empty()) {
        (None, true) => {}
        (None, false) => words.push(r#"-H "Cookie: $COOKIES""#.into()),
        (Some((name, value)), true) => words.push(format!("-H {}", word(&format!("Cookie: {name}={value}")))),
        (Some((name, value)), false) => {
            words.push(format!(r#"-H {}"$COOKIES""#, word(&format!("Cookie: {name}={value}; "))));
        }
    }
    let body = request.body.as_deref().map(str::from_utf8);
    match body {
        Some(_) if request.purpose == Purpose::SignIn => words.push(r#"--data-raw "$LOGIN_FORM""#.into()),
        Some(Err(_)) => words.push(r#"--data-binary @"$BODY_FILE""#.into()),
        Some(Ok(body)) if body.contains(['\r', '\n']) && body.len() <= MAX_WORD_LENGTH => {
            let masked = secrets.shown_unless_word(body);
            let escaped = masked.replace('\\', r"\\").replace('\r', r"\r").replace('\n', r"\n");
            words.push(format!(r#"--data-raw "$(printf %b {})""#, quoted(&escaped)));
        }
        Some(Ok(body)) => words.push(format!("--data-raw {}", word(body))),
        None => {}
    }
    words.push(word(request.url.as_str()));
    words.join(" ")
}

fn quoted(text: &str) -> String {
    format!("'{}'", printable(text).replace('\n', " ").replace('\'', r"'\''"))
}
