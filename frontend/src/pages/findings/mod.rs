//! Findings: the list, and each one with its proof.

mod detail;
mod list;
mod proof;
mod table;

pub use detail::FindingPage;
pub use list::FindingList;
pub use table::FindingTable;
