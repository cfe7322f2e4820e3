//! Keeps the ticks in the list of findings true to what the user saw, while the list is refreshed.

use cynic::Id;
use leptos::prelude::*;

use crate::api::findings::FindingRow;

/// Unticks each finding that leaves the list or gets someone else's decision. Returns how many it has unticked since
/// the user last changed the selection.
pub fn untick_outdated(
    ids: RwSignal<Vec<Id>>,
    rows: Memo<Vec<FindingRow>>,
    own_versions: StoredValue<Vec<String>>,
) -> Memo<usize> {
    let unticked = RwSignal::new(0);
    let remaining = StoredValue::new(None);
    Effect::new(move |before: Option<Vec<FindingRow>>| {
        let (before, now) = (before.unwrap_or_default(), rows.get());
        let is_current = |id: &Id| {
            let [old, new] = [&before, &now].map(|rows| rows.iter().find(|row| row.id == *id));
            new.is_some_and(|new| {
                old.is_none_or(|old| has_same_decision(old, new))
                    || own_versions.read_value().contains(&new.version)
            })
        };
        let (current, outdated): (Vec<_>, Vec<_>) = ids.get_untracked().into_iter().partition(is_current);
        if !outdated.is_empty() {
            remaining.set_value(Some(current.clone()));
            unticked.update(|count| *count += outdated.len());
            ids.set(current);
        }
        now
    });
    Effect::new(move || {
        if Some(ids.get()) != remaining.write_value().take() {
            unticked.set(0);
        }
    });
    Memo::new(move |_| unticked.get())
}

fn has_same_decision(one: &FindingRow, other: &FindingRow) -> bool {
    one.decision() == other.decision() && one.severity_override == other.severity_override
}
