//! The schema's types, and how each is made from the platform's.

mod access;
mod accounts;
pub mod action_kinds;
pub mod api_scans;
pub mod assets;
mod chains;
mod checks;
pub mod compliance;
mod coverage;
mod custom_checks;
mod dashboard;
pub mod domains;
mod enums;
mod events;
mod findings;
pub mod gate;
mod headers;
mod inputs;
pub mod intelligence;
mod journal;
pub mod logins;
mod members;
pub mod playbooks;
mod provenance;
pub mod reports;
mod scans;
pub mod schedules;
pub mod site_tree;
pub mod sso;
pub mod targets;
mod triage;
pub mod triggers;

pub use self::{
    accounts::*, chains::*, checks::*, coverage::*, dashboard::*, enums::*, events::*, findings::*,
    inputs::*, journal::*, logins::TargetAuthInput, members::*, scans::*, triage::*,
};

fn each<T, U: From<T>>(items: Vec<T>) -> Vec<U> {
    items.into_iter().map(U::from).collect()
}
