//! Finds attack chains among all of an organisation's findings, with the rules that a scan applies to its own.

use parapet_scanner::{AttackChain, chains_among};
use uuid::Uuid;

use super::{finding_briefs::FindingBriefs, require};
use crate::{
    Actor, Page, PageRequest, Platform, Result, application_map, detach::off_thread, findings, store,
};

/// Lists attack chains, most severe first. An accepted finding can still be a link in a chain.
pub async fn attack_chains(
    platform: &Platform,
    actor: &Actor,
    application: Option<&str>,
    page: &PageRequest,
) -> Result<Page<AttackChain>> {
    require(platform, actor)?;
    let window = page.window::<usize>()?;
    let scope = &application_map::narrow(platform, actor, application).await?;
    let briefs = FindingBriefs::of(platform, scope).await?;
    let shown = window.clone();
    let inference = off_thread(move || {
        let briefs = briefs.read()?;
        let links: Vec<_> = briefs.iter().map(|brief| brief.link).collect();
        let name = |place: usize| (briefs[place].id().unwrap_or_default().to_string(), String::new());
        let chains = shown.take_page_rows(chains_among(&links)).into_iter();
        Ok::<Vec<_>, crate::Error>(
            chains.map(|(place, chain)| (place, chain.to_attack_chain(&links, name))).collect(),
        )
    });
    let mut chains = inference.await??;
    // Titles are loaded last, and only for the findings on this page.
    let mut steps: Vec<_> = chains.iter_mut().flat_map(|(_, chain)| &mut chain.steps).collect();
    let ids = steps.iter().map(|step| store::parse(&step.finding_id)).collect::<Result<Vec<Uuid>>>()?;
    let findings = findings::with_ids(platform, actor.org, ids.clone()).await?;
    for (step, id) in steps.iter_mut().zip(ids) {
        step.title = findings.get(&id).map(|it| it.details.title.clone()).unwrap_or_default();
    }
    window.page(chains, Ok)
}
