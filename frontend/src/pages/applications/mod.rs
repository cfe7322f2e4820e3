//! Applications: the list, each one's page, and the form that adds or changes one.

mod detail;
mod form;
mod list;

pub use detail::ApplicationPage;
pub use form::{EditApplication, NewApplication};
pub use list::ApplicationList;
