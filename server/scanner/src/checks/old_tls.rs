//! Servers that still agree to TLS 1.0 or 1.1. rustls cannot speak those, so the hello is written here.

use url::Url;

use super::{Check, Family, Findings, Method, files::ask};
use crate::{
    client::{Draft, Session},
    model::{Depth, Severity},
};

pub(super) const CHECK: Check = Check {
    id: "old-tls",
    name: "Outdated TLS version",
    family: Family::Transport,
    cwe: 327,
    owasp: &["A04:2025"],
    description: "TLS 1.0 and 1.1 rest on MD5 and SHA-1 and have no modern ciphers. RFC 8996 forbids them.",
    remediation: "Allow only TLS 1.2 and 1.3, at the load balancer or CDN too.",
    example: &["ssl_protocols TLSv1.2 TLSv1.3;"],
    depth: Depth::Standard,
    budget: 2,
    method: Method::Root(|session, root| Box::pin(examine(session, root))),
};

const HANDSHAKE: u8 = 22;
const CLIENT_HELLO: u8 = 1;
const SERVER_HELLO: u8 = 2;
/// AES-CBC and 3DES, with ECDHE, DHE and RSA: what these versions have.
const SUITES: [u16; 9] = [0xc009, 0xc00a, 0xc013, 0xc014, 0x0033, 0x0039, 0x002f, 0x0035, 0x000a];
/// The curves P-256 and P-384, uncompressed points, and secure renegotiation.
const EXTENSIONS: [u8; 21] = [0, 10, 0, 6, 0, 4, 0, 23, 0, 24, 0, 11, 0, 2, 1, 0, 0xff, 1, 0, 1, 0];

fn with_length(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u16).to_be_bytes(), bytes].concat()
}

/// A hello that offers TLS 1.`version` and nothing newer.
fn hello(version: u8, host: Option<&str>) -> Vec<u8> {
    let name = |host: &str| {
        [&[0, 0][..], &with_length(&with_length(&[&[0][..], &with_length(host.as_bytes())].concat()))]
            .concat()
    };
    let extensions = with_length(&[host.map(name).unwrap_or_default(), EXTENSIONS.into()].concat());
    let suites = with_length(SUITES.map(u16::to_be_bytes).as_flattened());
    // After the random bytes no session, and after the suites no compression.
    let body =
        [&[3, version + 1][..], &rand::random::<[u8; 32]>(), &[0], &suites, &[1, 0], &extensions].concat();
    [&[HANDSHAKE, 3, 1][..], &with_length(&[&[CLIENT_HELLO, 0][..], &with_length(&body)].concat())].concat()
}

async fn examine(session: &Session, root: &Url) -> Findings {
    if root.scheme() != "https" {
        return Ok(Vec::new());
    }
    let mut agreed = Vec::new();
    for version in [0, 1] {
        let answer = session.client.exchange_raw(root, &hello(version, root.domain())).await?;
        if matches!(answer[..], [HANDSHAKE, _, _, _, _, SERVER_HELLO, _, _, _, 3, chosen] if chosen == version + 1)
        {
            agreed.push((format!("1.{version}"), hex::encode(answer)));
        }
    }
    let (versions, answers): (Vec<_>, Vec<_>) = agreed.into_iter().unzip();
    let Some(oldest) = versions.first() else { return Ok(Vec::new()) };
    let summary = format!(
        "Offered only TLS {}, the server agreed with a hello of that version, which began {}. The exchange shown is an \
         ordinary one; add `--tls-max {oldest} --ciphers DEFAULT@SECLEVEL=0` to the command to repeat it.",
        versions.join(" or only "),
        answers.join(" and "),
    );
    let title = format!("The server accepts TLS {}", versions.join(" and "));
    Ok(vec![Draft::new(Severity::Medium, title, summary).observed(&ask(session, root, "").await?)])
}
