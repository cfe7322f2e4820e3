//! A part of the address that the page's own scripts turn into code.

use std::sync::Arc;

use percent_encoding::utf8_percent_encode;
use url::Url;

use super::{Check, Family, Method, Verdict};
use crate::{
    client::Draft,
    discovery::browser::{Browser, Loaded, SIGNAL},
    model::{
        Depth,
        ExchangeRole::{Control, Probe, Repeat},
        IN_URL, Input, Place, Response, Severity, marker,
    },
};

pub(super) const CHECK: Check = Check {
    id: "dom-xss",
    name: "DOM cross-site scripting",
    family: Family::Scripting,
    cwe: 79,
    owasp: &["A05:2025"],
    description: "A script takes a part of the page's address and writes it as HTML, runs it, or goes to it, so a \
        crafted link runs an attacker's script. The server may never see the value.",
    remediation: "Write text with `textContent`, or through the framework's templates. Where HTML is needed, clean it \
        with a sanitiser. Never pass the address to `eval`, and allow only http and https as destinations.",
    example: &["title.textContent = new URLSearchParams(location.search).get(\"q\");"],
    depth: Depth::Full,
    budget: 9,
    method: Method::Browser(|browser, page, input| Box::pin(examine(browser, page, input))),
};

/// For markup, an attribute's value, a destination, code, and each kind of string in code. None has a space.
const PAYLOADS: [&str; 6] = [
    "<img/src='x:'/onerror=CALL>",
    "'\"><img/src='x:'/onerror=CALL>",
    "javascript:CALL",
    "CALL",
    "'-CALL-'",
    "\"-CALL-\"",
];

fn with_value(page: &Url, input: &Input, value: &str) -> Url {
    let (mut url, name) = (page.clone(), utf8_percent_encode(&input.name, IN_URL).to_string());
    let set = |query: &str| {
        let others =
            query.split('&').filter(|pair| !pair.is_empty() && pair.split('=').next() != Some(&name));
        let own = format!("{name}={}", utf8_percent_encode(value, IN_URL));
        others.chain([own.as_str()]).collect::<Vec<_>>().join("&")
    };
    let fragment = page.fragment().unwrap_or_default();
    let (route, query) = fragment.split_once('?').unwrap_or((fragment, ""));
    match (input.place, route.rsplit_once('/')) {
        (Place::Query, _) => url.set_query(Some(&set(page.query().unwrap_or_default()))),
        _ if !name.is_empty() && route.contains('/') => {
            url.set_fragment(Some(&format!("{route}?{}", set(query))))
        }
        _ if !name.is_empty() => url.set_fragment(Some(&set(fragment))),
        // In a route, a slash would start another segment.
        (_, Some((parent, _))) => {
            url.set_fragment(Some(&format!("{parent}/{}", utf8_percent_encode(value, IN_URL))))
        }
        (_, None) => url.set_fragment(Some(value)),
    }
    url
}

async fn examine(browser: &Browser<'_>, page: &Url, input: &Input) -> Verdict {
    let word = marker();
    let look = browser.probe(&with_value(page, input, &format!("{word}'\""))).await?;
    // What the server itself writes into the page is the business of the check for reflection.
    if !look.shows(&word) || look.document.text.contains(&word) {
        return Ok(None);
    }
    let run = async |payload: &str| {
        let word = marker();
        let loaded = browser
            .probe(&with_value(page, input, &payload.replace("CALL", &format!("{SIGNAL}('{word}')"))))
            .await;
        loaded.map(|loaded| {
            loaded.signals.contains(&word).then(|| (shown(&loaded, &format!("ran {SIGNAL}('{word}')")), word))
        })
    };
    for payload in PAYLOADS {
        let Some((probe, first)) = run(payload).await? else { continue };
        let Some((repeat, second)) = run(payload).await? else { continue };
        let summary = format!(
            "In Chromium, a call with a fresh random word in {} twice ran as a script of the page; a plain word (the \
             control) did not. To see it, open this finding's address in a browser with `alert` in place of `{SIGNAL}`.",
            input.phrase()
        );
        let draft =
            Draft::new(Severity::High, format!("DOM cross-site scripting in {}", input.phrase()), summary)
                .deep(true);
        let draft =
            draft.step(Probe, &probe).highlight(first).step(Control, &shown(&look, "ran nothing of it"));
        return Ok(Some(draft.step(Repeat, &repeat).highlight(second)));
    }
    Ok(None)
}

/// The page's answer under the whole address, with what the browser did in place of the body.
fn shown(loaded: &Loaded, what: &str) -> Arc<Response> {
    let mut response =
        loaded.document.showing(format!("(The browser opened {} and {what}.)", loaded.address));
    response.request.url = loaded.address.clone();
    Arc::new(response)
}
