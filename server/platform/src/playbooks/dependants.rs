//! What depends on a playbook, and would stop working without it or without its target.

use parapet_entity::{Within, playbook, schedule, trigger};
use sea_orm::{ColumnTrait, DatabaseTransaction, QueryFilter};

use crate::{Error, Result, gate::GatePolicy};

const GATE: &str = "the CI gate's policy";

pub(super) async fn check_deletion(txn: &DatabaseTransaction, row: &playbook::Model) -> Result<()> {
    let id = row.id.to_string();
    let rules = trigger::Entity::find(row.org_id).all(txn).await?;
    let in_rule =
        rules.iter().flat_map(|rule| rule.actions.iter()).any(|it| it.playbook.as_ref() == Some(&id));
    let uses = [
        (GATE, GatePolicy::names_playbook(txn, row.org_id, &id).await?),
        ("a schedule", !schedules_of(txn, row).await?.is_empty()),
        ("a trigger", in_rule),
    ];
    refuse("This playbook", &uses)
}

pub(super) async fn check_loss_of_target(txn: &DatabaseTransaction, row: &playbook::Model) -> Result<()> {
    let uses = [
        (GATE, GatePolicy::names_playbook(txn, row.org_id, &row.id.to_string()).await?),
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

async fn schedules_of(txn: &DatabaseTransaction, row: &playbook::Model) -> Result<Vec<schedule::Model>> {
    Ok(schedule::Entity::find(Within(row.org_id))
        .filter(schedule::Column::PlaybookId.eq(row.id))
        .all(txn)
        .await?)
}
