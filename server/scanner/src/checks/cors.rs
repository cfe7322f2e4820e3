//! CORS rules that let other sites read the responses to a signed-in user.

use std::sync::Arc;

use super::{Check, Family, Method, Verdict};
use crate::{
    client::{Draft, Session, Untested},
    model::{
        Confidence, Depth, Endpoint,
        ExchangeRole::{Control, Probe, Repeat},
        Response, Severity, WriteClass,
        cookies::is_forgery_token,
        marker, registrable_domain,
    },
};

pub(super) const CHECK: Check = Check {
    id: "cors",
    name: "Permissive cross-origin resource sharing",
    family: Family::Access,
    severity: Severity::High,
    cwe: 942,
    description: "When an application allows an origin together with credentials, pages on that origin can read \
                  whatever it shows a signed-in visitor.",
    impact: "An attacker's page can read what the application shows a signed-in visitor.",
    remediation: "Compare the Origin header with a fixed list of whole origins, and send \
                  Access-Control-Allow-Origin only for those, with `Vary: Origin`. Never echo it unchecked, match it \
                  by prefix or allow `null`. `*` without credentials is right for data that is public.",
    example: &[
        r#"if request.headers.get("Origin") in {"https://app.example.com"}:"#,
        r#"    response.headers["Access-Control-Allow-Origin"] = request.headers["Origin"]"#,
        r#"response.headers["Vary"] = "Origin""#,
    ],
    depth: Depth::Standard,
    budget: 4,
    method: Method::Endpoint(applies, |session, endpoint| Box::pin(examine(session, endpoint))),
};

const PUBLIC_DATA_IMPACT: &str =
    "An attacker gains nothing, unless the site is meant for an internal network only.";

/// Some applications only send CORS headers for a POST. Submitting a form may create a record, so only a full scan does
/// that.
fn applies(session: &Session, endpoint: &Endpoint) -> bool {
    let may_create =
        endpoint.class == Some(WriteClass::Create) && (session.plan.is_full() || !endpoint.is_form());
    let is_post = endpoint.method() == "POST" && !endpoint.is_login && endpoint.choice().is_empty();
    endpoint.is_plain_read() || (is_post && (!endpoint.writes() || may_create))
}

/// Origins that an attacker can send a request from.
#[derive(Clone, Copy, PartialEq)]
enum ForeignOrigin {
    Unrelated,
    /// Starts with the target's own origin.
    Lookalike,
    /// What a sandboxed frame sends.
    Null,
    /// Under the target's own domain. An attacker needs a foothold there first.
    Neighbour,
}

impl ForeignOrigin {
    fn origin(self, endpoint: &Endpoint) -> String {
        let scheme = endpoint.url.scheme();
        let host = endpoint.url.host_str().unwrap_or_default();
        match self {
            Self::Unrelated => format!("https://{}.invalid", marker()),
            Self::Lookalike => format!("{scheme}://{host}.{}.invalid", marker()),
            Self::Null => "null".into(),
            Self::Neighbour => format!("{scheme}://{}.{}", marker(), domain(endpoint).unwrap_or_default()),
        }
    }
}

fn domain(endpoint: &Endpoint) -> Option<&str> {
    endpoint.url.domain().and_then(registrable_domain)
}

async fn send_with_origin(
    session: &Session,
    endpoint: &Endpoint,
    origin: Option<&str>,
) -> Result<Arc<Response>, Untested> {
    let request =
        origin.into_iter().fold(endpoint.request(&[]), |request, it| request.with_header("Origin", it));
    let response = session.fetch(&request).await?;
    Untested::unless_working(&response)?;
    // The proof is in the headers, and the body may be the user's data.
    Ok(Arc::new(response.showing(String::new())))
}

fn allowed(response: &Response) -> Option<String> {
    response.header("access-control-allow-origin")
}

fn trusts(response: &Response, origin: &str) -> bool {
    allowed(response).as_deref() == Some(origin)
        && response.header("access-control-allow-credentials").as_deref() == Some("true")
}

