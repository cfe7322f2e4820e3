//! A backup copy of a page's source file, which the server returns as text instead of running it.

use super::{
    Check, Family, Method, Verdict,
    files::{WantedFile, find_exposed_files, with_all},
};
use crate::{
    client::{Session, Untested},
    model::{Depth, Endpoint, Severity},
};

pub(super) const CHECK: Check = Check {
    id: "source-backup",
    name: "Exposed copy of a page",
    family: Family::Exposure,
    severity: Severity::High,
    cwe: 530,
    description: "A copy of a page under another file extension is served as text, which gives away its \
                  source code and any password in it.",
    impact: "An attacker can read the page's source code and any password in it.",
    remediation: "Delete the copy, deploy from a build instead of editing on the server, and refuse such \
                  extensions in the web server.",
    example: &[r#"location ~* (~|\.(bak|old|orig))$ { deny all; }"#],
    depth: Depth::Standard,
    budget: 3,
    method: Method::Endpoint(
        |_, endpoint| endpoint.is_plain_read(),
        |session, endpoint| Box::pin(examine(session, endpoint)),
    ),
};

const SCRIPT_EXTENSIONS: [&str; 4] = [".php", ".jsp", ".asp", ".aspx"];
/// Each page costs three requests, so only a sample of pages is tested.
const PAGES_SAMPLED: usize = 5;

fn source(text: &str) -> Option<&str> {
    ["<?php", "<%@"].into_iter().find_map(|opening| with_all(text, &[opening]))
}

async fn examine(session: &Session, endpoint: &Endpoint) -> Verdict {
    let name = endpoint.url.path().rsplit('/').next().unwrap_or_default();
    if !SCRIPT_EXTENSIONS.iter().any(|ending| name.ends_with(ending)) {
        return Ok(None);
    }
    if !session.may_sample(CHECK.id, PAGES_SAMPLED) {
        return Err(Untested::skipped("Sampled: copies were looked for beside other pages."));
    }
    let paths = [".bak", "~", ".old"].map(|ending| format!("{name}{ending}"));
    let copies = paths.each_ref().map(|path| WantedFile {
        path,
        what: "A page's source code",
        severity: Severity::High,
        sign: source,
    });
    // If every copy seems to exist, the server ignores the suffix and runs the page, which may itself display code.
    let mut found = find_exposed_files(session, &endpoint.url, &copies).await?;
    Ok(if found.len() < copies.len() { found.pop() } else { None })
}
