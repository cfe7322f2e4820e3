//! Members, invitations and reset links.

use cynic::Id;

use super::{DateTime, IdVariablesFields, PageInfo, PageVariablesFields, account::Role, schema};

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query", variables = "PageVariables")]
pub struct RosterQuery {
    pub me: RosterViewer,
    #[arguments(first: 50, after: $after)]
    pub members: Roster,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "User")]
pub struct RosterViewer {
    pub id: Id,
    pub role: Role,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "MemberConnection")]
pub struct Roster {
    pub page_info: PageInfo,
    pub nodes: Vec<RosterEntry>,
}

#[derive(cynic::QueryFragment, Clone)]
#[cynic(graphql_type = "Member")]
pub struct RosterEntry {
    pub id: Id,
    pub email: String,
    pub role: Role,
    pub created_at: DateTime,
    pub version: String,
    pub applications: Option<Vec<Id>>,
}

#[derive(cynic::QueryVariables)]
pub struct SetRoleVariables {
    pub id: Id,
    pub role: Role,
    pub if_version: Option<String>,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "SetRoleVariables")]
pub struct SetRole {
    #[arguments(id: $id, role: $role, ifVersion: $if_version)]
    #[expect(dead_code, reason = "a mutation has to select something")]
    pub set_member_role: RosterEntry,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "IdVariables")]
pub struct RemoveMember {
    #[arguments(id: $id)]
    pub remove_member: RosterEntry,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "IdVariables")]
pub struct IssueReset {
    #[arguments(id: $id)]
    pub issue_password_reset: IssuedPasswordReset,
}

#[derive(cynic::QueryFragment)]
pub struct IssuedPasswordReset {
    pub url: String,
    pub expires_at: DateTime,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query", variables = "PageVariables")]
pub struct InvitationsQuery {
    #[arguments(first: 50, after: $after)]
    pub invitations: InvitationConnection,
}

#[derive(cynic::QueryFragment)]
pub struct InvitationConnection {
    pub page_info: PageInfo,
    pub nodes: Vec<Invitation>,
}

#[derive(cynic::QueryFragment, Clone)]
pub struct Invitation {
    pub id: Id,
    pub email: String,
    pub role: Role,
    pub expires_at: DateTime,
}

#[derive(cynic::QueryVariables)]
pub struct InviteVariables {
    pub input: CreateInvitationInput,
}

#[derive(cynic::InputObject)]
pub struct CreateInvitationInput {
    pub applications: Option<Vec<String>>,
    pub email: String,
    pub role: Role,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "InviteVariables")]
pub struct Invite {
    #[arguments(input: $input)]
    pub create_invitation: IssuedInvitation,
}

#[derive(cynic::QueryFragment)]
pub struct IssuedInvitation {
    pub invitation: Invitation,
    pub url: String,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "IdVariables")]
pub struct RevokeInvitation {
    #[arguments(id: $id)]
    pub revoke_invitation: Invitation,
}

#[derive(cynic::QueryVariables)]
pub struct LimitVariables {
    pub id: Id,
    pub applications: Option<Vec<String>>,
    pub if_version: Option<String>,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "LimitVariables")]
pub struct SetApplications {
    #[arguments(id: $id, applications: $applications, ifVersion: $if_version)]
    #[expect(dead_code, reason = "a mutation has to select something")]
    pub set_member_applications: RosterEntry,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query", variables = "PageVariables")]
pub struct AddressesQuery {
    #[arguments(first: 200, after: $after)]
    pub members: Addresses,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "MemberConnection")]
pub struct Addresses {
    #[expect(dead_code, reason = "`load_every_page` reads it")]
    pub page_info: PageInfo,
    pub nodes: Vec<Address>,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Member")]
pub struct Address {
    pub email: String,
}
