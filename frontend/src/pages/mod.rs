//! One module for each area of the dashboard.
//!
//! A page's `<Title>` is always a literal: `leptos_meta` does not escape it on the server.

mod advice;
mod api_scan;
mod applications;
mod asm;
mod checks;
mod compliance;
mod credentials;
mod findings;
mod gate;
mod home;
mod intelligence;
mod keys;
mod members;
mod organisation;
mod playbooks;
#[cfg(feature = "ssr")]
pub mod redeem;
mod reports;
mod scan;
mod scans;
mod schedules;
#[cfg(feature = "ssr")]
pub mod sign_in;
mod sso;
#[cfg(feature = "ssr")]
pub mod sso_sign_in;
mod targets;
mod triggers;

use leptos::prelude::*;
use leptos_meta::Title;

pub use api_scan::ApiScan;
pub use applications::{ApplicationList, ApplicationPage, EditApplication, NewApplication};
pub use asm::{AssetList, AssetPage, ChangeList, DomainList, DomainPage};
pub use checks::CheckList;
pub use compliance::{CompliancePage, FrameworkPage};
pub use findings::{
    EditFinding, FindingList, FindingPage, ImportPage, NewFinding, TriagePolicyPage, TriageRules,
};
pub use gate::GatePage;
pub use home::Home;
pub use intelligence::{AttackChains, Components, Correlations, Priorities};
pub use keys::ApiKeys;
pub use members::Members;
pub use organisation::{AuditLog, OwnPassword, PlanAndData, Settings};
pub use playbooks::{EditPlaybook, ImportPlaybook, NewPlaybook, PlaybookList, PlaybookPage, RunPlaybook};
pub use reports::ReportList;
pub use scan::{DiffPage, JournalPage, LedgerPage, ScanPage};
pub use scans::{NewScan, ScanList};
pub use schedules::{ScheduleList, SchedulePage};
pub use sso::SingleSignOn;
pub use targets::{EditTarget, NewTarget, TargetList, TargetPage};
pub use triggers::{EditTrigger, NewTrigger, TriggerList, TriggerPage};

use crate::ui::Missing;

#[component]
pub fn NotFound() -> AnyView {
    view! { <Title text="Not found" /> <Missing /> }.into_any()
}
