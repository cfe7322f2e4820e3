//! Shared components. Each returns an `AnyView`, which keeps types small and builds fast.

pub mod applications;
mod badge;
mod chain;
mod code;
mod confirm;
mod entries;
mod field;
mod file;
mod icon;
mod list_filter;
mod menu;
mod page;
mod prose;
mod repeated;
mod state;
mod submission;
pub mod text;

pub use badge::{Badge, SeverityBadge, SeverityTally, StatusBadge};
pub use chain::chain;
pub use code::Snippet;
pub use confirm::Confirm;
pub use entries::FormValues;
pub use field::{Checkbox, Choice, Field, Section, TextArea, date_field};
pub use file::{FileField, read_file};
pub use icon::{Brand, Icon};
pub use list_filter::{ListFilter, filtered_list};
pub use menu::Menu;
pub use page::{Card, PageHeader, Pager, Time, facts, pages, query_value, route_id, table, table_head, tabs};
pub use prose::prose;
pub use repeated::repeated;
pub use state::{Empty, Failure, Locked, Missing, Notice, Skeleton, Tone, for_analysts, plan_limit};
pub use submission::Submission;
