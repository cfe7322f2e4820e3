//! Scans: starting one, reading it and following its event log. `workflows` ends them.

mod access;
mod added_findings;
mod deployment_wait;
mod diff;
mod events;
mod journal;
mod ledger;
mod manage;
mod prepared_request;
mod reach;
mod read;
mod retest;
mod site_tree;
mod start;
mod stored;
mod tail;
mod watch;

pub(crate) mod description;
pub(crate) mod log;

pub(crate) use self::{
    access::store_access,
    deployment_wait::DeploymentWait,
    journal::{journal_records, needs_cleanup, store_journal, undo_associated_data, whole_journal},
    ledger::{ledger_entry, store_ledger},
    prepared_request::PreparedRequest,
    reach::{compare_reach, last_model},
    read::matching,
    retest::{retest_outcome, start_retest},
    start::{Purpose, Requester, queued_row, submit},
    stored::{hide_urls, repeated_request, stored_checkpoint, stored_request, stored_wait},
    tail::LogReaders,
    watch::{follow, until_ended},
};
pub use self::{
    access::{access, access_of_scans},
    added_findings::follow_findings,
    diff::{ScanDiff, diff},
    events::{Completion, LoggedEvent, ScanEvent},
    journal::{JournalFilter, journal, journals},
    ledger::{ledger, ledgers},
    manage::{delete, rerun},
    reach::accept_reach,
    read::{ScanFilter, get, list},
    retest::{Retest, RetestOutcome, RetestRequest, retest},
    site_tree::{SiteNode, SiteTree, site_tree},
    start::{ScanRequest, start, start_and_watch},
    watch::{Events, watch},
};
