//! Cross-intelligence: conclusions drawn from scans, API scans and the attack surface together.
//!
//! Results are not stored or cached. Each is computed from the organisation's current rows, so a cursor is an offset
//! into a list that may have changed since the previous page.

mod chains;
mod components;
mod correlations;
mod endpoints;
mod factors;
mod finding_briefs;
mod origin_inventory;
mod priorities;
mod threat_files;
mod threats;

pub(crate) use self::endpoints::record_endpoints;
pub use self::{
    chains::attack_chains,
    components::{Advisory, Component, components},
    correlations::{Correlation, CorrelationItem, CorrelationKind, correlations},
    factors::{Factor, FactorKind},
    priorities::{Priority, RiskEffect, priorities},
    threat_files::{ThreatFeed, ThreatFileError},
    threats::{FeedStanding, load_threats, threat_feeds},
};
use crate::{Actor, Platform, Result, actor::Action, plans::Feature};

fn require(platform: &Platform, actor: &Actor) -> Result<()> {
    actor.require(Action::ReadPosture)?;
    platform.plans.require(actor, Feature::Intelligence)
}
