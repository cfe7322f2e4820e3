//! Previewing and scanning the operations of an API description.

use super::{
    credentials::TargetAuthInput,
    journal::Writes,
    scans::{Depth, ScanId},
    schema,
};

#[derive(cynic::QueryVariables)]
pub struct ApiScanVariables {
    pub input: ApiScanInput,
}

#[derive(cynic::InputObject, Default)]
pub struct ApiScanInput {
    pub spec: Option<String>,
    pub spec_url: Option<String>,
    pub target: Option<String>,
    pub depth: Option<Depth>,
    pub writes: Option<Writes>,
    pub include: Option<Vec<String>>,
    pub exclude: Option<Vec<String>>,
    pub values: Option<Vec<String>>,
    pub auth: Option<TargetAuthInput>,
    pub other_users: Option<Vec<TargetAuthInput>>,
    pub allow_destructive: Option<bool>,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "ApiScanVariables")]
pub struct PreviewApi {
    #[arguments(input: $input)]
    pub preview_api: ApiPreview,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "ApiScanVariables")]
pub struct StartApiScan {
    #[arguments(input: $input)]
    pub start_api_scan: ScanId,
}

#[derive(cynic::QueryFragment, Clone)]
pub struct ApiPreview {
    pub title: String,
    pub format: String,
    pub target: Option<String>,
    pub operations: Vec<OperationPreview>,
}

#[derive(cynic::QueryFragment, Clone)]
pub struct OperationPreview {
    pub method: String,
    pub path: String,
    pub operation_id: Option<String>,
    pub summary: Option<String>,
    pub needs_credentials: bool,
    pub missing_values: Vec<String>,
    pub treatment: Treatment,
    pub reason: Option<String>,
    pub inputs: Vec<String>,
    pub request: String,
}

#[derive(cynic::Enum, Clone, Copy, PartialEq)]
pub enum Treatment {
    Call,
    OwnObjects,
    LeaveAlone,
    Broken,
}

impl Treatment {
    pub const ALL: [Self; 4] = [Self::Call, Self::OwnObjects, Self::LeaveAlone, Self::Broken];

    pub fn label(self) -> &'static str {
        match self {
            Self::Call => "Called",
            Self::OwnObjects => "On own objects",
            Self::LeaveAlone => "Left alone",
            Self::Broken => "Broken",
        }
    }
}
