//! Parapet's use cases, each implemented once.
//!
//! REST, GraphQL and the command line call the same functions here. Role, scope, plan and quota are
//! decided in this crate and never in a transport. A tenant's operation takes an [`Actor`], and each of
//! its queries is bound to that actor's organisation.

pub mod api_scans;
pub mod applications;
pub mod asm;
pub mod auth;
pub mod callbacks;
pub mod checks;
pub mod compliance;
pub mod dashboard;
pub mod events;
pub mod feeds;
pub mod findings;
pub mod gate;
pub mod intelligence;
pub mod invitations;
pub mod judgement;
pub mod login_tests;
pub mod operations;
pub mod orgs;
#[doc(hidden)]
pub mod parsers;
pub mod plans;
pub mod playbooks;
pub mod reports;
pub mod scan_records;
pub mod scans;
pub mod schedules;
pub mod sso;
pub mod targets;
pub mod triggers;
pub mod worker;
pub mod workflows;

mod actor;
mod application_map;
mod audit;
mod clock;
mod detach;
mod error;
mod hidden_urls;
mod input;
mod jobs;
mod mail;
mod page;
mod platform;
mod resources;
mod shares;
mod store;
mod tallies;
mod vault;
mod version;

pub use actor::{Actor, OrgId, Role, Scope};
pub use application_map::ApplicationRef;
pub use clock::{Clock, ManualClock, SystemClock};
pub use detach::detach;
pub use error::{Error, ErrorKind, FieldError, Result, SsoError};
pub use input::Email;
pub use mail::Mailer;
pub use page::{DEFAULT_LIMIT, MAX_LIMIT, Page, PageRequest};
pub use platform::{Config, OpenError, Platform};
pub use shares::Share;
pub use store::{DatabaseLocation, as_request, dry_run};
pub use version::{IfMatch, Versioned};
