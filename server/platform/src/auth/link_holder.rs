//! Tells the holder of an invitation or a reset link whom it is for, without using it up.

use parapet_entity::{AllTenants, invitation, organisation, user};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};
use secrecy::SecretString;
use serde::Serialize;
use utoipa::ToSchema;

use super::{Link, find_valid_reset, requires_sso};
use crate::{Error, Platform, Result};

const SPENT: Error = Error::LinkInvalid("link");

/// Whom a link is for.
#[derive(Debug, Serialize, ToSchema)]
pub struct LinkHolder {
    /// The e-mail address that the link was issued for.
    pub email: String,
    /// The organisation's number, as `/auth/sso/login` takes it.
    pub org_id: i64,
    /// The organisation's name.
    pub org_name: String,
    /// Whether the holder must sign in through the organisation's identity provider, and so chooses no password.
    pub sso_required: bool,
}

pub async fn link_holder(platform: &Platform, token: &SecretString) -> Result<LinkHolder> {
    let db = platform.db.read();
    let (org, email) = match find_open_invitation(platform, token).await? {
        Some(invitation) => (invitation.org_id, invitation.email),
        None => {
            let reset = find_valid_reset(platform, token).await.map_err(|error| match error {
                Error::LinkInvalid(_) => SPENT,
                error => error,
            })?;
            let user = user::Entity::find_by_id(AllTenants, reset.user_id).one(db).await?.ok_or(SPENT)?;
            (user.org_id, user.email)
        }
    };
    let org = organisation::Entity::find_by_id(org).one(db).await?.ok_or(SPENT)?;
    let sso_required = requires_sso(platform, db, &org).await?;
    Ok(LinkHolder { email, org_id: org.id.number(), org_name: org.name, sso_required })
}

/// The invitation with this token, if it can still be accepted.
pub(crate) async fn find_open_invitation(
    platform: &Platform,
    token: &SecretString,
) -> Result<Option<invitation::Model>> {
    let open = invitation::Entity::find(AllTenants)
        .filter(invitation::Column::TokenHash.eq(Link::hash(token)))
        .filter(invitation::Column::ExpiresAt.gt(platform.now()));
    Ok(open.one(platform.db.read()).await?)
}
