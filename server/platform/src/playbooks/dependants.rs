//! What depends on a playbook, and would stop working without it or without its target.

use parapet_entity::{Tenant, Within, gate_policy, playbook, schedule, trigger};
use sea_orm::{ColumnTrait, DatabaseTransaction, EntityTrait, QueryFilter};
use serde::Deserialize;

use crate::{Error, Result, store};

const GATE: &str = "the CI gate's policy";

pub(super) async fn check_deletion(txn: &DatabaseTransaction, row: &playbook::Model) -> Result<()> {
    let id = row.id.to_string();
    let rules = trigger::Entity::find(row.org_id).all(txn).await?;
    let in_rule =
        rules.iter().flat_map(|rule| rule.actions.iter()).any(|it| it.playbook.as_ref() == Some(&id));
    let uses = [
        (GATE, is_in_policy(txn, row.org_id, &id).await?),
        ("a schedule", !schedules_of(txn, row).await?.is_empty()),
        ("a trigger", in_rule),
    ];
    refuse("This playbook", &uses)
}

pub(super) async fn check_loss_of_target(txn: &DatabaseTransaction, row: &playbook::Model) -> Result<()> {
    let uses = [
        (GATE, is_in_policy(txn, row.org_id, &row.id.to_string()).await?),
        ("a schedule", schedules_of(txn, row).await?.iter().any(|schedule| schedule.target.is_none())),
    ];
    refuse("This playbook's target", &uses)
}

fn refuse(what: &str, uses: &[(&str, bool)]) -> Result<()> {
    let users: Vec<_> = uses.iter().filter_map(|&(user, holds)| holds.then_some(user)).collect();
    match users.is_empty() {
        true => Ok(()),
        false => Err(Error::PlaybookInUse(format!(
            "{what} is used by {}. Change that first.",
            users.join(" and by ")
        ))),
    }
}

/// The part of the gate's policy, and of each of its entries, that names a playbook. The gate depends on playbooks, so its
/// own type cannot be used here.
#[derive(Default, Deserialize)]
#[serde(default)]
struct PolicyEntry {
    playbook: Option<String>,
    targets: Vec<PolicyEntry>,
}

async fn is_in_policy(txn: &DatabaseTransaction, org: Tenant, id: &str) -> Result<bool> {
    let Some(row) = gate_policy::Entity::find_by_id(org).one(txn).await? else { return Ok(false) };
    let policy: PolicyEntry = store::from_json(&row.policy)?;
    Ok(policy.targets.iter().chain([&policy]).any(|entry| entry.playbook.as_deref() == Some(id)))
}

async fn schedules_of(txn: &DatabaseTransaction, row: &playbook::Model) -> Result<Vec<schedule::Model>> {
    Ok(schedule::Entity::find(Within(row.org_id))
        .filter(schedule::Column::PlaybookId.eq(row.id))
        .all(txn)
        .await?)
}
