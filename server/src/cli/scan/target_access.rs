//! The flags that say where the scan may go, and how it gets through an access proxy.

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use parapet_scanner::{AccessProxyAuth, CertificateFingerprint, Ownership, Plan, Target, decode_text};
use url::Url;

#[derive(clap::Args)]
pub struct TargetAccessFlags {
    /// Confirm that you are authorised to test this public host. Without it, a public host that PARAPET_ALLOW_TARGETS
    /// does not list can only be scanned at --depth quick, and without signing in
    #[arg(long)]
    authorized: bool,
    /// Another origin to crawl and probe, such as the API's host. Can be repeated
    #[arg(long, value_name = "URL")]
    origin: Vec<String>,
    /// An origin that pages and logins may use but that is never probed, such as a CDN. Can be repeated
    #[arg(long, value_name = "URL")]
    load_only_origin: Vec<String>,
    /// A header to send with every request, whichever user is signed in, such as for an access proxy. For up to 20
    /// headers, repeat the flag, or put one on each line of the environment variable
    #[arg(long, value_name = "NAME: VALUE", env = "PARAPET_TARGET_EXTRA_HEADERS", hide_env_values = true)]
    extra_header: Vec<String>,
    /// A PEM file with a TLS client certificate to present to the target
    #[arg(long, value_name = "FILE")]
    client_cert: Option<PathBuf>,
    /// A PEM file with the private key for --client-cert. Not needed if that file also holds the key
    #[arg(long, value_name = "FILE")]
    client_key: Option<PathBuf>,
    /// The SHA-256 fingerprint of a server certificate to trust with credentials even though it is not valid, such as a
    /// self-signed one. Can be repeated
    #[arg(long, value_name = "FINGERPRINT")]
    pin_certificate: Vec<CertificateFingerprint>,
}

impl TargetAccessFlags {
    pub fn ownership(&self) -> Ownership {
        if self.authorized { Ownership::Asserted } else { Ownership::Unproven }
    }

    /// Lists the flags that only a local scan supports, each with whether it was given.
    pub fn given(&self) -> [(&'static str, bool); 5] {
        [
            ("--origin", !self.origin.is_empty()),
            ("--load-only-origin", !self.load_only_origin.is_empty()),
            ("--extra-header", !self.extra_header.is_empty()),
            ("--client-cert", self.client_cert.is_some() || self.client_key.is_some()),
            ("--pin-certificate", !self.pin_certificate.is_empty()),
        ]
    }

    pub fn apply(&self, plan: &mut Plan) -> anyhow::Result<()> {
        plan.ownership = self.ownership();
        plan.pinned_certificates.clone_from(&self.pin_certificate);
        plan.origins = super::each_line("--origin", &self.origin, origin)?;
        plan.origins.retain(|root| root.origin() != plan.target.url().origin());
        plan.load_only_origins = super::each_line("--load-only-origin", &self.load_only_origin, origin)?;
        for root in &plan.load_only_origins {
            let is_probed = plan.origins.contains(root) || root.origin() == plan.target.url().origin();
            ensure!(
                !is_probed,
                "--load-only-origin: {root} is probed by this scan, so it cannot be load-only"
            );
        }
        let headers = super::each_line("--extra-header", &self.extra_header, |header| {
            let (name, value) = header.split_once(':').context("expected \"Name: value\"")?;
            Ok((name.to_owned(), value.to_owned()))
        })?;
        let certificate = self.client_cert.as_deref().map(pem).transpose().context("--client-cert")?;
        let key = self.client_key.as_deref().map(pem).transpose().context("--client-key")?;
        plan.access_proxy =
            AccessProxyAuth::new(&headers, certificate.as_deref(), key.as_deref()).map_err(|error| {
                let flag = match error.field.as_str() {
                    "extra_headers" => "extra-header",
                    "client_certificate" => "client-cert",
                    _ => "client-key",
                };
                anyhow!("--{flag}: {error}")
            })?;
        Ok(())
    }
}

fn origin(typed: &str) -> anyhow::Result<Url> {
    let url = Target::parse(typed)?.url().clone();
    let origin = url.origin().ascii_serialization();
    ensure!(url.path() == "/" && url.query().is_none(), "an origin has no path or query: give {origin}");
    Ok(url)
}

fn pem(path: &Path) -> anyhow::Result<String> {
    let text = decode_text(&std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?);
    ensure!(!text.trim().is_empty(), "{} is empty", path.display());
    Ok(text)
}
