//! The factors of a finding's priority. Each factor contributes points, with a sentence that explains them.
//!
//! The points are a judgement of relative urgency. docs/concepts/intelligence.md lists them.

use async_graphql::{Enum, SimpleObject};
use chrono::{DateTime, TimeDelta, Utc};
use parapet_scanner::{ChainRule, Confidence, Severity};
use parapet_values::word_enum;
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    finding_briefs::FindingBrief,
    origin_inventory::{Exposure, OriginInventory},
    threats::Threats,
};
use crate::{application_map::Applications, findings::TriagePolicy, targets::Importance};

word_enum! {
    /// Something that moves a finding up or down the list.
    #[derive(Enum)]
    #[schema(as = PriorityFactorKind)]
    #[graphql(name = "PriorityFactorKind")]
    pub enum FactorKind {
        /// The severity of the vulnerability.
        Severity = "severity",
        /// How strong the finding's evidence is.
        Proof = "proof",
        /// Whether its host is public, internal, a staging site or gone.
        Exposure = "exposure",
        /// How much its target or application matters to the business.
        Importance = "importance",
        /// Whether the finding is part of an attack chain.
        Chain = "chain",
        /// How long it has been open, and whether it is overdue.
        Age = "age",
        /// CISA's catalogue of known exploited vulnerabilities.
        Kev = "kev",
        /// FIRST's estimate of the chance of exploitation.
        Epss = "epss",
    }
}

/// One part of a priority's score.
#[derive(Debug, Clone, Serialize, ToSchema, SimpleObject)]
#[schema(as = PriorityFactor)]
#[graphql(name = "PriorityFactor")]
pub struct Factor {
    /// The kind of factor.
    pub factor: FactorKind,
    /// What it adds to the score. It can be negative.
    pub points: i32,
    /// Why it earns those points, in words.
    pub reason: String,
}

/// The facts that all the findings on one origin share.
#[derive(Clone, Copy)]
pub(super) struct OriginFacts {
    exposure: Exposure,
    is_staging: bool,
    importance: Option<Importance>,
}

impl OriginFacts {
    pub fn of(estate: &OriginInventory, origin: &str) -> Self {
        let importance = estate.targets.get(origin).map(|saved| saved.importance);
        Self { exposure: estate.exposure(origin), is_staging: estate.is_staging(origin), importance }
    }
}

/// The inputs that scoring needs besides the finding itself.
pub(super) struct PriorityScorer {
    pub now: DateTime<Utc>,
    pub policy: TriagePolicy,
    pub threats: Threats,
    pub applications: Applications,
}

impl PriorityScorer {
    /// Calls `emit` with each factor and its points. The reason is passed as a closure, because ranking needs only the
    /// points, and reasons are needed only for one page.
    pub fn emit_factors(
        &self,
        brief: &FindingBrief<'_>,
        place: OriginFacts,
        chain: Option<&ChainRule>,
        mut emit: impl FnMut(FactorKind, i32, &dyn Fn() -> String),
    ) {
        let severity = brief.link.severity;
        let confidence = brief.link.confidence;
        let points = match severity {
            Severity::Critical => 60,
            Severity::High => 45,
            Severity::Medium => 25,
            Severity::Low | Severity::Info => 5,
        };
        emit(FactorKind::Severity, points, &|| format!("Its severity is {severity}."));

        let (points, reason) = match confidence {
            Confidence::Confirmed => (10, "It was proven."),
            Confidence::Firm => (5, "The evidence is strong, but not conclusive."),
            Confidence::Tentative => (-15, "The evidence is only tentative."),
        };
        emit(FactorKind::Proof, points, &|| reason.into());

        let (points, reason) = match place.exposure {
            Exposure::Internet => (10, "Its host is on the internet"),
            Exposure::Unknown => (5, "Its host's exposure is unknown"),
            Exposure::Internal => (0, "Its host has no public address"),
            Exposure::Gone => (-20, "Its host's name no longer resolves"),
        };
        let (discount, staging) = if place.is_staging { (5, ", and it is a staging site") } else { (0, "") };
        emit(FactorKind::Exposure, points - discount, &|| format!("{reason}{staging}."));

        // A target that was left at the default takes its application's importance.
        let of_target = place.importance.map(|importance| ("target", importance));
        let of_application =
            self.applications.get(brief.application).map(|it| ("application", it.importance));
        let chosen = of_target.filter(|(_, importance)| *importance != Importance::default());
        if let Some((whose, importance)) = chosen.or(of_application).or(of_target) {
            let points = match importance {
                Importance::Critical => 15,
                Importance::High => 8,
                Importance::Medium => 0,
                Importance::Low => -10,
            };
            emit(FactorKind::Importance, points, &|| format!("Its {whose}'s importance is {importance}."));
        }
        if let Some(rule) = chain {
            let points = if rule.severity == Severity::Critical { 15 } else { 10 };
            emit(FactorKind::Chain, points, &|| {
                format!("It is a link of a {} chain: {}.", rule.severity, rule.title)
            });
        }

        let age = TimeDelta::seconds(self.now.timestamp() - brief.opened_at);
        let is_overdue = self.policy.time_to_fix(severity).is_some_and(|time| age > time);
        let days = age.num_days().max(0);
        let late = if is_overdue { ", and is overdue" } else { "" };
        let points = (days / 10).min(5) as i32 + if is_overdue { 5 } else { 0 };
        if points > 0 {
            emit(FactorKind::Age, points, &|| format!("It has been open for {days} days{late}."));
        }

        if let Some(cve) = brief.cves.split_whitespace().find(|cve| self.threats.is_exploited(cve)) {
            emit(FactorKind::Kev, 30, &|| format!("CISA lists {cve} as exploited."));
        }
        let chances = brief.cves.split_whitespace().filter_map(|cve| Some((cve, self.threats.epss(cve)?)));
        if let Some((cve, chance)) = chances.max_by(|one, other| one.1.total_cmp(&other.1)) {
            let reason = || {
                format!("EPSS gives {cve} a {:.1}% chance of being exploited within 30 days.", chance * 100.0)
            };
            emit(FactorKind::Epss, (chance * 20.0).round() as i32, &reason);
        }
    }
}
