//! The costly work that organisations share in one process, and each organisation's part of it.

use parapet_entity::Tenant;

use crate::{
    Error, Result,
    shares::{Limits, Share, Shares, UNLIMITED},
};

/// Work that takes a core, and several times a file's size in memory. One organisation gets one core of it.
const ONE_EACH: Limits = Limits { total: 3, each: 1, waiting: 32 };
/// A transfer lasts as long as its client takes, so there are more of them.
const TRANSFERS: Limits = Limits { total: 8, each: 2, waiting: 32 };

pub(crate) struct Resources {
    /// Assembling and rendering a report.
    pub reports: Resource,
    /// Parsing and storing a file of findings, or an uploaded scan.
    pub imports: Resource,
    /// Fetching and parsing an API description.
    pub descriptions: Resource,
    /// Holding a large request body in memory.
    pub uploads: Resource,
    /// Streaming an organisation's export.
    pub exports: Resource,
    pub streams: Resource,
}

pub(crate) struct Resource {
    shares: Shares<Tenant>,
    refusal: Error,
}

impl Resources {
    pub fn new(streams_per_org: usize) -> Self {
        let resource = |limits, name| Resource { shares: Shares::new(limits), refusal: Error::TooMany(name) };
        let streams = Shares::new(Limits { total: UNLIMITED, each: streams_per_org, waiting: 0 });
        Self {
            reports: resource(ONE_EACH, "reports"),
            imports: resource(ONE_EACH, "imports"),
            descriptions: resource(ONE_EACH, "API descriptions"),
            uploads: resource(TRANSFERS, "uploads"),
            exports: resource(TRANSFERS, "exports"),
            streams: Resource { shares: streams, refusal: Error::TooManyStreams(streams_per_org) },
        }
    }
}

impl Resource {
    /// Waits for the organisation's turn. Fails if too many of its requests are waiting already.
    pub async fn acquire(&self, org: Tenant) -> Result<Share> {
        self.shares.acquire(org).await.ok_or_else(|| self.refusal.clone())
    }

    pub fn in_use(&self) -> usize {
        self.shares.in_use()
    }
}
