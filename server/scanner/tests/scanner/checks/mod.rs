//! Each check's hits with its near misses beside them, and what holds for all checks.

pub mod bench;
mod configuration;
mod contract;
mod databases;
mod exposure;
mod files_and_redirects;
mod harmless;
pub mod interpreters;
mod mentions;
mod servers;
mod sql_injection;
mod transport;
mod xss;

use std::collections::HashSet;

use parapet_scanner::CHECKS;

#[test]
fn every_check_has_its_own_id_and_an_example() {
    assert_eq!(CHECKS.iter().map(|check| check.id).collect::<HashSet<_>>().len(), CHECKS.len());
    for check in CHECKS {
        assert!(check.example.iter().any(|line| !line.trim().is_empty()), "{}", check.id);
    }
}
