//! Listing, changing and verifying targets.

use cynic::Id;

use super::{
    DateTime, IdVariablesFields, PageInfo,
    account::Permissions,
    coverage::{Expectations, ExpectationsInput},
    credentials::{HeaderInput, TargetAuthInput},
    journal::Writes,
    schema,
};

#[derive(cynic::QueryVariables)]
pub struct TargetListVariables {
    pub after: Option<String>,
    pub tag: Option<String>,
    pub search: Option<String>,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query", variables = "TargetListVariables")]
pub struct TargetListQuery {
    pub me: Permissions,
    #[arguments(first: 25, after: $after, tag: $tag, search: $search)]
    pub targets: TargetConnection,
}

#[derive(cynic::QueryFragment)]
pub struct TargetConnection {
    pub page_info: PageInfo,
    pub nodes: Vec<Target>,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query", variables = "IdVariables")]
pub struct TargetQuery {
    pub me: Permissions,
    #[arguments(id: $id)]
    pub target: Target,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query")]
pub struct NewTargetQuery {
    pub me: Permissions,
}

#[derive(cynic::QueryFragment, Clone)]
pub struct Target {
    pub id: Id,
    pub url: String,
    pub tags: Vec<String>,
    pub importance: Importance,
    pub origins: Vec<String>,
    pub load_only_origins: Vec<String>,
    pub writes: Option<Writes>,
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    pub values: Vec<String>,
    pub expect: Expectations,
    pub certificate_fingerprints: Vec<String>,
    pub has_credentials: bool,
    pub extra_header_names: Vec<String>,
    pub has_client_certificate: bool,
    pub created_at: DateTime,
    pub proofs: Vec<Proof>,
    pub version: String,
}

#[derive(cynic::QueryFragment, Clone)]
pub struct Proof {
    pub origin: String,
    pub status: ProofStatus,
    pub method: Option<ProofMethod>,
    pub domain: Option<String>,
    pub checked_at: Option<DateTime>,
    pub observations: Vec<Observation>,
    pub challenge: Challenge,
}

#[derive(cynic::QueryFragment, Clone)]
pub struct Observation {
    pub method: ProofMethod,
    pub detail: String,
}

#[derive(cynic::QueryFragment, Clone)]
pub struct Challenge {
    pub dns_name: Option<String>,
    pub file_url: String,
    pub value: String,
    pub meta_tag: String,
}

#[derive(cynic::QueryVariables)]
pub struct CreateTargetVariables {
    pub input: CreateTargetInput,
}

#[derive(cynic::InputObject)]
pub struct CreateTargetInput {
    pub url: String,
    pub tags: Option<Vec<String>>,
    pub importance: Option<Importance>,
    pub origins: Option<Vec<String>>,
    pub load_only_origins: Option<Vec<String>>,
    pub writes: Option<Writes>,
    pub include: Option<Vec<String>>,
    pub exclude: Option<Vec<String>>,
    pub values: Option<Vec<String>>,
    pub expect: Option<ExpectationsInput>,
    pub certificate_fingerprints: Option<Vec<String>>,
    pub auth: Option<TargetAuthInput>,
    pub extra_headers: Option<Vec<HeaderInput>>,
    pub client_certificate: Option<String>,
    pub client_key: Option<String>,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "CreateTargetVariables")]
pub struct CreateTarget {
    #[arguments(input: $input)]
    pub create_target: Target,
}

#[derive(cynic::QueryVariables)]
pub struct UpdateTargetVariables {
    pub id: Id,
    pub input: UpdateTargetInput,
    pub if_version: Option<String>,
}

#[derive(cynic::InputObject)]
pub struct UpdateTargetInput {
    pub url: Option<String>,
    pub tags: Option<Vec<String>>,
    pub importance: Option<Importance>,
    pub origins: Option<Vec<String>>,
    pub load_only_origins: Option<Vec<String>>,
    pub writes: Option<Writes>,
    pub include: Option<Vec<String>>,
    pub exclude: Option<Vec<String>>,
    pub values: Option<Vec<String>>,
    pub expect: Option<ExpectationsInput>,
    pub certificate_fingerprints: Option<Vec<String>>,
    /// This field and those below are omitted when `None`, because a null would remove the saved value.
    #[cynic(skip_serializing_if = "Option::is_none")]
    pub auth: Option<TargetAuthInput>,
    #[cynic(skip_serializing_if = "Option::is_none")]
    pub extra_headers: Option<Vec<HeaderInput>>,
    #[cynic(skip_serializing_if = "Option::is_none")]
    pub client_certificate: Option<String>,
    #[cynic(skip_serializing_if = "Option::is_none")]
    pub client_key: Option<String>,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "UpdateTargetVariables")]
pub struct UpdateTarget {
    #[arguments(id: $id, input: $input, ifVersion: $if_version)]
    pub update_target: Target,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "IdVariables")]
pub struct VerifyTarget {
    #[arguments(id: $id)]
    pub verify_target: Target,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "IdVariables")]
pub struct DeleteTarget {
    #[arguments(id: $id)]
    #[expect(dead_code, reason = "a mutation has to select something")]
    pub delete_target: Id,
}

#[derive(cynic::Enum, Clone, Copy, PartialEq)]
pub enum Importance {
    Low,
    Medium,
    High,
    Critical,
}

impl Importance {
    pub const ALL: [Self; 4] = [Self::Low, Self::Medium, Self::High, Self::Critical];

    pub fn label(self) -> &'static str {
        match self {
            Self::Low => "Low",
            Self::Medium => "Medium",
            Self::High => "High",
            Self::Critical => "Critical",
        }
    }
}

#[derive(cynic::Enum, Clone, Copy)]
pub enum ProofMethod {
    Dns,
    File,
    Meta,
}

impl ProofMethod {
    pub fn label(self) -> &'static str {
        match self {
            Self::Dns => "DNS record",
            Self::File => "File",
            Self::Meta => "Meta tag",
        }
    }
}

/// From the best to the worst.
#[derive(cynic::Enum, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ProofStatus {
    Proven,
    Failing,
    Unproven,
    Lapsed,
}
