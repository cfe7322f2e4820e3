//! Maps a person at the identity provider to a member: a known member, one who is connecting an account, or a new one.

use parapet_entity::{
    Tenant, Within, invitation, organisation, password_reset, session, sso_domain,
    sso_identity::{Column, Entity, Model},
    sso_provider, sso_removal, user,
};
use sea_orm::{
    ColumnTrait, ConnectionTrait, DatabaseTransaction, EntityTrait, IntoActiveModel, QueryFilter,
    sea_query::Expr,
};
use uuid::Uuid;

use super::{
    attempt::{AccountClaim, AccountProof, stale_attempt_error},
    domains, fields,
    roles::RoleMapping,
    token::Person,
};
use crate::{
    Email, Error, Platform, Result, Role, SsoError,
    audit::{self, Author},
    auth,
    orgs::{members, provision},
};

/// One sign-in, processed while its organisation is locked.
struct Admission<'a> {
    platform: &'a Platform,
    txn: &'a DatabaseTransaction,
    org: Tenant,
    issuer: &'a str,
    rules: RoleMapping,
    person: &'a Person,
    /// The stored identity for this issuer and subject, if there is one.
    identity: Option<Model>,
}

/// Returns the member, locked and with their updated role. Returns `None` if the member no longer has a role, in which
/// case their sessions have been ended.
pub(super) async fn admit(
    platform: &Platform,
    txn: &DatabaseTransaction,
    settings: &sso_provider::Model,
    person: &Person,
    claim: Option<AccountClaim>,
) -> Result<Option<user::Model>> {
    let org = settings.org_id;
    let email = &person.email;
    let domain = fields::domain_of(email).unwrap_or_default();
    if sso_domain::Entity::find_by_id((org, domain.clone())).one(txn).await?.is_none() {
        return Err(refuse(format!("{email} is not at a domain that this organisation allows.")));
    }
    let key = (org, settings.issuer.clone(), person.subject.clone());
    let identity = Entity::find_by_id(key.clone()).one(txn).await?;
    let known = identity.as_ref().and_then(|identity| identity.user_id);
    let rules = RoleMapping::stored(settings);
    let admission = Admission { platform, txn, org, issuer: &settings.issuer, rules, person, identity };

    let user = match (claim, known) {
        (Some(claim), _) => {
            let is_signed_in = matches!(claim.proof, AccountProof::Session { .. });
            let user = admission.connect(claim, known).await?;
            let is_protected = is_signed_in && user.role == Role::Admin;
            match admission.follow_groups(user).await {
                Ok(user) if is_protected && user.role != Role::Admin => {
                    return Err(SsoError::WouldDemote.into());
                }
                Err(Error::Sso(SsoError::NoRole)) if is_protected => return Err(SsoError::WouldDemote.into()),
                user => user?,
            }
        }
        (None, Some(id)) => {
            let user = auth::lock_user(txn, id).await?.ok_or_else(|| stale_attempt_error(platform))?;
            match admission.follow_groups(user).await {
                Err(Error::Sso(SsoError::NoRole)) => {
                    return auth::end_sessions(platform, txn, id).await.map(|()| None);
                }
                user => user?,
            }
        }
        (None, None) => admission.join(&domain).await?,
    };
    Entity::delete_by_id(key.clone()).exec(txn).await?;
    let (org_id, issuer, subject) = key;
    let row = Model { org_id, issuer, subject, user_id: Some(user.id), email: email.to_string() };
    Entity::insert(row.into_active_model()).exec_without_returning(txn).await?;
    Ok(Some(user))
}

