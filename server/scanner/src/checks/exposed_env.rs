//! An environment file inside the web root.

use std::sync::Arc;

use url::Url;

use super::{Check, Family, Findings, Method, files::request_file};
use crate::{
    client::{Draft, Session},
    locked,
    model::{
        Depth,
        ExchangeRole::{Control, Probe, Repeat},
        MASK, Response, Severity, marker,
    },
};

pub(super) const CHECK: Check = Check {
    id: "exposed-env",
    name: "Exposed environment file",
    family: Family::Exposure,
    severity: Severity::Critical,
    cwe: 538,
    description: "A served .env file gives away the application's settings, which usually include database \
                  passwords and signing keys.",
    impact: "An attacker gets the application's passwords and signing keys.",
    remediation: "Move the file out of the web root, or point the web root at a public subfolder, and refuse \
                  dot-files in the web server. Treat every value in it as leaked: replace its passwords and \
                  keys.",
    example: &["# nginx: serve only the public folder", "root /srv/shop/public;"],
    depth: Depth::Standard,
    budget: 1,
    method: Method::Directory(|session, directory| Box::pin(examine(session, directory))),
};

/// The file's settings, if nearly every line of the response is a setting.
fn settings(response: &Response) -> Option<Vec<(&str, &str)>> {
    let lines =
        response.text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let mut settings = Vec::new();
    let mut others = 0;
    let mut open_quote = None;
    for line in lines {
        // A quoted value, such as a private key, may run over several lines.
        if let Some(quote) = open_quote {
            open_quote = (!line.ends_with(quote)).then_some(quote);
        } else if let Some((name, value)) = setting(line) {
            open_quote =
                ['"', '\''].into_iter().find(|q| value.starts_with(*q) && value.matches(*q).count() == 1);
            settings.push((name, value.trim_matches(['"', '\''])));
        } else {
            others += 1;
        }
    }
    let has_usual_name = settings
        .iter()
        .any(|(name, _)| name.len() > 2 && (name.contains('_') || *name == name.to_uppercase()));
    let is_markup = response.text.trim_start().starts_with('<');
    // Up to one line in five may be something else, since real files have stray lines.
    (response.status.is_success() && !is_markup && has_usual_name && others * 4 <= settings.len())
        .then_some(settings)
}

fn setting(line: &str) -> Option<(&str, &str)> {
    let (name, value) = line.strip_prefix("export ").unwrap_or(line).split_once('=')?;
    let name = name.trim();
    let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    is_name.then_some((name, value.trim()))
}

fn is_secret((name, value): &(&str, &str)) -> bool {
    let name = name.to_ascii_uppercase();
    let is_named =
        ["SECRET", "PASS", "PWD", "KEY", "TOKEN", "CREDENTIAL"].iter().any(|part| name.contains(part));
    let is_url_with_password = url::Url::parse(value).is_ok_and(|url| url.password().is_some());
    (is_named && !["", "null", "true", "false"].contains(value)) || is_url_with_password
}

async fn examine(session: &Session, directory: &Url) -> Findings {
    let probe = request_file(session, directory, ".env").await?;
    let Some(found) = settings(&probe) else { return Ok(Vec::new()) };
    let control = request_file(session, directory, &format!(".{}", marker())).await?;
    let repeat = request_file(session, directory, ".env").await?;
    if settings(&control).is_some() || settings(&repeat).is_none() {
        return Ok(Vec::new());
    }
    let secrets: Vec<_> = found.iter().filter(|setting| is_secret(setting)).collect();
    // Mask these values in all later evidence. A short value would also match unrelated text.
    for (_, value) in secrets.iter().take(50).filter(|(_, value)| value.len() >= 8) {
        locked(&session.client.secrets).learn(value);
    }
    // No value is kept, since any of them may be a secret under an innocent name.
    let names: Vec<_> = found.iter().map(|(name, _)| format!("{name}={MASK}")).collect();
    let redacted = |response: &Response| Arc::new(response.showing(names.join("\n")));
    let decisive =
        secrets.first().copied().or(found.first()).map(|(name, _)| format!("{name}=")).unwrap_or_default();
    let summary = format!(
        "The server returned an environment file twice, and nothing like it for a made-up name. Of its {} \
         settings, {} look like secrets. All values are masked here.",
        found.len(),
        secrets.len()
    );
    let severity = if secrets.is_empty() { Severity::Medium } else { Severity::Critical };
    let draft = Draft::new(severity, "Environment file is served to the public", summary);
    let draft = draft.step(Probe, &redacted(&probe)).highlight(&decisive).step(Control, &control);
    Ok(vec![draft.step(Repeat, &redacted(&repeat)).highlight(decisive)])
}