async fn examine(session: &Session, endpoint: &Endpoint) -> Verdict {
    let mut public = None;
    let neighbour = domain(endpoint).map(|_| ForeignOrigin::Neighbour);
    for foreign in
        [ForeignOrigin::Unrelated, ForeignOrigin::Null, ForeignOrigin::Lookalike].into_iter().chain(neighbour)
    {
        let origin = foreign.origin(endpoint);
        let probe = send_with_origin(session, endpoint, Some(&origin)).await?;
        if trusts(&probe, &origin) {
            return prove(session, endpoint, foreign, &origin, &probe).await;
        }
        if foreign == ForeignOrigin::Unrelated {
            public = allowed(&probe).filter(|value| value == "*" || *value == origin).map(|value| {
                let summary = "Any site may read this response, but only as a signed-out visitor: browsers \
                               send no cookies under this rule. That is harmless if the data is public.";
                let draft = Draft::new(Severity::Info, "Any site may read public answers", summary)
                    .variant("public")
                    .impact(PUBLIC_DATA_IMPACT);
                draft.observed(&probe).highlight(format!("access-control-allow-origin: {value}"))
            });
            public = public.or_else(|| named_origin(endpoint, &probe));
            // Inner pages that show no sign of CORS are not worth two more requests each.
            let varies =
                probe.header_values("vary").any(|value| value.to_ascii_lowercase().contains("origin"));
            let has_rules =
                varies || probe.headers.keys().any(|name| name.as_str().starts_with("access-control-"));
            let is_inner_page = endpoint.is_html && endpoint.url != *session.plan.target.url();
            if !has_rules && (is_inner_page || endpoint.writes()) {
                break;
            }
        }
    }
    Ok(public)
}

/// Reports a specific other origin that is trusted. That is no vulnerability by itself, but attack chains use the
/// origin in the finding's `parameter`.
fn named_origin(endpoint: &Endpoint, response: &Arc<Response>) -> Option<Draft> {
    let named = allowed(response).filter(|origin| trusts(response, origin))?;
    url::Url::parse(&named).ok().filter(|url| url.has_host() && url.origin() != endpoint.url.origin())?;
    let summary = format!(
        "Pages on {named} may read this response with a visitor's cookies, so a vulnerability there affects \
         this site too."
    );
    let draft = Draft::new(Severity::Info, "Another origin is trusted with credentials", summary);
    Some(
        draft
            .impact("An attacker who can run a script on that origin can read this site as any visitor.")
            .variant("named")
            .parameter(&named)
            .observed(response)
            .highlight(format!("access-control-allow-origin: {named}")),
    )
}

async fn prove(
    session: &Session,
    endpoint: &Endpoint,
    foreign: ForeignOrigin,
    origin: &str,
    probe: &Arc<Response>,
) -> Verdict {
    let control = send_with_origin(session, endpoint, None).await?;
    let again = foreign.origin(endpoint);
    let repeat = send_with_origin(session, endpoint, Some(&again)).await?;
    if !trusts(&repeat, &again) {
        return Ok(None);
    }
    let (variant, who) = match foreign {
        ForeignOrigin::Unrelated => ("any", "a made-up origin"),
        ForeignOrigin::Lookalike => ("prefix", "a made-up origin that begins like its own"),
        ForeignOrigin::Null => ("null", "the null origin, which any site can obtain with a sandboxed frame"),
        ForeignOrigin::Neighbour => ("subdomains", "a made-up host under its own domain"),
    };
    let summary = format!(
        "The application twice granted access with credentials to {who}. A page there can read this response \
         with a visitor's cookies. The control shows the response without an Origin header."
    );
    let header = |origin: &str| format!("access-control-allow-origin: {origin}");
    let mut draft =
        Draft::new(Severity::High, "Other sites can read answers with a user's credentials", summary);
    if let (ForeignOrigin::Neighbour, Some(domain)) = (foreign, domain(endpoint)) {
        let title = "Every subdomain can read answers with a user's credentials".into();
        draft = Draft { severity: Severity::Low, title, ..draft }.parameter(&format!("*.{domain}"));
    }
    if probe.header_values("access-control-allow-headers").any(|names| is_forgery_token(&names)) {
        draft.summary.push_str(
            " It also expects an anti-forgery header, without which the cookies may not be enough.",
        );
        draft = Draft { severity: Severity::Low, ..draft }.confidence(Confidence::Tentative);
    }
    let draft = draft.variant(variant).step(Probe, probe).highlight(header(origin)).step(Control, &control);
    Ok(Some(draft.step(Repeat, &repeat).highlight(header(&again))))
}
