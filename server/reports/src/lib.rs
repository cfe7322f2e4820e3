//! Export and import of results: a scan's report in every format, the compliance mappings, and readers of other
//! tools' findings. It has no database or tenants, so the server and the command line share it.
//!
//! A [`Report`] is written in a [`Format`]. The PDF and the HTML file are two renderings of one `document`.

pub mod compliance;
pub mod import;
pub mod journal;
pub mod markdown;
pub mod portfolio;
pub mod sheet;

mod document;
mod formats;
mod html;
mod pdf;
mod report;

pub use formats::Format;
pub use report::{FindingInReport, FindingStatus, Gap, ReachStatus, Report, Summary, UnseenFinding};

/// A report could not be written. This is always a bug in Parapet, never a fault in the input.
#[derive(Debug, thiserror::Error)]
#[error("the report could not be written: {0}")]
pub struct WriteError(String);

impl WriteError {
    fn of(cause: impl std::fmt::Debug) -> Self {
        Self(format!("{cause:?}"))
    }
}

type Written = Result<Vec<u8>, WriteError>;

const VERSION: &str = env!("CARGO_PKG_VERSION");
