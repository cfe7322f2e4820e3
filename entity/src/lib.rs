//! The rows of Parapet's database, and the types of their columns. No client ever sees a row.
//!
//! A column is a plain value, an enum that is stored as text, or typed JSON. The exception is a document that belongs
//! to one feature of the platform, such as a playbook's definition: it is a string here, and that feature parses it.

pub mod access_matrix;
pub mod api_key;
pub mod api_surface;
pub mod application;
pub mod asset;
pub mod asset_change;
pub mod audit_entry;
pub mod callback;
pub mod check_evidence;
pub mod coverage_entry;
pub mod day_tally;
pub mod delivery;
pub mod delivery_lane;
pub mod domain;
pub mod domain_run;
pub mod feed;
pub mod finding;
pub mod finding_event;
pub mod finding_issue;
pub mod finding_source;
pub mod gate_policy;
pub mod gate_run;
pub mod host_lead;
pub mod import;
pub mod import_change;
pub mod invitation;
pub mod journal_entry;
pub mod milestone;
pub mod normal_reach;
pub mod occurrence;
pub mod organisation;
pub mod origin_tally;
pub mod ownership_token;
pub mod password_reset;
pub mod playbook;
pub mod provenance;
pub mod quota_day;
pub mod report_schedule;
pub mod scan;
pub mod scan_description;
pub mod scan_event;
pub mod schedule;
pub mod schedule_firing;
pub mod session;
pub mod sso_attempt;
pub mod sso_domain;
pub mod sso_identity;
pub mod sso_provider;
pub mod sso_removal;
pub mod target;
pub mod target_proof;
pub mod threat;
pub mod triage_policy;
pub mod triage_rule;
pub mod trigger;
pub mod trigger_action;
pub mod trigger_event;
pub mod user;

mod columns;
mod tenant;

use self::tenant::{scoped_to_applications, scoped_to_tenant};
pub use self::{
    columns::{Json, LazyJson, SeverityRank},
    tenant::{AllTenants, ApplicationScope, QueryScope, Tenant, Within},
};
