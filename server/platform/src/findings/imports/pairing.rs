//! Pairs the results of one rule in one file with the findings that earlier results became, although lines have moved.

use std::collections::{BTreeSet, HashMap};

/// A result, or a stored finding.
#[derive(Clone, Copy)]
pub(super) struct Spot<'a> {
    /// A digest of the code that it quotes.
    pub snippet: &'a str,
    pub line: i64,
    /// False for a finding that the tool's last file lacked.
    pub is_current: bool,
}

/// For each result, the index of its finding. The results must differ in their snippet or line.
pub(super) fn pair(results: &[Spot<'_>], stored: &[Spot<'_>]) -> Vec<Option<usize>> {
    let mut by_snippet = HashMap::<_, (Lines, Lines)>::new();
    for (index, spot) in results.iter().enumerate() {
        by_snippet.entry(spot.snippet).or_default().0.insert((spot.line, index));
    }
    for (index, spot) in stored.iter().enumerate() {
        by_snippet.entry(spot.snippet).or_default().1.insert((spot.line, index));
    }
    let mut pairs = vec![None; results.len()];
    let mut other_results = Lines::new();
    let mut other_stored = Lines::new();
    for (mut results, all) in by_snippet.into_values() {
        let (mut current, mut former): (Lines, Lines) =
            all.into_iter().partition(|(_, index)| stored[*index].is_current);
        if current.len() == results.len() {
            // Code that moves keeps its order.
            results
                .into_iter()
                .zip(current)
                .for_each(|((_, result), (_, finding))| pairs[result] = Some(finding));
            continue;
        }
        for max_distance in [0, u64::MAX] {
            pair_nearest(&mut results, &mut current, max_distance, &mut pairs);
            pair_nearest(&mut results, &mut former, max_distance, &mut pairs);
        }
        other_results.extend(results);
        other_stored.extend(current);
    }
    // Other code on the same line was edited in place. Other code elsewhere must not inherit a decision.
    pair_nearest(&mut other_results, &mut other_stored, 0, &mut pairs);
    pairs
}

/// Each line with the index of what is on it.
type Lines = BTreeSet<(i64, usize)>;

/// Removes what it pairs from both sets.
fn pair_nearest(results: &mut Lines, stored: &mut Lines, max_distance: u64, pairs: &mut [Option<usize>]) {
    let mut candidates = Vec::new();
    for &result @ (line, _) in results.iter() {
        let around =
            stored.range(..(line, 0)).next_back().into_iter().chain(stored.range((line, 0)..).next());
        candidates.extend(around.map(|&finding| (finding.0.abs_diff(line), result, finding)));
    }
    candidates.sort_unstable();
    for (_, result, finding) in candidates.into_iter().take_while(|(distance, ..)| *distance <= max_distance)
    {
        if results.contains(&result) && stored.remove(&finding) {
            results.remove(&result);
            pairs[result.1] = Some(finding.1);
        }
    }
    // All of a file's code can move further than the gaps between its results.
    if max_distance > 0 {
        let rest: Vec<_> = results.iter().copied().zip(stored.iter().copied()).collect();
        for (result, finding) in rest {
            results.remove(&result);
            stored.remove(&finding);
            pairs[result.1] = Some(finding.1);
        }
    }
}

#[cfg(test)]
mod tests {

    use super::*;

    fn spots(all: &[(&'static str, i64)]) -> Vec<Spot<'static>> {
        all.iter().map(|&(snippet, line)| Spot { snippet, line, is_current: true }).collect()
    }

    #[test]
    fn results_that_all_move_keep_their_order() {
        assert_eq!(pair(&spots(&[("", 11), ("", 12)]), &spots(&[("", 10), ("", 11)])), [Some(0), Some(1)]);
    }

    #[test]
    fn a_result_follows_its_code() {
        assert_eq!(
            pair(&spots(&[("b", 10), ("a", 90)]), &spots(&[("a", 10), ("b", 20)])),
            [Some(1), Some(0)]
        );
    }

    #[test]
    fn the_nearest_result_keeps_the_finding() {
        assert_eq!(pair(&spots(&[("", 3), ("", 41)]), &spots(&[("", 40)])), [None, Some(0)]);
        assert_eq!(pair(&spots(&[("", 38)]), &spots(&[("", 3), ("", 40)])), [Some(1)]);
    }

    #[test]
    fn other_code_is_another_finding_unless_it_is_on_the_same_line() {
        assert_eq!(pair(&spots(&[("c", 10), ("d", 21)]), &spots(&[("a", 10), ("b", 20)])), [Some(0), None]);
    }
}
