//! A session that keeps its id through the login.

use std::sync::Arc;

use url::Url;

use super::{Check, Family, Findings, Method};
use crate::{
    client::{Draft, Session, Untested},
    locked,
    model::{
        Depth,
        ExchangeRole::{Control, Probe, Repeat},
        Identity, Request, Severity, cookies, marker,
    },
};

pub(super) const CHECK: Check = Check {
    id: "session-fixation",
    name: "Session fixation",
    family: Family::Access,
    severity: Severity::Medium,
    cwe: 384,
    description: "The cookie that a visitor has before signing in is the signed-in session afterwards. Whoever can \
        plant or read it beforehand shares that session.",
    impact: "An attacker who plants a cookie before a user signs in shares that user's session.",
    remediation: "Start a new session at each login, and end the old one.",
    example: &["session_regenerate_id(true);"],
    depth: Depth::Standard,
    budget: 3,
    method: Method::Login(|session, page| Box::pin(examine(session, page))),
};

async fn examine(session: &Session, page: &Url) -> Findings {
    let before = locked(&session.login.cookies_before).clone();
    let Some(before) = before else {
        return Err(Untested::skipped("The scan did not sign in through a form."));
    };
    let present = async |pairs: &[(String, String)]| {
        let request = Request::probe(page.clone())
            .by(Identity::Anonymous)
            .with_header("Cookie", &cookies::line_of(pairs));
        let response = session.client.send(&request).await?;
        Untested::unless_available(&response)?;
        Ok::<_, Untested>((
            Arc::new(response.showing(String::new())),
            response.status.is_success() && session.admits(&response),
        ))
    };
    if before.is_empty() {
        return Ok(Vec::new());
    }
    let (probe, true) = present(&before).await? else { return Ok(Vec::new()) };
    let made_up: Vec<_> = before.iter().map(|(name, _)| (name.clone(), marker())).collect();
    let ((control, false), (repeat, true)) = (present(&made_up).await?, present(&before).await?) else {
        return Ok(Vec::new());
    };
    let summary = "The cookies that were handed out before the login twice opened a page that needs it. Made-up values (the control) did not.";
    let draft = Draft::new(Severity::Medium, "The session keeps its id through the login", summary);
    let draft =
        // Mask the cookie values in the evidence. A short value would also match unrelated text.
        draft.secrets(before.into_iter().map(|(_, value)| value).filter(|value| value.len() >= 8).collect());
    Ok(vec![draft.step(Probe, &probe).step(Control, &control).step(Repeat, &repeat)])
}
