//! Input that redirects the browser to any site.
//!
//! Probes use hosts under `.invalid`, which cannot exist, and no redirect to them is followed.

use std::sync::LazyLock;

use regex::Regex;
use url::Url;

use super::{Check, Family, InputCheckTrait, Method, Verdict};
use crate::{
    checks::experiment::{Experiment, html_context::contents},
    client::Draft,
    model::{
        Depth,
        ExchangeRole::{Baseline, Control, Probe, Repeat},
        FRESH_MARKER, InputPlace, Response, Severity, marker, refresh_target,
        script::{Syntax, runs},
    },
};

pub(super) const CHECK: Check = Check {
    id: "open-redirect",
    name: "Open redirect",
    family: Family::Requests,
    severity: Severity::Medium,
    cwe: 601,
    description: "A link on the application's own domain can forward its visitor to any site, which lends that \
                  domain's good name to phishing and can leak sign-in tokens.",
    impact: "An attacker can send users to a phishing page with a link on the application's own domain.",
    remediation: "Redirect only to destinations from a fixed list, or resolve the value against the application's \
                  own URL and refuse it unless the origin is unchanged. Testing for a leading slash is not enough: \
                  `//host` and `/\\host` lead elsewhere.",
    example: &[
        "to = urljoin(OWN_URL, wanted)",
        r#"if not to.startswith(OWN_ORIGIN + "/"):"#,
        "    to = OWN_URL",
    ],
    depth: Depth::Standard,
    budget: 12,
    method: Method::Input(
        &[InputCheckTrait::Screened],
        |_, input| InputPlace::DATA.contains(&input.place),
        |experiment| Box::pin(examine(experiment)),
    ),
};

pub(super) const NAMES: &[&str] =
    &["url", "uri", "next", "redir", "return", "dest", "goto", "continue", "target", "back"];

/// `HOST` is the made-up host, `OWN` the application's origin, and `VALUE` the original value, which a filter may look
/// for. The first entry is tried on every input, and the others only on likely ones.
const DESTINATIONS: &[&str] = &[
    "https://HOST/",
    "//HOST/",
    "/\\HOST/",
    "OWN@HOST/",
    "OWN.HOST/",
    "HOST",
    "https://HOST/?VALUE",
    "//HOST/?VALUE",
];

/// Where a response sends the browser, by status, by refresh or by a script.
fn destination(response: &Response) -> Option<Url> {
    response
        .redirect()
        .or_else(|| response.url().join(refresh_target(&response.header("refresh")?)?).ok())
        .or_else(|| response.page().refresh.clone())
        .or_else(|| scripted_destination(response))
}

fn scripted_destination(response: &Response) -> Option<Url> {
    static NAVIGATION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"location(?:(?:\.href)?\s*=|\.(?:replace|assign)\()\s*$").expect("a valid pattern")
    });
    if !response.is_rendered() || !response.text.contains("location") {
        return None;
    }
    contents(&response.text, "script").iter().find_map(|script| {
        let pieces: Vec<_> = runs(script).collect();
        let mut depth = 0_isize;
        pieces.windows(2).find_map(|pair| {
            let [(Syntax::Code, code), (next, literal)] = pair else { return None };
            // Inside braces, the navigation may depend on a click or a condition.
            depth += code.matches('{').count() as isize - code.matches('}').count() as isize;
            let navigates = depth == 0 && matches!(next, Syntax::Quoted(_)) && NAVIGATION.is_match(code);
            response
                .page()
                .resolve(&literal.trim_matches(['\'', '"', '`']).replace("\\/", "/"))
                .filter(|_| navigates)
        })
    })
}

fn leads_to(response: &Response, host: &str) -> bool {
    destination(response).is_some_and(|url| url.domain().is_some_and(|domain| domain.ends_with(host)))
}

async fn examine(experiment: &Experiment<'_>) -> Verdict {
    let Experiment { original, baseline, marked, input, endpoint, .. } = experiment;
    let baseline = baseline.first();
    let marked = marked.first();
    // A new record's URL may be derived from its name, which does not mean that the input controls the redirect.
    let controls_redirect = destination(marked).is_some_and(|url| {
        url.as_str().contains(&experiment.marker)
            && !(original.contains(FRESH_MARKER) && url.path().rfind('/') > Some(0))
    });
    // A value that is itself the redirect's destination is not a file name, so paths are safe to send.
    if destination(marked)
        .is_some_and(|to| marked.url().join(&format!("{original}{}", experiment.marker)) == Ok(to))
    {
        experiment.allow_paths();
    }
    let is_named = experiment.is_named_like(NAMES) || original.contains('/');
    let is_likely =
        controls_redirect || (is_named && (destination(baseline).is_some() || !experiment.is_echoed()));
    let own = Url::parse(original).ok().filter(Url::has_host).unwrap_or_else(|| endpoint.url.clone());
    let own = own.origin().ascii_serialization();
    let send = async |template: &str| {
        let host = format!("{}.invalid", marker());
        let response = experiment
            .send_allowing_refusal(
                &template.replace("HOST", &host).replace("OWN", &own).replace("VALUE", original),
            )
            .await;
        response.map(|response| leads_to(&response, &host).then_some((response, host)))
    };
    for template in &DESTINATIONS[..if is_likely { DESTINATIONS.len() } else { 1 }] {
        if !experiment.may_send(template) {
            continue;
        }
        let Some((probe, host)) = send(template).await? else { continue };
        experiment.allow_paths();
        let control = experiment.send_allowing_refusal(&format!("/{}", marker())).await?;
        let Some((repeat, again)) = send(template).await?.filter(|_| !leads_to(&control, &host)) else {
            continue;
        };
        let summary = format!(
            "Twice, a made-up host in {} became the place that the response sends the browser to, while a \
             local path (the control) did not lead there. The made-up hosts were not contacted.",
            input.phrase()
        );
        let draft = Draft::new(Severity::Medium, format!("Open redirect in {}", input.phrase()), summary);
        let draft =
            draft.step(Baseline, baseline).step(Probe, &probe).highlight(host).step(Control, control.first());
        return Ok(Some(draft.step(Repeat, &repeat).highlight(again)));
    }
    Ok(None)
}
