//! For the operator's commands: the accounts that one e-mail address has in several organisations.
//!
//! No tenant may reach these functions, because their errors reveal other organisations' accounts.

use parapet_entity::{AllTenants, Tenant, user};
use sea_orm::{ColumnTrait, ConnectionTrait, QueryFilter, QueryOrder};

use crate::{Email, Error, OrgId, Platform, Result};

/// The account with this address. `org` is needed only if there are several.
pub(crate) async fn account_named(
    platform: &Platform,
    email: &Email,
    org: Option<OrgId>,
) -> Result<user::Model> {
    let named = user::Entity::find(AllTenants).filter(user::Column::Email.eq(email.as_str()));
    let mut accounts = named.order_by_asc(user::Column::OrgId).all(platform.db.read()).await?;
    accounts.retain(|user| org.is_none_or(|org| org == user.org_id.into()));
    if accounts.len() > 1 {
        let orgs: Vec<_> = accounts.iter().map(|user| user.org_id.to_string()).collect();
        return Err(Error::invalid(
            "--org-id",
            format!("is needed: {email} has accounts in organisations {}.", orgs.join(", ")),
        ));
    }
    accounts.pop().ok_or(Error::NotFound("user"))
}

/// Refuses a password that the address has in another organisation, since that account could then not be signed in to.
pub(crate) async fn refuse_shared_password(
    db: &impl ConnectionTrait,
    org: Tenant,
    email: &Email,
    hash: &str,
) -> Result<()> {
    let same = user::Entity::find(AllTenants)
        .filter(user::Column::Email.eq(email.as_str()))
        .filter(user::Column::PasswordHash.eq(hash))
        .filter(user::Column::OrgId.ne(org));
    same.one(db).await?.map_or(Ok(()), |other| {
        let problem = format!(
            "{email} has this one in organisation {}. The password selects the account, so choose another.",
            other.org_id
        );
        Err(Error::invalid("password", problem))
    })
}
