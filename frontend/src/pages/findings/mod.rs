//! Findings: the list, and each one with its proof.

mod detail;
mod entry;
mod filter;
mod history;
mod import;
mod import_list;
mod list;
mod policy;
mod proof;
mod retest;
mod rules;
mod selection;
mod table;
mod tickets;
mod ticks;
mod triage_form;

pub use detail::FindingPage;
pub use entry::{EditFinding, NewFinding};
pub use import::ImportPage;
pub use list::FindingList;
pub use policy::TriagePolicyPage;
pub use rules::TriageRules;
pub use table::FindingTable;
