//! Schedules: their table, the form that adds or changes one, and the page with its runs.

mod detail;
mod form;
mod table;

pub use detail::SchedulePage;
pub use form::add_form;
pub use table::card;
