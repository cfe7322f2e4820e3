//! Writes a request as a `curl` command that is safe to paste into a POSIX shell.
//!
//! Secrets are left to shell variables: `$CREDENTIAL` for the token or header, `$COOKIES` for the session,
//! `$EXTRA_1` and so on for the target's extra headers, and `$LOGIN_FORM` for a login's body.

use super::text::printable;
use crate::http::{Purpose, Reply, Secrets};

/// A longer value is left to a variable too, since a command cut short could leave a quote open.
const LONGEST_WORD: usize = 6000;

pub(super) fn command(reply: &Reply, secrets: &Secrets) -> String {
    let word = |text: &str| match text.len() {
        0..=LONGEST_WORD => quoted(&secrets.mask_unless_word(text)),
        _ => r#""$LONG_VALUE""#.into(),
    };
    let request = &reply.request;
    let mut words = vec!["curl -sig --path-as-is".to_owned()];
    if !reply.certificate_faults.is_empty() {
        words.push("-k".into());
    }
    if !["GET", "POST"].contains(&request.method.as_str()) {
        words.push(format!("-X {}", request.method));
    }
    if reply.hops.len() > 1 {
        // An empty `-b` keeps the cookies that are set on the way.
        words.push(format!("-L --max-redirs {} -b ''", reply.hops.len() - 1));
    }
    words.extend(
        request.headers.iter().map(|(name, value)| format!("-H {}", word(&format!("{name}: {value}")))),
    );
    for (index, name) in reply.sent.extra_headers.iter().enumerate() {
        words.push(format!(r#"-H {}"$EXTRA_{}""#, word(&format!("{name}: ")), index + 1));
    }
    if let Some(name) = &reply.sent.credential_header {
        words.push(format!(r#"-H {}"$CREDENTIAL""#, word(&format!("{name}: "))));
    }
    match (&request.cookie, reply.sent.cookie_names.is_empty()) {
        (None, true) => {}
        (None, false) => words.push(r#"-H "Cookie: $COOKIES""#.into()),
        (Some((name, value)), true) => words.push(format!("-H {}", word(&format!("Cookie: {name}={value}")))),
        (Some((name, value)), false) => {
            words.push(format!(r#"-H {}"$COOKIES""#, word(&format!("Cookie: {name}={value}; "))));
        }
    }
    match &request.body {
        Some(_) if request.purpose == Purpose::SignIn => words.push(r#"--data-raw "$LOGIN_FORM""#.into()),
        Some(body) if body.contains(['\r', '\n']) && body.len() <= LONGEST_WORD => {
            let masked = secrets.mask_unless_word(body);
            let escaped = masked.replace('\\', r"\\").replace('\r', r"\r").replace('\n', r"\n");
            words.push(format!(r#"--data-raw "$(printf %b {})""#, quoted(&escaped)));
        }
        Some(body) => words.push(format!("--data-raw {}", word(body))),
        None => {}
    }
    words.push(word(request.url.as_str()));
    words.join(" ")
}

fn quoted(text: &str) -> String {
    format!("'{}'", printable(text).replace('\n', " ").replace('\'', r"'\''"))
}
