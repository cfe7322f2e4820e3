//! A scan's coverage, by origin and path.

use async_graphql::SimpleObject;
use parapet_platform::scans;

use super::{SeverityCounts, each};

/// What a scan tested, skipped and found, by origin and path.
#[derive(SimpleObject)]
pub struct SiteTree {
    /// Up to 500, each followed by those under it. Paths with findings or failed tests are kept first.
    nodes: Vec<SiteNode>,
    /// How many origins are not listed.
    left_out: u32,
}

impl From<scans::SiteTree> for SiteTree {
    fn from(tree: scans::SiteTree) -> Self {
        Self { nodes: each(tree.nodes), left_out: tree.left_out }
    }
}

/// An origin, or one segment of a path. Its figures include all that is under it, listed or not.
#[derive(SimpleObject)]
pub struct SiteNode {
    /// The origin or the segment. `{id}` stands for any id.
    name: String,
    /// 0 for an origin, and one more for each segment.
    level: u32,
    /// The methods that the ledger has for exactly this path.
    methods: Vec<String>,
    /// Lines of the ledger that were tested.
    tested: u32,
    /// Lines that were left out on purpose.
    skipped: u32,
    /// Lines that were tried and reached no verdict.
    failed: u32,
    /// Lines that the scan never came to.
    pending: u32,
    /// What the scan found.
    findings: SeverityCounts,
    /// How many of the nodes directly under it are not listed.
    left_out: u32,
}

impl From<scans::SiteNode> for SiteNode {
    fn from(node: scans::SiteNode) -> Self {
        let scans::SiteNode { name, level, methods, tested, skipped, failed, pending, findings, left_out } =
            node;
        Self { name, level, methods, tested, skipped, failed, pending, findings: findings.into(), left_out }
    }
}
