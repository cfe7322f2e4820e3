//! The list of scans, and the form that starts one.

pub mod expectations;
pub mod launch;
pub mod limits;
mod list;
mod new;

pub use list::{ScanList, first_run};
pub use new::NewScan;
