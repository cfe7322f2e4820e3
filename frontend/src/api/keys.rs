//! Listing, creating and revoking API keys.

use cynic::Id;

use super::{DateTime, IdVariablesFields, PageInfo, PageVariablesFields, account::Deployment, schema};

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query", variables = "PageVariables")]
pub struct KeyListQuery {
    pub deployment: Deployment,
    #[arguments(first: 50, after: $after)]
    pub api_keys: ApiKeyConnection,
}

#[derive(cynic::QueryFragment)]
pub struct ApiKeyConnection {
    pub page_info: PageInfo,
    pub nodes: Vec<ApiKey>,
}

#[derive(cynic::QueryFragment, Clone)]
pub struct ApiKey {
    pub id: Id,
    pub name: String,
    pub prefix: String,
    pub scopes: Vec<Scope>,
    pub created_at: DateTime,
    pub last_used_at: Option<DateTime>,
    pub revoked_at: Option<DateTime>,
    pub expires_at: Option<DateTime>,
    pub applications: Option<Vec<Id>>,
}

#[derive(cynic::QueryVariables)]
pub struct CreateKeyVariables {
    pub input: CreateApiKeyInput,
}

#[derive(cynic::InputObject)]
pub struct CreateApiKeyInput {
    pub name: String,
    pub scopes: Vec<Scope>,
    pub expires_at: Option<String>,
    pub applications: Option<Vec<String>>,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "CreateKeyVariables")]
pub struct CreateKey {
    #[arguments(input: $input)]
    pub create_api_key: IssuedApiKey,
}

#[derive(cynic::QueryFragment, Clone)]
pub struct IssuedApiKey {
    pub api_key: ApiKey,
    pub key: String,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "IdVariables")]
pub struct RevokeKey {
    #[arguments(id: $id)]
    pub revoke_api_key: ApiKey,
}

#[derive(cynic::Enum, Clone, Copy, PartialEq)]
pub enum Scope {
    ScanRun,
    ScanRead,
    FindingsWrite,
    ReportsRead,
    PostureRead,
}

impl Scope {
    pub const ALL: [Self; 5] =
        [Self::ScanRun, Self::ScanRead, Self::FindingsWrite, Self::ReportsRead, Self::PostureRead];

    /// The name used in the REST API.
    pub fn name(self) -> &'static str {
        match self {
            Self::ScanRun => "scan:run",
            Self::ScanRead => "scan:read",
            Self::FindingsWrite => "findings:write",
            Self::ReportsRead => "reports:read",
            Self::PostureRead => "posture:read",
        }
    }
}
