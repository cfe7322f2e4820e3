//! Settings that an admin has entered. They take effect at once, unless a mistake in them could lock people out: then
//! they are pending until they have signed an admin in.

use std::collections::BTreeSet;

use parapet_entity::{
    Json, Tenant,
    sso_provider::{Entity, Model},
};
use sea_orm::{DatabaseTransaction, EntityTrait, IntoActiveModel};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{account::identity_of, domains, requirement, roles::RoleMapping, secret_associated_data};
use crate::{Actor, Platform, Result, Role, SsoError, orgs::members};

/// Validated settings. It has no `Debug`, because it holds the client secret.
#[derive(Serialize, Deserialize)]
pub(super) struct Proposal {
    /// Ties a sign-in to the settings that it began with.
    pub id: Uuid,
    pub issuer: String,
    pub client_id: String,
    pub client_secret: String,
    pub domains: BTreeSet<String>,
    pub roles: RoleMapping,
    pub own_callback: bool,
    pub required: bool,
}

impl Proposal {
    /// The provider's pending settings. Any that cannot be decrypted count as discarded.
    pub fn pending(platform: &Platform, row: &Model) -> Option<Self> {
        let owner = secret_associated_data(row.org_id, &row.issuer);
        platform.vault.decrypt_json(&owner, row.sealed_pending.as_ref()?).ok()
    }

    /// Whether these settings must sign an admin in before they replace `current`.
    pub async fn needs_trial(
        &self,
        platform: &Platform,
        txn: &DatabaseTransaction,
        actor: &Actor,
        current: &Model,
    ) -> Result<bool> {
        let changes_client = !self.has_client_of(current) || !self.has_secret_of(platform, current);
        let changes_roles = self.roles.follow_groups() && self.roles != RoleMapping::stored(current);
        if !current.enabled || !(changes_client || changes_roles) {
            return Ok(false);
        }
        // An author who is not connected is warned when they connect.
        let may_demote_author =
            changes_roles && identity_of(txn, actor.org, actor.id, &self.issuer).await?.is_some();
        Ok(self.required || may_demote_author || !members::has_admin_with_password(txn, actor.org).await?)
    }

    /// Refuses a new mapping unless it makes the admin who tries it an admin.
    pub fn check_mapping(&self, current: &Model, groups: Option<&[String]>) -> Result<(), SsoError> {
        if !self.roles.follow_groups() || self.roles == RoleMapping::stored(current) {
            return Ok(());
        }
        let omitted = SsoError::CannotConnect(
            "The provider left out your groups, so the mapping cannot be tried. Have it send only the groups \
             that are assigned to the application.",
        );
        (self.roles.role_of(groups.ok_or(omitted)?) == Some(Role::Admin))
            .then_some(())
            .ok_or(SsoError::WouldDemote)
    }

    pub async fn keep_pending(
        &self,
        platform: &Platform,
        txn: &DatabaseTransaction,
        current: Model,
    ) -> Result<Model> {
        let sealed =
            platform.vault.encrypt_json(&secret_associated_data(current.org_id, &current.issuer), self)?;
        replace(txn, Model { sealed_pending: Some(sealed), ..current }).await
    }

    /// Makes these the organisation's settings, and discards any that were pending.
    pub async fn apply(&self, platform: &Platform, txn: &DatabaseTransaction, org: Tenant) -> Result<Model> {
        if !Entity::find_by_id(org).one(txn).await?.is_some_and(|current| self.has_client_of(&current)) {
            requirement::forget_provider(txn, org).await?;
        }
        domains::replace_domains(txn, org, &self.domains).await?;
        replace(txn, self.row(platform, org)?).await
    }

    pub fn row(&self, platform: &Platform, org: Tenant) -> Result<Model> {
        let owner = secret_associated_data(org, &self.issuer);
        Ok(Model {
            org_id: org,
            issuer: self.issuer.clone(),
            client_id: self.client_id.clone(),
            sealed_client_secret: platform.vault.encrypt(&owner, self.client_secret.as_bytes())?,
            default_role: self.roles.default,
            groups_claim: self.roles.claim.clone(),
            group_roles: Json(self.roles.groups.clone()),
            own_callback: self.own_callback,
            required: self.required,
            enabled: true,
            sealed_pending: None,
        })
    }

    pub fn has_secret_of(&self, platform: &Platform, current: &Model) -> bool {
        client_secret(platform, current).is_some_and(|secret| secret == self.client_secret)
    }

    /// A line for people, without the secret.
    pub fn summary(&self, platform: &Platform, current: Option<&Model>) -> String {
        let mut parts = vec![
            format!("{} with client {}", self.issuer, self.client_id),
            Vec::from_iter(self.domains.clone()).join(", "),
        ];
        parts.extend(self.roles.default.iter().map(|role| format!("{role} by default")));
        parts.extend(self.roles.groups.iter().map(|mapped| format!("{} as {}", mapped.group, mapped.role)));
        parts.push(if self.required { "required" } else { "optional" }.to_owned());
        if !current.is_some_and(|current| self.has_secret_of(platform, current)) {
            parts.push("new secret".to_owned());
        }
        parts.join("; ")
    }

    fn has_client_of(&self, current: &Model) -> bool {
        (&self.issuer, &self.client_id, self.own_callback)
            == (&current.issuer, &current.client_id, current.own_callback)
    }
}

/// The stored client secret, if it can be decrypted.
pub(super) fn client_secret(platform: &Platform, row: &Model) -> Option<String> {
    let owner = secret_associated_data(row.org_id, &row.issuer);
    String::from_utf8(platform.vault.decrypt(&owner, &row.sealed_client_secret).ok()?).ok()
}

async fn replace(txn: &DatabaseTransaction, row: Model) -> Result<Model> {
    Entity::delete_by_id(row.org_id).exec(txn).await?;
    Entity::insert(row.clone().into_active_model()).exec_without_returning(txn).await?;
    Ok(row)
}
