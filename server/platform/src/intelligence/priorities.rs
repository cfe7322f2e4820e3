//! What to fix first, and how far each fix would lower the risk.

use std::{cmp::Reverse, collections::HashMap};

use async_graphql::SimpleObject;
use parapet_scanner::{ChainRule, Risk, Severity, chains_among};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{
    Factor,
    factors::{OriginFacts, PriorityScorer},
    finding_briefs::{FindingBrief, FindingBriefs},
    origin_inventory::OriginInventory,
    require,
    threats::Threats,
};
use crate::{
    Actor, Page, PageRequest, Platform, Result,
    application_map::{self, Applications},
    detach::off_thread,
    findings::{self, Finding, TriagePolicy},
    page::Window,
};

/// An open finding, with the reasons for its rank.
#[derive(Debug, Clone, Serialize, ToSchema, SimpleObject)]
pub struct Priority {
    /// Its position in the list, starting at 1.
    pub rank: usize,
    /// The sum of its factors' points.
    pub score: i32,
    /// The parts of its score, each with its reason.
    pub factors: Vec<Factor>,
    /// What fixing it would do to the risk scores.
    pub risk: RiskEffect,
    /// The open finding that is ranked.
    pub finding: Finding,
}

/// What a fix would do to the risk scores, which run from 0 to 100.
#[derive(Debug, Clone, Copy, Serialize, ToSchema, SimpleObject)]
pub struct RiskEffect {
    /// The current risk score of the finding's origin.
    pub origin_now: u8,
    /// The origin's score with this finding fixed.
    pub origin_after: u8,
    /// The finding's share, in percent, of the weight behind the origin's score. A score falls little while more severe
    /// findings remain open.
    pub origin_share: u8,
    /// The score of all open findings in the organisation, or in the applications that the list is limited to.
    pub organisation_now: u8,
    /// The organisation's score with this finding and all higher-ranked findings fixed.
    pub organisation_after: u8,
}

struct Ranked {
    id: Uuid,
    factors: Vec<Factor>,
    risk: RiskEffect,
}

/// How many open findings count at each severity.
#[derive(Clone, Copy, Default)]
struct OpenCounts([u32; Severity::ALL.len()]);

impl OpenCounts {
    fn without(mut self, counted: Severity) -> Self {
        self.0[counted as usize] -= 1;
        self
    }

    fn score(self) -> u8 {
        let mut risk = Risk::default();
        Severity::ALL.iter().zip(self.0).for_each(|(severity, count)| risk.add(*severity, count));
        risk.score()
    }

    fn share(self, counted: Severity) -> u8 {
        let weights = Severity::ALL
            .iter()
            .zip(self.0)
            .map(|(it, count)| u64::from(Risk::weight(*it)) * u64::from(count));
        (u64::from(Risk::weight(counted)) * 100).div_ceil(weights.sum::<u64>().max(1)) as u8
    }
}

/// Lists open findings by score, highest first, and oldest first among equal scores. `info` findings are omitted.
pub async fn priorities(
    platform: &Platform,
    actor: &Actor,
    application: Option<&str>,
    page: &PageRequest,
) -> Result<Page<Priority>> {
    require(platform, actor)?;
    let window = page.window::<usize>()?;
    let org = actor.org;
    let scope = &application_map::narrow(platform, actor, application).await?;
    let (briefs, estate) =
        tokio::try_join!(FindingBriefs::of(platform, scope), OriginInventory::of(platform, scope))?;
    let threats = Threats::about(platform, briefs.cves().collect()).await?;
    let scale = PriorityScorer {
        now: platform.now(),
        policy: TriagePolicy::of(platform.db.read(), org).await?,
        threats,
        applications: Applications::of(platform.db.read(), org).await?,
    };
    let shown = window.clone();
    let ranked = off_thread(move || rank(&briefs.read()?, &estate, &scale, &shown)).await??;

    let mut findings =
        findings::with_ids(platform, org, ranked.iter().map(|(_, it)| it.id).collect()).await?;
    let priority = |(place, Ranked { id, factors, risk }): (usize, Ranked)| {
        let score = factors.iter().map(|factor| factor.points).sum();
        Some((place, Priority { rank: place + 1, score, factors, risk, finding: findings.remove(&id)? }))
    };
    window.page(ranked.into_iter().filter_map(priority).collect(), Ok)
}

fn rank(
    briefs: &[FindingBrief<'_>],
    estate: &OriginInventory,
    scale: &PriorityScorer,
    window: &Window<usize>,
) -> Result<Vec<(usize, Ranked)>> {
    let links: Vec<_> = briefs.iter().map(|brief| brief.link).collect();
    // Any finding of the same check on the same origin could serve as a chain's link, so all of them get its points.
    // Chains arrive most severe first, so each key keeps its most severe chain.
    let mut chained = HashMap::<_, &ChainRule>::new();
    for chain in chains_among(&links) {
        for link in chain.links.iter().map(|place| links[*place]) {
            chained.entry((link.origin, link.check)).or_insert(chain.rule);
        }
    }
    let mut origins = HashMap::new();
    let mut whole = OpenCounts::default();
    let mut scored = Vec::new();
    let chain_of = |brief: &FindingBrief<'_>| chained.get(&(brief.link.origin, brief.link.check)).copied();
    for (index, brief) in
        briefs.iter().enumerate().filter(|(_, it)| it.is_open && it.link.severity > Severity::Info)
    {
        let origin = brief.link.origin;
        let (place, counts) =
            origins.entry(origin).or_insert_with(|| (OriginFacts::of(estate, origin), OpenCounts::default()));
        counts.0[brief.counted as usize] += 1;
        whole.0[brief.counted as usize] += 1;
        let mut score = 0;
        scale.emit_factors(brief, *place, chain_of(brief), |_, points, _| score += points);
        scored.push((Reverse(score), index));
    }
    // `briefs` is sorted oldest first, so the index breaks ties by age.
    scored.sort_unstable();

    let left = scored.iter().scan(whole, |left, (_, index)| {
        *left = left.without(briefs[*index].counted);
        Some((&briefs[*index], *left))
    });
    let explain = |(rank, (brief, left)): (usize, (&FindingBrief<'_>, OpenCounts))| {
        let (place, counts) = origins[brief.link.origin];
        let mut factors = Vec::new();
        scale.emit_factors(brief, place, chain_of(brief), |factor, points, reason| {
            factors.push(Factor { factor, points, reason: reason() })
        });
        let risk = RiskEffect {
            origin_now: counts.score(),
            origin_after: counts.without(brief.counted).score(),
            origin_share: counts.share(brief.counted),
            organisation_now: whole.score(),
            organisation_after: left.score(),
        };
        Ok((rank, Ranked { id: brief.id()?, factors, risk }))
    };
    window.take_page_rows(left).into_iter().map(explain).collect()
}
