//! The list of scans, and the form that starts one.

pub mod credentials;
mod list;
mod new;

pub use list::ScanList;
pub use new::NewScan;
