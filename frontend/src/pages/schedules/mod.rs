//! Schedules: their table, the form that adds or changes one, and the page with its runs.

mod detail;
mod form;
mod list;
mod table;

pub use detail::SchedulePage;
pub use form::add_form;
pub use list::ScheduleList;
pub use table::card;
