//! Content served without TLS.

use super::{Check, Family, Method, PassiveInput};
use crate::{
    client::Draft,
    model::{Depth, Severity},
};

pub(super) const CHECK: Check = Check {
    id: "plain-http",
    name: "Plain HTTP",
    family: Family::Transport,
    severity: Severity::Medium,
    cwe: 319,
    description: "Anyone on the network path can read and change pages that are served without TLS, along \
                  with the passwords and cookies sent to them.",
    impact: "Anyone on the network path can read and change the pages, and take users' passwords and \
        sessions.",
    remediation: "Serve the application over HTTPS, and redirect every plain HTTP request with a 301 to the \
                  same URL on https://.",
    example: &["server { listen 80; return 301 https://$host$request_uri; }"],
    depth: Depth::Quick,
    budget: 0,
    method: Method::Passive(examine),
};

fn examine(seen: &PassiveInput<'_>) -> Option<Vec<Draft>> {
    let response = seen.response;
    if response.url().scheme() == "https" || response.redirect().is_some_and(|next| next.scheme() == "https")
    {
        return Some(Vec::new());
    }
    if !response.status.is_success() && response.status != 401 {
        return None;
    }
    let (severity, consequence) = match response.from_loopback {
        true => {
            (Severity::Info, "On loopback that traffic never leaves the machine; a deployment needs TLS.")
        }
        false => (Severity::Medium, "Its traffic can be read and changed on the network."),
    };
    let summary =
        format!("The application responded over plain HTTP instead of redirecting to HTTPS. {consequence}");
    Some(vec![Draft::new(severity, "Served over plain HTTP", summary).observed(response)])
}
