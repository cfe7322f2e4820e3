//! The GraphQL client. Each operation is a Rust type that cynic checks against `server/schema.graphql`.

pub mod access;
pub mod account;
pub mod api_scans;
pub mod applications;
pub mod assets;
pub mod checks;
pub mod coverage;
pub mod credentials;
pub mod dashboard;
pub mod diff;
pub mod domains;
mod error;
pub mod events;
pub mod findings;
pub mod gate;
mod http;
pub mod imports;
pub mod intelligence;
pub mod journal;
pub mod keys;
mod live;
mod load;
pub mod members;
pub mod organisation;
pub mod playbooks;
pub mod report;
pub mod reports;
mod response;
pub mod scans;
pub mod schedules;
pub mod site_tree;
mod socket;
pub mod sso;
pub mod targets;
pub mod triage;
pub mod triage_rules;
pub mod triggers;
mod viewer;

pub use error::ApiError;
pub use http::{Prepared, dry_run, send};
pub use live::{Live, PollRate, keep_current};
pub use load::{
    load, load_again, load_every_page, load_every_page_quietly, load_or, load_quietly, load_result,
    reload_with, reloader,
};
pub use response::{RenderHost, provide_page_queries};
pub use socket::{SocketState, follow_scan};
pub use viewer::Viewer;

#[cynic::schema("parapet")]
mod schema {}

pub type DateTime = chrono::DateTime<chrono::Utc>;
cynic::impl_scalar!(DateTime, schema::DateTime);
cynic::impl_scalar!(chrono::NaiveDate, schema::NaiveDate);

#[derive(cynic::QueryFragment, Clone, PartialEq)]
pub struct PageInfo {
    pub has_next_page: bool,
    pub end_cursor: Option<String>,
}

impl PageInfo {
    /// The cursor of the following page, if there is one.
    pub fn next(&self) -> Option<String> {
        self.end_cursor.clone().filter(|_| self.has_next_page)
    }
}

/// The variables of a list that has no filter.
#[derive(cynic::QueryVariables)]
pub struct PageVariables {
    pub after: Option<String>,
}

/// The variables of a list that can be narrowed to an application.
#[derive(cynic::QueryVariables)]
pub struct ApplicationPageVariables {
    pub after: Option<String>,
    pub application: Option<String>,
}

/// The variables of an operation on one object.
#[derive(cynic::QueryVariables)]
pub struct IdVariables {
    pub id: cynic::Id,
}

/// One object, and a page of a list that belongs to it.
#[derive(cynic::QueryVariables)]
pub struct PagedVariables {
    pub id: cynic::Id,
    pub after: Option<String>,
}
