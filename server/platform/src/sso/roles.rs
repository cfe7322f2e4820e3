//! The role that an organisation's settings give to a person's groups.

use parapet_entity::sso_provider;
pub use parapet_entity::sso_provider::GroupRole;
use serde::{Deserialize, Serialize};

use super::{SsoSettings, fields};
use crate::{Error, Result, Role, input};

const DEFAULT_GROUPS_CLAIM: &str = "groups";
/// Bounds the mapping, which is stored in one row and read at every sign-in.
const MAX_GROUPS: usize = 100;

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct RoleMapping {
    pub default: Option<Role>,
    /// `Some` exactly when `groups` is not empty.
    pub claim: Option<String>,
    pub groups: Vec<GroupRole>,
}

impl RoleMapping {
    pub fn typed(settings: &SsoSettings) -> Result<Self> {
        let invalid = |problem: String| Error::invalid("group_roles", problem);
        if settings.group_roles.len() > MAX_GROUPS {
            return Err(invalid(format!("give at most {MAX_GROUPS} groups.")));
        }
        let mut groups: Vec<GroupRole> = Vec::new();
        for GroupRole { group, role } in &settings.group_roles {
            let group = fields::line("group_roles", group)?;
            if groups.iter().any(|earlier| earlier.group == group) {
                return Err(invalid(format!("the group {group} is listed twice.")));
            }
            groups.push(GroupRole { group, role: *role });
        }
        let claim = settings.groups_claim.as_deref().filter(|claim| !input::trim(claim).is_empty());
        let claim = match (claim, groups.is_empty()) {
            (Some(_), true) => {
                return Err(invalid("give a group a role, or leave the groups claim out.".into()));
            }
            (None, true) if settings.default_role.is_none() => {
                return Err(Error::invalid("default_role", "is required unless groups are given roles."));
            }
            (None, true) => None,
            (claim, false) => Some(fields::line("groups_claim", claim.unwrap_or(DEFAULT_GROUPS_CLAIM))?),
        };
        Ok(Self { default: settings.default_role, claim, groups })
    }

    pub fn stored(provider: &sso_provider::Model) -> RoleMapping {
        Self {
            default: provider.default_role,
            claim: provider.groups_claim.clone(),
            groups: provider.group_roles.0.clone(),
        }
    }

    /// Whether the provider's groups determine the members' roles, instead of an admin.
    pub fn follow_groups(&self) -> bool {
        self.claim.is_some()
    }

    /// Returns the highest role that any of the groups maps to, or else the default role.
    pub fn role_of(&self, groups: &[String]) -> Option<Role> {
        let held = self.groups.iter().filter(|mapped| groups.contains(&mapped.group));
        held.map(|mapped| mapped.role).max().or(self.default)
    }
}
