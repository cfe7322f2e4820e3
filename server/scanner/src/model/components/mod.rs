//! What an application is built with, and the advisories that are known for it.

mod advisories;
mod cvss;
mod formats;
mod recognise;
mod technology;
mod version;

pub use advisories::Advisories;
pub use formats::FeedError;
pub(crate) use recognise::recognise;
pub use technology::{AdvisoryMatch, Technology};
