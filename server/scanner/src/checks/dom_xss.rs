//! A value that the page's own scripts turn into code.

use rand::RngExt;
use serde_json::{Map, Value as Json};

use super::{
    Check, Family, Method, Verdict,
    in_page::{PageExperiment, twice},
    reflected_xss::NEEDS_FOOTHOLD,
};
use crate::{
    client::Draft,
    discovery::browser::{SIGNAL, Sink, SinkKind},
    model::{Depth, InputPlace, Severity, marker},
};

pub(super) const CHECK: Check = Check {
    id: "dom-xss",
    name: "DOM cross-site scripting",
    family: Family::Scripting,
    severity: Severity::High,
    cwe: 79,
    description: "A script takes a value from the URL, the window's name, the referrer, a message or the \
        browser's storage, and writes it as HTML, runs it, loads it or navigates to it. The server may never \
        see the value.",
    impact: "An attacker can act as any user who opens a crafted link or page.",
    remediation: "Write text with `textContent`, or through the framework's templates. Where HTML is needed, \
        clean it with a sanitiser. Never pass the URL to `eval`, and allow only http and https as \
        destinations.",
    example: &["title.textContent = new URLSearchParams(location.search).get(\"q\");"],
    depth: Depth::Full,
    budget: 12,
    method: Method::Browser(|experiment| Box::pin(examine(experiment))),
};

/// Payloads for the sinks that the value reached, limited to those whose punctuation arrived intact. No payload
/// contains a space.
pub(super) fn payloads(sinks: &[Sink]) -> Vec<String> {
    let mut all = Vec::new();
    for Sink { kind, before, after } in sinks {
        let punctuation = after.split('{').next().unwrap_or_default();
        // Try the nearest quote first, since it usually encloses the value.
        let in_order = if before.rfind('"') > before.rfind('\'') { ['"', '\''] } else { ['\'', '"'] };
        let quotes = || in_order.into_iter().filter(|quote| punctuation.contains(*quote));
        let in_strings = quotes().map(|quote| format!("{quote}-CALL-{quote}"));
        let mut add = |fixed: &[&str]| all.extend(fixed.iter().map(|it| it.to_string()));
        match kind {
            SinkKind::Markup => {
                if punctuation.contains('<') {
                    add(&[
                        "<img/src='x:'/onerror=CALL>",
                        "'\"></textarea></script><img/src='x:'/onerror=CALL>",
                    ]);
                }
                if before.rfind('<') > before.rfind('>') {
                    add(&["javascript:CALL"]);
                    all.extend(
                        quotes()
                            .map(|quote| format!("{quote}/onfocus={quote}CALL{quote}/x={quote}"))
                            .chain(in_strings),
                    );
                }
            }
            SinkKind::Code => {
                add(&["CALL"]);
                all.extend(in_strings);
                all.push("${CALL}".into());
            }
            SinkKind::Script => add(&["data:,CALL//"]),
            SinkKind::Link
            | SinkKind::Form
            | SinkKind::Navigation
            | SinkKind::Fetch
            | SinkKind::Json
            | SinkKind::Member => {}
        }
    }
    let mut seen = std::collections::HashSet::new();
    all.retain(|payload| seen.insert(payload.clone()));
    all
}

/// A random number, and a call that reports it to the scanner. The call contains no quotes.
pub(super) fn call() -> (String, String) {
    let number = rand::rng().random_range(100_000_000_u32..1_000_000_000);
    (number.to_string(), format!("{SIGNAL}(String({number}))"))
}

async fn examine(experiment: &PageExperiment<'_>) -> Verdict {
    let mut payloads = payloads(&experiment.marked.sinks);
    if experiment.may_be_url() {
        // The second payload is for a filter that looks for an HTTP URL anywhere in the value.
        payloads.extend([
            "javascript:CALL".into(),
            format!("javascript:CALL//{}", experiment.endpoint.url.origin().ascii_serialization()),
        ]);
    }
    let members = experiment.marked.sinks.iter().filter(|sink| sink.kind == SinkKind::Member);
    if members.clone().next().is_some() {
        for payload in &mut payloads {
            let object: Map<_, _> =
                members.clone().map(|sink| (sink.before.clone(), payload.as_str().into())).collect();
            let is_list = object.contains_key("[]");
            *payload = if is_list { Json::from([payload.as_str()]) } else { object.into() }.to_string();
        }
    }
    let input = experiment.input.phrase();
    let draft = |summary| match (experiment.input.place, format!("DOM cross-site scripting in {input}")) {
        (InputPlace::Storage, title) => Draft::new(Severity::Low, title, summary).impact(NEEDS_FOOTHOLD),
        (_, title) => Draft::new(Severity::High, title, summary),
    };
    for payload in &payloads {
        let run = || async {
            let (number, call) = call();
            let loaded = experiment.load(&payload.replace("CALL", &call), "").await?;
            // If the server itself sent the markup, this is reflected XSS and not DOM XSS.
            let is_reflected = loaded.document.text.contains(&payload.replace("CALL", &call))
                && !experiment.reaches(&[SinkKind::Markup, SinkKind::Code]);
            Ok((loaded.signals.contains(&number) && !is_reflected).then(|| (loaded, format!("ran {call}"))))
        };
        let Some(loads) = twice(run).await? else { continue };
        let summary = format!(
            "In Chromium, `{payload}` in {input} twice ran as a script of the page, with CALL replaced by a \
             call that reports a random number. A plain word (the control) did not. To see it, replace CALL \
             with `alert(1)`."
        );
        return Ok(Some(experiment.prove(draft(summary), loads)));
    }
    if !experiment.reaches(&[SinkKind::Script]) {
        return Ok(None);
    }
    let load_script = || async {
        let host = format!("{}.invalid", marker());
        let loaded = experiment.load(&format!("//{host}/"), &host).await?;
        // By this point the browser has resolved the value to an absolute URL.
        let is_host = loaded
            .sinks
            .iter()
            .any(|it| it.kind == SinkKind::Script && ["http://", "https://"].contains(&it.before.as_str()));
        Ok(is_host.then(|| (loaded, format!("requested a script from {host}"))))
    };
    let summary = format!(
        "In Chromium, a made-up host in {input} twice became the one that the page loads a script from; a plain word (the \
         control) did not. The hosts were not contacted."
    );
    Ok(twice(load_script).await?.map(|loads| experiment.prove(draft(summary), loads)))
}
