//! The organisation's plan, usage and records, and the user's own account.

mod audit;
mod overview;
mod password;
mod settings;

pub use audit::AuditLog;
pub use overview::PlanAndData;
pub use password::OwnPassword;
pub use settings::Settings;
