//! Finds the stored finding, if any, that each result of a file is.

use std::collections::{BTreeMap, HashMap, HashSet};

use parapet_entity::{ApplicationScope, finding::Tool};
use parapet_reports::{
    FindingStatus,
    import::{Imported, Source, selectors},
};
use parapet_scanner::digest;
use url::Url;
use uuid::Uuid;

use super::{
    destination::Destination,
    pairing::{Spot, pair},
    stored::Stored,
};
use crate::findings::{match_key::Similar, tools_of};

/// A result, with where it belongs.
pub(super) struct Placed {
    pub found: Imported,
    /// The first of the runs that its own run continues.
    pub run: usize,
    pub application: Option<Uuid>,
    pub match_key: String,
}

/// What to do with a result.
#[derive(Clone, PartialEq)]
pub(super) enum Step {
    Add {
        id: Uuid,
        fingerprint: String,
    },
    /// The tool has reported this finding before.
    Update {
        id: Uuid,
        reopens: bool,
    },
    /// Only other tools have.
    Merge {
        id: Uuid,
    },
    /// The file has it twice, or it is Parapet's own report of a finding that is here.
    Skip,
}

pub(super) struct Matcher {
    pub source: Source,
    pub scope: ApplicationScope,
    pub destinations: Vec<Destination>,
    pub by_identity: HashMap<String, Vec<Stored>>,
    pub by_match_key: HashMap<String, Vec<Similar>>,
    /// The fingerprints in a file of Parapet's own that findings here have.
    pub own: HashSet<String>,
}

/// The steps so far for one run. No two of its results can be one finding.
struct Decided<'a> {
    results: &'a [Placed],
    steps: BTreeMap<usize, Step>,
    taken: HashSet<Uuid>,
}

impl Matcher {
    /// One step for each result.
    pub fn steps(mut self, results: &[Placed]) -> Vec<Step> {
        let mut runs = BTreeMap::<_, Vec<_>>::new();
        (0..results.len()).for_each(|index| runs.entry(results[index].run).or_default().push(index));
        let mut steps = BTreeMap::new();
        let mut fingerprints = Fingerprints::of(&self.by_identity);
        for indices in runs.into_values() {
            let mut decided = Decided { results, steps: BTreeMap::new(), taken: HashSet::new() };
            self.by_identity(&indices, &mut decided);
            self.by_former_identity(&indices, &mut decided);
            for index in indices {
                let result = &results[index];
                let step =
                    decided.steps.remove(&index).or_else(|| self.by_other_tools(result, &mut decided.taken));
                let step = step.unwrap_or_else(|| {
                    let id = Uuid::now_v7();
                    self.remember(id, result);
                    Step::Add { id, fingerprint: fingerprints.next(result, &self.destinations[result.run]) }
                });
                steps.insert(index, step);
            }
        }
        steps.into_values().collect()
    }

    fn by_identity(&self, indices: &[usize], decided: &mut Decided<'_>) {
        let mut groups = BTreeMap::<_, Vec<usize>>::new();
        let mut seen = HashSet::new();
        for &index in indices {
            let Placed { found, application, .. } = &decided.results[index];
            let key = (&found.finding.fingerprint, *application);
            let spot = spot_of(found);
            let is_own = found.is_own && found.aliases.iter().any(|alias| self.own.contains(alias));
            if is_own || !seen.insert((key, spot.snippet, spot.line)) {
                decided.steps.insert(index, Step::Skip);
            } else {
                groups.entry(key).or_default().push(index);
            }
        }
        for ((key, _), group) in groups {
            let first = &decided.results[group[0]];
            let tool = &self.destinations[first.run].run.tool;
            let mut stored: Vec<_> = self.reports(key, first).filter(|it| it.snippet.is_some()).collect();
            // What belongs to no application yet is taken only if the application has nothing of its own.
            if stored.iter().any(|it| it.application_id == first.application) {
                stored.retain(|it| it.application_id == first.application);
            }
            stored.sort_by_key(|it| (it.finding_id, it.tool != *tool));
            stored.dedup_by_key(|it| it.finding_id);
            let results: Vec<_> = group.iter().map(|index| spot_of(&decided.results[*index].found)).collect();
            let spots: Vec<_> = stored
                .iter()
                .map(|it| Spot {
                    snippet: it.snippet.as_deref().unwrap_or_default(),
                    line: it.line.unwrap_or(0),
                    is_current: it.is_reported,
                })
                .collect();
            for (index, paired) in group.into_iter().zip(pair(&results, &spots)) {
                if let Some(paired) = paired {
                    decided.update(index, stored[paired]);
                }
            }
        }
    }

