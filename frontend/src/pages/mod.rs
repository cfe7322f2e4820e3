//! One module for each area of the dashboard.
//!
//! A page's `<Title>` is always a literal: `leptos_meta` does not escape it on the server.

mod api_scan;
mod checks;
mod credentials;
#[cfg(feature = "ssr")]
pub mod entrance;
mod findings;
mod home;
mod keys;
mod members;
mod organisation;
mod playbooks;
#[cfg(feature = "ssr")]
pub mod redeem;
mod scan;
mod scans;
mod schedules;
mod sso;
#[cfg(feature = "ssr")]
pub mod sso_entrance;
mod targets;

use leptos::prelude::*;
use leptos_meta::Title;

pub use api_scan::ApiScan;
pub use checks::CheckList;
pub use findings::{FindingList, FindingPage, TriagePolicyPage};
pub use home::Home;
pub use keys::ApiKeys;
pub use members::Members;
pub use organisation::{AuditLog, OwnPassword, PlanAndData};
pub use playbooks::{EditPlaybook, ImportPlaybook, NewPlaybook, PlaybookList, PlaybookPage, RunPlaybook};
pub use scan::{DiffPage, ScanPage};
pub use scans::{NewScan, ScanList};
pub use schedules::SchedulePage;
pub use sso::SingleSignOn;
pub use targets::{EditTarget, NewTarget, TargetList, TargetPage};

use crate::ui::Missing;

#[component]
pub fn NotFound() -> AnyView {
    view! { <Title text="Not found" /> <Missing /> }.into_any()
}
