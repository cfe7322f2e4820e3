//! The flags that say which build this is, and what it is held to beyond `--fail-on`.

use std::path::PathBuf;

use anyhow::Context;
use parapet_platform::gate::MAX_READY_SECONDS;

use super::baseline::Baseline;

#[derive(clap::Args)]
pub struct BuildFlags {
    /// An earlier report, as --format json writes it. Only findings that it lacks fail the build, and so does
    /// reaching far less than it did
    #[arg(long, value_name = "REPORT.json")]
    baseline: Option<PathBuf>,
    /// Take what this scan reaches as the new normal, however little. On a server, accept the scan's reach there
    #[arg(long, conflicts_with = "server")]
    pub accept_reach: bool,
    /// Wait this long for a deployment that is still starting
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(..=i64::from(MAX_READY_SECONDS)))]
    pub ready_timeout: Option<u32>,
    /// Let a scan pass that only ran out of its time budget. On a server, the gate's policy says
    #[arg(long, conflicts_with = "server")]
    pub allow_out_of_time: bool,
    /// Have this Parapet run the CI gate, with the key in PARAPET_API_KEY
    #[arg(long, value_name = "URL", conflicts_with_all = ["preview", "test_login"])]
    pub server: Option<String>,
    /// Scan from here, and have the server keep the result and give the verdict
    #[arg(long, requires_all = ["server", "as_target"])]
    pub upload: bool,
    /// The deployment that URL is a preview of. Its findings and triage are used, and not changed
    #[arg(long, value_name = "URL", requires = "server")]
    pub as_target: Option<String>,
    /// Only findings that the server did not know before fail the build
    #[arg(long, requires = "server")]
    pub new_only: bool,
    /// Recorded with the verdict [default: from GitHub Actions or GitLab CI]
    #[arg(long, requires = "server")]
    commit: Option<String>,
    /// Recorded with the verdict [default: from GitHub Actions or GitLab CI]
    #[arg(long, requires = "server")]
    branch: Option<String>,
    /// A repeat with the same key joins the first scan [default: a new one]
    #[arg(long, value_name = "KEY", requires = "server", conflicts_with = "upload")]
    pub idempotency_key: Option<String>,
}

impl BuildFlags {
    pub fn baseline(&self) -> anyhow::Result<Option<Baseline>> {
        self.baseline.as_deref().map(Baseline::read).transpose().context("--baseline")
    }

    pub fn commit(&self) -> Option<String> {
        self.commit.clone().or_else(|| first_set(&["GITHUB_SHA", "CI_COMMIT_SHA"]))
    }

    pub fn branch(&self) -> Option<String> {
        self.branch
            .clone()
            .or_else(|| first_set(&["GITHUB_HEAD_REF", "GITHUB_REF_NAME", "CI_COMMIT_REF_NAME"]))
    }
}

fn first_set(names: &[&str]) -> Option<String> {
    names.iter().filter_map(|name| std::env::var(name).ok()).find(|value| !value.trim().is_empty())
}
