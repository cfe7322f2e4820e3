//! The settings of single sign-on, and the user's own connection to the provider.

use super::{
    DateTime,
    account::{Deployment, Role},
    schema,
    targets::ProofStatus,
};

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query")]
pub struct SsoQuery {
    pub deployment: Deployment,
    pub sso_connection: SsoConnection,
    pub sso: Option<Sso>,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query")]
pub struct ConnectionQuery {
    pub sso_connection: SsoConnection,
}

#[derive(cynic::QueryFragment)]
pub struct SsoConnection {
    pub issuer: Option<String>,
    pub connected_as: Option<String>,
    pub has_password: bool,
}

#[derive(cynic::QueryFragment, Clone)]
pub struct Sso {
    pub issuer: String,
    pub client_id: String,
    pub allowed_domains: Vec<String>,
    pub default_role: Option<Role>,
    pub groups_claim: Option<String>,
    pub group_roles: Vec<GroupRole>,
    pub own_callback: bool,
    pub required: bool,
    pub enabled: bool,
    pub callback_url: String,
    pub login_url: String,
    pub domains: Vec<SsoDomain>,
    pub version: String,
    pub pending: Option<PendingSso>,
}

#[derive(cynic::QueryFragment, Clone)]
pub struct PendingSso {
    pub summary: String,
    pub callback_url: String,
}

#[derive(cynic::QueryFragment, Clone)]
pub struct GroupRole {
    pub group: String,
    pub role: Role,
}

#[derive(cynic::QueryFragment, Clone)]
pub struct SsoDomain {
    pub name: String,
    pub status: ProofStatus,
    pub dns_name: String,
    pub dns_value: String,
    pub checked_at: Option<DateTime>,
    pub problem: Option<String>,
}

#[derive(cynic::InputObject)]
pub struct SsoInput {
    pub issuer: String,
    pub client_id: String,
    pub client_secret: Option<String>,
    pub allowed_domains: Vec<String>,
    pub default_role: Option<Role>,
    pub groups_claim: Option<String>,
    pub group_roles: Option<Vec<GroupRoleInput>>,
    pub own_callback: Option<bool>,
    pub required: Option<bool>,
}

#[derive(cynic::InputObject)]
pub struct GroupRoleInput {
    pub group: String,
    pub role: Role,
}

#[derive(cynic::QueryVariables)]
pub struct SsoVariables {
    pub input: SsoInput,
    pub if_version: Option<String>,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "SsoVariables")]
pub struct SetSso {
    #[arguments(input: $input, ifVersion: $if_version)]
    pub set_sso: Sso,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation")]
pub struct DeleteSso {
    #[expect(dead_code, reason = "a mutation has to select something")]
    pub delete_sso: bool,
}

#[derive(cynic::QueryVariables)]
pub struct DomainVariables {
    pub name: String,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "DomainVariables")]
pub struct VerifyDomain {
    #[arguments(name: $name)]
    pub verify_sso_domain: SsoDomain,
}
