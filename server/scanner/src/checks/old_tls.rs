//! Servers that still accept TLS 1.0 or 1.1, or that have only outdated ciphers. rustls supports neither, so this
//! module builds the ClientHello itself.

use std::sync::Arc;

use url::Url;

use super::{Check, Family, Findings, Method, files::request_file};
use crate::{
    client::{Draft, Session, Untested},
    model::{Depth, Response, Severity},
};

pub(super) const CHECK: Check = Check {
    id: "old-tls",
    name: "Outdated TLS version",
    family: Family::Transport,
    severity: Severity::Medium,
    cwe: 327,
    description: "TLS 1.0 and 1.1 rely on MD5 and SHA-1 and have no modern ciphers. RFC 8996 forbids them.",
    impact: "Someone on the network path can attack the weak encryption of clients that still use it.",
    remediation: "Allow only TLS 1.2 and 1.3, at the load balancer or CDN too.",
    example: &["ssl_protocols TLSv1.2 TLSv1.3;"],
    depth: Depth::Standard,
    budget: 2,
    method: Method::Root(|session, root| Box::pin(examine(session, root))),
};

const HANDSHAKE: u8 = 22;
const CLIENT_HELLO: u8 = 1;
const SERVER_HELLO: u8 = 2;
/// The cipher suites of TLS 1.0 and 1.1: AES-CBC and 3DES, with ECDHE, DHE and RSA.
const SUITES: [u16; 9] = [0xc009, 0xc00a, 0xc013, 0xc014, 0x0033, 0x0039, 0x002f, 0x0035, 0x000a];
/// The outdated suites that TLS 1.2 adds: CBC with SHA-2, and GCM without elliptic curves.
const LATER_SUITES: [u16; 12] =
    [0xc023, 0xc024, 0xc027, 0xc028, 0x003c, 0x003d, 0x0067, 0x006b, 0x009c, 0x009d, 0x009e, 0x009f];
/// The `signature_algorithms` extension for TLS 1.2: RSA and ECDSA with SHA-256, SHA-384 and SHA-1.
const SIGNATURES: [u8; 18] = [0, 13, 0, 14, 0, 12, 4, 1, 4, 3, 5, 1, 5, 3, 2, 1, 2, 3];
/// The curves P-256 and P-384, uncompressed points, and secure renegotiation.
const EXTENSIONS: [u8; 21] = [0, 10, 0, 6, 0, 4, 0, 23, 0, 24, 0, 11, 0, 2, 1, 0, 0xff, 1, 0, 1, 0];

fn with_length(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u16).to_be_bytes(), bytes].concat()
}

/// A hello that offers TLS 1.`version` and nothing newer, and only outdated ciphers.
fn hello(version: u8, host: Option<&str>) -> Vec<u8> {
    let name = |host: &str| {
        [&[0, 0][..], &with_length(&with_length(&[&[0][..], &with_length(host.as_bytes())].concat()))]
            .concat()
    };
    let (signatures, later_suites): (&[u8], &[u16]) =
        if version == 2 { (&SIGNATURES, &LATER_SUITES) } else { (&[], &[]) };
    let extensions =
        with_length(&[&host.map(name).unwrap_or_default()[..], &EXTENSIONS, signatures].concat());
    let suites =
        with_length(&SUITES.iter().chain(later_suites).flat_map(|it| it.to_be_bytes()).collect::<Vec<_>>());
    // `[0]` is an empty session id, and `[1, 0]` offers no compression.
    let body =
        [&[3, version + 1][..], &rand::random::<[u8; 32]>(), &[0], &suites, &[1, 0], &extensions].concat();
    [&[HANDSHAKE, 3, 1][..], &with_length(&[&[CLIENT_HELLO, 0][..], &with_length(&body)].concat())].concat()
}

/// Offers TLS 1.`version`. Returns the start of the ServerHello in hexadecimal if the server accepts.
async fn offer(session: &Session, root: &Url, version: u8) -> Result<Option<String>, Untested> {
    let server_hello = session.client.exchange_raw(root, &hello(version, root.domain())).await?;
    let agrees = matches!(server_hello[..], [HANDSHAKE, _, _, _, _, SERVER_HELLO, _, _, _, 3, chosen] if chosen == version + 1);
    Ok(agrees.then(|| hex::encode(server_hello)))
}

async fn examine(session: &Session, root: &Url) -> Findings {
    if root.scheme() != "https" {
        return Ok(Vec::new());
    }
    let mut agreed = Vec::new();
    for version in [0, 1] {
        agreed.extend(
            offer(session, root, version).await?.map(|server_hello| (format!("1.{version}"), server_hello)),
        );
    }
    let has_connected = session.recorder.first_page().is_some();
    let handshake = |hello: &str| {
        Arc::new(Response::without_http(root.clone(), format!("A TLS hello that begins {hello}")))
    };
    let (versions, server_hellos): (Vec<_>, Vec<_>) = agreed.into_iter().unzip();
    let Some(oldest) = versions.first() else {
        let Some(server_hello) = (if has_connected { None } else { offer(session, root, 2).await? }) else {
            return Ok(Vec::new());
        };
        let summary = "The server refused a handshake with today's ciphers. Offered TLS 1.2 with only CBC, RSA and DHE \
                       ciphers, it agreed.";
        let draft = Draft::new(Severity::Medium, "The server has only outdated TLS ciphers", summary);
        return Ok(vec![draft.variant("ciphers").observed(&handshake(&server_hello))]);
    };
    let summary = format!(
        "Offered only TLS {}, the server agreed with a hello of that version, which began {}. Add \
         `--tls-max {oldest} --ciphers DEFAULT@SECLEVEL=0` to the command to repeat it.",
        versions.join(" or only "),
        server_hellos.join(" and "),
    );
    let title = format!("The server accepts TLS {}", versions.join(" and "));
    let shown =
        if has_connected { request_file(session, root, "").await? } else { handshake(&server_hellos[0]) };
    Ok(vec![Draft::new(Severity::Medium, title, summary).observed(&shown)])
}
