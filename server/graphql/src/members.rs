//! The fields for members, invitations, passwords and the audit log.

use async_graphql::{Context, ID, Object};
use parapet_platform::{
    Role, auth, invitations,
    orgs::{self, audit_log, members},
};
use secrecy::ExposeSecret;

use super::{
    Result, caller,
    connection::{Connection, connect},
    cost::list_cost,
    types::{IssuedInvitation, IssuedPasswordReset},
};

#[derive(Default)]
pub struct MemberReads;

#[Object]
impl MemberReads {
    /// Members, in the order in which they joined.
    #[graphql(complexity = "list_cost(first, child_complexity)")]
    async fn members(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "How many items to return: 50 by default, and 200 at most.")] first: Option<i32>,
        #[graphql(desc = "The `endCursor` of the previous page.")] after: Option<String>,
    ) -> Result<Connection<members::Member>> {
        let (platform, actor) = caller(context);
        connect(context, first, after, |page| async move {
            members::list(platform, actor, actor.org(), &page).await
        })
        .await
    }

    /// Open invitations, newest first. Needs the admin role.
    #[graphql(complexity = "list_cost(first, child_complexity)")]
    async fn invitations(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "How many items to return: 50 by default, and 200 at most.")] first: Option<i32>,
        #[graphql(desc = "The `endCursor` of the previous page.")] after: Option<String>,
    ) -> Result<Connection<invitations::Invitation>> {
        let (platform, actor) = caller(context);
        connect(context, first, after, |page| async move {
            invitations::list(platform, actor, actor.org(), &page).await
        })
        .await
    }

    /// The audit log, newest first. Needs the admin role and the enterprise plan.
    #[graphql(complexity = "list_cost(first, child_complexity)")]
    async fn audit_log(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "How many items to return: 50 by default, and 200 at most.")] first: Option<i32>,
        #[graphql(desc = "The `endCursor` of the previous page.")] after: Option<String>,
        #[graphql(desc = "Only entries with this action, such as `member.removed`.")] action: Option<String>,
        #[graphql(desc = "Words that must each appear in the actor, the action or the detail.")]
        search: Option<String>,
    ) -> Result<Connection<audit_log::AuditEntry>> {
        let (platform, actor) = caller(context);
        connect(context, first, after, |page| async move {
            audit_log::list(platform, actor, actor.org(), action.as_deref(), search.as_deref(), &page).await
        })
        .await
    }
}

#[derive(Default)]
pub struct MemberWrites;

#[Object]
impl MemberWrites {
    /// Changes a member's role at once. Needs the admin role.
    async fn set_member_role(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The member's id.")] id: ID,
        #[graphql(desc = "The new role. The last admin cannot be demoted.")] role: Role,
        #[graphql(desc = "The `version` that you read. Refuses the change if there is a newer one.")]
        if_version: Option<String>,
    ) -> Result<members::Member> {
        let (platform, actor) = caller(context);
        let changes = members::MemberChanges { role: Some(role), applications: None };
        Ok(members::update(platform, actor, actor.org(), &id, changes, &if_version.into()).await?)
    }

    /// Limits a member to some applications, or lifts the limit. It takes effect at once. Needs the admin role.
    async fn set_member_applications(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The member's id. An admin cannot be limited.")] id: ID,
        #[graphql(desc = "Their ids or names. Null gives the member the whole organisation.")]
        applications: Option<Vec<String>>,
        #[graphql(desc = "The `version` that you read. Refuses the change if there is a newer one.")]
        if_version: Option<String>,
    ) -> Result<members::Member> {
        let (platform, actor) = caller(context);
        let changes = members::MemberChanges { role: None, applications: Some(applications) };
        Ok(members::update(platform, actor, actor.org(), &id, changes, &if_version.into()).await?)
    }

    /// Removes a member, and ends their sessions at once. Needs the admin role.
    async fn remove_member(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The member's id. The last admin cannot be removed.")] id: ID,
        #[graphql(desc = "The `version` that you read. Refuses the change if there is a newer one.")]
        if_version: Option<String>,
    ) -> Result<members::Member> {
        let (platform, actor) = caller(context);
        Ok(members::remove(platform, actor, actor.org(), &id, &if_version.into()).await?)
    }

    /// Creates an invitation that is valid for 7 days. Needs the admin role.
    async fn create_invitation(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "Whom to invite, and in which role.")] input: invitations::NewInvitation,
    ) -> Result<IssuedInvitation> {
        let (platform, actor) = caller(context);
        let (invitation, link) = invitations::create(platform, actor, actor.org(), input).await?;
        Ok(IssuedInvitation { invitation, url: link.url.expose_secret().to_owned() })
    }

    /// Revokes an invitation, so that its link stops working. Needs the admin role.
    async fn revoke_invitation(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "An invitation that has not been accepted.")] id: ID,
    ) -> Result<invitations::Invitation> {
        let (platform, actor) = caller(context);
        Ok(invitations::revoke(platform, actor, actor.org(), &id).await?)
    }

    /// Issues a link that resets a member's password. The link is valid for 24 hours. Needs the admin role.
    async fn issue_password_reset(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The member whose password the link resets.")] id: ID,
    ) -> Result<IssuedPasswordReset> {
        let (platform, actor) = caller(context);
        let (link, expires_at) = orgs::issue_reset(platform, actor, actor.org(), &id).await?;
        Ok(IssuedPasswordReset { url: link.url.expose_secret().to_owned(), expires_at })
    }

    /// Revokes the caller's tokens, and all others from the same login. Always true.
    async fn logout(&self, context: &Context<'_>) -> Result<bool> {
        let (platform, actor) = caller(context);
        auth::logout(platform, actor).await?;
        Ok(true)
    }

    /// Changes the caller's password, and ends all of their sessions, this one included. Always true.
    async fn change_password(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The caller's current password.", secret)] current_password: String,
        #[graphql(desc = "The new password, of 8 to 256 characters.", secret)] new_password: String,
    ) -> Result<bool> {
        let (platform, actor) = caller(context);
        auth::change_password(platform, actor, &current_password.into(), &new_password.into()).await?;
        Ok(true)
    }
}
