//! Shared components. Each returns an `AnyView`, which keeps types small and builds fast.

pub mod applications;
mod badge;
mod chain;
mod code;
mod confirm;
mod draft;
mod entries;
mod field;
mod file;
mod icon;
mod list_filter;
pub mod members;
mod menu;
mod page;
pub mod playbooks;
mod prose;
mod repeated;
mod state;
mod submission;
mod target_field;
pub mod text;
mod time;

pub use badge::{Badge, SeverityBadge, SeverityTally, StatusBadge};
pub use chain::chain;
pub use code::Snippet;
pub use confirm::Confirm;
pub use entries::FormValues;
pub use field::{Checkbox, Choice, Field, Section, TextArea, date_field, search_field};
pub use file::{FileField, read_file};
pub use icon::{Brand, Icon};
pub use list_filter::{ListFilter, filtered_list};
pub use menu::Menu;
pub use page::{
    Card, PageHeader, Pager, facts, pages, query_value, rebuilt, route_id, search_form, table, table_head,
    tabs,
};
pub use prose::prose;
pub use repeated::repeated;
pub use state::{Empty, Failure, Locked, Missing, Notice, Skeleton, Tone, for_analysts, plan_limit};
pub use submission::Submission;
pub use target_field::TargetField;
pub use time::{Time, end_of_period, has_passed, last_day};
