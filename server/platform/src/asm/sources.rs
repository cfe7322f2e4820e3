//! Collects the names that a discovery run inspects, and reports on each source.

use std::collections::{BTreeMap, BTreeSet, HashSet};

pub use parapet_entity::{
    asset::AssetSource,
    domain_run::{SourceReport, SourceStatus},
};
use parapet_scanner::text::count;
use parapet_surface::{COMMON_NAMES, host_name, is_under};

use super::{dispatch::RunJob, leads};
use crate::Result;

pub(super) const CERTIFICATE_LOG: &str = "ct_log";
pub(super) const MAX_NAMES: usize = 20_000;

/// The names that a run has yet to inspect.
pub(super) struct Candidates {
    domain: String,
    /// The organisation's domains under this one, which have runs of their own.
    inner: Vec<String>,
    waiting: BTreeMap<String, BTreeSet<AssetSource>>,
    /// The names that are done. A guess that found nothing is left out, so that it is inspected again if a certificate
    /// names it.
    done: HashSet<String>,
    pub is_truncated: bool,
}

impl Candidates {
    pub async fn of(job: &RunJob) -> Result<Self> {
        let db = job.lease.platform.db.read();
        let domain = &job.domain;
        let mut inner = leads::domain_names(db, domain.org_id).await?;
        inner.retain(|other| *other != domain.name && is_under(other, &domain.name));
        let (waiting, done) = Default::default();
        Ok(Self { domain: domain.name.clone(), inner, waiting, done, is_truncated: false })
    }

    /// Adds a name to inspect. `source` is `None` for an existing asset, which is exempt from `MAX_NAMES`.
    pub fn add(&mut self, name: &str, source: Option<AssetSource>) {
        let is_own = |name: &String| {
            is_under(name, &self.domain) && !self.inner.iter().any(|inner| is_under(name, inner))
        };
        // A name such as `_dmarc` belongs to a DNS record and not to a host.
        let Some(name) = host_name(name)
            .filter(|name| is_own(name) && !name.starts_with('_') && !self.done.contains(name))
        else {
            return;
        };
        if source.is_some()
            && self.done.len() + self.waiting.len() >= MAX_NAMES
            && !self.waiting.contains_key(&name)
        {
            self.is_truncated = true;
            return;
        }
        self.waiting.entry(name).or_default().extend(source);
    }

    /// Marks a name as done, so that this run does not queue it again.
    pub fn mark_done(&mut self, name: &str) {
        self.waiting.remove(name);
        self.done.insert(name.to_owned());
    }

    pub fn take(&mut self) -> BTreeMap<String, BTreeSet<AssetSource>> {
        std::mem::take(&mut self.waiting)
    }

    /// Adds the names that can be found without connecting to a host. Returns the report on the
    /// certificate-transparency log.
    pub async fn gather(&mut self, job: &RunJob, in_records: Vec<String>) -> Result<SourceReport> {
        let platform = &job.lease.platform;
        let domain = &job.domain;
        self.add(&domain.name, Some(AssetSource::Listed));
        self.add(&format!("*.{}", domain.name), Some(AssetSource::Dns));
        in_records.iter().for_each(|name| self.add(name, Some(AssetSource::Dns)));
        COMMON_NAMES
            .iter()
            .for_each(|label| self.add(&format!("{label}.{}", domain.name), Some(AssetSource::CommonName)));
        for lead in leads::under(platform.db.read(), domain).await? {
            self.add(&lead.name, Some(lead.source));
        }
        let report = |status, detail: String| Ok(SourceReport::new(CERTIFICATE_LOG, status, detail));
        let Some(log) = &platform.certificate_log else {
            return report(SourceStatus::Skipped, "PARAPET_CT_URL is off.".into());
        };
        let logged = match log.names(&platform.egress, &domain.name, platform.now()).await {
            Ok(logged) => logged,
            Err(why) => return report(SourceStatus::Failed, format!("The certificate log failed. {why}")),
        };
        for name in &logged.names {
            // A certificate for `*.name` suggests that `name` itself exists too.
            [name, name.trim_start_matches("*.")]
                .into_iter()
                .for_each(|name| self.add(name, Some(AssetSource::CtLog)));
        }
        let caveat =
            if logged.may_be_truncated { " It truncates long responses, so there may be more." } else { "" };
        report(SourceStatus::Ok, format!("The log has {}.{caveat}", count(logged.names.len(), "name")))
    }
}
