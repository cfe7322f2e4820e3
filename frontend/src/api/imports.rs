//! Importing, entering and deleting findings.

use cynic::Id;

use super::{
    DateTime, IdVariablesFields, PageInfo, PageVariablesFields,
    applications::ApplicationRef,
    findings::{FindingSource, Severity},
    schema,
    triage::FindingId,
};

#[derive(cynic::QueryVariables)]
pub struct ImportVariables {
    pub file: String,
    pub application: Option<String>,
    pub repository: Option<String>,
    pub close_missing: bool,
    pub preview: bool,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "ImportVariables")]
pub struct ImportFindings {
    #[arguments(file: $file, application: $application, repository: $repository, closeMissing: $close_missing, preview: $preview)]
    pub import_findings: ImportSummary,
}

#[derive(cynic::QueryFragment, Clone)]
pub struct ImportSummary {
    pub id: Option<Id>,
    pub source: FindingSource,
    pub application: Option<ApplicationRef>,
    pub added: i32,
    pub merged: i32,
    pub reopened: i32,
    pub fixed: i32,
    pub known: i32,
    pub skipped: i32,
    pub changes: Vec<ImportChange>,
}

#[derive(cynic::QueryFragment, Clone)]
pub struct ImportChange {
    pub kind: ImportChangeKind,
    pub title: String,
    pub severity: Severity,
    pub url: String,
}

#[derive(cynic::Enum, Clone, Copy)]
pub enum ImportChangeKind {
    Added,
    Merged,
    Reopened,
    Fixed,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query", variables = "PageVariables")]
pub struct ImportsQuery {
    #[arguments(first: 10, after: $after)]
    pub imports: ImportConnection,
}

#[derive(cynic::QueryFragment)]
pub struct ImportConnection {
    pub page_info: PageInfo,
    pub nodes: Vec<Import>,
}

#[derive(cynic::QueryFragment, Clone)]
pub struct Import {
    pub id: Id,
    pub tools: Vec<String>,
    pub application: Option<ApplicationRef>,
    pub repository: Option<String>,
    pub added: i32,
    pub merged: i32,
    pub reopened: i32,
    pub fixed: i32,
    pub imported_by: String,
    pub created_at: DateTime,
    pub undone_at: Option<DateTime>,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "IdVariables")]
pub struct UndoImport {
    #[arguments(id: $id)]
    #[expect(dead_code, reason = "a mutation has to select something")]
    pub undo_import: Import,
}

#[derive(cynic::QueryVariables)]
pub struct EnterVariables {
    pub input: EnterFindingInput,
}

#[derive(cynic::InputObject)]
pub struct EnterFindingInput {
    pub title: String,
    pub severity: Severity,
    pub url: Option<String>,
    pub method: Option<String>,
    pub parameter: Option<String>,
    pub cwe: Option<i32>,
    pub description: Option<String>,
    pub remediation: Option<String>,
    pub application: Option<String>,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "EnterVariables")]
pub struct EnterFinding {
    #[arguments(input: $input)]
    pub enter_finding: FindingId,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "IdVariables")]
pub struct DeleteFinding {
    #[arguments(id: $id)]
    #[expect(dead_code, reason = "a mutation has to select something")]
    pub delete_finding: Id,
}