    /// Format version 1 made one finding of results that are now told apart. The result at its URL gets it.
    fn by_former_identity(&self, indices: &[usize], decided: &mut Decided<'_>) {
        for is_exact in [true, false] {
            for &index in indices {
                let result = &decided.results[index];
                let found = &result.found.finding;
                let query = |url: &str| {
                    Url::parse(url)
                        .ok()
                        .filter(Url::has_host)
                        .map(|url| selectors(&url, found.parameter.as_deref()))
                };
                let fits = |it: &&Stored| {
                    let is_at = if is_exact {
                        it.url == found.url
                    } else {
                        query(&it.url).is_none_or(|own| Some(own) == query(&found.url))
                    };
                    it.snippet.is_none() && !decided.taken.contains(&it.finding_id) && is_at
                };
                let stored = result.found.fingerprints().flat_map(|key| self.reports(key, result)).find(fits);
                if let Some(stored) = stored.filter(|_| !decided.steps.contains_key(&index)) {
                    decided.update(index, stored);
                }
            }
        }
    }

    fn by_other_tools(&self, result: &Placed, taken: &mut HashSet<Uuid>) -> Option<Step> {
        let own = Tool { source: self.source, tool: self.destinations[result.run].run.tool.clone() };
        let can_join = |it: &&Similar| {
            // A decision on a lesser result must not silence a worse one.
            let is_decided_lower =
                it.status != FindingStatus::Open && it.severity.0 < result.found.finding.severity;
            it.status != FindingStatus::Fixed
                && !is_decided_lower
                && !taken.contains(&it.id)
                && self.is_here(result, it.application_id, it.repository.as_deref())
                && !tools_of(it.source, &it.check_id, &it.tools).contains(&own)
        };
        let similar = self
            .by_match_key
            .get(&result.match_key)
            .filter(|_| result.found.status == FindingStatus::Open)?;
        let id = similar.iter().find(can_join)?.id;
        taken.insert(id);
        Some(Step::Merge { id })
    }

    /// Lets another tool's run in the same file join a new finding.
    fn remember(&mut self, id: Uuid, result: &Placed) {
        if self.destinations.len() > 1 && !result.match_key.is_empty() {
            let destination = &self.destinations[result.run];
            let tool = Tool { source: self.source, tool: destination.run.tool.clone() };
            let similar =
                Similar::new(id, tool, &result.found, result.application, destination.repository.clone());
            self.by_match_key.entry(result.match_key.clone()).or_default().push(similar);
        }
    }

    fn reports(&self, key: &str, result: &Placed) -> impl Iterator<Item = &Stored> {
        let is_here = |it: &&Stored| {
            // Someone may have moved it to another application.
            let began_here = || {
                it.fingerprint == fingerprint(result, &self.destinations[result.run], 0)
                    && self.scope.includes(it.application_id)
            };
            self.is_here(result, it.application_id, it.repository.as_deref()) || began_here()
        };
        self.by_identity.get(key).into_iter().flatten().filter(is_here).collect::<Vec<_>>().into_iter()
    }

    /// Whether a finding in this application and repository can be the result.
    fn is_here(&self, result: &Placed, application: Option<Uuid>, repository: Option<&str>) -> bool {
        let destination = &self.destinations[result.run];
        let is_web = result.found.origin.is_some();
        self.scope.includes(application)
            && match destination.has_repository(repository).filter(|_| !is_web) {
                Some(is_same) => is_same,
                None if application.is_none() || application == result.application => true,
                None => result.application.is_none() && (is_web || destination.repository.is_none()),
            }
    }
}

impl Decided<'_> {
    fn update(&mut self, index: usize, stored: &Stored) {
        let found = &self.results[index].found;
        // An export that was made before someone closed the finding does not show that it is back.
        let is_stale = stored.is_reported && found.found_at.is_some_and(|at| Some(at) < stored.fixed_at);
        let reopens =
            stored.status == FindingStatus::Fixed && found.status == FindingStatus::Open && !is_stale;
        self.taken.insert(stored.finding_id);
        self.steps.insert(index, Step::Update { id: stored.finding_id, reopens });
    }
}

/// A line in a web response says nothing about where a vulnerability is.
pub(super) fn spot_of(found: &Imported) -> Spot<'_> {
    match found.origin {
        Some(_) => Spot { snippet: "", line: 0, is_current: true },
        None => Spot { snippet: &found.snippet, line: found.line.unwrap_or(0).into(), is_current: true },
    }
}

fn fingerprint(result: &Placed, destination: &Destination, number: usize) -> String {
    let application = result.application.unwrap_or_default().to_string();
    digest(&[
        &result.found.finding.fingerprint,
        &application,
        destination.repository.as_deref().unwrap_or_default(),
        &number.to_string(),
    ])
}

/// Gives out the fingerprints of new findings. Two servers that import one file at once give out the same ones.
struct Fingerprints {
    taken: HashSet<String>,
    numbers: HashMap<String, usize>,
}

impl Fingerprints {
    fn of(stored: &HashMap<String, Vec<Stored>>) -> Self {
        Self {
            taken: stored.values().flatten().map(|it| it.fingerprint.clone()).collect(),
            numbers: HashMap::new(),
        }
    }

    fn next(&mut self, result: &Placed, destination: &Destination) -> String {
        let number = self.numbers.entry(fingerprint(result, destination, 0)).or_default();
        loop {
            let next = fingerprint(result, destination, *number);
            *number += 1;
            if !self.taken.contains(&next) {
                return next;
            }
        }
    }
}
