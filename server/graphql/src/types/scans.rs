//! A scan and its results.

use std::{collections::HashMap, sync::Arc};

use async_graphql::{ComplexObject, Context, SimpleObject};
use parapet_platform::{findings, reports, scan_records, scans};
use parapet_reports::UnseenFinding;
use parapet_scanner::{AccessMatrix, CoverageEntry, CoverageStatus, JournalEntry, Severity, WriteState};
use tokio::sync::OnceCell;
use uuid::Uuid;

use crate::{
    Result, caller,
    connection::{Connection, NestedListLoader, request},
    cost::list_cost,
};

/// One scan of one target.
#[derive(SimpleObject)]
#[graphql(complex)]
pub struct Scan {
    #[graphql(flatten)]
    scan: scan_records::Scan,
    #[graphql(skip)]
    siblings: Arc<Siblings>,
}

/// State shared by the scans of one list, so that their nested lists are loaded in one batch.
#[derive(Default)]
struct Siblings {
    ids: Vec<Uuid>,
    findings: NestedListLoader<Option<parapet_scanner::Severity>, findings::Finding>,
    ledgers: NestedListLoader<
        (Option<parapet_scanner::CoverageStatus>, Option<String>),
        parapet_scanner::CoverageEntry,
    >,
    journals: NestedListLoader<scans::JournalFilter, parapet_scanner::JournalEntry>,
    open: OnceCell<HashMap<Uuid, parapet_scanner::SeverityCounts>>,
    matrices: OnceCell<HashMap<Uuid, parapet_scanner::AccessMatrix>>,
}

#[ComplexObject]
impl Scan {
    /// The findings that this scan reported, most severe first.
    #[graphql(complexity = "list_cost(first, child_complexity)")]
    async fn findings(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "How many items to return: 50 by default, and 200 at most.")] first: Option<i32>,
        #[graphql(desc = "The `endCursor` of the previous page.")] after: Option<String>,
        #[graphql(desc = "Only findings of this severity.")] severity: Option<Severity>,
    ) -> Result<Connection<findings::Finding>> {
        let (platform, actor) = caller(context);
        let page = request(context, first, after);
        let fetch = findings::list_of_scans(platform, actor, &self.siblings.ids, severity, &page);
        self.siblings.findings.connect(self.scan.id, (severity, &page), fetch).await
    }

    /// The coverage ledger: whether each endpoint, input and check was tested, skipped, failed or is pending, and why.
    #[graphql(complexity = "list_cost(first, child_complexity)")]
    async fn ledger(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "How many items to return: 50 by default, and 200 at most.")] first: Option<i32>,
        #[graphql(desc = "The `endCursor` of the previous page.")] after: Option<String>,
        #[graphql(desc = "Only entries with this status.")] status: Option<CoverageStatus>,
        #[graphql(desc = "Words that must each appear in the endpoint, the input, the check or the reason.")]
        search: Option<String>,
    ) -> Result<Connection<CoverageEntry>> {
        let (platform, actor) = caller(context);
        let page = request(context, first, after);
        let fetch = scans::ledgers(platform, actor, &self.siblings.ids, status, search.as_deref(), &page);
        self.siblings.ledgers.connect(self.scan.id, ((status, search.clone()), &page), fetch).await
    }

    /// Each request that may have changed the target, in the order sent, and what became of the change.
    #[graphql(complexity = "list_cost(first, child_complexity)")]
    async fn journal(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "How many items to return: 50 by default, and 200 at most.")] first: Option<i32>,
        #[graphql(desc = "The `endCursor` of the previous page.")] after: Option<String>,
        #[graphql(desc = "Only writes in this state.")] state: Option<WriteState>,
        #[graphql(desc = "`true` for the writes that left something behind or may have.")]
        outstanding: Option<bool>,
    ) -> Result<Connection<JournalEntry>> {
        let (platform, actor) = caller(context);
        let page = request(context, first, after);
        let filter = scans::JournalFilter { state, outstanding };
        let fetch = scans::journals(platform, actor, &self.siblings.ids, filter, &page);
        self.siblings.journals.connect(self.scan.id, (filter, &page), fetch).await
    }

    /// The target's open findings of medium severity or above that this scan did not report: the 50 most severe. Empty
    /// until the scan has ended.
    #[graphql(complexity = "list_cost(None, child_complexity)")]
    async fn open_unseen(&self, context: &Context<'_>) -> Result<Vec<UnseenFinding>> {
        let (platform, actor) = caller(context);
        Ok(reports::open_unseen(platform, actor, self.scan.id).await?)
    }

    /// Those of its findings that are open now, at their current severity. Its report shows the same figures.
    async fn open_now(&self, context: &Context<'_>) -> Result<parapet_scanner::SeverityCounts> {
        let (platform, actor) = caller(context);
        let fetch = || findings::open_of_scans(platform, actor, &self.siblings.ids);
        Ok(self.siblings.open.get_or_try_init(fetch).await?.get(&self.scan.id).copied().unwrap_or_default())
    }

    /// Which identity could access what. Null unless the scan compared identities.
    #[graphql(complexity = "list_cost(None, child_complexity)")]
    async fn access(&self, context: &Context<'_>) -> Result<Option<AccessMatrix>> {
        let (platform, actor) = caller(context);
        let fetch = || scans::access_of_scans(platform, actor, &self.siblings.ids);
        Ok(self.siblings.matrices.get_or_try_init(fetch).await?.get(&self.scan.id).cloned())
    }
}

impl From<scan_records::Scan> for Scan {
    fn from(scan: scan_records::Scan) -> Self {
        let alone = Siblings { ids: vec![scan.id], ..Siblings::default() };
        Self { scan, siblings: Arc::new(alone) }
    }
}

impl Scan {
    /// Wraps the scans of one list, so that they load their nested lists together.
    pub fn siblings(scans: Vec<scan_records::Scan>) -> Vec<Self> {
        let siblings =
            Arc::new(Siblings { ids: scans.iter().map(|scan| scan.id).collect(), ..Siblings::default() });
        scans.into_iter().map(|scan| Self { scan, siblings: siblings.clone() }).collect()
    }
}