impl Admission<'_> {
    /// Connects the identity to an existing account, if the proof of owning that account is still valid.
    async fn connect(&self, claim: AccountClaim, known: Option<Uuid>) -> Result<user::Model> {
        let Self { platform, txn, person, .. } = *self;
        let user = auth::lock_user(txn, claim.user).await?.ok_or_else(|| stale_attempt_error(platform))?;
        let is_proof_valid = match &claim.proof {
            AccountProof::Session { access_jti } => session::Entity::find_by_id(*access_jti)
                .one(txn)
                .await?
                .is_some_and(|it| it.revoked_at.is_none()),
            AccountProof::Password { hash } => *hash == user.password_hash,
            AccountProof::ResetLink { token_hash } => {
                let link = password_reset::Column::TokenHash.eq(token_hash);
                password_reset::Entity::delete_many().filter(link).exec(txn).await?.rows_affected == 1
            }
        };
        if !is_proof_valid {
            return Err(stale_attempt_error(platform));
        }
        match known {
            Some(id) if id == user.id => return Ok(user),
            Some(_) => return Err(SsoError::CannotConnect("This identity belongs to another member.").into()),
            None => {}
        }
        let earlier = identity_of(txn, self.org, user.id, self.issuer).await?;
        // Otherwise a leaked password and any colleague's identity would be enough to bypass required SSO.
        let is_password = matches!(claim.proof, AccountProof::Password { .. });
        if is_password && (earlier.is_some() || user.email != person.email.as_str()) {
            let problem = "A password connects an account only once, and only to an identity with the same \
                e-mail address. Ask an admin for a reset link.";
            return Err(SsoError::CannotConnect(problem).into());
        }
        if let Some(earlier) = earlier {
            Entity::delete_by_id((earlier.org_id, earlier.issuer, earlier.subject)).exec(txn).await?;
        }
        let detail = format!("{} at {}", person.email, self.issuer);
        audit::record_by(platform, txn, Author::user(&user), "sso.connected", user.id, detail).await?;
        Ok(user)
    }

    /// Creates a member for a person who is signing in for the first time.
    async fn join(&self, domain: &str) -> Result<user::Model> {
        let Self { platform, txn, org, person: Person { email, groups, .. }, .. } = *self;
        // An unrelated provider cannot vouch for the addresses of a domain that its owner has proven.
        if domains::holder(platform, txn, domain).await?.is_some_and(|holder| holder != org) {
            return Err(refuse(format!(
                "Another organisation has proven {domain}, so {email} cannot join this one."
            )));
        }
        if user::Entity::find(org).filter(user::Column::Email.eq(email.as_str())).one(txn).await?.is_some() {
            return Err(SsoError::AccountExists(email.to_string()).into());
        }
        let invited = invitation::Entity::delete_many(org)
            .filter(invitation::Column::Email.eq(email.as_str()))
            .filter(invitation::Column::ExpiresAt.gt(platform.now()));
        let invited = invited.exec_with_returning(txn).await?.pop();
        let removal = sso_removal::Entity::delete_by_id((org, email.to_string())).exec(txn).await?;
        if invited.is_none() && (removal.rows_affected > 0 || self.identity.is_some()) {
            return Err(refuse(format!(
                "You were removed from this organisation. An admin can invite {email} again."
            )));
        }
        let role: Role = match (&invited, groups) {
            (Some(invitation), _) if !self.rules.follow_groups() || groups.is_none() => invitation.role,
            (_, Some(groups)) => self.rules.role_of(groups).ok_or(SsoError::NoRole)?,
            (_, None) => return Err(SsoError::GroupsOmitted.into()),
        };
        let user = provision::insert_user(platform, txn, org, email, None, role).await?;
        let detail = format!("{email} as {role}, by single sign-on");
        if let Some(invitation) = invited {
            audit::record_by(
                platform,
                txn,
                Author::user(&user),
                "invitation.accepted",
                invitation.id,
                &detail,
            )
            .await?;
        }
        audit::record_by(platform, txn, Author::user(&user), "member.added", user.id, detail).await?;
        Ok(user)
    }

    /// Updates the member's role from the provider's groups. The last admin keeps their role whatever the groups are,
    /// because a wrong mapping could otherwise never be corrected.
    async fn follow_groups(&self, user: user::Model) -> Result<user::Model> {
        let Some(groups) = &self.person.groups else {
            let detail =
                format!("{} stays {}, because the provider left out their groups", user.email, user.role);
            audit::record_by(
                self.platform,
                self.txn,
                Author::system(self.org),
                "sso.groups_omitted",
                user.id,
                detail,
            )
            .await?;
            return Ok(user);
        };
        let role = self.rules.role_of(groups);
        let member = members::view(user.clone());
        if !self.rules.follow_groups() || role == Some(member.role) {
            return Ok(user);
        }
        match members::prepare_to_demote(self.platform, self.txn, self.org, &member).await {
            Err(Error::LastAdmin) => return Ok(user),
            outcome => outcome?,
        }
        let role = role.ok_or(SsoError::NoRole)?;
        user::Entity::update_many(Within(user.org_id))
            .col_expr(user::Column::Role, Expr::value(role))
            .filter(user::Column::Id.eq(user.id))
            .exec(self.txn)
            .await?;
        let detail = format!("{}: {} to {role}, by the provider's groups", member.email, member.role);
        let author = Author::system(self.org);
        audit::record_by(self.platform, self.txn, author, "member.role_changed", user.id, detail).await?;
        Ok(user::Model { role, ..user })
    }
}

pub(super) async fn identity_of(
    db: &impl ConnectionTrait,
    org: Tenant,
    user: Uuid,
    issuer: &str,
) -> Result<Option<Model>> {
    Ok(Entity::find(Within(org))
        .filter(Column::UserId.eq(user))
        .filter(Column::Issuer.eq(issuer))
        .one(db)
        .await?)
}

/// If SSO is required, refuses an invitation to a domain that SSO does not allow, since it could never be accepted.
pub(crate) async fn check_invitation(
    platform: &Platform,
    txn: &DatabaseTransaction,
    org: Tenant,
    email: &Email,
) -> Result<()> {
    let row = organisation::Entity::find_by_id(org).one(txn).await?.ok_or(Error::NotFound("organisation"))?;
    let allowed = sso_domain::Entity::find_by_id((org, fields::domain_of(email).unwrap_or_default()));
    if auth::requires_sso(platform, txn, &row).await? && allowed.one(txn).await?.is_none() {
        return Err(Error::invalid(
            "email",
            "is not at a domain that single sign-on allows, and single sign-on is required.",
        ));
    }
    Ok(())
}

fn refuse(problem: String) -> Error {
    SsoError::NotAdmitted(problem).into()
}
