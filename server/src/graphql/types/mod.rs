//! The schema's types, and how each is made from the platform's.

mod access;
mod accounts;
pub mod api_scans;
mod checks;
mod custom_checks;
mod dashboard;
mod enums;
mod events;
mod findings;
mod gate;
mod headers;
mod inputs;
pub mod logins;
mod members;
pub mod playbooks;
mod provenance;
mod scans;
pub mod schedules;
pub mod sso;
pub mod targets;
mod triage;

pub use self::{
    accounts::*, checks::*, dashboard::*, enums::*, events::*, findings::*, gate::*, inputs::*,
    logins::TargetAuthInput, members::*, scans::*, triage::*,
};

fn each<T, U: From<T>>(items: Vec<T>) -> Vec<U> {
    items.into_iter().map(U::from).collect()
}
