//! The difference between two scans.

use cynic::Id;

use super::{findings::FindingRow, schema};

#[derive(cynic::QueryVariables)]
pub struct DiffVariables {
    pub id: Id,
    pub base: Option<Id>,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query", variables = "DiffVariables")]
pub struct DiffQuery {
    #[arguments(id: $id, base: $base)]
    pub scan_diff: ScanDiff,
}

#[derive(cynic::QueryFragment)]
pub struct ScanDiff {
    pub scan_id: Id,
    pub base_id: Id,
    #[cynic(rename = "new")]
    pub added: Vec<FindingRow>,
    pub fixed: Vec<FindingRow>,
    pub unchanged: Vec<FindingRow>,
    pub not_retested: Vec<FindingRow>,
}
