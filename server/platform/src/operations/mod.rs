//! The operator's tasks on the whole deployment. Nothing here takes an actor, and no tenant can reach it.

mod backup;
mod restore;
mod retention;
mod secret;
mod stored_tokens;
mod vitals;

pub use self::{
    backup::{BackupError, backup},
    restore::{Restored, restore},
    retention::Retention,
    secret::{ReencryptionSummary, record_current_secret, reencrypt_credentials},
    vitals::{Backlog, Vitals, readiness, vitals},
};
pub(crate) use self::{retention::delete_old_records, stored_tokens::hide_stored_tokens, vitals::Counters};
