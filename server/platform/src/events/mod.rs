//! Records what has happened, and a delivery for each action that the organisation's rules call for.
//!
//! Both are written in the transaction that causes the event. `triggers` keeps the rules and makes the deliveries.

mod action_fields;
mod action_type;
pub(crate) mod condition;
mod objects;
mod parcel;
mod raise;

use parapet_scanner::word_enum;

pub use self::{action_fields::ActionFields, action_type::ActionType, objects::EventKind};
pub(crate) use self::{
    objects::{
        AssetObject, CertificateObject, ChangeObject, Event, FindingObject, Objects, ScanObject, Targets,
    },
    parcel::Parcel,
    raise::{AssetNews, organisations_awaiting, raise_assets, raise_ending, raise_findings, release},
};

word_enum! {
    /// Where a delivery stands.
    pub enum DeliveryStatus {
        /// It waits for its first try, or its next.
        Pending = "pending",
        Delivered = "delivered",
        /// It is not tried again unless someone asks.
        Failed = "failed",
    }
}
