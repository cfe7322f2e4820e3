//! A scan's coverage, by origin and path.

use super::{IdVariablesFields, findings::SeverityCounts, schema};

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query", variables = "IdVariables")]
pub struct SiteTreeQuery {
    #[arguments(scanId: $id)]
    pub site_tree: SiteTree,
}

#[derive(cynic::QueryFragment)]
pub struct SiteTree {
    pub nodes: Vec<SiteNode>,
    pub left_out: i32,
}

#[derive(cynic::QueryFragment)]
pub struct SiteNode {
    pub name: String,
    pub level: i32,
    pub methods: Vec<String>,
    pub tested: i32,
    pub skipped: i32,
    pub failed: i32,
    pub pending: i32,
    pub findings: SeverityCounts,
    pub left_out: i32,
}
