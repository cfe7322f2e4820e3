//! Records events, and a delivery for each action that the organisation's triggers call for.
//!
//! Both are written in the transaction that causes the event. The `triggers` module manages the triggers and carries
//! out the deliveries.

pub use parapet_entity::{
    delivery::DeliveryStatus,
    trigger_action::{ActionFields, ActionType},
};

pub(crate) mod condition;
mod grouping;
mod objects;
mod payload;
mod raise;

pub use self::objects::EventKind;
pub(crate) use self::{
    objects::{AssetObject, CertificateObject, ChangeObject, Event, FindingObject, Objects, ScanObject},
    payload::DeliveryPayload,
    raise::{
        AssetEvent, FindingEvent, finding_events, organisations_with_trigger, raise_assets, raise_findings,
        raise_scan_finished, release,
    },
};
