//! Certificates that a browser would warn about.

use super::{Check, Family, Method, PassiveInput};
use crate::{
    client::Draft,
    model::{CertificateFault, Depth, Severity},
};

pub(super) const CHECK: Check = Check {
    id: "certificate",
    name: "Invalid TLS certificate",
    family: Family::Transport,
    severity: Severity::Medium,
    cwe: 295,
    description: "Clients cannot tell a server with an invalid certificate from an impostor, and users who \
                  learn to click through the warning will do so for the impostor too.",
    impact: "Someone on the network path can pose as the site to users who are used to the certificate \
        warning.",
    remediation: "Install a current certificate that lists this host among its subject alternative names, serve \
                  it with its intermediate certificates, and renew it automatically, for example through ACME. \
                  If it comes from your own authority, give Parapet that root in PARAPET_CA_FILE.",
    example: &[
        "certbot certonly --nginx -d shop.example.com",
        "ssl_certificate /etc/letsencrypt/live/shop.example.com/fullchain.pem;",
    ],
    depth: Depth::Quick,
    budget: 0,
    method: Method::Passive(examine),
};

fn examine(seen: &PassiveInput<'_>) -> Option<Vec<Draft>> {
    let response = seen.response;
    let host = response.url().host_str().filter(|_| response.url().scheme() == "https")?;
    let drafts = response.certificate_faults.iter().map(|fault| {
        let (variant, title, detail) = match fault {
            CertificateFault::Expired(date) => {
                ("expired", "TLS certificate has expired", format!("expired on {}", date.date_naive()))
            }
            CertificateFault::NotYetValid(date) => (
                "early",
                "TLS certificate is not valid yet",
                format!("is valid only from {}", date.date_naive()),
            ),
            CertificateFault::WrongName => {
                ("name", "TLS certificate is for another host", "does not list that name".into())
            }
            CertificateFault::Untrusted => (
                "untrusted",
                "TLS certificate is not trusted",
                "leads to no trusted authority: it is self-signed, privately issued or lacks an intermediate"
                    .into(),
            ),
        };
        let summary = format!("The certificate chain that {host} presented {detail}.");
        Draft::new(Severity::Medium, title, summary).variant(variant).observed(response)
    });
    Some(drafts.collect())
}
