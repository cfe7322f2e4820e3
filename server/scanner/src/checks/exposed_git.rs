//! A Git repository inside the web root.

use std::sync::{Arc, LazyLock};

use regex::Regex;
use url::Url;

use super::{Check, Method, Verdict};
use crate::{
    ExchangeRole::{Control, Probe, Repeat},
    Severity,
    http::{Reply, Request, SendError},
    probe::marker,
    record::{Draft, Untested},
    session::Session,
};

pub(super) const CHECK: Check = Check {
    id: "exposed-git",
    name: "Exposed Git repository",
    cwe: 527,
    owasp: &["A01:2021", "A05:2021"],
    description: "A served .git folder lets anyone rebuild the source code and its history, with every secret \
                  that was ever committed.",
    remediation: "Deploy a build or a `git archive` instead of a working copy, and refuse dot-folders in the web \
                  server (nginx: `location ~ /\\.(?!well-known) { deny all; }`). Replace any secret that the history holds.",
    method: Method::Directory(|session, directory| Box::pin(examine(session, directory))),
};

/// Asks for a file in a directory.
pub(super) async fn ask(session: &Session, directory: &Url, file: &str) -> Result<Arc<Reply>, Untested> {
    let url = directory.join(file).map_err(|_| SendError::OutOfScope)?;
    let reply = session.fetch(&Request::probe(url)).await?;
    Untested::unless_working(&reply)?;
    Ok(reply)
}

/// The whole of what a HEAD file holds: a branch or a commit.
fn head(reply: &Reply) -> Option<&str> {
    static HEAD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(ref: refs/\S+|[0-9a-f]{40}|[0-9a-f]{64})$").expect("a valid pattern")
    });
    Some(reply.text.trim()).filter(|text| reply.status.is_success() && HEAD.is_match(text))
}

async fn examine(session: &Session, directory: &Url) -> Verdict {
    let probe = ask(session, directory, ".git/HEAD").await?;
    let Some(content) = head(&probe) else { return Ok(None) };
    let control = ask(session, directory, &format!(".git/{}", marker())).await?;
    let repeat = ask(session, directory, ".git/HEAD").await?;
    if head(&control).is_some() || head(&repeat) != Some(content) {
        return Ok(None);
    }
    let summary = "The server returned the repository's HEAD file twice, and nothing like it for a made-up name \
                   in the same folder. No other file of the repository was read.";
    let draft = Draft::new(Severity::High, "Git repository is served to the public", summary);
    Ok(Some(
        draft
            .step(Probe, &probe)
            .highlight(content)
            .step(Control, &control)
            .step(Repeat, &repeat)
            .highlight(content),
    ))
}
