//! Targets: their list, the form that adds or changes one, and the page on which one is proven.

mod access_proxy;
mod detail;
mod form;
mod list;
mod ownership;

pub use detail::TargetPage;
pub use form::{EditTarget, NewTarget};
pub use list::TargetList;
pub use ownership::badge as proof_badge;
