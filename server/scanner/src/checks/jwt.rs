//! A JSON Web Token that is accepted without a valid signature, or after it has expired.
//!
//! The claims are never changed, so the probes act as the scan's own user.

use std::sync::Arc;

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use serde_json::Value as Json;
use url::Url;

use super::{Check, Family, Findings, Method};
use crate::{
    client::{Draft, Session, Untested},
    model::{
        Depth,
        ExchangeRole::{Control, Probe, Repeat},
        Identity, Request, Response, Severity, cookies, marker, shape,
    },
};

const ID: &str = "jwt";

pub(super) const CHECK: Check = Check {
    id: ID,
    name: "Token is not verified",
    family: Family::Access,
    severity: Severity::Critical,
    cwe: 347,
    description: "The application trusts a JSON Web Token whose signature is missing or wrong, so anyone can \
        forge one for any user. Or it trusts a token that has expired, so a stolen token works forever.",
    impact: "An attacker can write a token for any user, or keep using one that has expired.",
    remediation: "Verify every token with the library's verifying call, not its decoding one. Name the one \
        algorithm that you use, and require `exp`.",
    example: &[r#"claims = jwt.decode(token, key, algorithms=["RS256"], options={"require": ["exp"]})"#],
    depth: Depth::Standard,
    budget: 7,
    method: Method::Login(|session, page| Box::pin(examine(session, page))),
};

const NO_EXPIRED_TOKEN: &str =
    "Only a scan whose own token has expired can test whether such a token is refused.";
/// Servers allow for clock skew, so accepting a token that expired only recently is not a finding.
const LEEWAY_SECONDS: i64 = 600;

fn decoded(part: &str) -> Option<Json> {
    serde_json::from_slice(&BASE64.decode(part.trim_end_matches('=')).ok()?).ok().filter(Json::is_object)
}

fn token_in(line: &str) -> Option<&str> {
    line.split([' ', ';', '=', '"']).find(|word| {
        word.split('.').count() == 3 && word.split('.').take(2).all(|part| decoded(part).is_some())
    })
}

async fn examine(session: &Session, page: &Url) -> Findings {
    let header = session
        .client
        .credential(page)
        .and_then(|(name, value)| Some((name.to_string(), value.to_str().ok()?.to_owned())));
    let lines =
        header.into_iter().chain([("Cookie".to_owned(), cookies::line_of(&session.client.cookies(page)))]);
    let Some((name, line)) = lines.into_iter().find(|(_, line)| token_in(line).is_some()) else {
        return Err(Untested::skipped("The credentials hold no JSON Web Token."));
    };
    let token = token_in(&line).unwrap_or_default();
    let [head, claims, signature] = [0, 1, 2].map(|index| token.split('.').nth(index).unwrap_or_default());
    let present = async |other: &str| {
        let request = Request::probe(page.clone())
            .by(Identity::Anonymous)
            .with_header(&name, &line.replace(token, other));
        let response = session.client.send(&request).await?;
        Untested::unless_available(&response)?;
        let is_accepted = response.status.is_success() && session.admits(&response);
        Ok::<_, Untested>((Arc::new(response.showing(String::new())), is_accepted))
    };
    let (control, false) = present(&marker()).await? else {
        return Err(Untested::skipped("The page opens with any value in place of the token."));
    };
    let unsigned = format!("{}.{claims}.", BASE64.encode(r#"{"alg":"none","typ":"JWT"}"#));
    let missigned = format!("{head}.{claims}.{}", signature.chars().rev().collect::<String>());
    let expiry = decoded(claims).and_then(|claims| claims["exp"].as_i64());
    let has_expired = expiry.is_some_and(|expiry| expiry < clock(session, &control) - LEEWAY_SECONDS);
    if !has_expired {
        let why = Untested::skipped(NO_EXPIRED_TOKEN);
        session.recorder.cover(&shape::label("GET", page), Some("token expiry"), ID, Err(&why));
    }
    let probes = [
        Some(("signature", missigned.as_str(), "with a wrong signature", Severity::Critical)),
        Some(("none", &unsigned, "without a signature", Severity::Critical)),
        has_expired.then_some(("expired", token, "after it has expired", Severity::Medium)),
    ];
    let mut found = Vec::<Draft>::new();
    for (variant, sent, how, severity) in probes.into_iter().flatten() {
        // A server that ignores signatures accepts an unsigned token for the same reason, so report only one of them.
        if found.iter().any(|draft| draft.severity == severity) {
            continue;
        }
        let (probe, true) = present(sent).await? else { continue };
        let (repeat, true) = present(sent).await? else { continue };
        let summary = format!(
            "A page that needs the login twice opened for the user's own token {how}, and not for a made-up word (the control)."
        );
        let draft = Draft::new(severity, format!("A token is accepted {how}"), summary).variant(variant);
        let draft = Draft { unrepeatable: (sent == token).then_some(NO_EXPIRED_TOKEN), ..draft };
        // Mask the credentials in the evidence. Short parts, such as `Bearer` or a cookie's name, are not secret.
        let secrets = line
            .split([' ', ';', '='])
            .filter(|part| part.len() >= 12)
            .chain([claims])
            .map(String::from)
            .collect();
        found.push(draft.secrets(secrets).step(Probe, &probe).step(Control, &control).step(Repeat, &repeat));
    }
    Ok(found)
}

/// The server's own time from the `Date` header, or else the scan's time.
fn clock(session: &Session, response: &Response) -> i64 {
    let server_date =
        response.header("date").and_then(|date| chrono::DateTime::parse_from_rfc2822(&date).ok());
    server_date.map_or(session.now().timestamp(), |date| date.timestamp())
}
