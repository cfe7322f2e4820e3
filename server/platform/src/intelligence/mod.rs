//! Cross-intelligence: what scans, API scans and the attack surface say when they are taken together.
//!
//! Nothing here is stored or cached. Each answer is worked out from the organisation's rows as they stand, so a
//! cursor is a place in a list that may have moved since.

mod briefs;
mod chains;
mod components;
mod correlations;
mod endpoints;
mod estate;
mod factors;
mod priorities;
mod threat_files;
mod threats;

pub(crate) use self::endpoints::note_endpoints;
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
    actor.require(Action::ReadOrganisation)?;
    platform.plans.require(actor, Feature::Intelligence)
}
