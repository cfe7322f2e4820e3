//! Each check's hits with its near misses beside them, and what holds for all checks.

mod configuration;
mod exposure;
mod files_and_redirects;
mod sql_injection;
mod transport;
mod xss;

use std::collections::HashSet;

use parapet_scanner::CHECKS;

#[test]
fn every_check_has_its_own_id_and_a_row_in_the_manual() {
    let manual = include_str!("../../../../../docs/scanning.md");
    assert_eq!(CHECKS.iter().map(|check| check.id).collect::<HashSet<_>>().len(), CHECKS.len());
    for check in CHECKS {
        assert!(manual.contains(&format!("| `{}` | {} |", check.id, check.cwe)), "{}", check.id);
    }
}
