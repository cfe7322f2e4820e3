//! Decides what a file changes, without changing anything.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashSet},
};

use parapet_reports::{
    FindingStatus,
    import::{Import, Source},
};
use sea_orm::ConnectionTrait;
use uuid::Uuid;

use super::{
    ImportChange, ImportChangeKind, ImportCounts, ImportOptions,
    destination::Destination,
    matcher::{Matcher, Placed, Step},
    stored::{self, Stored},
};
use crate::{
    Actor, Result,
    application_map::ApplicationMap,
    detach::off_thread,
    findings::{is_editable, match_key},
};

/// Of each kind of change.
const MAX_LISTED: usize = 50;

pub(super) struct Plan {
    /// One for each of the file's runs.
    pub destinations: Vec<Destination>,
    /// One for each of the file's results.
    pub entries: Vec<Entry>,
    pub missing: Vec<Missing>,
    pub counts: ImportCounts,
    pub changes: Vec<ImportChange>,
    /// Whether it adds a finding as accepted.
    pub accepts_risks: bool,
}

pub(super) struct Entry {
    pub step: Step,
    pub application: Option<Uuid>,
    pub match_key: String,
}

/// A finding that a tool no longer reports.
pub(super) struct Missing {
    pub id: Uuid,
    pub tool: String,
    /// False if something else still reports it, or it is not open or accepted.
    pub closes: bool,
}

impl Plan {
    /// Takes the file's outlines.
    pub async fn make(
        db: &impl ConnectionTrait,
        actor: &Actor,
        file: &mut Import,
        options: &ImportOptions,
    ) -> Result<Self> {
        let map = ApplicationMap::of(db, actor.org).await?;
        let destinations = Destination::of(db, actor, &map, &file.runs, options).await?;
        let outlines = std::mem::take(&mut file.outlines);
        let places = destinations.clone();
        let results = off_thread(move || {
            let first_runs: Vec<_> = places
                .iter()
                .map(|own| places.iter().position(|it| it.continues(own)).unwrap_or(0))
                .collect();
            let placed = outlines.into_iter().map(|found| Placed {
                run: first_runs[found.run],
                application: places[found.run].application.or_else(|| map.of_url(&found.finding.url)),
                match_key: match_key::of(&(&found.finding).into(), &found.identifiers),
                found,
            });
            placed.collect::<Vec<_>>()
        })
        .await?;
        let identities = results.iter().flat_map(|it| it.found.fingerprints()).collect();
        let own = results.iter().filter(|it| it.found.is_own).flat_map(|it| &it.found.aliases).collect();
        let match_keys = results.iter().map(|it| &*it.match_key).collect();
        let origins = results.iter().map(|it| it.found.origin.clone().unwrap_or_default()).collect();
        let matcher = Matcher {
            source: file.source,
            scope: actor.scope.clone(),
            destinations: destinations.clone(),
            by_identity: stored::with_keys(db, actor.org, identities).await?,
            by_match_key: match_key::find(db, actor.org, match_keys, origins).await?,
            own: stored::fingerprints_in(db, &actor.scope, own).await?,
        };
        let (steps, results) = off_thread(move || (matcher.steps(&results), results)).await?;
        let counts = ImportCounts { skipped: file.skipped, ..ImportCounts::default() };
        let mut plan = Self {
            destinations,
            entries: Vec::new(),
            missing: Vec::new(),
            counts,
            changes: Vec::new(),
            accepts_risks: false,
        };
        let mut reported = HashSet::new();
        for (step, result) in steps.into_iter().zip(results) {
            if let Step::Add { id, .. } | Step::Update { id, .. } | Step::Merge { id } = step
                && result.found.status != FindingStatus::Fixed
            {
                reported.insert((id, plan.destinations[result.run].run.tool.clone()));
            }
            plan.add(step, result);
        }
        if options.close_missing {
            plan.find_missing(db, actor, file.source, reported).await?;
        }
        plan.shorten_changes();
        Ok(plan)
    }

    /// The application of the file's first run.
    pub fn application(&self) -> Option<Uuid> {
        self.destinations.first()?.application
    }

    fn add(&mut self, step: Step, Placed { found, application, match_key, .. }: Placed) {
        let kind = match step {
            Step::Add { .. } => Some(ImportChangeKind::Added),
            Step::Merge { .. } => Some(ImportChangeKind::Merged),
            Step::Update { reopens, .. } => reopens.then_some(ImportChangeKind::Reopened),
            Step::Skip => None,
        };
        let is_new = kind == Some(ImportChangeKind::Added);
        self.counts.added += usize::from(is_new);
        self.counts.known += usize::from(!is_new);
        self.counts.merged += usize::from(kind == Some(ImportChangeKind::Merged));
        self.counts.reopened += usize::from(kind == Some(ImportChangeKind::Reopened));
        self.accepts_risks |= is_new && found.status == FindingStatus::Accepted;
        let parapet_scanner::Finding { title, severity, url, .. } = found.finding;
        self.changes.extend(kind.map(|kind| ImportChange { kind, title, severity, url }));
        self.entries.push(Entry { step, application, match_key });
    }

    async fn find_missing(
        &mut self,
        db: &impl ConnectionTrait,
        actor: &Actor,
        source: Source,
        reported: HashSet<(Uuid, String)>,
    ) -> Result<()> {
        let mut missing = BTreeMap::new();
        for destination in &self.destinations {
            let earlier = stored::reported_at(db, actor.org, source, destination)
                .await?
                .into_iter()
                .filter(|it| actor.scope.includes(it.application_id));
            missing.extend(
                earlier
                    .map(|it| ((it.finding_id, it.tool.clone()), it))
                    .filter(|(key, _)| !reported.contains(key)),
            );
        }
        let still_reported: HashSet<_> = reported.into_iter().map(|(id, _)| id).collect();
        let mut ids: Vec<_> = missing.keys().map(|(id, _)| *id).collect();
        ids.dedup();
        let mut reporters = stored::reporters(db, actor.org, &ids).await?;
        for Stored { finding_id: id, tool, finding_source, status, title, severity, url, .. } in
            missing.into_values()
        {
            let others = reporters.entry(id).or_default();
            *others = others.saturating_sub(1);
            // Only a scan can show that a scan's finding is gone, and only a person that an entered one is.
            let is_imported = is_editable(finding_source) && finding_source != Source::Manual;
            let closes = *others == 0
                && is_imported
                && !still_reported.contains(&id)
                && matches!(status, FindingStatus::Open | FindingStatus::Accepted);
            self.counts.fixed += usize::from(closes);
            self.changes.extend(closes.then_some(ImportChange {
                kind: ImportChangeKind::Fixed,
                title,
                severity: severity.0,
                url,
            }));
            self.missing.push(Missing { id, tool, closes });
        }
        Ok(())
    }

    fn shorten_changes(&mut self) {
        self.changes.sort_by_key(|change| (change.kind as u8, Reverse(change.severity)));
        let kinds = self.changes.chunk_by(|one, next| one.kind == next.kind);
        self.changes = kinds.flat_map(|changes| changes.iter().take(MAX_LISTED)).cloned().collect();
    }
}
